"""Refuse a job that cannot fit, before it starts."""

import psutil


def ensure_fits(n_bytes: float, what: str) -> None:
    """Raise MemoryError, with the size needed, if `what` would not fit in the memory now available."""
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise MemoryError(
            f"Not enough memory for {what}: it needs about {n_bytes / 2**30:,.1f} GiB, "
            f"and {available / 2**30:,.1f} GiB is available."
        )
