"""The check that generators make of their sizes."""

from numbers import Integral


def require_at_least(least: int, **counts: int) -> None:
    """Refuse any of the named counts that is not a whole number of at least `least`."""
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}.")
