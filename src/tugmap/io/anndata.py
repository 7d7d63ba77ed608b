"""AnnData as a data set: one of its matrices, with `obs`, genes, colours and stored maps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.column_selection import feature_weights
from tugmap.data.constructors import from_features, from_graph, from_neighbor_graph
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import Metadata, table_metadata
from tugmap.data.scaling import are_whole, counts_note, log_normalised, looks_like_counts, sampled_values, usual_depth
from tugmap.data.table import as_table, is_mask, masked
from tugmap.io.arrays import ArrayEncoder
from tugmap.io.distances import open_distances
from tugmap.io.single_cell import Cells, Layer, as_cells, is_cells, obs_column
from tugmap.runtime.arrays import Floats
from tugmap.runtime.messages import Description, counted, listed, told_apart, unknown
from tugmap.space.matrices import Matrix
from tugmap.space.metrics import FORMS, METRICS
from tugmap.space.remote import RemoteMatrix


@dataclass(frozen=True, eq=False)
class AnnDataEncoder:
    """Takes the same matrix from new cells: genes by name, or an `obsm` entry."""

    use: str
    genes: list[str] | None
    array: ArrayEncoder
    loadings: Floats | None = None  # varm["PCs"], to notice a PCA that was fitted anew
    depth: float | None = None  # the total to which raw counts are scaled
    fractions: bool = False  # whether the genes' values came as fractions
    leading: int | None = None  # how many of an obsm entry's columns count

    def __call__(self, new: Any) -> Matrix:
        """Return the rows of an AnnData, or of an array of the same columns."""
        if not is_cells(new):
            if self.depth:
                raise ValueError("The map was made from raw counts, so new cells come as an AnnData of raw counts.")
            return self.array(new)
        cells = as_cells(new)
        both = self.loadings is not None and cells.loadings is not None
        if both and not np.array_equal(cells.loadings, np.asarray(self.loadings), True):
            raise ValueError(
                "The new cells' X_pca comes from another PCA than the map's, so its columns mean something else. "
                "Project them onto the original PCs (scanpy.tl.ingest does), or make the map with use='X'."
            )
        layer = _layer(cells, self.use)
        columns = _leading(self.leading) if self.genes is None else _columns(layer.var, self.genes, self.use)
        matrix = layer.matrix(self.use)
        if self.depth and not self.fractions and not are_whole(sampled_values(matrix)):
            raise ValueError(f"The map was made from raw counts, but the new cells' {self.use} holds fractions.")
        if self.fractions and not self.depth and looks_like_counts(matrix):
            raise ValueError(
                f"The map was made from normalised values, but the new cells' {self.use} holds raw counts. "
                "Normalise them in the same way, or make the map from raw counts."
            )
        return self.array(_picked(matrix, columns, self.depth)[:])  # a Dask array is fetched


def open_anndata(adata: Any, given: Mapping[str, Any]) -> Dataset:
    """Open an AnnData by the matrix `use`; by default, by the one that scanpy would find neighbours in."""
    cells, metric = as_cells(adata), given.get("metric")
    if given.get("scale") not in (None, False):
        raise ValueError(f"scale={given['scale']!r} does not apply to an AnnData. counts= says if it is normalised.")
    use, leading = (given["use"], None) if "use" in given else _default_matrix(cells, given)
    if use in cells.obsp and use not in cells.layers:
        dataset = _open_pairs(cells.obsp[use](), use, metric, _metadata(cells, {}))
        dataset = replace(dataset, notes=[Description(f"used obsp[{use!r}]"), *dataset.notes])
    elif metric in FORMS:
        raise ValueError(f"With metric={metric!r}, use= must name a matrix in obsp: {listed(cells.obsp) or 'none'}.")
    else:
        dataset = _open_matrix(cells, use, leading, given)
    shown = [Description("genes are shown from raw")] if "raw" in cells.layers else []
    return replace(dataset, notes=[*dataset.notes, *shown], layouts=_layouts(cells))


def _default_matrix(cells: Cells, given: Mapping[str, Any]) -> tuple[str, int | None]:
    """Return the matrix's name, and how many of its columns count."""
    if given.keys() & {"features", "exclude"} or given.get("counts"):
        return "X", None
    params = cells.uns.get("neighbors", {}).get("params", {})
    use = str(params.get("use_rep"))
    use = use if use in cells.layers else "X_pca" if "X_pca" in cells.layers else "X"
    return use, (int(np.ravel(params.get("n_pcs") or 0)[0]) or None) if use != "X" else None


def _open_matrix(cells: Cells, use: str, leading: int | None, given: Mapping[str, Any]) -> Dataset:
    layer, metric = _layer(cells, use), given.get("metric", "euclidean")
    asked = [name for name in ("features", "exclude", "counts") if given.get(name, False) is not False]
    if layer.var is None and asked:
        raise ValueError(f"{asked[0]}= is about genes, but the columns of {use} are not genes. Add use='X'.")
    genes, notes = (None, []) if layer.var is None else _genes(layer.var, use, given)
    whole = layer.matrix(use)
    counts = given.get("counts", False if "scale" in given else None)  # scale=False leaves counts as they are
    guessed = (
        counts is None and genes is not None and METRICS[metric].reads in ("differences", "directions", "profiles")
    )
    depth = usual_depth(whole) if counts or (guessed and looks_like_counts(whole)) else None
    fractions = genes is not None and not are_whole(sampled_values(whole))
    if depth:
        notes.append(counts_note(depth) + (" (counts=False leaves them as they are)" if guessed else ""))
    elif guessed:
        note = "the values were not taken for raw counts (counts=True normalises them)"
        notes.append(Description(note) if fractions else note)
    leading = leading if leading and leading < whole.shape[1] else None
    matrix = _picked(whole, _leading(leading) if genes is None else _columns(layer.var, genes, use), depth)
    loadings = np.array(cells.loadings) if use == "X_pca" and cells.loadings is not None else None
    encoder = AnnDataEncoder(use, genes, ArrayEncoder(matrix.shape[1], metric), loadings, depth, fractions, leading)
    noun = "gene" if genes is not None else "PC" if use.startswith("X_pca") else "column"
    notes.insert(0, Description(f"used {use} ({counted(matrix.shape[1], noun)})"))
    metadata, reduce = _metadata(cells, {use: whole}), given.get("reduce", "auto")
    return from_features(matrix, metric, reduce, metadata, encoder, names=genes, notes=notes, noun=noun)


def _layer(cells: Cells, use: str) -> Layer:
    if use not in cells.layers:
        raise unknown("matrix", use, [*cells.layers, *cells.obsp])
    return cells.layers[use]


def _genes(var: Any, use: str, given: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """Return the genes to map, and a note if some were left out unasked."""
    names = told_apart(map(str, var.index))

    def named(choice: Any) -> list[str]:
        if feature_weights(choice) is not None:
            raise ValueError("Genes take no weights. Give features= a list of them, or a mask.")
        if isinstance(choice, str):
            choice = var[choice] if choice in var and var[choice].dtype.kind == "b" else [choice]
        if is_mask(choice):
            return masked(names, choice, "gene")
        return [
            names[place] for place in _columns(var, [*map(str, choice)], use) or range(len(names) if len(choice) else 0)
        ]

    genes, notes = names, []
    if "features" in given:
        genes = named(given["features"])
    elif "highly_variable" in var and 0 < (variable := var["highly_variable"].isin([True]).to_numpy()).sum() < len(var):
        genes = masked(names, variable, "gene")
        notes.append(f"left out {counted(len(var) - len(genes), 'gene')} that var does not mark as highly_variable")
    excluded = set(named(given["exclude"])) if "exclude" in given else set()
    if not (genes := [gene for gene in genes if gene not in excluded]):
        raise ValueError("features and exclude leave no gene.")
    return genes, notes


def _columns(var: Any, genes: list[str], use: str) -> list[int] | None:
    """Return the columns of genes that are given by their names or symbols; None if they are all, in order."""
    names = told_apart(map(str, var.index))
    if genes == names:
        return None
    place = {gene: place for place, gene in enumerate(names)}
    place = {alias: place[gene] for alias, gene in _aliases(var).items()} | place
    if absent := [gene for gene in genes if gene not in place]:
        raise ValueError(f"{use} lacks {counted(len(absent), 'gene')}: {listed(absent)}.")
    return [place[gene] for gene in genes]


def _aliases(var: Any) -> dict[str, str]:
    """Return the genes by the symbols or ids in any column of `var` that tells most of them apart."""
    names, aliases = told_apart(map(str, var.index)), dict[str, str]()
    for _, column in var.items():
        if column.dtype.kind == "O" and column.nunique() > len(var) / 2:
            for alias, name in zip(column, names, strict=True):
                if isinstance(alias, str) and alias != name:
                    aliases.setdefault(alias, name)
    return aliases


def _leading(count: int | None) -> list[int] | None:
    return list(range(count)) if count else None


def _picked(matrix: Matrix, columns: list[int] | None, depth: float | None) -> Matrix:
    if depth:
        return log_normalised(matrix, depth, columns)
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


def _layouts(cells: Cells) -> dict[str, Floats]:
    layouts = {}
    for name, layer in cells.layers.items():
        stored = layer.read() if layer.var is None else None
        first = int(name == "X_diffmap")  # whose first column is the trivial, steady state
        if stored is not None and not sparse.issparse(stored) and np.ndim(stored) == 2 and stored.shape[1] >= first + 2:
            layouts[name] = np.array(getattr(stored, "iloc", stored)[:, first : first + 2])
    return layouts


def _metadata(cells: Cells, at_hand: Mapping[str, Matrix]) -> Metadata:
    """Genes come from raw before X, which is often scaled so that counts turn negative."""
    metadata = table_metadata(as_table(cells.obs, "The AnnData"))
    colored = {name: obs_column(cells.obs, name, cells.uns) for name in cells.obs if f"{name}_colors" in cells.uns}
    metadata = replace(metadata, columns=metadata.columns | colored, source=cells.source)
    for name in ("raw", "X"):
        if (layer := cells.layers.get(name)) is None or not len(layer.var):
            continue
        genes = told_apart(map(str, layer.var.index))
        metadata = replace(metadata, aliases=_aliases(layer.var) | metadata.aliases)
        if metadata.matrix is None or not set(genes) <= set(metadata.matrix_names or ()):
            matrix = at_hand[name] if name in at_hand else layer.for_colors()
            if metadata.matrix is None:
                metadata = replace(metadata, matrix=matrix, matrix_names=genes)
            else:
                metadata = replace(metadata, fallback=Metadata(metadata.n, matrix=matrix, matrix_names=genes))
    return metadata
