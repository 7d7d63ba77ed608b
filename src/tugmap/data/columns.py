"""One value for each row, typed for showing: categories, numbers, colours or text."""

import dataclasses
import re
import sys
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np

from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import is_a

FEW_LEVELS = 20
MOST_ID_LEVELS = 1000
_CLASS_WORDS = "label labels class classes cluster clusters target category group batch leiden louvain chromosome chr"
CLASS_WORDS = frozenset(_CLASS_WORDS.split())
PREPOSITIONS = frozenset({"at", "by", "from", "in", "of", "on", "per", "to"})
HEX_COLOR = re.compile(r"#(?:[0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")


@dataclasses.dataclass(frozen=True, eq=False)
class Column:
    """A named value for each row.

    `values` holds, by kind: int32 codes into `levels`, -1 if missing; floats, NaN if missing;
    "#rrggbb" strings, "" if missing; or strings, "" if missing.
    """

    name: str
    kind: Literal["category", "number", "color", "text"]
    values: Array
    levels: list[str] = dataclasses.field(default_factory=list)
    colors: list[str] | None = None  # one for each level, if the data brought its own

    def text(self, row: int) -> str:
        """Return one row's value as plain text."""
        value = self.values[row]
        if self.kind == "category":
            return self.levels[value] if value >= 0 else ""
        return as_text(value)

    def as_category(self) -> "Column":
        """Return this column with a level for each distinct value."""
        return self if self.kind == "category" else _coded(self.name, self.values)

    def take(self, rows: Array) -> "Column":
        """Return the column of some rows, with all its levels and colours."""
        return Column(self.name, self.kind, self.values[rows], self.levels, self.colors)


Values: TypeAlias = Array | Column  # a declared categorical is a Column already; an array is typed when asked for


def as_text(value: Any) -> str:
    """Return a cell as plain text: "" if missing, whole numbers in full, others to six digits."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        return str(int(value)) if abs(float(value)) < 1e15 and value == int(value) else f"{value:.6g}"
    if isinstance(value, np.datetime64):
        return "" if np.isnat(value) else str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # pandas' own missing values are known by name, so that pandas need not be imported.
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)


def name_words(name: str) -> list[str]:
    """Split a column's name into lower-case words: "patientID" and "Patient id" give the same, and "NO2" is one."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def head_word(name: str) -> str:
    """Return the word that says what a column holds: "date" in "birth_date", but "sales" in "sales_to_date"."""
    words = [word for word in name_words(name) if not word.isdigit()] or [""]
    return words[next((place for place, word in enumerate(words) if place and word in PREPOSITIONS), 0) - 1]


def is_class_name(name: str) -> bool:
    """Whether a column's name says that it holds classes, as "target" and "cluster_id" do."""
    return head_word(" ".join(word for word in name_words(name) if word != "id")) in CLASS_WORDS


def infer_column(name: str, values: Array) -> Column:
    """Type a 1-D array by what it holds."""
    kind = values.dtype.kind
    if kind == "b":
        return Column(name, "category", values.astype(np.int32), ["False", "True"])
    if kind in "iuf":
        if _are_class_ids(name, values):
            return _coded(name, values)
        numbers = values.astype(np.float64)
        return Column(name, "number", np.where(np.isfinite(numbers), numbers, np.nan))
    if kind == "M":
        days = (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return Column(name, "number", 1970 + days / 365.2425)
    if kind == "m":
        return Column(name, "number", values / np.timedelta64(1, "s"))
    if kind == "O" and (plain := numbers_among_objects(values)) is not None:
        return infer_column(name, plain)
    column = _coded(name, values)
    if column.levels and all(HEX_COLOR.fullmatch(level) for level in column.levels):
        return Column(name, "color", np.array([*map(six_digit_hex, column.levels), ""])[column.values])
    if len(column.levels) > max(FEW_LEVELS, 0.9 * np.count_nonzero(column.values >= 0)):
        return Column(name, "text", np.array([*column.levels, ""], dtype=object)[column.values])
    return column


def numbers_among_objects(values: Array, booleans: bool = False) -> Array | None:
    """Return an object array as numbers, if every cell that is not missing is one."""
    numbers: list[Any] = []
    for value in values:
        if isinstance(value, bool | np.bool_):
            if not booleans:
                return None
            numbers.append(int(value))
        elif isinstance(value, int | float | np.integer | np.floating | Decimal):
            numbers.append(value)
        elif as_text(value):
            return None
        else:
            numbers.append(np.nan)
    array = np.array(numbers)
    return array.astype(np.float64) if array.dtype.kind == "O" else array


def six_digit_hex(color: str) -> str:
    """Return a hex colour as "#rrggbb"."""
    return ("#" + "".join(2 * digit for digit in color[1:]) if len(color) == 4 else color[:7]).lower()


def _are_class_ids(name: str, values: Array) -> bool:
    """Tell cluster ids from counts and measurements: they are few, or number off from about 0 and repeat."""
    present = values[np.isfinite(values)]
    # Whole numbers become floats when a cell is empty. Otherwise floats were meant as amounts.
    meant_whole = values.dtype.kind != "f" or len(present) < len(values) or is_class_name(name)
    if not (len(present) and meant_whole and (np.rint(present) == present).all()):
        return False
    levels = np.unique(present)
    if is_class_name(name):
        return len(levels) <= MOST_ID_LEVELS
    if len(levels) <= FEW_LEVELS:
        return len(levels) <= FEW_LEVELS // 2 or len(levels) < len(present)
    numbered_off = -1 <= levels[0] <= 1 and int(levels[-1]) - int(levels[0]) < 1.25 * len(levels)
    return bool(numbered_off) and len(levels) <= min(MOST_ID_LEVELS, len(present) // 2)


def _coded(name: str, values: Array) -> Column:
    if values.dtype.kind in "iuf":
        present = np.isfinite(values)
        distinct = np.unique(values[present])
        codes = np.where(present, np.searchsorted(distinct, values), -1).astype(np.int32)
        return Column(name, "category", codes, [as_text(level) for level in distinct])
    cells = [cell if type(cell) is str else as_text(cell) for cell in values.tolist()]
    levels = sorted(set(cells) - {""})
    if len(levels) <= MOST_ID_LEVELS:
        levels.sort(key=_natural)
    code = {level: number for number, level in enumerate(levels)} | {"": -1}
    return Column(name, "category", np.fromiter(map(code.__getitem__, cells), np.int32, len(cells)), levels)


def _natural(level: str) -> list[Any]:
    """Sort "cluster 2" before "cluster 10"."""
    return [int(part) if place % 2 else part.casefold() for place, part in enumerate(re.split(r"(\d{1,18})", level))]


def is_series(value: object) -> bool:
    """Whether the value is a pandas or polars Series."""
    return is_a(value, "pandas", "Series") or is_a(value, "polars", "Series")


def series_values(name: str, native: Any) -> Values:
    """Return any library's Series as a plain array (missing numbers are NaN), or as a Column if it is categorical."""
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


def _categories(name: str, codes: Array, levels: Any) -> Column:
    return Column(name, "category", codes.astype(np.int32), [as_text(level) for level in levels])


def as_values(name: str, values: Any) -> Values:
    """Return an array, list, Series or Categorical as a column."""
    if is_a(values, "pandas", "Categorical", "Index"):
        values = sys.modules["pandas"].Series(values)
    if is_series(values):
        return series_values(name, values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    # As objects, so that a NaN among strings does not become the word "nan".
    array = np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
