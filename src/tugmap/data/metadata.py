"""Everything that a data set can be coloured, labelled or searched by."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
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
)
from tugmap.data.table import Table
from tugmap.runtime.arrays import Ints
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import listed, unknown
from tugmap.runtime.ownership import DataChangedError, Deferred, check_unchanged, loaded
from tugmap.space.matrices import Matrix, dense
from tugmap.space.remote import RemoteMatrix

HOVER_COLUMNS = 6
NAMED_POSITIONS = 10_000  # an unnamed matrix wider than this lists no columns


@dataclass(frozen=True, eq=False, repr=False)
class Metadata:
    """Named columns, and the columns of a matrix of amounts (features, genes or words). Columns win a clash."""

    n: int
    index: Any = None  # what a Series is aligned to
    columns: dict[str, Values] = field(default_factory=dict)
    matrix: Matrix | None = None  # read it through loaded(): it may be Deferred, or a file that has since changed
    matrix_names: list[str] | None = None  # without names, the columns are "x0", "x1"...
    # The columns that say most about a row, best first.
    hover_order: tuple[str, ...] = field(default=(), metadata={"saved_as": "telling"})
    ids: Any = None  # the index that id= made, to which a Series may be aligned instead
    annotations: Annotations = field(default_factory=Annotations)
    aliases: dict[str, str] = field(default_factory=dict)  # other names of the matrix's columns, such as gene symbols
    fallback: "Metadata | None" = None  # asked for the names that this lacks
    texts: tuple[str, ...] = ()  # columns whose words the matrix weighs, though the map is not made from them
    # Returns a column and its index as the user's table has them now, or None: an AnnData keeps gaining columns.
    source: Callable[[str], Any] | None = field(default=None, metadata={"saved_as": None})

    @property
    def annotation_name(self) -> str:
        """What the user's names for rows are called, which no column is."""
        name = "annotation"
        while name in self.columns:
            name = f"tugmap_{name}"
        return name

    def annotated(self) -> Column | None:
        """Return the user's names for rows, if there are any."""
        return self.annotations.read(self.annotation_name)

    def names(self) -> list[str]:
        """Return every name that resolve() takes."""
        annotated = [names.name] if (names := self.annotated()) else []
        return list(dict.fromkeys([*self.columns, *annotated, *self.feature_names()]))

    def feature_names(self) -> list[str]:
        """Return every name that feature() takes."""
        further = self.fallback.feature_names() if self.fallback else []
        return list(dict.fromkeys([*self._matrix_names(), *further, *self.aliases]))

    def has_column(self, name: str) -> bool:
        """Whether there is a column of this name, also one that the user's table has gained."""
        return name in self.columns or self._refreshed(name) or self._marks(name) is not None

    def feature(self, name: str) -> Column:
        """Return a column of the matrix, even if its name is a named column's too."""
        matrix, position = self._locate(name)
        amounts = dense(matrix[:, [position]]).ravel() if sparse.issparse(matrix) else matrix[:, position]
        return Column(name, "number", amounts.astype(np.float64))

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
        places = alignment(given, self.ids if by_ids else self.index, what)
        # An index of 0, 1, 2... may be all that is left of a sorted frame's, after a trip through NumPy.
        unlabelled = not by_ids and is_a(self.index, "pandas", "RangeIndex") and self.index.name is None
        if places is not None and unlabelled and len(given) == self.n and not self._holds(given, places):
            raise ValueError(
                f"{what} has its index in another order than the data's 0, 1, 2..., so index and position disagree. "
                "To go by position, pass its .to_numpy(); to go by index, its .sort_index()."
            )
        return places

    def _holds(self, given: Any, places: Ints) -> bool:
        """Whether a Series, or a frame's first column, is one of these columns once it is aligned."""
        series = given if given.ndim == 1 else given.iloc[:, 0]
        name = str(series.name)
        if name not in self.columns:
            return False
        both = Table(self.n, {"own": self.columns[name], "given": as_values(name, series).take(places)})
        return all(as_text(a) == as_text(b) for a, b in zip(both.cells("own"), both.cells("given"), strict=True))

    def row(self, i: int, names: Any = None) -> dict[str, str]:
        """Return one row's values as plain text: the named columns, or else the most telling few."""
        if not 0 <= i < self.n:
            raise ValueError(f"There is no row {i}: the data has {self.n:,} rows.")
        if names is None:
            names = self.hover_order or list(self.columns)
            if not names and len(self._matrix_names()) <= HOVER_COLUMNS:
                names = self._matrix_names()
            names = names[:HOVER_COLUMNS]
        return {str(name): self._cell(str(name), i) for name in ([names] if isinstance(names, str) else names)}

    def take(self, rows: Ints) -> "Metadata":
        """Return the metadata of some rows. Unnamed rows are indexed by their positions here."""
        import pandas as pd

        def part() -> Matrix:
            whole = loaded(self.matrix)
            return whole.take(rows) if isinstance(whole, RemoteMatrix) else whole[rows]

        unnamed = self.index is None and self.ids is None
        return replace(
            self,
            n=len(rows),
            index=pd.Index(rows) if unnamed else None if self.index is None else self.index[rows],
            ids=None if self.ids is None else self.ids[rows],
            columns={name: column.take(rows) for name, column in self.columns.items()},
            matrix=Deferred(part) if isinstance(self.matrix, Deferred) else None if self.matrix is None else part(),
            annotations=self.annotations.part(self.n, rows),
            fallback=self.fallback and self.fallback.take(rows),
        )

    def for_saving(self, checked: Matrix) -> "Metadata":
        """Return the metadata with its matrices in memory. One that only colours the map need not stop a save."""
        fallback = self.fallback and self.fallback.for_saving(checked)
        if self.matrix is None or self.matrix is checked:
            return replace(self, fallback=fallback)
        try:
            matrix = loaded(self.matrix)
            check_unchanged(matrix)
            return replace(self, matrix=matrix[:] if isinstance(matrix, RemoteMatrix) else matrix, fallback=fallback)
        except (DataChangedError, MemoryError) as error:
            warnings.warn(f"The genes to colour by are not saved. {error}", stacklevel=2)
            return replace(self, matrix=None, matrix_names=None, fallback=fallback)

    def _cell(self, name: str, i: int) -> str:
        if name not in self.columns and not self._refreshed(name):
            if names := self._annotated_as(name):
                return names.text(i)
            matrix, position = self._locate(name)
            return as_text(matrix[i, position])
        column = self.columns[name]
        return column.text(i) if isinstance(column, Column) else as_text(column[i])

    def _column(self, name: str) -> Values:
        if self._refreshed(name) or name in self.columns:
            return self.columns[name]
        return self._annotated_as(name) or self._marks(name) or self.feature(name)

    def _marks(self, name: str) -> Column | None:
        """Return which rows have a category, for a name such as "sex=f", which is what its feature is called."""
        column, _, level = name.partition("=")
        if not level or column not in self.columns:
            return None
        cells = Table(self.n, self.columns).cells(column)
        return infer_column(name, np.array([as_text(cell) == level for cell in cells]))

    def _annotated_as(self, name: str) -> Column | None:
        names = self.annotated() if name.endswith("annotation") else None
        return names if names and names.name == name else None

    def _refreshed(self, name: str) -> bool:
        """Take a column from the source, if that has it for all rows."""
        found = None if self.source is None or self._annotated_as(name) else self.source(name)
        if found is None:
            return False
        column, index = found
        if not index.equals(self.index):
            if not index.is_unique or ((places := index.get_indexer(self.index)) < 0).any():
                return False
            column = column.take(places)
        object.__setattr__(self, "columns", self.columns | {name: column})  # a new dict, since other threads read it
        return True

    def _locate(self, name: str) -> tuple[Matrix, int]:
        """Return the matrix that has a column of this name, and the column's position."""
        for wanted in (name, self.aliases.get(name)):
            for holder in filter(None, (self, self.fallback)):
                if wanted in (names := holder._matrix_names()):
                    return loaded(holder.matrix), names.index(wanted)
        raise unknown("column", name, self.names())

    def _matrix_names(self) -> list[str]:
        if self.matrix_names is not None:
            return self.matrix_names
        width = 0 if self.matrix is None else self.matrix.shape[1]
        return [f"x{position}" for position in range(width if width <= NAMED_POSITIONS else 0)]


def table_metadata(table: Table, last: Sequence[str] = ()) -> Metadata:
    """Return a table's metadata, with its index if that says anything. Hover shows names first, and `last` last."""
    columns = {name: each.copy() if isinstance(each, np.ndarray) else each for name, each in table.columns.items()}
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
