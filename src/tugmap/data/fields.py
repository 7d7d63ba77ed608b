"""Everything that a data set can be coloured, labelled or searched by."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.annotations import Annotations
from tugmap.data.field import Field, infer_field, shown
from tugmap.data.series import Column, alignment, loose_column
from tugmap.runtime.arrays import Ints
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import unknown
from tugmap.space.matrices import Matrix, dense

HOVER_FIELDS = 6
NAMED_POSITIONS = 10_000  # an unnamed matrix wider than this lists no columns


@dataclass(frozen=True, eq=False, repr=False)
class Fields:
    """Named columns, and the columns of a matrix of amounts (features, genes or words). Columns win a clash."""

    n: int
    index: Any = None  # what a Series is aligned to
    columns: dict[str, Column] = field(default_factory=dict)
    matrix: Matrix | None = None
    matrix_names: list[str] | None = None  # without names, the columns are "x0", "x1"...
    telling: tuple[str, ...] = ()  # the columns that say most about a row, best first
    ids: Any = None  # the index that id= made, to which a Series may be aligned instead
    annotations: Annotations = field(default_factory=Annotations)

    def annotated(self) -> Field | None:
        """Return the user's names for rows, if there are any, under a name that no column has."""
        name = "annotation"
        while name in self.columns or name in (self.matrix_names or ()):
            name = f"tugmap_{name}"
        return self.annotations.read(name)

    def names(self) -> list[str]:
        """Return every name that resolve() takes."""
        annotated = [names.name] if (names := self.annotated()) else []
        return list(dict.fromkeys([*self.columns, *annotated, *self._matrix_names()]))

    def resolve(self, spec: Any) -> Field:
        """Return the field of a name, or of n values. A pandas Series is aligned by its index."""
        if isinstance(spec, Field):
            column: Column = spec
            name = spec.name
        elif isinstance(spec, str | int | np.integer):
            name = str(spec)
            column = self._column(name)
        else:
            label = getattr(spec, "name", None)
            name = "" if label is None else str(label)
            column = loose_column(name, spec)
            if (places := self.places(spec, "A Series")) is not None:
                column = column.take(places)
        shape = (column.values if isinstance(column, Field) else column).shape
        if shape != (self.n,):
            found = f"{shape[0]:,} values" if len(shape) == 1 else f"a {type(spec).__name__} of shape {shape}"
            raise ValueError(f"Expected a column's name or one value for each of the {self.n:,} rows, but got {found}.")
        return column if isinstance(column, Field) else infer_field(name, column)

    def places(self, given: Any, what: str) -> Ints | None:
        """Return where each row lies in a pandas Series or frame; None to go by position."""
        if not is_a(given, "pandas", "Series", "DataFrame"):
            return None
        # A column of the user's frame carries the frame's index; a table of labels from elsewhere, the ids.
        by_ids = self.ids is not None and (
            self.index is None
            or given.index.name == self.ids.name
            or (given.index.dtype.kind in "iu") != (self.index.dtype.kind in "iu")
        )
        return alignment(given, self.ids if by_ids else self.index, what)

    def row(self, i: int, names: Any = None) -> dict[str, str]:
        """Return one row's values as plain text: the named fields, or else the most telling few."""
        if not 0 <= i < self.n:
            raise ValueError(f"There is no row {i}: the data has {self.n:,} rows.")
        if names is None:
            names = self.telling or list(self.columns)
            if not names and self.matrix is not None and self.matrix.shape[1] <= HOVER_FIELDS:
                names = self._matrix_names()
            names = names[:HOVER_FIELDS]
        return {str(name): self._cell(str(name), i) for name in ([names] if isinstance(names, str) else names)}

    def _cell(self, name: str, i: int) -> str:
        if name not in self.columns:
            if names := self._annotated_as(name):
                return names.shown(i)
            matrix: Matrix = self.matrix
            position = self._position(name)
            return shown(matrix[i, position])
        column = self.columns[name]
        return column.shown(i) if isinstance(column, Field) else shown(column[i])

    def _column(self, name: str) -> Column:
        if name in self.columns:
            return self.columns[name]
        if names := self._annotated_as(name):
            return names
        position = self._position(name)
        matrix: Matrix = self.matrix
        amounts = dense(matrix[:, [position]]).ravel() if sparse.issparse(matrix) else matrix[:, position]
        return Field(name, "number", amounts.astype(np.float64))

    def _annotated_as(self, name: str) -> Field | None:
        names = self.annotated() if name.endswith("annotation") else None
        return names if names and names.name == name else None

    def _position(self, name: str) -> int:
        try:
            return self._matrix_names().index(name)
        except ValueError:
            raise unknown("column", name, self.names()) from None

    def _matrix_names(self) -> list[str]:
        if self.matrix_names is not None:
            return self.matrix_names
        width = 0 if self.matrix is None else self.matrix.shape[1]
        return [f"x{position}" for position in range(width if width <= NAMED_POSITIONS else 0)]
