"""Columns of any origin as NumPy arrays, and their alignment with a data set's rows."""

import sys
from typing import Any, TypeAlias

import numpy as np

from tugmap.data.field import Field, shown
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import listed

Column: TypeAlias = Array | Field  # a declared categorical is a Field already; an array is typed when asked for


def is_series(value: object) -> bool:
    """Whether the value is a pandas or polars Series."""
    return is_a(value, "pandas", "Series") or is_a(value, "polars", "Series")


def column_of(name: str, native: Any) -> Column:
    """Return any library's Series as a plain array (missing numbers are NaN), or as a Field if it is categorical."""
    dtype = getattr(native, "dtype", None)
    if isinstance(dtype, np.dtype):  # it is one already, and a table may have 20,000 of them
        return np.asarray(native)
    if is_a(dtype, "pandas", "CategoricalDtype"):
        return _categories(name, native.cat.codes.to_numpy(), native.cat.categories)
    import narwhals as nw

    series = nw.from_native(native, series_only=True)
    if series.dtype == nw.Enum:
        levels = list(series.dtype.categories)
        code = {level: number for number, level in enumerate(levels)}
        return _categories(name, np.array([code.get(cell, -1) for cell in series.to_list()]), levels)
    if series.dtype.is_numeric():
        plain = series.dtype != nw.Decimal and not series.null_count()
        return np.asarray((series if plain else series.cast(nw.Float64)).to_numpy())
    if series.dtype == nw.Datetime and series.dtype.time_zone:
        series = series.dt.replace_time_zone(None)
    if series.dtype in (nw.List, nw.Array, nw.Struct):
        return np.fromiter(series.to_list(), object, len(series))
    return np.asarray(series.to_numpy())


def _categories(name: str, codes: Array, levels: Any) -> Field:
    return Field(name, "category", codes.astype(np.int32), [shown(level) for level in levels])


def loose_column(name: str, values: Any) -> Column:
    """Return an array, list, Series or Categorical as a column."""
    if is_a(values, "pandas", "Categorical", "Index"):
        values = sys.modules["pandas"].Series(values)
    if is_series(values):
        return column_of(name, values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    # As objects, so that a NaN among strings does not become the word "nan".
    array = np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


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
