"""Find the table in rows of text cells, among the titles, empty rows, totals and footnotes of a spreadsheet."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tugmap.io.numbers import NO_VALUE, Cells, number_in, typed_columns
from tugmap.runtime.arrays import Ints
from tugmap.runtime.messages import counted, listed

Row: TypeAlias = tuple[str | None, ...]

LONG_AXIS = 6  # measurements are seldom this many in rising or falling order
TOP_ROWS = 30  # the header lies within these, not counting comments
SUMMARY = r"(?i)^((grand |sub-?)?totals?|sum|mean|average|summe|gesamt(ergebnis)?|total général|[合总総][计計]):?$"
COMMENT = "^#([# ]|$)"
SUBTOTAL = r"(?i)(^sub-?| )total$"


def frame_from_rows(rows: Iterable[list[str]], separator: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with its numbers read, and notes on what was left out."""
    grid, lines, widths = _grid(rows)
    names, start, notes = _header(grid)
    if start == len(lines):
        raise ValueError("It has a header but no rows.")
    stop = _end_of_table(grid, lines, start)
    if skipped := lines[stop - 1] - lines[max(start - 1, 0)] - (stop - max(start, 1)):
        notes.append(f"skipped {counted(skipped, 'empty row')}")
    notes += [f"skipped {counted(len(lines) - stop, 'row')} of notes below the table"] * (stop < len(lines))
    body = [(name, cells[start:stop]) for name, cells in zip(names, grid, strict=True)]
    body = [(name, cells) for name, cells in body if name or cells.null_count < len(cells)]
    names, grid = [name for name, _ in body], [cells for _, cells in body]
    if not names[-1] and len(names) > 1:
        names = _fitted_header(names, grid[-1], widths[start - 1] < widths[start:stop].min())
    has_row_names = not names[0] and len(names) > 1  # as pandas and R write them
    names = [name or f"column {place + 1}" for place, name in enumerate(names)]
    columns, totals = _without_totals(grid, names, separator)
    index = pd.Index(columns.pop(0)) if has_row_names else None
    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
    frame.columns = pd.Index(names[has_row_names:])
    return frame, notes + totals


def _grid(rows: Iterable[list[str]]) -> tuple[list[Cells], Ints, Ints]:
    """Return the columns that hold anything, and for the rows that do, their numbers and how many cells they have."""
    # Row by row, since a cell takes ten times the room as a Python string. No cell holds a NUL.
    lists = pc.split_pattern(pa.array(map("\0".join, rows), pa.large_string()), "\0")
    cells = pc.utf8_trim_whitespace(lists.values)
    filled, offsets = np.asarray(pc.binary_length(cells)) > 0, np.asarray(lists.offsets)
    if not filled.any():
        raise ValueError("It holds no cells.")
    lines = np.flatnonzero(np.logical_or.reduceat(filled, offsets[:-1]))
    # Of the comments at the top, only the last can be the header, as NumPy writes it.
    comments = pc.index(pc.match_substring_regex(cells.take(offsets[lines]), COMMENT), False).as_py()
    lines = lines[max(comments - 1, 0) :]
    starts, widths = offsets[lines], np.diff(offsets)[lines]
    grid = []
    for place in range(widths.max()):
        absent = (widths <= place) | ~filled.take(starts + place, mode="clip")
        if not absent.all():
            grid.append(cells.take(pa.array(starts + place, mask=absent)))
    return grid, lines, widths


def _header(grid: list[Cells]) -> tuple[list[str], int, list[str]]:
    """Return the columns' names, the first row of data, and notes. Titles are narrower than the table."""
    top: list[Row] = list(zip(*(cells[:TOP_ROWS].to_pylist() for cells in grid), strict=True))
    widths = [sum(cell is not None for cell in row[1:]) for row in top]
    comments = int(len(top) > 1 and bool(re.match(COMMENT, top[0][0] or "")))
    widest = max(widths[comments:])
    place = next(row for row in range(comments, len(top)) if widths[row] >= 0.6 * widest or len(_values(top[row])) > 1)
    if _is_data(top[place], top[place + 1 : place + 2]) or _is_edge(top[place], place, grid):
        if place == comments and not (comments and 0 < widths[0] <= widest):
            used = [cells[place:].null_count < len(cells) - place for cells in grid]
            return [f"column {column + 1}" * use for column, use in enumerate(used)], place, ["the file has no header"]
        place -= 1
        if widest and not widths[place]:
            raise ValueError(f"No header was found between {top[place][0]!r} and the numbers below it.")
    titles = [f"skipped {counted(place, 'row')} above the header"] if place else []
    return [(cell or "").removeprefix("# " * (not column)) for column, cell in enumerate(top[place])], place + 1, titles


def _is_edge(row: Row, place: int, grid: list[Cells]) -> bool:
    """Whether a pair of names comes again below, other than as a pair: then it is an edge, even if it reads 0, 1."""
    if None in row[:2] or sum(cell is not None for cell in row) != 2:
        return False
    again = [pc.is_in(cells[place + 1 :], pa.array(row[:2], cells.type)) for cells in grid[:2]]
    return bool(pc.any(pc.xor(*again)).as_py()) and bool(_values(row)) == (number_in(_label(grid[1:], -1)) is not None)


def _values(row: Row) -> dict[int, float]:
    """Return a row's numbers by their place."""
    return {place: value for place, cell in enumerate(row) if cell and (value := number_in(cell)) is not None}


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


def _end_of_table(grid: list[Cells], lines: Ints, start: int) -> int:
    """Return the row where footnotes begin: they follow an empty row or a total, and fill only the first column."""
    stop = len(lines)
    while len(grid) > 1 and stop > start + 1 and not any(cells[stop - 1].is_valid for cells in grid[1:]):
        stop -= 1
    for row in range(stop, len(lines)):
        if lines[row] > lines[row - 1] + 1 or re.match(SUMMARY, grid[0][row - 1].as_py() or ""):
            return row
    return len(lines)


def _fitted_header(names: list[str], last: Cells, all_rows_longer: bool) -> list[str]:
    """Make sense of a last column that has no name."""
    if all_rows_longer and names[0]:
        return ["", *names[:-1]]  # R writes no name over its row names
    if not last.null_count:
        return names
    row = pc.index(last.is_valid(), True).as_py()
    raise ValueError(
        f"Data row {row + 1} has a cell, {last[row].as_py()!r}, under no header. "
        "Name that column, or quote the cells that hold the separator."
    )


def _without_totals(grid: list[Cells], names: list[str], separator: str | None) -> tuple[list[Any], list[str]]:
    """Return the typed columns without the rows at either end that sum up the others, nor their subtotals."""
    totals: list[int] = []
    while (row := len(grid[0]) - 1 - len(totals)) and re.match(SUMMARY, _label(grid, row)):
        totals.insert(0, row)
    if not totals:
        columns = typed_columns(grid, names, separator)
        if not (totals := [end for end in (0, row) if _holds_sums(columns, end)]):
            return columns, []
    dropped = np.array(pc.match_substring_regex(grid[0], SUBTOTAL).fill_null(False))
    dropped[totals] = True
    notes = [f"left out as totals: {listed(repr(_label(grid, row)) for row in np.flatnonzero(dropped).tolist())}"]
    return typed_columns([cells.filter(~dropped) for cells in grid], names, separator), notes


def _label(grid: list[Cells], row: int) -> str:
    return str(next((cell for cells in grid if (cell := cells[row].as_py())), ""))


def _holds_sums(columns: list[Any], row: int) -> bool:
    """Tell a total in any language, or with no name: it is the sum of several rows in most of its columns."""
    filled = [column for column in columns if column.dtype.kind in "if" and np.isfinite(column[row]) and column[row]]
    sums = sum(
        abs(np.nansum(column, dtype=float) / column[row] - 2) < 1e-3 and np.count_nonzero(column) > 4
        for column in filled
    )
    return bool(sums >= max(2, len(filled) / 2))
