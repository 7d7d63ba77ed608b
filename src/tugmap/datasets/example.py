"""The one type that every data set comes in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from tugmap.runtime.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """A data set with its labels. It unpacks as a pair: `X, labels = tm.datasets.digits()`."""

    X: Any
    """What to map, a row a point: an array, unless the data set's docstring says otherwise."""
    labels: Array
    """The most telling thing to colour by, one value a row."""
    about: str
    """What the data is, with its credit and licence."""
    columns: dict[str, Array] = field(default_factory=dict)
    """Further facts by name, one value a row, for colour or hover."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Settings without which the map would be wrong: `tm.embed(example.X, **example.settings)`."""
    images: tuple[int, int] | None = None
    """Height and width, if each row is a picture."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.labels))

    def __repr__(self) -> str:
        further = f", columns {list(self.columns)}" if self.columns else ""
        needed = f", needs {self.settings}" if self.settings else ""
        return f"<Example of {len(self.labels):,} rows{further}{needed}: {self.about}>"


def require_at_least(least: int, **counts: int) -> None:
    """Refuse any of the named counts that is not a whole number of at least `least`."""
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}.")
