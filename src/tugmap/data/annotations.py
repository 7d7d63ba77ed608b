"""The names that a user gives to rows. They belong to the data, so every map and sub-map of it shares them."""

from dataclasses import dataclass, field, replace

import numpy as np

from tugmap.data.columns import Column
from tugmap.runtime.arrays import Ints


@dataclass(eq=False)
class AnnotationStore:
    """A name for each row of the whole data set. An edit replaces the column, so any thread may read it."""

    names: Column | None = None
    revision: int = 0


@dataclass(frozen=True, eq=False)
class Annotations:
    """One data set's view of a store. A row has at most one name."""

    store: AnnotationStore = field(default_factory=AnnotationStore, metadata={"saved_as": "ledger"})
    rows: Ints | None = None  # of a part: where its rows are in the whole data set
    whole: int | None = None  # of a part: the whole data set's number of rows

    @property
    def revision(self) -> int:
        """Grows with every edit, made here or in any related map."""
        return self.store.revision

    def read(self, name: str) -> Column | None:
        """Return the names as categories, or None if no row has one."""
        names = self.store.names
        if names is None:
            return None
        names = _without_unused(names if self.rows is None else names.take(self.rows))
        return replace(names, name=name) if names.levels else None

    def name_of(self, row: int) -> str:
        """Return one row's name, or ""."""
        names = self.store.names
        return "" if names is None else names.text(row if self.rows is None else self.rows[row])

    def write(self, n: int, rows: Ints, name: str | None) -> None:
        """Name some of the n rows; None takes their names away."""
        names = self.store.names or Column("", "category", np.full(self.whole or n, -1, np.int32))
        levels = names.levels if name is None or name in names.levels else [*names.levels, name]
        codes = names.values.copy()
        codes[rows if self.rows is None else self.rows[rows]] = -1 if name is None else levels.index(name)
        self.store.names = _without_unused(Column("", "category", codes, levels))
        self.store.revision += 1

    def part(self, n: int, rows: Ints) -> "Annotations":
        """Return the view of some of the n rows."""
        return Annotations(self.store, rows if self.rows is None else self.rows[rows], self.whole or n)


def _without_unused(names: Column) -> Column:
    used = np.bincount(names.values + 1, minlength=len(names.levels) + 1)[1:] > 0
    if used.all():
        return names
    codes = np.append(np.cumsum(used) - 1, -1).astype(np.int32)[names.values]
    return replace(names, values=codes, levels=[level for level, kept in zip(names.levels, used, strict=True) if kept])
