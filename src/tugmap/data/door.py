"""The one way in: whatever a user brings becomes a checked Dataset here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from scipy import sparse

from tugmap.data.annotated import is_annotated, open_annotated
from tugmap.data.dataset import Dataset, coordinate_names
from tugmap.data.example import Example
from tugmap.data.features import open_array
from tugmap.data.files import file_kind, load
from tugmap.data.ids import with_ids
from tugmap.data.metric import metric_name
from tugmap.data.neighbor_lists import open_neighbor_graph, open_neighbors
from tugmap.data.neighbors import Neighbors
from tugmap.data.networks import is_edge_list, open_edges, open_graph, open_networkx
from tugmap.data.precomputed import open_distances
from tugmap.data.remote import is_remote
from tugmap.data.roles import Roles
from tugmap.data.series import is_a, loose_column
from tugmap.data.square_tables import holds_distances, matched_columns, open_labelled_distances, square_matrix
from tugmap.data.table import Table, as_table, is_table
from tugmap.data.tables import open_table
from tugmap.data.texts import is_texts, open_texts, table_of_texts
from tugmap.data.vectors import open_vectors, vector_column
from tugmap.data.wording import listed
from tugmap.settings import DATA_SETTINGS, RULES, DataSettings, reject_unknown


def open_data(X: Any, *, labels: Sequence[str] = (), layout: Any = None, **settings: Unpack[DataSettings]) -> Dataset:
    """Check X and describe it as a Dataset. Nothing is reduced, and no work is left running.

    `labels` names the columns that the caller will colour or hover by: those that hold classes are no features.
    Nor are the columns that `layout` names, or the map would be judged against itself.
    """
    reject_unknown(settings, DATA_SETTINGS, "Reading data")
    if isinstance(X, Example):
        return X.labelled(open_data(X.X, labels=labels, layout=layout, **(X.settings | settings)))
    given: dict[str, Any] = {name: value for name, value in settings.items() if not _is_default(name, value)}
    if "metric" in given:
        given["metric"] = metric_name(given["metric"])
    X, file_notes = load(X)
    shown = {str(label) for label in ([labels] if isinstance(labels, str) else labels)}
    dataset = _open(X, Roles(shown, coordinate_names(layout)), given)
    if "id" in given:
        dataset = with_ids(dataset, given["id"])
    return replace(dataset, notes=file_notes + dataset.notes) if file_notes else dataset


def _is_default(name: str, value: Any) -> bool:
    default = RULES[name].default
    return value is default or (isinstance(value, str) and value == default)


def _open(X: Any, roles: Roles, given: Mapping[str, Any]) -> Dataset:
    metric, reduce = given.get("metric"), given.get("reduce", "auto")
    if isinstance(X, Dataset | Neighbors):
        dataset = X if isinstance(X, Dataset) else open_neighbors(X)
        _takes(given, "data that is prepared already", *["metric"] * (metric == dataset.metric))
        return dataset
    if is_remote(X) and metric in ("precomputed", "graph"):
        raise ValueError(f"A Dask or Zarr array must hold features. For metric={metric!r}, load it: np.asarray(X).")
    if is_a(X, "dask.dataframe", "DataFrame"):
        raise ValueError("Pass a Dask data frame's numeric columns as an array: df.to_dask_array(lengths=True).")
    if is_a(X, "zarr", "Group"):
        raise ValueError(f"This is a Zarr group. Pass one of its arrays: {listed(sorted(X.array_keys()), 10)}.")
    if is_annotated(X):
        _takes(given, "an AnnData", "metric", "reduce", "use", "features", "scale")
        return open_annotated(X, metric, reduce, given.get("use"), given.get("features"), given.get("scale", "auto"))
    if is_a(X, "networkx", "Graph"):
        _takes(given, "a networkx graph", *["metric"] * (metric == "graph"))
        return open_networkx(X)
    if is_texts(X):
        if all(isinstance(item, str) and file_kind(item) and " " not in item for item in X):
            raise ValueError("This is a list of files. Pass one path, or join them first (for FASTA, tm.signatures).")
        _takes(given, "a list of texts", "metric", "reduce")
        return _open_table(table_of_texts(X), roles, {**given, "text": "text"})
    if is_table(X):
        return _open_table(as_table(X), roles, given)
    if metric == "graph":
        _takes(given, "a graph", "metric")
        return open_edges(_edge_table(X)) if is_edge_list(X) else open_graph(X)
    if metric == "precomputed":
        _takes(given, "precomputed distances", "metric")
        return open_neighbor_graph(X) if sparse.issparse(X) else open_distances(X)
    _takes(given, "an array", "metric", "reduce")
    return open_array(X, metric or "euclidean", reduce)


def _open_table(table: Table, roles: Roles, given: Mapping[str, Any]) -> Dataset:
    metric = given.get("metric")
    if "text" in given:
        if metric in ("precomputed", "graph", "haversine"):
            raise ValueError(f"Texts cannot be compared by metric={metric!r}.")
        _takes(given, "texts", "text", "metric", "reduce")
        return open_texts(table, given["text"], metric or "cosine", given.get("reduce", "auto"))
    if metric == "graph":
        _takes(given, "a graph", "metric", "features")
        is_square = matched_columns(table) or 3 < table.n <= len(table.columns) <= table.n + 1
        if "features" in given or not is_square:
            return open_edges(table, given.get("features"))
        matrix, _, fields = square_matrix(table)
        return open_graph(matrix, fields)
    if metric == "precomputed":
        _takes(given, "precomputed distances", "metric")
        return open_labelled_distances(table)
    if given.keys() <= {"id"} and holds_distances(table):
        dataset = open_labelled_distances(table)
        return replace(dataset, notes=["read as distances, since rows and columns have the same names", *dataset.notes])
    if column := vector_column(table, given.get("features")):
        _takes(given, "a column of vectors", "metric", "reduce", "features")
        return open_vectors(table, column, metric or "euclidean", given.get("reduce", "auto"))
    _takes(given, "a table", "metric", "reduce", "features", "scale", "missing")
    options = {name: value for name, value in given.items() if name not in ("metric", "id")}
    id_column = None if "id" not in given or np.ndim(given["id"]) else str(given["id"])
    return open_table(table, metric or "euclidean", replace(roles, id=id_column), **options)


def _edge_table(edges: Any) -> Table:
    ends = edges.T if isinstance(edges, np.ndarray) else zip(*edges, strict=True)
    return Table(len(edges), {str(place): loose_column("", column) for place, column in enumerate(ends)})


def _takes(given: Mapping[str, Any], form: str, *names: str) -> None:
    """Refuse a setting that this form of input would ignore. Asking for what happens anyway is fine."""
    for name, value in given.items():
        idle = name in ("reduce", "scale", "missing") and (value is None or value is False or value == "error")
        if name not in (*names, "id") and not idle:
            raise ValueError(f"{name}= does not apply to {form}. It takes: {', '.join([*names, 'id'])}.")
