"""CSV files and workbooks: find the table among the titles, units, totals and notes around it, by its values."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from xopen import xopen

from tugmap.data.table import Table
from tugmap.io.numbers import Cells, decimal_mark, numbers_and_words, typed_columns
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.extras import require
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import Description, counted, listed, told_apart

TOP_ROWS, TOP_COLUMNS = 50, 100  # enough to judge a header or a total by
SUMMARY = r"(?i)(^| )((sub-?)?totals?|sum|mean|average|median|sd|sem?|std|min|max|count|summe|[合总総][计計])([ :.]|$)"


def read_delimited(path: Path, given: Mapping[str, Any], separators: str = "\t;,|") -> tuple[Table, list[str]]:
    """Read a text file with a row on each line."""
    clevercsv, soup = require("clevercsv", extra="tables"), require("bs4", extra="tables")
    ensure_fits(6 * path.stat().st_size, f"reading {path.name} as text (Parquet or .npy takes far less)")
    with xopen(path, "rb", threads=0) as file:
        text = soup.UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    comments = re.match(r"(?:#[# ](.*\n))*", text) or [""]
    text = text[len(comments[0]) :] if "\t" in separators else text[len(comments[0]) :].replace("\t", " ")
    # Long quoted texts would fill the sample with separators of their own.
    sample = re.sub(r'"(?<!\w")(?:[^"]++|"")*+"?', '"text"', text[:200_000])[:10_000].rsplit("\n", 1)[0]
    if (dialect := clevercsv.Detector().detect(sample, delimiters=list(separators))) is None:
        raise ValueError("Its separator is unclear. Save it with commas or tabs between the cells.")
    separator = dialect.delimiter or ","
    if comments[0] and comments[1].count(separator) == sample.partition("\n")[0].count(separator) > 0:
        text = comments[1] + text  # NumPy writes the header as a comment
    if separator == " ":  # columns that are lined up
        text = re.sub("  +", " ", text).replace("\n ", "\n").replace(" \n", "\n").replace(" \r", "\r").strip(" ")
    if f'{separator} "' in sample:
        text = re.sub(f'(?<={re.escape(separator)}) "(?!")', '"', text)
    closed = rf'(?:[^"]++|(?<=[^{separator}\r\n])"|"(?:[^"\n]++|"")*+"|"(?:[^"]++|"")*+"(?![^{separator}\r\n ]))*+'
    unclosed = '"' in text and re.compile(closed).sub("", text, 1)  # Arrow would take the next lines for one cell
    if unclosed and separator != "\t":  # tab-separated files often leave quotation marks as they are
        raise ValueError(f"The quotation mark in {unclosed[:40]!r} is not closed.")
    quoted = '"' in text and not unclosed
    return _table(*_split(text.encode(), separator, quoted), given, "." if separator == "," else None, separator == " ")


def _split(data: bytes, separator: str, quoted: bool, width: int = 0) -> tuple[list[Cells], Ints]:
    """Return the columns, and how many cells each row has. Arrow takes even rows only, so others are padded."""
    width = width or re.split(b"[\r\n]", data[: 1 << 20], maxsplit=1)[0].count(separator.encode()) + 1
    names, uneven = [str(place) for place in range(width)], dict[int, Any]()
    parsing = csv.ParseOptions(delimiter=separator, quote_char=quoted and '"', ignore_empty_lines=False)
    parsing.newlines_in_values = quoted
    parsing.invalid_row_handler = lambda row: uneven.setdefault(row.number - 1, row) and "skip"
    cells = csv.ConvertOptions(check_utf8=False, null_values=[""], strings_can_be_null=True)
    cells.column_types = dict.fromkeys(names, pa.string())
    reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 23)
    table = csv.read_csv(pa.py_buffer(data or b"\n"), reading, parsing, cells)
    widths = np.full(len(table) + len(uneven), width)
    widths[list(uneven)] = [row.actual_columns for row in uneven.values()]
    if widths.max() > width:
        return _split(data, separator, quoted, widths.max())
    if padded := "".join(row.text + separator * (width - row.actual_columns) + "\n" for row in uneven.values()):
        table = pa.concat_tables([table, pa.table(_split(padded.encode(), separator, quoted, width)[0], names)])
        table = table.take(np.argsort(np.argsort(widths < width, kind="stable")))
    return table.columns, widths


def read_workbook(path: Path, given: Mapping[str, Any]) -> tuple[Table, list[str]]:
    """Read the largest sheet. Its own numbers are spelled as its typed ones are, so that both are read alike."""
    with require("python_calamine", extra="excel").CalamineWorkbook.from_path(path) as book:
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    name, rows = max(sheets.items(), key=lambda sheet: sum(map(len, sheet[1])))
    mark = decimal_mark([pa.array([cell for row in rows for cell in row if type(cell) is str], "string")]) or "."

    def text(cell: Any) -> str | None:
        return str(cell).removesuffix(".0").replace(".", mark) if isinstance(cell, float) else str(cell) or None

    columns = [pa.array(map(text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    table, notes = _table(columns, np.full(len(rows), len(columns)), given, mark)
    return table, [f"read {name!r}, the largest of {len(sheets)} sheets", *notes] if len(sheets) > 1 else notes


def _table(
    columns: list[Cells], widths: Ints, given: Mapping[str, Any], mark: str | None, spaced: bool = False
) -> tuple[Table, list[str]]:
    columns = [cells for cells in columns if cells.null_count < len(cells)]
    lone = _are_empty(columns[1:], len(widths))
    if not len(lines := np.flatnonzero(~(lone & _are_empty(columns[:1], len(widths))))):
        raise ValueError("It holds no cells.")
    top = lines[:TOP_ROWS]
    header, start, notes = _header(
        [cells[: top[-1] + 1].take(top) for cells in columns[:TOP_COLUMNS]], widths[top], given
    )
    if not len(rows := lines[start:]):
        raise ValueError("It has a header but no rows.")
    # Notes fill only the first cell, and follow an empty row or a total or have no separator.
    stop = np.flatnonzero(~lone[rows]).max(initial=0) + 1 if len(columns) > 1 else len(rows)
    after_total = re.search(SUMMARY, columns[0][rows[stop - 1]].as_py() or "")
    while stop < len(rows) and rows[stop] == rows[stop - 1] + 1 and widths[rows[stop]] > 1 and not after_total:
        stop += 1
    if stop < len(rows):
        notes.append(f"skipped as notes: {listed((repr(columns[0][row].as_py()[:40]) for row in rows[stop:]), 3)}")
    rows = rows[:stop]
    if gaps := rows[-1] + 1 - rows[0] - stop:
        notes.append(f"skipped {counted(gaps, 'empty row')}")
    names = ["" if header is None else (cells[lines[header]].as_py() or "").strip() for cells in columns]
    body = [cells.take(rows) if gaps else cells[rows[0] : rows[-1] + 1] for cells in columns]
    used = [place for place, cells in enumerate(body) if names[place] or cells.null_count < stop]
    names, body, usual = [names[place] for place in used], [body[place] for place in used], np.median(widths[rows])
    if not names[-1] and header is not None and widths[lines[header]] < widths[rows].min() and names[0]:
        names = ["", *names[:-1]]  # R writes no name over its row names
    elif not names[-1] and len(long := rows[(widths[rows] > usual) & np.asarray(body[-1].is_valid())]):
        raise ValueError(f"Row {long[0] + 1} has more cells than most. Is a separator doubled, or in an unquoted cell?")
    elif spaced and len(short := rows[widths[rows] < usual]):
        raise ValueError(f"Row {short[0] + 1} lacks a cell, and spaces cannot tell which. Write NA in its place.")
    has_index = header is not None and not names[0] and len(names) > 1  # as pandas and R write row names
    names = told_apart(name or f"column {place + 1}" for place, name in enumerate(names))
    values = typed_columns(body, names, mark, given.get("id"))
    if summaries := _summary_rows(body, values):
        notes.append(f"left out as totals or means: {listed(map(repr, summaries.values()))}")
        kept = np.delete(np.arange(stop), list(summaries))
        values = typed_columns([cells.take(kept) for cells in body], names, mark, given.get("id"))
    named = dict(zip(names[has_index:], values[has_index:], strict=True))
    return Table(len(values[0]), named, pd.Index(values[0]) if has_index else None), notes


def _are_empty(columns: list[Cells], n: int) -> Array:
    empty = np.ones(n, bool)
    for cells in columns:
        if not len(rows := np.flatnonzero(empty)):
            break
        empty[rows] = ~(np.asarray(pc.binary_length(pc.ascii_trim_whitespace(cells.take(rows)))) > 0)
    return empty


def _header(columns: list[Cells], widths: Ints, given: Mapping[str, Any]) -> tuple[int | None, int, list[str]]:
    """Return the header's row if there is one, the first row of data, and notes."""
    cells = pc.utf8_trim_whitespace(pa.array([cell or "" for cells in columns for cell in cells.to_pylist()]))
    top, values, is_word = (np.reshape(each, (len(columns), -1)).T for each in (cells, *numbers_and_words(cells)))
    numeric = (~np.isnan(values) * 1 - is_word)[len(top) // 2 :].sum(axis=0) > 0
    # A header has words over the numbers. A word that comes again below it is a stray value.
    named = (is_word & ((top[:, None] == top).sum(axis=1) == 1))[:, numeric].any(axis=1)
    measured, filled = np.isfinite(values[:, numeric]).sum(axis=1) > 0, (top[:, len(columns) > 1 :] != "").sum(axis=1)
    # R's header lacks the first cell. Titles are narrower still.
    short = (widths + 1 == np.median(widths)) & (np.bincount(widths)[widths] == 1) & (filled > 0) & ~numeric[0]
    wide = (filled >= 0.6 * filled.max()) | (short & np.roll(measured, -1) & (np.cumsum(measured) <= 1))
    first = int(np.argmax(wide & (measured | ~measured.any())))
    above = [row for row in range(first) if filled[row] and (wide[row] or named[row]) and not measured[row]]
    row = max(above, key=lambda row: len(set(top[row])), default=first)  # not a row that names groups of columns
    if (has_header := given.get("header")) is None:
        has_header = bool(above) or named[row] or short[row] or _is_header(top[row:], values[row:], numeric, given)
    if not has_header:
        row = min(row, int(np.argmax(measured))) if measured.any() else row
    notes = [f"skipped {counted(row, 'row')} above the {'header' if has_header else 'table'}"] if row else []
    if not has_header:
        return None, row, [*notes, Description("the file has no header")]
    # Units have no label, or stand in brackets. Other words are left to be refused.
    units = [cell for cell in top[row + 1] if cell] if row + 1 < first and not measured[row + 1] else []
    if units and top[row + 1, numeric].any() and (not top[row + 1, 0] or all(unit[0] in "([" for unit in units)):
        return row, row + 2, [*notes, f"skipped a row of units: {listed(units)}"]
    return row, row + 1, notes


def _is_header(top: Array, values: Floats, numeric: Array, given: Mapping[str, Any]) -> bool:
    """Judge a first row with no word over a number. Two signs make it a header, and with one it is unclear."""
    first, below, places = top[0], top[1:], np.flatnonzero(numeric & ~np.isnan(values[0]))
    asked = {str(name) for key in ("features", "text", "id") for name in np.ravel(np.array(given.get(key), object))}
    if not len(below) or (asked.intersection(first) and not len(places)):
        return not len(places)
    if (first[~numeric] == below[:, ~numeric])[:, first[~numeric] != ""].any():
        return False
    if given.get("metric") == "graph" and len(first) in (2, 3) and first[0]:
        if len(places) or np.isin(first[:2], below[:, :2]).any():
            return False
        unlike = len({re.sub(r"\d|^.$", "", cell) for cell in top[:, :2].flat}) > 1
        signs = unlike + 2 * bool(re.search(r"(?i)(\b|_)(source|target|from|to|src|dst)(\b|_)", " ".join(first)))
    elif not len(places):
        return True
    else:
        corner = not first[0] and all(below[:, 0]) and (not numeric[0] or (np.diff(values[1:, 0]) == 1).all())
        # Years, doses and wavelengths rise steadily, as measurements seldom do.
        steps = np.diff(values[:, places])
        counting = (steps == 1).all(axis=1) & (values[:, places[0]] % 1 == 0)
        even = counting | ((steps == steps[:, :1]).all(axis=1) & (len(places) > 2))
        ordered = (steps > 0).all(axis=1) & (even | (len(places) >= (5 if numeric[0] else 3))) & (len(places) > 1)
        foreign = [_is_foreign(top[:, place], values[:, place]) for place in places if values[0, place]]
        from_zero = counting[0] and values[0, places[0]] == 0 and len(places) >= 5  # as pandas numbers columns
        signs = (
            int(corner)
            + int(from_zero)
            + int(ordered[0] and ordered[1:].mean() < 0.5)
            + int(2 * sum(foreign) >= len(foreign) > 0)
        )
    if signs == 1:
        raise ValueError(f"Its first row ({listed(first)}) may be names or data. Pass header=True or header=False.")
    return signs > 1


def _is_foreign(cells: Array, values: Floats) -> bool:
    """Whether a column's first number lies far from the others, or is spelled otherwise."""
    cells, values = cells[~np.isnan(values)], values[~np.isnan(values)]
    decimals, others = np.array([len(re.split("[.,]", cell + ".")[1]) for cell in cells]), values[1:]
    unlike = ((decimals[1:] == 0) != (decimals[0] == 0)) | (np.abs(decimals[1:] - decimals[0]) >= 3)
    reach = 4 * np.ptp(others) + (2 * np.abs(others).max() if len(others) < 5 else 0) if len(others) else np.inf
    return bool(np.abs(values[0] - others).min(initial=np.inf) > reach or unlike.sum() > 0.9 * len(others))


def _summary_rows(body: list[Cells], values: list[Any]) -> dict[int, str]:
    """Return the rows, with their labels, that are sums of others; or that are means and labelled so."""
    numbers, n = [column for column in values[:TOP_COLUMNS] if column.dtype.kind in "if"], len(values[0])
    labels = next((cells for cells, column in zip(body, values, strict=True) if column.dtype.kind == "O"), body[0])
    named, kept = np.flatnonzero(pc.match_substring_regex(labels, SUMMARY).fill_null(False)), np.ones(n, bool)

    def agrees(row: int, span: slice, statistic: Any, least_rows: int = 1, least_columns: int = 1) -> bool:
        hits: list[bool] = []
        for column in (each for each in numbers if each[row] and np.isfinite(each[row])):
            others = column[span][kept[span] & np.isfinite(column[span])].astype(float)
            if np.count_nonzero(others) < least_rows or hits[:3] == [False] * 3:
                return False
            rounding = min(0.51 * 10.0 ** -len(f"{column[row]:.12g}.".split(".")[1]), 0.1 * others.std())
            hits.append(bool(abs(statistic(others) - column[row]) <= rounding + 1e-4 * abs(column[row])))
        return sum(hits) >= max(
            least_columns, (0.5 if statistic is np.sum and (row == 0 or row > n - 5) else 0.8) * len(hits)
        )

    start = 0
    for row in named[-1000:]:  # subtotals and totals; a row that only repeats the one above it proves little
        spans = [(slice(start, row), 2, 1), (slice(start, row), 1, 2), (slice(row), 2, 1)]
        if "total" in labels[row].as_py().lower() and any(agrees(row, span, np.sum, *least) for span, *least in spans):
            kept[row], start = False, row + 1
    for cut in named[named == np.arange(n - len(named), n)][-10:]:  # the labelled rows at the end go together
        proofs = (agrees(row, slice(cut), each, 2) for row in range(cut, n) for each in (np.sum, np.mean, np.median))
        if pc.sum(pc.equal(labels, labels[cut])).as_py() == 1 and (not kept[cut] or any(proofs)):
            kept[cut:] = False
            break
    for row, span in ((0, slice(1, n)), (n - 1, slice(n - 1))):  # a total in any language, or with no name
        kept[row] &= not agrees(row, span, np.sum, 4, 2)
    return {row: labels[row].as_py() or "" for row in np.flatnonzero(~kept).tolist()}
