"""The names that a user gives to rows. They belong to the data, so every map and sub-map of it shares them."""

from dataclasses import dataclass, field, replace

import numpy as np

from tugmap.data.field import Field
from tugmap.runtime.arrays import Ints


@dataclass(eq=False)
class Ledger:
    """A name for each row of the whole data set. An edit replaces the field, so any thread may read it."""

    names: Field | None = None
    revision: int = 0


@dataclass(frozen=True, eq=False)
class Annotations:
    """One data set's window on a ledger. A row has at most one name."""

    ledger: Ledger = field(default_factory=Ledger)
    rows: Ints | None = None  # of a part: where its rows are in the whole data set
    whole: int | None = None  # of a part: the whole data set's number of rows

    @property
    def revision(self) -> int:
        """Grows with every edit, made here or in any related map."""
        return self.ledger.revision

    def read(self, name: str) -> Field | None:
        """Return the names as categories, or None if no row has one."""
        names = self.ledger.names
        if names is None:
            return None
        names = _without_unused(names if self.rows is None else names.take(self.rows))
        return replace(names, name=name) if names.levels else None

    def write(self, n: int, rows: Ints, name: str | None) -> None:
        """Name some of the n rows; None takes their names away."""
        names = self.ledger.names or Field("", "category", np.full(self.whole or n, -1, np.int32))
        levels = names.levels if name is None or name in names.levels else [*names.levels, name]
        codes = names.values.copy()
        codes[rows if self.rows is None else self.rows[rows]] = -1 if name is None else levels.index(name)
        self.ledger.names = _without_unused(Field("", "category", codes, levels))
        self.ledger.revision += 1

    def part(self, n: int, rows: Ints) -> "Annotations":
        """Return the window of some of the n rows."""
        return Annotations(self.ledger, rows if self.rows is None else self.rows[rows], self.whole or n)


def _without_unused(names: Field) -> Field:
    used = np.bincount(names.values + 1, minlength=len(names.levels) + 1)[1:] > 0
    if used.all():
        return names
    codes = np.append(np.cumsum(used) - 1, -1).astype(np.int32)[names.values]
    return replace(names, values=codes, levels=[level for level, kept in zip(names.levels, used, strict=True) if kept])
