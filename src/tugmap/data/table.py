"""Named columns: those of a data frame of any library, and those that describe a data set's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.annotations import Annotations
from tugmap.data.columns import (
    Column,
    Values,
    as_text,
    as_values,
    infer_column,
    numbers_among_objects,
    series_values,
)
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import listed, told_apart, unknown
from tugmap.space.matrices import Matrix, dense

HOVER_COLUMNS = 6
NAMED_POSITIONS = 10_000  # an unnamed matrix wider than this lists no columns


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by name. Names are distinct strings, whatever they were in the frame."""

    n: int
    columns: dict[str, Values]
    index: Any = None  # a pandas frame's

    def pick(self, given: Any) -> list[str]:
        """Return the checked names of one column or of several."""
        names = [str(name) for name in ([given] if isinstance(given, str) or not np.iterable(given) else given)]
        for name in names:
            if name not in self.columns:
                raise unknown("column", name, list(self.columns))
        return list(dict.fromkeys(names))

    def numbers(self, name: str) -> Array | None:
        """Return a column of numbers or booleans, with NaN where empty; None for any other column."""
        column = self.columns[name]
        if isinstance(column, Column):
            return None
        if column.dtype.kind == "O":
            return numbers_among_objects(column, booleans=True)
        return column if column.dtype.kind in "biuf" else None

    def cells(self, name: str) -> Array:
        """Return a column's values, with categories by their names."""
        column = self.columns[name]
        return np.array([*column.levels, ""], dtype=object)[column.values] if isinstance(column, Column) else column


def is_table(given: object) -> bool:
    """Whether the input is a data frame, or a dict of columns."""
    return (
        isinstance(given, dict)
        or is_a(given, "pandas", "DataFrame")
        or is_a(given, "polars", "DataFrame", "LazyFrame")
        or is_a(given, "pyarrow", "Table")
    )


def as_table(frame: Any, what: str = "The table") -> Table:
    """Return the columns of anything that is_table() accepts."""
    import narwhals as nw

    if isinstance(frame, dict):
        import pandas as pd

        frame = pd.DataFrame(frame)
    index = frame.index if is_a(frame, "pandas", "DataFrame") else None
    if index is not None:
        names = told_apart(map(str, frame.columns))
        series = [column for _, column in frame.items()]
    else:
        frame = nw.from_native(frame).lazy().collect()
        names, series = frame.columns, [column.to_native() for column in frame.iter_columns()]
    if not len(frame):
        raise ValueError(f"{what} has no rows.")
    return Table(len(frame), {name: series_values(name, each) for name, each in zip(names, series, strict=True)}, index)


@dataclass(frozen=True, eq=False, repr=False)
class Metadata:
    """Named columns, and the columns of a matrix of amounts (features, genes or words). Columns win a clash."""

    n: int
    index: Any = None  # what a Series is aligned to
    columns: dict[str, Values] = field(default_factory=dict)
    matrix: Matrix | None = None
    matrix_names: list[str] | None = None  # without names, the columns are "x0", "x1"...
    # The columns that say most about a row, best first.
    hover_order: tuple[str, ...] = field(default=(), metadata={"saved_as": "telling"})
    ids: Any = None  # the index that id= made, to which a Series may be aligned instead
    annotations: Annotations = field(default_factory=Annotations)

    def annotated(self) -> Column | None:
        """Return the user's names for rows, if there are any, under a name that no column has."""
        name = "annotation"
        while name in self.columns or name in (self.matrix_names or ()):
            name = f"tugmap_{name}"
        return self.annotations.read(name)

    def names(self) -> list[str]:
        """Return every name that resolve() takes."""
        annotated = [names.name] if (names := self.annotated()) else []
        return list(dict.fromkeys([*self.columns, *annotated, *self._matrix_names()]))

    def resolve(self, spec: Any) -> Column:
        """Return the column of a name, or of n values. A pandas Series is aligned by its index."""
        if isinstance(spec, Column):
            column: Values = spec
            name = spec.name
        elif isinstance(spec, str | int | np.integer):
            name = str(spec)
            column = self._column(name)
        else:
            label = getattr(spec, "name", None)
            name = "" if label is None else str(label)
            column = as_values(name, spec)
            if (places := self.align(spec, "A Series")) is not None:
                column = column.take(places)
        shape = (column.values if isinstance(column, Column) else column).shape
        if shape != (self.n,):
            found = f"{shape[0]:,} values" if len(shape) == 1 else f"a {type(spec).__name__} of shape {shape}"
            raise ValueError(f"Expected a column's name or one value for each of the {self.n:,} rows, but got {found}.")
        return column if isinstance(column, Column) else infer_column(name, column)

    def align(self, given: Any, what: str) -> Ints | None:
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
        """Return one row's values as plain text: the named columns, or else the most telling few."""
        if not 0 <= i < self.n:
            raise ValueError(f"There is no row {i}: the data has {self.n:,} rows.")
        if names is None:
            names = self.hover_order or list(self.columns)
            if not names and self.matrix is not None and self.matrix.shape[1] <= HOVER_COLUMNS:
                names = self._matrix_names()
            names = names[:HOVER_COLUMNS]
        return {str(name): self._cell(str(name), i) for name in ([names] if isinstance(names, str) else names)}

    def _cell(self, name: str, i: int) -> str:
        if name not in self.columns:
            if names := self._annotated_as(name):
                return names.text(i)
            matrix: Matrix = self.matrix
            position = self._position(name)
            return as_text(matrix[i, position])
        column = self.columns[name]
        return column.text(i) if isinstance(column, Column) else as_text(column[i])

    def _column(self, name: str) -> Values:
        if name in self.columns:
            return self.columns[name]
        if names := self._annotated_as(name):
            return names
        position = self._position(name)
        matrix: Matrix = self.matrix
        amounts = dense(matrix[:, [position]]).ravel() if sparse.issparse(matrix) else matrix[:, position]
        return Column(name, "number", amounts.astype(np.float64))

    def _annotated_as(self, name: str) -> Column | None:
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


def table_metadata(table: Table, last: Sequence[str] = ()) -> Metadata:
    """Return a table's metadata, with its index if that says anything. Hover shows names first, and `last` last."""
    columns = dict(table.columns)
    placed = set(last)
    hover_order = [name for name in columns if name not in placed]
    hover_order.sort(key=lambda name: table.numbers(name) is not None)
    if table.index is not None and not np.array_equal(table.index, np.arange(table.n)):
        name = str(table.index.name or "id")
        if name not in columns:
            columns[name] = table.index.to_flat_index().to_numpy()
            hover_order.insert(0, name)
    return Metadata(table.n, table.index, columns, hover_order=(*hover_order, *last))


def alignment(given: Any, index: Any, what: str) -> Ints | None:
    """Return where each entry of the data's index lies in a pandas Series or frame; None to go by position."""
    if index is None or not is_a(given, "pandas", "Series", "DataFrame"):
        return None
    labels = given.index
    if labels.equals(index):
        return None
    if labels.is_unique and ((places := labels.get_indexer(index)) >= 0).all():
        return np.asarray(places)
    if index.dtype.kind not in "iu" and np.array_equal(labels, np.arange(len(index))):
        return None  # it has no labels of its own, and 0, 1, 2... cannot be meant as the data's names
    cause = f"lacks {listed(index[places < 0], 3)}" if labels.is_unique else "has repeated labels"
    raise ValueError(
        f"{what} is matched to the data by index, and its index {cause}. To go by position, pass its .to_numpy()."
    )
