"""Paths become the objects that the readers take: an array, a table, a graph or single cells."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tugmap.io import distances, fasta, graphs, single_cell, vectors
from tugmap.runtime.extras import require
from tugmap.runtime.messages import Description, listed

Given = Mapping[str, Any]


@dataclass(frozen=True)
class Contents:
    """What a file holds, notes on how it was read, and the settings that its format implies."""

    data: Any
    notes: list[str] = field(default_factory=list)
    settings: Given = field(default_factory=dict)


def is_path(given: object) -> bool:
    """Whether the input names a file, rather than being the data."""
    return isinstance(given, str | os.PathLike)


def file_kind(path: str | os.PathLike[str]) -> str:
    """Return a file's extension, less that of its compression, if there is a reader for it; otherwise ""."""
    folder = os.path.expanduser(path)
    if any(os.path.isfile(os.path.join(folder, name)) for name in ("zarr.json", ".zarray", ".zgroup")):
        return ".zarr"  # a store is a folder, of any name
    if os.path.isdir(folder) and single_cell.matrices_of_10x(Path(folder)):
        return ".mtx"
    suffix = fasta.unpacked(Path(path)).suffix.lower()
    return suffix if suffix in READERS else ""


def read_file(X: Any, given: Given | None = None) -> Contents:
    """Read a path by its extension, with the settings that were given. Anything else is returned as it is."""
    if not is_path(X):
        return Contents(X)
    if not (kind := file_kind(X)):
        raise ValueError(
            f"{str(X)[:200]!r} is not a 10x folder, nor the path of a file that tugmap reads: "
            f"{listed(READERS, len(READERS))}. Load other data yourself (a folder of FASTA by tm.signatures), and "
            "pass the array, frame or texts."
        )
    path = Path(X).expanduser()
    if path.stat().st_size == 0 and not path.is_dir():
        raise ValueError(f"{path.name} is empty.")
    if "header" in (given or {}) and kind not in WITH_HEADERS:
        raise ValueError(f"header= applies to text files and workbooks, not to {path.name}.")
    try:
        return READERS[kind](path, given or {})
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each reader library has errors of its own
        raise ValueError(f"{path.name} could not be read. {error}") from error


def _lines(path: Path) -> Any:
    from xopen import xopen

    return xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0)


def _delimited(path: Path, given: Given, separators: str = "\t;,|") -> Contents:
    """A table, unless the first lines are those of PHYLIP's distances or of word vectors, which often end in .txt."""
    with _lines(path) as file:
        head = file.read(1 << 16).split("\n")
    if not given.keys() & {"header", "features"} and given.get("metric") != "graph":
        if distances.starts_as_phylip(head):
            return _phylip(path, given)
        if " " in separators and vectors.starts_as_word_vectors(head):
            return _word_vectors(path, given)
    require("pyarrow", extra="tables")
    from tugmap.io.spreadsheets import read_delimited

    return Contents(*read_delimited(path, given, separators))


def _workbook(path: Path, given: Given) -> Contents:
    require("pyarrow", extra="excel")
    from tugmap.io.spreadsheets import read_workbook

    return Contents(*read_workbook(path, given))


def _phylip(path: Path, given: Given) -> Contents:
    with _lines(path) as lines:
        return Contents(distances.read_phylip(lines), [Description("PHYLIP distances")], {"metric": "precomputed"})


def _word_vectors(path: Path, given: Given) -> Contents:
    with _lines(path) as lines:
        return Contents(vectors.read_word_vectors(lines), settings={"metric": "cosine"})


def _eigenvec(path: Path, given: Given) -> Contents:
    """PLINK 1 writes a family's id, a person's id and the components. PLINK 2 adds a header, which may differ."""
    import pandas as pd

    frame = pd.read_csv(path, sep=r"\s+", header=None, dtype=str, keep_default_na=False)
    names = ["FID", "IID", *(f"PC{number + 1}" for number in range(frame.shape[1] - 2))]
    if re.fullmatch("#?[FI]ID", frame.iat[0, 0]):
        names, frame = [name.lstrip("#") for name in frame.iloc[0]], frame[1:]
    components = [name for name in names if name.startswith("PC")]
    frame = frame.set_axis(names, axis=1).astype(dict.fromkeys(components, float)).set_index("IID")
    return Contents(frame, settings={"features": components})


def _json_lines(path: Path, given: Given) -> Contents:
    import pandas as pd
    from xopen import xopen

    with xopen(path, "rt", encoding="utf-8-sig", threads=0) as lines:
        return Contents(pd.DataFrame([json.loads(line) for line in lines if line.strip()]))


def _zarr(path: Path, given: Given) -> Contents:
    return Contents(require("zarr", extra="cluster").open(path.resolve(), mode="r"))  # workers have other folders


def _sequences(path: Path, given: Given) -> Contents:
    from tugmap.io.kmers import signatures

    note = Description("each sequence is the frequencies of its 4-letter words")
    return Contents(signatures(path, described=True), [note])


DELIMITED, SPACED, WORKBOOKS = (".csv", ".tsv", ".tab"), (".txt", ".dat", ".data"), (".xlsx", ".xlsm", ".xls", ".ods")
WITH_HEADERS = (*DELIMITED, *SPACED, *WORKBOOKS)
READERS: dict[str, Callable[[Path, Given], Contents]] = {
    **dict.fromkeys(DELIMITED, _delimited),
    **dict.fromkeys(SPACED, partial(_delimited, separators="\t;,| ")),
    ".data": partial(_delimited, separators=";, "),  # UCI lines up columns with both tabs and spaces
    **dict.fromkeys(WORKBOOKS, _workbook),
    **dict.fromkeys(
        [".parquet", ".pq"],
        lambda path, _: Contents(require("pyarrow.parquet", extra="tables").read_table(path).to_pandas()),
    ),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".npy": lambda path, _: Contents(np.lib.format.open_memmap(path, mode="r")),
    ".zarr": _zarr,
    ".h5ad": lambda path, _: Contents(single_cell.read_h5ad(path)),
    ".mtx": lambda path, _: Contents(*single_cell.read_10x(path)),
    ".vec": _word_vectors,
    ".eigenvec": _eigenvec,
    **dict.fromkeys([".dist", ".phy", ".phylip"], _phylip),
    **dict.fromkeys([".gml", ".graphml"], lambda path, _: Contents(graphs.read_graph(path))),
    **dict.fromkeys(fasta.SUFFIXES, _sequences),
}
