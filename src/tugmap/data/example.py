"""The type that the data sets of `tm.datasets` come in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tugmap.data.dataset import Dataset
from tugmap.runtime.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """A data set with its labels. It is accepted wherever X is, and unpacks: `X, labels = tm.datasets.digits()`."""

    X: Any
    """What to map, a row a point: an array, unless the data set's docstring says otherwise."""
    labels: Array
    """The most telling thing to colour by, one value a row."""
    about: str
    """What the data is, with its credit and licence."""
    columns: dict[str, Array] = field(default_factory=dict)
    """Further facts by name, one value a row, for colour or hover."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Settings without which the map would be wrong. They apply when the example itself is passed."""
    images: tuple[int, int] | None = None
    """Height and width, if each row is a picture."""

    def labelled(self, dataset: Dataset) -> Dataset:
        """Return the data set of `X` with the labels, as "label", and the further columns among its fields."""
        fields = dataset.fields
        added = {"label": self.labels, **self.columns}
        telling = tuple(dict.fromkeys([*added, *fields.telling]))
        return replace(dataset, fields=replace(fields, columns=added | fields.columns, telling=telling))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.labels))

    def __repr__(self) -> str:
        further = f", columns {list(self.columns)}" if self.columns else ""
        needed = f", needs {self.settings}" if self.settings else ""
        return f"<Example of {len(self.labels):,} rows{further}{needed}: {self.about}>"
