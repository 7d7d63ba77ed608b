"""The checked data set that the rest of tugmap works on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np

from tugmap.data.metadata import Metadata
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.messages import unknown
from tugmap.runtime.ownership import check_unchanged, checks_matrix
from tugmap.space.matrices import Matrix, as_matrix, check_finite, dense
from tugmap.space.projection import Projection
from tugmap.space.space import Neighbors

_MARGIN, _SPACING = 0.04, 0.01  # as shares of the map's size


class Encoder(Protocol):
    """What a reader fitted: a dataclass of arrays, strings and numbers."""

    def __call__(self, new: Any) -> Matrix:
        """Turn rows in the form of the original input into rows of the data set's matrix."""


@checks_matrix
@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The user's data as one matrix, with its ids and metadata, and notes on what was done to it."""

    kind: Literal["features", "distances", "neighbors", "graph"]
    metric: str
    matrix: Matrix  # dense or CSR, as brought or as encoded; None for a bare neighbour list
    usable: Ints  # the rows that have defined distances
    metadata: Metadata = field(metadata={"saved_as": "fields"})
    space_name: str  # what distances are measured in, such as "50 PCs"
    notes: list[str] = field(default_factory=list)
    feature_names: list[str] | None = None
    index: Any = None  # the input's row index or ids
    encoder: Encoder | None = None
    projection: Projection | None = None  # for features; build_space fits its axes
    given: Neighbors | None = None  # neighbours that the user brought
    layouts: dict[str, Floats] = field(default_factory=dict)  # maps that came with the data
    parent_rows: Ints | None = None  # of a sub-map's data: where its rows are in the data set it was taken from
    reading: dict[str, Any] = field(default_factory=dict)  # how the input was laid out, and so how new rows are

    def __repr__(self) -> str:
        return f"Dataset({self.n:,} rows, {self.space_name}, {self.metric})"

    @property
    def n(self) -> int:
        """The number of input rows."""
        return self.metadata.n

    @cached_property
    def parked(self) -> Ints:
        """The rows that are not usable."""
        return np.delete(np.arange(self.n), self.usable)

    def encode(self, new: Any) -> Matrix:
        """Return new rows, given in the form of the original, as rows of `matrix`. Nothing is fitted anew."""
        if self.encoder is None:
            raise ValueError(f"New rows cannot be added to a {self.space_name}: it gives no distances to them.")
        return self.encoder(new)

    def for_saving(self) -> "Dataset":
        """Return the data set with all its matrices read, having checked that the mapped one is as it was."""
        check_unchanged(self.matrix)
        return replace(self, metadata=self.metadata.for_saving(self.matrix))

    def with_parked(self, layout: Floats) -> Floats:
        """Return a layout of the usable rows as one of all rows: the others are parked under it."""
        whole = np.empty((self.n, layout.shape[1]), layout.dtype)
        whole[self.usable] = layout
        if len(self.parked):
            whole[self.parked] = parking(layout, len(self.parked))
        return whole

    def layout(self, spec: Any, what: str = "layout") -> Floats:
        """Return a checked float64 copy (n, 2) of a map.

        `spec` is an array, a frame (pandas aligns by index), the name of a stored map, or two column names.
        """
        if isinstance(spec, str):
            name = spec if spec in self.layouts else f"X_{spec}"
            if name not in self.layouts:
                raise unknown("stored map", spec, list(self.layouts))
            spec = self.layouts[name][:, :2]
        elif names := coordinate_names(spec):
            spec = np.column_stack([self._coordinate(name, what) for name in names])
        positions = dense(as_matrix(spec, what)).astype(np.float64, order="C")
        if (places := self.metadata.align(spec, what)) is not None:
            positions = positions[places]
        if positions.shape != (self.n, 2):
            raise ValueError(f"{what} must have the shape ({self.n}, 2), a position a row, not {positions.shape}.")
        check_finite(positions, what)
        return positions

    def _coordinate(self, name: str, what: str) -> Floats:
        column = self.metadata.columns.get(name)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column
        found = self.metadata.resolve(name)
        if found.kind != "number":
            raise ValueError(f"{what} names the column {name!r}, which does not hold numbers.")
        return found.values


def coordinate_names(layout: Any) -> tuple[str, ...]:
    """Return the two columns that a layout names, or none if it is given in another way."""
    named = isinstance(layout, list | tuple) and len(layout) == 2 and all(isinstance(name, str) for name in layout)
    return tuple(layout) if named else ()


def parking(positions: Floats, count: int, spread: bool = True) -> Floats:
    """Return places in a row just under the map's lower left corner; without `spread`, the first place for all."""
    low, size = positions.min(axis=0), np.ptp(positions, axis=0).max() or 1
    offsets = np.full((count, len(low)), -_MARGIN)
    if len(low) > 1:
        offsets[:, 0] = np.arange(count) * min(_SPACING, 1 / max(count, 1)) * spread
    return (low + size * offsets).astype(positions.dtype)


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
        """Return the data set of `X` with the labels, as "label", and the further columns among its metadata."""
        metadata = dataset.metadata
        added = {name: np.array(values) for name, values in {"label": self.labels, **self.columns}.items()}
        hover_order = tuple(dict.fromkeys([*added, *metadata.hover_order]))
        return replace(dataset, metadata=replace(metadata, columns=added | metadata.columns, hover_order=hover_order))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.labels))

    def __repr__(self) -> str:
        further = f", columns {list(self.columns)}" if self.columns else ""
        needed = f", needs {self.settings}" if self.settings else ""
        return f"<Example of {len(self.labels):,} rows{further}{needed}: {self.about}>"
