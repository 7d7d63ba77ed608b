"""Paths become the objects that the readers take: an array, a data frame or an AnnData."""

import csv
import io
import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tugmap.io.fasta import SUFFIXES, unpacked
from tugmap.runtime.extras import require
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import listed

Loaded = tuple[Any, list[str]]  # the contents, and notes on how they were read

DIALECT_SAMPLE = 20_000  # characters
TEXT_COPIES = 8  # of a file, at the peak of reading it


def is_path(given: object) -> bool:
    """Whether the input names a file, rather than being the data."""
    return isinstance(given, str | os.PathLike)


def file_kind(path: str | os.PathLike[str]) -> str:
    """Return a file's extension, less that of its compression, if there is a reader for it; otherwise ""."""
    if any(os.path.isfile(os.path.join(os.path.expanduser(path), name)) for name in ("zarr.json", ".zarray")):
        return ".zarr"  # a store is a folder, of any name
    suffix = unpacked(Path(path)).suffix.lower()
    return suffix if suffix in READERS else ""


def read_file(given: Any) -> Loaded:
    """Read a path by its extension. Anything else is returned as it is."""
    if not is_path(given):
        return given, []
    if not (kind := file_kind(given)):
        raise ValueError(
            f"{str(given)[:200]!r} is not the path of a file that tugmap reads: {listed(READERS, len(READERS))}. "
            "Load other data yourself (a folder of FASTA by tm.signatures), and pass the array, frame or texts."
        )
    path = Path(given).expanduser()
    if path.stat().st_size == 0 and not path.is_dir():
        raise ValueError(f"{path.name} is empty.")
    try:
        return READERS[kind](path)
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each reader library has errors of its own
        raise ValueError(f"{path.name} could not be read. {error}") from error


def _delimited(path: Path, separators: str = "\t;,|") -> Loaded:
    clevercsv, soup = require("clevercsv", extra="tables"), require("bs4", extra="tables")
    require("pyarrow", extra="tables")
    from xopen import xopen

    from tugmap.io.spreadsheets import frame_from_rows

    ensure_fits(TEXT_COPIES * path.stat().st_size, f"reading {path.name} as text (Parquet or .npy takes far less)")
    with xopen(path, "rb", threads=0) as file:
        text = soup.UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if "\0" in text:
        raise ValueError("It holds NUL bytes, so it is not text or lacks a byte-order mark. Save it as UTF-8.")
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")  # a StringIO takes four bytes a character
    del text
    sample = "".join([*lines.readlines(DIALECT_SAMPLE), lines.readline()])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(separators))
    if dialect is None:
        raise ValueError("Its separator is unclear. Save it with commas or tabs between the cells.")
    separator = dialect.delimiter or ","
    lines.seek(0)
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # a cell may hold a whole document
    # Tab-separated files often leave quotation marks in their texts as they are.
    literal = separator == "\t" and '"' in sample and dialect.quotechar != '"'
    quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
    rows = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    try:
        return frame_from_rows(rows, separator)
    except csv.Error as error:
        raise ValueError(f"A quotation mark on or before line {rows.line_num} is not closed ({error}).") from error


def _workbook(path: Path) -> Loaded:
    calamine = require("python_calamine", extra="excel")
    require("pyarrow", extra="excel")
    from tugmap.io.spreadsheets import frame_from_rows

    with calamine.CalamineWorkbook.from_path(path) as book:
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    name = max(sheets, key=lambda name: sum(map(len, sheets[name])))
    # Excel stores every number as a float, so an id of 7 arrives as 7.0.
    rows = ([str(cell).removesuffix(".0" * isinstance(cell, float)) for cell in row] for row in sheets[name])
    frame, notes = frame_from_rows(rows, separator=None)
    return frame, [f"read {name!r}, the largest of {len(sheets)} sheets"] * (len(sheets) > 1) + notes


def _parquet(path: Path) -> Loaded:
    return require("pyarrow.parquet", extra="tables").read_table(path).to_pandas(), []


def _json_lines(path: Path) -> Loaded:
    import pandas as pd
    from xopen import xopen

    with xopen(path, "rt", encoding="utf-8-sig", threads=0) as lines:
        return pd.DataFrame([json.loads(line) for line in lines if line.strip()]), []


def _numpy(path: Path) -> Loaded:
    return np.lib.format.open_memmap(path, mode="r"), []


def _zarr(path: Path) -> Loaded:
    return require("zarr", extra="cluster").open(path.resolve(), mode="r"), []  # workers have other working folders


def _annotated(path: Path) -> Loaded:
    return require("anndata", extra="anndata").read_h5ad(path), []


def _sequences(path: Path) -> Loaded:
    from tugmap.io.kmers import signatures

    return signatures(path, described=True), ["each sequence is the frequencies of its 4-letter words"]


READERS: dict[str, Callable[[Path], Loaded]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], _delimited),
    ".txt": partial(_delimited, separators="\t;,| "),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _workbook),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".npy": _numpy,
    ".zarr": _zarr,
    ".h5ad": _annotated,
    **dict.fromkeys(SUFFIXES, _sequences),
}
