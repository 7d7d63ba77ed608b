"""A data frame of any library as named NumPy columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.data.field import Field, numbers_among_objects
from tugmap.data.series import Column, column_of
from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import told_apart, unknown


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by name. Names are distinct strings, whatever they were in the frame."""

    n: int
    columns: dict[str, Column]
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
        if isinstance(column, Field):
            return None
        if column.dtype.kind == "O":
            return numbers_among_objects(column, booleans=True)
        return column if column.dtype.kind in "biuf" else None

    def cells(self, name: str) -> Array:
        """Return a column's values, with categories by their names."""
        column = self.columns[name]
        return np.array([*column.levels, ""], dtype=object)[column.values] if isinstance(column, Field) else column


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
    return Table(len(frame), {name: column_of(name, each) for name, each in zip(names, series, strict=True)}, index)
