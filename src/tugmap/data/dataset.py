"""The checked data set that everything past the door works on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np

from tugmap.data.fields import Fields
from tugmap.data.neighbors import Neighbors
from tugmap.data.parking import parking
from tugmap.io.files import file_kind, load
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.messages import unknown
from tugmap.space.matrices import Matrix, as_matrix, check_finite, dense
from tugmap.space.projection import Projection


class Encoder(Protocol):
    """What was fitted at the door: a dataclass of arrays, strings and numbers."""

    def __call__(self, new: Any) -> Matrix:
        """Turn rows in the form of the original input into rows of the data set's matrix."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The user's data as one matrix, with its ids and fields, and notes on what was done to it."""

    kind: Literal["features", "distances", "neighbors", "graph"]
    metric: str
    matrix: Matrix  # dense or CSR, as brought or as encoded, and never reduced; None for a bare neighbour list
    usable: Ints  # the rows that have defined distances
    fields: Fields
    space_name: str  # what distances are measured in, such as "50 PCs"
    notes: list[str] = field(default_factory=list)
    feature_names: list[str] | None = None
    index: Any = None  # the input's row index or ids
    encoder: Encoder | None = None
    projection: Projection | None = None  # for features; build_space fits its axes
    given: Neighbors | None = None  # neighbours that the user brought
    layouts: dict[str, Floats] = field(default_factory=dict)  # maps that came with the data
    parent_rows: Ints | None = None  # of a sub-map's data: where its rows are in the data set it was taken from

    def __repr__(self) -> str:
        return f"Dataset({self.n:,} rows, {self.space_name}, {self.metric})"

    @property
    def n(self) -> int:
        """The number of input rows."""
        return self.fields.n

    @cached_property
    def parked(self) -> Ints:
        """The rows that are not usable."""
        return np.delete(np.arange(self.n), self.usable)

    def encode(self, new: Any) -> Matrix:
        """Return new rows, given in the form of the original, as rows of `matrix`. Nothing is fitted anew."""
        if self.encoder is None:
            raise ValueError(f"New rows cannot be added to a {self.space_name}: it gives no distances to them.")
        is_text = isinstance(new, str) and not file_kind(new)
        return self.encoder(new if is_text else load(new)[0])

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
        if (places := self.fields.places(spec, what)) is not None:
            positions = positions[places]
        if positions.shape != (self.n, 2):
            raise ValueError(f"{what} must have the shape ({self.n}, 2), a position a row, not {positions.shape}.")
        check_finite(positions, what)
        return positions

    def _coordinate(self, name: str, what: str) -> Floats:
        column = self.fields.columns.get(name)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column
        found = self.fields.resolve(name)
        if found.kind != "number":
            raise ValueError(f"{what} names the column {name!r}, which does not hold numbers.")
        return found.values


def coordinate_names(layout: Any) -> tuple[str, ...]:
    """Return the two columns that a layout names, or none if it is given in another way."""
    named = isinstance(layout, list | tuple) and len(layout) == 2 and all(isinstance(name, str) for name in layout)
    return tuple(layout) if named else ()
