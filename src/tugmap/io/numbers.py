"""Columns of text cells as numbers, however a locale or a cell format spells them."""

import unicodedata
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tugmap.runtime.arrays import Array, Floats

Cells: TypeAlias = Any  # a column: a pyarrow array of strings, null where empty

_NO_VALUE = r"^(?i:|na|n/a|nan|null|none|[-–—.?]|#n/a|#nv|#div/0!|#value!|#ref!|#num!|#name\?|#null!)$"
_SPELLED = {  # by decimal mark
    ".": r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+|(?i:inf|infinity))([eE][-+]?\d+)?$",
    ",": r"^[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d+)?$",
}
_UNITS, _SPACES = "%$€£¥₹", "\u00a0\u202f\u2009"
_HEAD = 5  # cells tried first, since Arrow is slow to fail


def typed_columns(body: list[Cells], names: list[str], usual_mark: str | None, ids: Any = None) -> list[Any]:
    """Read each column as numbers if all its cells are. The clear cells settle what 1,234 and 1.234 mean."""
    mark = decimal_mark([cells[:50] for cells in body[:100]])
    if not (mark or usual_mark):  # the cell that tells may come late
        mark = decimal_mark([cells[:20_000] for cells in body[:100] if _first(cells[:50], r"^\W*\d+[.,]\d") >= 0])
    columns = []
    for name, cells in zip(names, body, strict=True):
        first = cells[0].as_py() or ""
        numbers = _cast(cells, pa.int64()) if first.lstrip("-").isdigit() and not cells.null_count else None
        if numbers is None and (mark or usual_mark):
            numbers = _cast(_marks_swapped(cells) if mark == "," else cells, pa.float64())
        numbers = _spelled_numbers(cells, name, mark, usual_mark) if numbers is None else numbers
        # Codes would lose their leading zeros or last digits. Two digits, as in the hour 07, are a number.
        code = r"^0\d+$" if isinstance(ids, str) and name == ids else r"^0\d\d+$"
        may_be_code = (
            numbers is not None and "." not in first and (first.strip()[:-1].startswith("0") or (numbers > 99).any())
        )
        if numbers is None or (may_be_code and _first(cells, code + r"|^\d{19,}$") >= 0):
            numbers = _words(cells)
        columns.append(numbers)
    return columns


def numbers_and_words(cells: Cells) -> tuple[Floats, Array]:
    """Return roughly what number each cell says, NaN if none; and which cells say something else."""
    plain = _plain(cells)
    numbers = np.fmin(_read(plain, "."), _read(plain, ","))
    return numbers, np.isnan(numbers) & np.asarray(plain.is_valid())


def decimal_mark(columns: list[Cells]) -> str | None:
    """Return the decimal mark of the cells that can be read in only one way, if they agree."""
    cells = _plain(pa.array([cell for cells in columns for cell in cells.to_pylist()], pa.string()))
    point, comma = (pc.match_substring_regex(cells, pattern) for pattern in _SPELLED.values())
    points, commas = (pc.sum(pc.and_not(*pair), min_count=0).as_py() for pair in ((point, comma), (comma, point)))
    return "." if points > 10 * commas else "," if commas > 10 * points else None


def _spelled_numbers(cells: Cells, name: str, mark: str | None, usual_mark: str | None) -> Any:
    if numbers_and_words(cells[:_HEAD])[1].any():
        return None
    units, plain = [unit for unit in _UNITS if pc.any(pc.match_substring(cells, unit)).as_py()], _plain(cells)
    marks = [
        each for each, form in _SPELLED.items() if pc.all(pc.match_substring_regex(plain, form), min_count=0).as_py()
    ]
    if not marks or len(units) > 1:
        return None
    # If no cell tells, points stay decimal unless they come and go, as they do in 950 beside 1.200.
    unclear = len(marks) > 1 and not mark and usual_mark != ","
    if unclear and (row := _first(plain, r"[.,]" if not usual_mark and _first(plain, r"^-?\d+$") >= 0 else ",")) >= 0:
        word = "comma" if "," in cells[row].as_py() else "point"
        raise ValueError(
            f"{cells[row].as_py()!r} in column {name!r}, data row {row + 1}, may have a decimal {word} or a "
            f"thousands {word}. Save the file with commas between cells, decimal points and no thousands marks."
        )
    numbers = _read(plain, marks[0] if len(marks) == 1 else mark or usual_mark or ".")
    if units == ["%"]:
        return numbers / 100
    return numbers if plain.null_count or (whole := _cast(plain, pa.int64())) is None else whole


def _plain(cells: Cells) -> Cells:
    """Spell cells as plain numbers would be, and leave out those with no value. Accountants bracket their losses."""
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.match_substring_regex(cells, _NO_VALUE), None, cells)
    cells = pc.replace_substring_regex(cells, f"[ {_SPACES}]*[{_UNITS}][ {_SPACES}]*|[{_SPACES}'’](\\d{{3}})", r"\1")
    return pc.replace_substring_regex(cells, r"^−(.*)|^\((.*)\)$", r"-\1\2")


def _read(plain: Cells, mark: str) -> Floats:
    numbers = pc.if_else(pc.match_substring_regex(plain, _SPELLED[mark]), plain, None)
    numbers = pc.replace_substring(pc.replace_substring(numbers, "," if mark == "." else ".", ""), ",", ".")
    return np.asarray(numbers.cast(pa.float64()))


def _words(cells: Cells) -> Any:
    cells = pc.utf8_trim_whitespace(cells)
    if all(_first(some, "^(?i:true|false|na|)$", False) < 0 for some in (cells[:_HEAD], cells)):
        return np.asarray(pc.take([True, False], pc.index_in(pc.utf8_lower(cells), pa.array(["true", "false"]))))
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return np.asarray(cells, object)
    # An accent may be stored apart from its letter, which would split a category in two.
    return np.array([cell and unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], object)


def _marks_swapped(cells: Cells) -> Cells:
    """Swap commas and points in the bytes, which is ten times as fast as Arrow's replacing."""
    cells = pa.concat_arrays(getattr(cells, "chunks", [cells]))
    *layout, text = cells.buffers()
    swapped = pa.py_buffer(bytes(text or b"").translate(bytes.maketrans(b",.", b".,")))
    return pa.Array.from_buffers(cells.type, len(cells), [*layout, swapped])


def _cast(cells: Cells, kind: Any) -> Any:
    with suppress(pa.ArrowInvalid):
        if len(cells) > 2000:
            cells[:_HEAD].cast(kind)
        return np.asarray(cells.cast(kind))
    return None


def _first(cells: Cells, pattern: str, matching: bool = True) -> int:
    return int(pc.index(pc.match_substring_regex(cells, pattern), matching).as_py())
