"""Real data that is installed with tugmap or scikit-learn."""

import csv
import gzip
import warnings
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from tugmap.data.dataset import Example
from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import require

_FILES = Path(__file__).parent / "files"
_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")


def digits() -> Example:
    """1,797 handwritten digits of 8 x 8 pixels, labelled 0 to 9."""
    # Importing sklearn.datasets takes longer than mapping the digits, so its file is read directly.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    table = np.loadtxt(str(path), delimiter=",", dtype=np.uint8)
    about = "Handwritten digits, by Alpaydin and Kaynak (1998), from the UCI repository through scikit-learn."
    return Example(table[:, :-1].astype(np.float64), table[:, -1].astype(np.int64), about, images=(8, 8))


def cities() -> Example:
    """300 cities spread over six continents, largest first, labelled by continent.

    `X` is latitude and longitude in degrees, so it needs `metric="haversine"`. The columns are "name", "country" and
    "population".
    """
    with (_FILES / "cities.csv").open(encoding="utf-8", newline="") as lines:
        table = _read_columns(lines, ",")
    X = np.column_stack([table["latitude"], table["longitude"]]).astype(np.float64)
    columns = {"name": table["name"], "country": table["country"], "population": table["population"].astype(np.int64)}
    about = "World cities, from GeoNames (geonames.org, CC BY 4.0)."
    return Example(X, table["continent"], about, columns, {"metric": "haversine"})


def rrna(k: int = 4) -> Example:
    """One ribosomal RNA gene from each of 1,367 bacteria, archaea and eukaryotes, labelled by domain.

    `X` is the DataFrame that `tm.signatures` gives for words of `k` letters. The columns are the lineage, from "domain"
    to "species", with None where a species has no such rank.
    """
    from tugmap.io.kmers import signatures

    X = signatures(_FILES / "ssu_rrna.fasta.gz", k=k)
    with gzip.open(_FILES / "ssu_rrna.tsv.gz", "rt", encoding="utf-8", newline="") as lines:
        table = _read_columns(lines, "\t")
    about = "Small-subunit rRNA genes, from GenBank's submitters through SILVA 93 and NCBI (public domain)."
    return Example(X, table["domain"], about, {rank: table[rank] for rank in _RANKS})


def pbmc68k_reduced() -> Example:
    """700 blood cells and 765 genes, labelled by cell type. `X` is an AnnData, which needs the anndata package."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about the age of scanpy's file
        cells = require("anndata", extra="anndata").read_h5ad(_FILES / "pbmc68k_reduced.h5ad")
    about = "Peripheral blood mononuclear cells, by 10x Genomics, as reduced by scanpy (BSD 3-Clause)."
    return Example(cells, cells.obs["bulk_labels"].to_numpy(), about)


def _read_columns(lines: Iterable[str], delimiter: str) -> dict[str, Array]:
    columns = zip(*csv.reader(lines, delimiter=delimiter), strict=True)
    return {name: np.array([cell or None for cell in cells], dtype=object) for name, *cells in columns}
