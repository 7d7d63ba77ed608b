"""Which reader takes which form of input."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.data.neighbors import Neighbors
from tugmap.data.series import loose_column
from tugmap.io.anndata import is_annotated, open_annotated
from tugmap.io.arrays import open_array
from tugmap.io.column_selection import Roles
from tugmap.io.distances import open_distances
from tugmap.io.files import file_kind
from tugmap.io.graphs import is_edge_list, open_edges, open_graph, open_networkx
from tugmap.io.neighbor_lists import open_neighbor_graph, open_neighbors
from tugmap.io.square_tables import holds_distances, matched_columns, open_labelled_distances, square_matrix
from tugmap.io.table import Table, as_table, is_table
from tugmap.io.tables import open_table
from tugmap.io.text import is_texts, open_texts, table_of_texts
from tugmap.io.vectors import open_vectors, vector_column
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import listed, takes
from tugmap.space.remote import is_remote


def open_form(X: Any, roles: Roles, given: Mapping[str, Any]) -> Dataset:
    """Open X by the reader for its form, with the settings that were given."""
    metric = given.get("metric")
    if isinstance(X, Dataset | Neighbors):
        dataset = X if isinstance(X, Dataset) else open_neighbors(X)
        takes(given, "data that is prepared already", *["metric"] * (metric == dataset.metric))
        return dataset
    if is_remote(X) and metric in ("precomputed", "graph"):
        raise ValueError(f"A Dask or Zarr array must hold features. For metric={metric!r}, load it: np.asarray(X).")
    if is_a(X, "dask.dataframe", "DataFrame"):
        raise ValueError("Pass a Dask data frame's numeric columns as an array: df.to_dask_array(lengths=True).")
    if is_a(X, "zarr", "Group"):
        raise ValueError(f"This is a Zarr group. Pass one of its arrays: {listed(sorted(X.array_keys()), 10)}.")
    if is_annotated(X):
        takes(given, "an AnnData", "metric", "reduce", "use", "features", "scale")
        reduce, scale = given.get("reduce", "auto"), given.get("scale", "auto")
        return open_annotated(X, metric, reduce, given.get("use"), given.get("features"), scale)
    if is_a(X, "networkx", "Graph"):
        takes(given, "a networkx graph", *["metric"] * (metric == "graph"))
        return open_networkx(X)
    if is_texts(X):
        if all(isinstance(item, str) and file_kind(item) and " " not in item for item in X):
            raise ValueError("This is a list of files. Pass one path, or join them first (for FASTA, tm.signatures).")
        takes(given, "a list of texts", "metric", "reduce")
        return _open_table(table_of_texts(X), roles, {**given, "text": "text"})
    if is_table(X):
        return _open_table(as_table(X), roles, given)
    if metric == "graph":
        takes(given, "a graph", "metric")
        return open_edges(_edge_table(X)) if is_edge_list(X) else open_graph(X)
    if metric == "precomputed":
        takes(given, "precomputed distances", "metric")
        return open_neighbor_graph(X) if sparse.issparse(X) else open_distances(X)
    return open_array(X, given)


def _open_table(table: Table, roles: Roles, given: Mapping[str, Any]) -> Dataset:
    metric = given.get("metric")
    if "text" in given:
        if metric in ("precomputed", "graph", "haversine"):
            raise ValueError(f"Texts cannot be compared by metric={metric!r}.")
        takes(given, "texts", "text", "metric", "reduce")
        return open_texts(table, given["text"], metric or "cosine", given.get("reduce", "auto"))
    if metric == "graph":
        takes(given, "a graph", "metric", "features")
        is_square = matched_columns(table) or 3 < table.n <= len(table.columns) <= table.n + 1
        if "features" in given or not is_square:
            return open_edges(table, given.get("features"))
        matrix, _, fields = square_matrix(table)
        return open_graph(matrix, fields)
    if metric == "precomputed":
        takes(given, "precomputed distances", "metric")
        return open_labelled_distances(table)
    if given.keys() <= {"id"} and holds_distances(table):
        dataset = open_labelled_distances(table)
        return replace(dataset, notes=["read as distances, since rows and columns have the same names", *dataset.notes])
    if column := vector_column(table, given.get("features")):
        takes(given, "a column of vectors", "metric", "reduce", "features")
        return open_vectors(table, column, metric or "euclidean", given.get("reduce", "auto"))
    takes(given, "a table", "metric", "reduce", "features", "scale", "missing")
    options = {name: value for name, value in given.items() if name not in ("metric", "id")}
    id_column = None if "id" not in given or np.ndim(given["id"]) else str(given["id"])
    return open_table(table, metric or "euclidean", replace(roles, id=id_column), **options)


def _edge_table(edges: Any) -> Table:
    ends = edges.T if isinstance(edges, np.ndarray) else zip(*edges, strict=True)
    return Table(len(edges), {str(place): loose_column("", column) for place, column in enumerate(ends)})
