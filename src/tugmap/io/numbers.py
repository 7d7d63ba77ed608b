"""Columns of text cells as numbers, however a locale or a cell format spells them."""

import re
import unicodedata
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = Any  # a column: a pyarrow array of strings, null where empty

NO_VALUE = r"^(?i:na|n/a|nan|null|none|[-–—.?]|#n/a|#nv|#div/0!|#value!|#ref!|#num!|#name\?|#null!)$"
_WHOLE = r"^-?(0|[1-9]\d{0,17})$"
_WITH_POINT = r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+|(?i:inf|infinity))([eE][-+]?\d+)?$"
_WITH_COMMA = r"^[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d+)?$"
_CODE = r"^(0\d+|\d{16,})$"  # as a float, it would lose its leading zeros or its last digits
_UNIT = "[%$€£¥₹]"
_HEAD = 5  # cells tried first, since most columns that fail a test fail it at once


class _Readings(NamedTuple):
    """A column's numbers if the decimal mark is a point, and if it is a comma. None where that cannot be."""

    by_point: Any
    by_comma: Any


def number_in(cell: str) -> float | None:
    """Return roughly what a single cell says, if it is a number."""
    if not (re.match(_WITH_POINT, cell) or re.match(_WITH_COMMA, cell)):
        return None
    return float(re.sub(r"[.,](?=.*[.,])", "", cell).replace(",", "."))


def typed_columns(grid: list[Cells], names: list[str], separator: str | None) -> list[Any]:
    """Read each column as numbers if all its cells are. The clear columns settle what 1,234 and 1.234 mean.

    `separator` is None for a workbook, whose own numbers always come with a decimal point.
    """
    readings = [_readings(cells) for cells in grid]
    points = any(by_comma is None and by_point is not None for by_point, by_comma in readings)
    commas = any(by_point is None and by_comma is not None for by_point, by_comma in readings)
    columns = []
    for name, cells, (by_point, by_comma) in zip(names, grid, readings, strict=True):
        if by_point is None or by_comma is None or by_point is by_comma:
            numbers = by_comma if by_point is None else by_point
        elif separator is None and _first(cells, ",") < 0:
            numbers = by_point
        else:
            if points == commas:
                _refuse_unclear(name, cells, separator)
            numbers = by_comma if commas and not points else by_point
        columns.append(_words(cells) if numbers is None else numbers)
    return columns


def _readings(cells: Cells) -> _Readings:
    if not cells.null_count and _all_match(cells, _WHOLE):
        whole = np.asarray(cells.cast(pa.int64()))
        return _Readings(whole, whole)
    divisor = 1
    if (by_point := _floats(cells)) is None:
        cells, divisor = _digits(cells)
        if _all_match(cells, _WITH_POINT):
            by_point = _floats(pc.replace_substring(cells, ",", ""))
    if by_point is not None and _all_match(cells, r"^[^.,]*$"):
        by_point = None if _first(cells, _CODE) >= 0 else by_point / divisor
        return _Readings(by_point, by_point)
    by_comma = None
    if _all_match(cells, _WITH_COMMA):
        by_comma = _floats(pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", "."))
    return _Readings(*(None if numbers is None else numbers / divisor for numbers in (by_point, by_comma)))


def _digits(cells: Cells) -> tuple[Cells, int]:
    """Spell a column as plain numbers would be, and return what to divide them by: 100 for percentages."""
    cells = pc.if_else(pc.match_substring_regex(cells, NO_VALUE), pa.nulls(len(cells), cells.type), cells)
    first = next(iter(cells.drop_null()[:1].to_pylist()), "")
    if not re.search(r"\d|inf", first, re.IGNORECASE):
        return cells, 1
    unit = found[0] if (found := re.search(_UNIT, first)) and _all_match(cells, f"[{found[0]}]") else ""
    if unit:
        cells = pc.replace_substring_regex(cells, f"[ \u00a0\u202f]*[{unit}][ \u00a0\u202f]*", "")
    cells = pc.replace_substring_regex(cells, r"^−(.*)|^\((.*)\)$", r"-\1\2")  # accountants bracket their losses
    return pc.replace_substring_regex(cells, "[\u00a0\u202f\u2009'’](\\d{3})", r"\1"), 100 if unit == "%" else 1


def _refuse_unclear(name: str, cells: Cells, separator: str | None) -> None:
    """No other column tells. Points stay decimal unless they come and go, as they do in 950 beside 1.200."""
    mark, row = "comma", _first(cells, ",")
    if row < 0 and separator != "," and _first(cells, r"^-?\d+$") >= 0:
        mark, row = "point", _first(cells, r"\.")
    if row >= 0:
        raise ValueError(
            f"{cells[row].as_py()!r} in column {name!r}, data row {row + 1}, may have a decimal {mark} or a "
            f"thousands {mark}. Save the file with commas between cells, decimal points and no thousands marks."
        )


def _floats(cells: Cells) -> Any:
    with suppress(pa.ArrowInvalid):
        cells[:_HEAD].cast(pa.float64())
        return np.asarray(cells.cast(pa.float64()))
    return None


def _all_match(cells: Cells, pattern: str) -> bool:
    if not all(re.search(pattern, cell) for cell in cells[:_HEAD].to_pylist() if cell):
        return False
    return bool(pc.all(pc.match_substring_regex(cells, pattern), min_count=0).as_py())


def _first(cells: Cells, pattern: str) -> int:
    return int(pc.index(pc.match_substring_regex(cells, pattern), True).as_py())


def _words(cells: Cells) -> Any:
    if _all_match(cells, "^(?i:true|false|na)$") and not _all_match(cells, "^(?i:na)$"):
        lower = pc.utf8_lower(cells)
        return np.asarray(pc.if_else(pc.equal(lower, "na"), None, pc.equal(lower, "true")))
    # An accent may be stored apart from its letter, which would split a category in two.
    return np.array([cell and unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], object)
