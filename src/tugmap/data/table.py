"""A data frame of any library as named NumPy columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.data.columns import (
    Column,
    Values,
    numbers_among_objects,
    series_values,
)
from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import counted, told_apart, unknown


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by name. Names are distinct strings, whatever they were in the frame."""

    n: int
    columns: dict[str, Values]
    index: Any = None  # a pandas frame's

    def pick(self, given: Any) -> list[str]:
        """Return the checked names of one column, of several, or of those that a mask marks."""
        if is_mask(given):
            return masked(list(self.columns), given, "column")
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
        return column if column.dtype.kind in "biuf" and column.ndim == 1 else None

    def cells(self, name: str) -> Array:
        """Return a column's values, with categories by their names."""
        column = self.columns[name]
        return np.array([*column.levels, ""], dtype=object)[column.values] if isinstance(column, Column) else column


def is_mask(given: Any) -> bool:
    """Whether a choice of columns or genes is given as a boolean for each."""
    return np.iterable(given) and isinstance(next(iter(given), None), bool | np.bool_)


def masked(names: list[str], mask: Any, noun: str) -> list[str]:
    """Return the names that a mask marks. A Series that is indexed by these names is matched to them."""
    if is_a(mask, "pandas", "Series") and set(map(str, mask.index)) <= set(names) and mask.index.is_unique:
        return [str(name) for name, marked in mask.items() if marked]
    if len(mask) != len(names):
        raise ValueError(f"The mask has {len(mask):,} values, but there are {counted(len(names), noun)}.")
    return [name for name, marked in zip(names, mask, strict=True) if marked]


def is_table(given: object) -> bool:
    """Whether the input is a data frame, or a dict of columns."""
    return (
        isinstance(given, dict | Table)
        or is_a(given, "pandas", "DataFrame")
        or is_a(given, "polars", "DataFrame", "LazyFrame")
        or is_a(given, "pyarrow", "Table")
    )


def as_table(frame: Any, what: str = "The table") -> Table:
    """Return the columns of anything that is_table() accepts."""
    if isinstance(frame, Table):
        return frame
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
