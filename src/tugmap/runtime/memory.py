"""Refuse a job that cannot fit, before it starts."""

from tugmap.runtime.limits import MEMORY_VARIABLE, available_memory


def ensure_fits(n_bytes: float, what: str) -> None:
    """Raise MemoryError, with the size needed, if `what` would not fit in the memory now available."""
    available = available_memory()
    if n_bytes > available:
        raise MemoryError(
            f"Not enough memory for {what}: it needs about {n_bytes / 2**30:,.1f} GiB, "
            f"and {available / 2**30:,.1f} GiB is available. "
            f"If there is more, such as swap, set the environment variable {MEMORY_VARIABLE}."
        )
