"""One value for each row, typed for showing: categories, numbers, colours or text."""

import dataclasses
import re
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from tugmap.runtime.arrays import Array

FEW_LEVELS = 20
MOST_ID_LEVELS = 1000
CLASS_WORDS = frozenset(
    [
        "label",
        "labels",
        "class",
        "classes",
        "cluster",
        "clusters",
        "target",
        "category",
        "group",
        "batch",
        "leiden",
        "louvain",
    ]
)
HEX_COLOR = re.compile(r"#(?:[0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")


@dataclasses.dataclass(frozen=True, eq=False)
class Field:
    """A named value for each row.

    `values` holds, by kind: int32 codes into `levels`, -1 if missing; floats, NaN if missing;
    "#rrggbb" strings, "" if missing; or strings, "" if missing.
    """

    name: str
    kind: Literal["category", "number", "color", "text"]
    values: Array
    levels: list[str] = dataclasses.field(default_factory=list)
    colors: list[str] | None = None  # one for each level, if the data brought its own

    def shown(self, row: int) -> str:
        """Return one row's value as plain text."""
        value = self.values[row]
        if self.kind == "category":
            return self.levels[value] if value >= 0 else ""
        return shown(value)

    def as_category(self) -> "Field":
        """Return this field with a level for each distinct value."""
        return self if self.kind == "category" else _coded(self.name, self.values)

    def take(self, rows: Array) -> "Field":
        """Return the field of some rows, with all its levels and colours."""
        return Field(self.name, self.kind, self.values[rows], self.levels, self.colors)


def shown(value: Any) -> str:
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
    """Split a column's name into lower-case words: "patientID" and "Patient id" give the same."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_classes(name: str) -> bool:
    """Whether a column's name says that it holds classes, as "target" and "cluster_id" do."""
    words = [word for word in name_words(name) if word != "id"]
    return bool(words) and words[-1] in CLASS_WORDS


def infer_field(name: str, values: Array) -> Field:
    """Type a 1-D array by what it holds."""
    kind = values.dtype.kind
    if kind == "b":
        return Field(name, "category", values.astype(np.int32), ["False", "True"])
    if kind in "iuf":
        if _are_class_ids(name, values):
            return _coded(name, values)
        numbers = values.astype(np.float64)
        return Field(name, "number", np.where(np.isfinite(numbers), numbers, np.nan))
    if kind == "M":
        days = (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return Field(name, "number", 1970 + days / 365.2425)
    if kind == "m":
        return Field(name, "number", values / np.timedelta64(1, "s"))
    if kind == "O" and (plain := numbers_among_objects(values)) is not None:
        return infer_field(name, plain)
    field = _coded(name, values)
    if field.levels and all(HEX_COLOR.fullmatch(level) for level in field.levels):
        return Field(name, "color", np.array([*map(six_digit_hex, field.levels), ""])[field.values])
    if len(field.levels) > max(FEW_LEVELS, 0.9 * np.count_nonzero(field.values >= 0)):
        return Field(name, "text", np.array([*field.levels, ""], dtype=object)[field.values])
    return field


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
        elif shown(value):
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
    meant_whole = values.dtype.kind != "f" or len(present) < len(values) or names_classes(name)
    if not (len(present) and meant_whole and (np.rint(present) == present).all()):
        return False
    levels = np.unique(present)
    if names_classes(name):
        return len(levels) <= MOST_ID_LEVELS
    if len(levels) <= FEW_LEVELS:
        return len(levels) <= FEW_LEVELS // 2 or len(levels) < len(present)
    numbered_off = -1 <= levels[0] <= 1 and int(levels[-1]) - int(levels[0]) < 1.25 * len(levels)
    return bool(numbered_off) and len(levels) <= min(MOST_ID_LEVELS, len(present) // 2)


def _coded(name: str, values: Array) -> Field:
    if values.dtype.kind in "iuf":
        present = np.isfinite(values)
        distinct = np.unique(values[present])
        codes = np.where(present, np.searchsorted(distinct, values), -1).astype(np.int32)
        return Field(name, "category", codes, [shown(level) for level in distinct])
    cells = [cell if type(cell) is str else shown(cell) for cell in values.tolist()]
    levels = sorted(set(cells) - {""})
    if len(levels) <= MOST_ID_LEVELS:
        levels.sort(key=_natural)
    code = {level: number for number, level in enumerate(levels)} | {"": -1}
    return Field(name, "category", np.fromiter(map(code.__getitem__, cells), np.int32, len(cells)), levels)


def _natural(level: str) -> list[Any]:
    """Sort "cluster 2" before "cluster 10"."""
    return [int(part) if place % 2 else part.casefold() for place, part in enumerate(re.split(r"(\d{1,18})", level))]
