"""From rows of text cells, as a spreadsheet saves them, to a typed data frame."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tugmap.data.wording import counted, listed
from tugmap.runtime.arrays import Ints

Cells: TypeAlias = Any  # a column: a pyarrow array of strings, null where empty
Row: TypeAlias = tuple[str | None, ...]

LONG_AXIS = 6  # measurements are seldom this many in rising or falling order
TOP_ROWS = 30  # the header lies within these
NO_VALUE = r"^(?i:na|n/a|nan|null|none|-|\.|\?|#n/a|#div/0!|#value!|#ref!|#num!|#name\?|#null!)$"
WITH_POINT = r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+|(?i:inf|infinity))([eE][-+]?\d+)?$"
WITH_COMMA = r"^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?$"
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def frame_from_rows(rows: Iterator[list[str]]) -> tuple[pd.DataFrame, list[str]]:
    """Find the table among titles, empty rows and totals, and read its numbers. The notes say what was left out."""
    grid, empty_rows = _grid(rows)
    names, start, notes = _header(list(zip(*(cells[:TOP_ROWS].to_pylist() for cells in grid), strict=True)))
    if skipped := np.count_nonzero((empty_rows > start - 1) & (empty_rows < len(grid[0]))):
        notes.append(f"skipped {counted(skipped, 'empty row')}")
    stop = len(grid[0])
    first_of_last = next(cell for cells in grid if (cell := cells[stop - 1].as_py()))
    if stop > start + 1 and TOTAL.fullmatch(first_of_last):
        stop -= 1
        notes.append(f"the last row, {first_of_last!r}, is no data and was left out")
    if stop == start:
        raise ValueError("It has a header but no rows.")
    grid = [cells[start:stop] for cells in grid]
    if not names[-1] and len(names) > 1:
        names = _short_header(names, grid)
    frame = pd.DataFrame(dict(enumerate(_typed(grid, names))))
    frame.columns = pd.Index([name or f"column {place + 1}" for place, name in enumerate(names)])
    if repeated := [name for name, count in Counter(frame.columns).items() if count > 1]:
        raise ValueError(f"Its header repeats {listed(repeated)}. Give each column a name of its own.")
    if not names[0] and len(names) > 1:  # as pandas and R write their row names
        frame = frame.set_index(frame.columns[0]).rename_axis(None)
    return frame, notes


def _grid(rows: Iterator[list[str]]) -> tuple[list[Cells], Ints]:
    """Return the columns of the rows that hold anything, and for each other row how many of those precede it."""
    batches, empty_rows, kept = [], [], 0
    # In batches, since a cell takes ten times the room as a Python string.
    while batch := list(islice(rows, 1000)):
        filled = []
        for row in batch:
            if any(cell.strip().strip("-–") for cell in row) and not (len(row) == 1 and row[0].startswith("```")):
                filled.append(row)
            else:
                empty_rows.append(kept + len(filled))
        kept += len(filled)
        batches.append(pa.array(filled, pa.large_list(pa.large_string())))
    if not kept:
        raise ValueError("It holds no cells.")
    lists = pa.concat_arrays(batches)
    cells = pc.utf8_trim_whitespace(lists.values)
    starts, widths, blank = np.asarray(lists.offsets[:-1]), np.diff(lists.offsets), np.asarray(pc.equal(cells, ""))
    grid = []
    for place in range(widths.max()):
        absent = (widths <= place) | blank.take(starts + place, mode="clip")
        if not absent.all():
            grid.append(cells.take(pa.array(starts + place, mask=absent)))
    return grid, np.array(empty_rows)


def _header(top: list[Row]) -> tuple[list[str], int, list[str]]:
    """Return the columns' names, the first row of data, and notes. Titles are narrower than the table."""
    widths = [sum(cell is not None for cell in row[1:]) for row in top]
    place = next(place for place, row in enumerate(top) if widths[place] >= 0.6 * max(widths) or len(_values(row)) > 1)
    if _is_data(top[place], top[place + 1 : place + 2]):
        if not place:
            return [f"column {place + 1}" for place in range(len(top[0]))], 0, ["the file has no header"]
        place -= 1
        if not widths[place]:
            raise ValueError(f"No header was found between {top[place][0]!r} and the numbers below it.")
    titles = [f"skipped {counted(place, 'row')} above the header"] if place else []
    return [cell or "" for cell in top[place]], place + 1, titles


def _values(row: Row) -> dict[int, float]:
    """Return a row's numbers by their place."""
    return {
        place: float(re.sub(r"[.,](?=.*[.,])", "", cell).replace(",", "."))
        for place, cell in enumerate(row)
        if cell and (re.match(WITH_POINT, cell) or re.match(WITH_COMMA, cell))
    }


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether a row has numbers where the next has, other than the column names of pandas, years or wavelengths."""
    values = _values(row)
    names = {place for place, cell in enumerate(row) if cell and place not in values and not re.match(NO_VALUE, cell)}
    if not values or any(names & _values(other).keys() for other in below):
        return False
    numbers = np.array(list(values.values()))
    counts_off = len(values) > 1 and all(cell == str(place) for place, cell in enumerate(row[-len(values) :]))
    ordered = 0 not in values and len(numbers) > 1 and abs(np.sign(np.diff(numbers)).sum()) == len(numbers) - 1
    are_years = np.isin(numbers, np.arange(1800, 2200)).all()
    return not (counts_off or (ordered and (are_years or len(numbers) >= LONG_AXIS or row[0] is None)))


def _short_header(names: list[str], grid: list[Cells]) -> list[str]:
    """Make sense of rows that are longer than the header."""
    if grid[-1].null_count == 0 and names[0] and pc.count_distinct(grid[0]).as_py() == len(grid[0]):
        return ["", *names[:-1]]  # R writes no name over its row names
    row = pc.index(grid[-1].is_valid(), True).as_py()
    raise ValueError(
        f"Data row {row + 1} has a cell, {grid[-1][row].as_py()!r}, under no header. "
        "Name that column, or quote the cells that hold the separator."
    )


def _typed(grid: list[Cells], names: list[str]) -> list[Any]:
    """Read each column as numbers if all its cells are. The clear columns settle what 1,234 and 1.234 mean."""
    digits = [_digits(cells) for cells in grid]
    points = [_all_match(cells, WITH_POINT) for cells in digits]
    has_commas = any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in digits)
    commas = [has_commas and _all_match(cells, WITH_COMMA) for cells in digits]
    readings = set(zip(points, commas, strict=True))
    by_point, by_comma = (True, False) in readings, (False, True) in readings
    columns = []
    for name, cells, plain, point, comma in zip(names, grid, digits, points, commas, strict=True):
        if point and comma and by_point == by_comma and (row := _first(plain, ",")) >= 0:
            raise ValueError(
                f"{cells[row].as_py()!r} in column {name!r}, data row {row + 1}, may have a decimal comma or a "
                "thousands comma. Save the file without thousands separators and with decimal points."
            )
        if not (point or comma) or _first(plain, r"^0\d+$") >= 0:  # 00123 is a code
            columns.append(_words(cells))
        elif comma and (not point or (by_comma and not by_point)):
            columns.append(_numbers(pc.replace_substring(pc.replace_substring(plain, ".", ""), ",", ".")))
        else:
            columns.append(_numbers(pc.replace_substring(plain, ",", "") if has_commas else plain))
    return columns


def _digits(cells: Cells) -> Cells:
    """Spell a column as numbers would be: no markers for missing, no spaces between thousands, a plain minus."""
    if _first(cells, r"[^\d.,+-]|^[.-]$") < 0:
        return cells
    cells = pc.if_else(pc.match_substring_regex(cells, NO_VALUE), pa.scalar(None, cells.type), cells)
    cells = pc.replace_substring(cells, "−", "-")
    return pc.replace_substring_regex(cells, "[\u00a0\u202f\u2009'’](\\d{3})", r"\1")


def _all_match(cells: Cells, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern), min_count=0).as_py())


def _first(cells: Cells, pattern: str) -> int:
    return int(pc.index(pc.match_substring_regex(cells, pattern), True).as_py())


def _numbers(cells: Cells) -> Any:
    whole = not cells.null_count and _all_match(cells, r"^-?\d{1,18}$")
    return np.asarray(cells.cast(pa.int64() if whole else pa.float64()))


def _words(cells: Cells) -> Any:
    if not cells.null_count and _all_match(cells, "^(?i:true|false)$"):
        return np.asarray(pc.equal(pc.utf8_lower(cells), "true"))
    # An accent may be stored apart from its letter, which would split a category in two.
    return pd.Series(np.asarray(cells), dtype=object).str.normalize("NFC").to_numpy()
