"""AnnData as a data set: one of its matrices, with `obs`, genes, colours and stored maps."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.columns import Column
from tugmap.data.constructors import from_features, from_graph, from_neighbor_graph
from tugmap.data.dataset import Dataset
from tugmap.data.table import Metadata, as_table, table_metadata
from tugmap.io.arrays import ArrayEncoder, normalised, usual_depth
from tugmap.io.distances import open_distances
from tugmap.runtime.arrays import Floats
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import counted, listed, told_apart, unknown
from tugmap.space.matrices import Matrix, dense
from tugmap.space.metrics import METRICS
from tugmap.space.remote import RemoteMatrix, as_features


@dataclass(frozen=True, eq=False)
class AnnotatedEncoder:
    """Takes the same matrix from new cells: genes by name, or an `obsm` entry."""

    use: str
    genes: list[str] | None
    array: ArrayEncoder
    loadings: Floats | None = None  # varm["PCs"], to notice a PCA that was fitted anew
    depth: float | None = None  # the total to which raw counts are scaled

    def __call__(self, new: Any) -> Matrix:
        """Return the rows of an AnnData, or of an array of the same columns."""
        if not is_annotated(new):
            if self.depth:
                raise ValueError("The map was made from raw counts, so new cells come as an AnnData of raw counts.")
            return self.array(new)
        new = new.to_memory() if new.isbacked else new
        loadings = _loadings(new, self.use)
        if self.loadings is not None and loadings is not None and not np.array_equal(loadings, self.loadings, True):
            raise ValueError(
                "The new cells' X_pca comes from another PCA than the map's, so its columns mean something else. "
                "Project them onto the original PCs (scanpy.tl.ingest does), or make the map with use='X'."
            )
        matrix, _, columns = _chosen(new, self.use, self.genes)
        if self.depth and (np.rint(values := dense(matrix[:1])) != values).any():
            raise ValueError(f"The map was made from raw counts, but the new cells' {self.use} holds fractions.")
        return self.array(_picked(matrix, columns, self.depth)[:])  # a Dask array is fetched


def is_annotated(given: object) -> bool:
    """Whether the input is an AnnData."""
    return is_a(given, "anndata", "AnnData")


def open_annotated(adata: Any, metric: str | None, reduce: Any, use: str | None, features: Any, scale: Any) -> Dataset:
    """Open an AnnData by the matrix `use`: by default X_pca if it is there and no genes are named, otherwise X."""
    if scale not in ("auto", False, None):
        raise ValueError(f"scale={scale!r} does not apply to an AnnData. scale=False leaves raw counts as they are.")
    adata = adata.to_memory() if adata.isbacked else adata
    use = use or ("X_pca" if "X_pca" in adata.obsm and features is None else "X")
    metadata = _metadata(adata)
    if use in adata.obsp and use not in _matrices(adata):
        dataset = _open_pairs(adata.obsp[use], use, metric, metadata)
        source = f"obsp[{use!r}]"
    elif metric in ("precomputed", "graph"):
        raise ValueError(
            f"With metric={metric!r}, use= must name a matrix in obsp: {listed(adata.obsp) or 'it has none'}."
        )
    else:
        wanted = None if features is None else [features] if isinstance(features, str) else list(features)
        matrix, genes, columns = _chosen(adata, use, wanted)
        metric = metric or "euclidean"
        comparable = METRICS[metric].reads in ("differences", "directions", "profiles")
        depth = usual_depth(matrix) if scale and genes is not None and comparable else None
        matrix = _picked(matrix, columns, depth)
        array = ArrayEncoder(matrix.shape[1], metric)
        encoder = AnnotatedEncoder(use, genes, array, _loadings(adata, use), depth)
        noun = "gene" if genes is not None else "PC" if use == "X_pca" else "column"
        dataset = from_features(matrix, metric, reduce, metadata, encoder, names=genes, noun=noun)
        source = f"{use} ({counted(matrix.shape[1], noun)})"
        source += f", raw counts, as log(1 + counts per {depth:,.0f})" if depth else ""
    notes = [f"used {source}", *dataset.notes]
    if adata.raw is not None:
        notes.append("genes are shown from raw")
    layouts = {
        name: np.asarray(stored)[:, :2].copy()
        for name, stored in adata.obsm.items()
        if not sparse.issparse(stored) and len(stored.shape) == 2 and stored.shape[1] >= 2
    }
    return replace(dataset, notes=notes, layouts=layouts)


def _matrices(adata: Any) -> dict[str, tuple[Any, Any]]:
    """Return each matrix that `use` can name, with its genes."""
    found = {name: (matrix, None) for name, matrix in adata.obsm.items()}
    found |= {name: (matrix, adata.var_names) for name, matrix in adata.layers.items() if name is not None}
    if adata.raw is not None:
        found["raw"] = (adata.raw.X, adata.raw.var_names)
    if adata.X is not None:
        found["X"] = (adata.X, adata.var_names)
    return found


def _chosen(adata: Any, use: str, wanted: list[str] | None) -> tuple[Matrix, list[str] | None, list[int] | None]:
    """Return a whole matrix, the genes to map, and their columns unless they are all."""
    matrices = _matrices(adata)
    if use not in matrices:
        raise unknown("matrix", use, [*matrices, *adata.obsp])
    stored, genes = matrices[use]
    matrix = as_features(stored, use)
    if genes is None and wanted is not None:
        raise ValueError(f"features= names genes, but the columns of {use} are not genes. Add use='X'.")
    names = None if genes is None else told_apart(genes)
    if wanted is None or wanted == names:
        return matrix, names, None
    place = {gene: place for place, gene in enumerate(names or ())}
    if absent := [gene for gene in wanted if gene not in place]:
        raise ValueError(f"{use} lacks {counted(len(absent), 'gene')}: {listed(absent)}.")
    return matrix, wanted, [place[gene] for gene in wanted]


def _picked(matrix: Matrix, columns: list[int] | None, depth: float | None) -> Matrix:
    if depth:
        return normalised(matrix, depth, columns)
    if columns is None:
        return matrix
    return RemoteMatrix(matrix.array[:, columns]) if isinstance(matrix, RemoteMatrix) else matrix[:, columns]


def _open_pairs(matrix: Any, use: str, metric: str | None, metadata: Metadata) -> Dataset:
    """Open a matrix of obsp, whose name says by scanpy's convention whether it holds weights or distances."""
    metric = metric or ("graph" if "connectivities" in use else "precomputed" if "distances" in use else None)
    if metric == "graph":
        return from_graph(sparse.csr_array(matrix), metadata)
    if metric != "precomputed":
        raise ValueError(f"Say what obsp[{use!r}] holds: metric='precomputed' for distances, or 'graph' for weights.")
    return from_neighbor_graph(matrix, metadata) if sparse.issparse(matrix) else open_distances(matrix, metadata)


def _loadings(adata: Any, use: str) -> Floats | None:
    return np.array(adata.varm["PCs"]) if use == "X_pca" and "PCs" in adata.varm else None


def _metadata(adata: Any) -> Metadata:
    metadata = table_metadata(as_table(adata.obs, "The AnnData"))
    columns = dict(metadata.columns)
    for name, column in columns.items():
        if isinstance(column, Column):
            columns[name] = replace(column, colors=_colors(adata.uns.get(f"{name}_colors", ()), len(column.levels)))
    genes = adata if adata.raw is None else adata.raw  # X is often scaled, which makes counts negative
    if genes.X is None or not genes.n_vars:
        return replace(metadata, columns=columns)
    return replace(metadata, columns=columns, matrix=as_features(genes.X), matrix_names=told_apart(genes.var_names))


def _colors(stored: Any, count: int) -> list[str] | None:
    """Return scanpy's colours for a column as hex, or None unless each level has a readable one."""
    from PIL.ImageColor import getrgb

    try:
        colors = ["#{:02x}{:02x}{:02x}".format(*getrgb(str(color))) for color in list(stored)[:count]]
    except ValueError:
        return None
    return colors if count and len(colors) == count else None
