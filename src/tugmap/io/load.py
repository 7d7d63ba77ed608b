"""The one way in: whatever a user brings becomes a checked Dataset here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
from scipy import sparse

from tugmap.data.column_selection import ReservedColumns
from tugmap.data.columns import as_values
from tugmap.data.constructors import from_graph, from_neighbor_graph
from tugmap.data.dataset import Dataset, Example, coordinate_names
from tugmap.data.table import Table, as_table, is_table
from tugmap.io.anndata import is_annotated, open_annotated
from tugmap.io.arrays import open_array
from tugmap.io.dataframes import open_table, open_vectors, vector_column
from tugmap.io.distances import (
    holds_distances,
    matched_columns,
    open_distances,
    open_labelled_distances,
    open_neighbors,
    square_matrix,
)
from tugmap.io.files import file_kind, read_file
from tugmap.io.graphs import is_edge_list, open_edges, open_networkx
from tugmap.io.text import is_texts, open_texts, table_of_texts
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import listed, takes
from tugmap.settings import DATA_SETTINGS, RULES, DataSettings, reject_unknown
from tugmap.space.matrices import Matrix
from tugmap.space.metrics import metric_name
from tugmap.space.remote import is_remote
from tugmap.space.space import Neighbors


def open_data(
    X: Any, *, labels: Sequence[Any] = (), layouts: Sequence[Any] = (), **settings: Unpack[DataSettings]
) -> Dataset:
    """Check X and describe it as a Dataset. Nothing is reduced, and no work is left running.

    `labels` is what the caller will colour, hover or score by, as given: named columns of classes are no features.
    Nor are the columns that one of the `layouts` names, or the map would be judged against itself.
    """
    reject_unknown(settings, DATA_SETTINGS, "Reading data")
    if isinstance(X, Example):
        return X.labelled(open_data(X.X, labels=labels, layouts=layouts, **cast(DataSettings, X.settings | settings)))
    given: dict[str, Any] = {name: value for name, value in settings.items() if not _is_default(name, value)}
    if "metric" in given:
        given["metric"] = metric_name(given["metric"])
    X, file_notes = read_file(X)
    shown = {str(label) for label in ([labels] if isinstance(labels, str) else labels) if isinstance(label, str | int)}
    coordinates = {name for layout in layouts for name in coordinate_names(layout)}
    dataset = _open_by_type(X, ReservedColumns(shown, coordinates), given)
    if "id" in given:
        dataset = with_ids(dataset, given["id"])
    return replace(dataset, notes=file_notes + dataset.notes) if file_notes else dataset


def encode_rows(dataset: Dataset, new: Any) -> Matrix:
    """Return new rows, in the form of the original or as a file of them, as rows of the data set's matrix."""
    is_text = isinstance(new, str) and not file_kind(new)
    return dataset.encode(new if is_text else read_file(new)[0])


def _is_default(name: str, value: Any) -> bool:
    default = RULES[name].default
    return value is default or (isinstance(value, str) and value == default)


def _open_by_type(X: Any, reserved: ReservedColumns, given: Mapping[str, Any]) -> Dataset:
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
        return _open_table(table_of_texts(X), reserved, {**given, "text": "text"})
    if is_table(X):
        return _open_table(as_table(X), reserved, given)
    if metric == "graph":
        takes(given, "a graph", "metric")
        return open_edges(_edge_table(X)) if is_edge_list(X) else from_graph(X)
    if metric == "precomputed":
        takes(given, "precomputed distances", "metric")
        return from_neighbor_graph(X) if sparse.issparse(X) else open_distances(X)
    return open_array(X, given)


def _open_table(table: Table, reserved: ReservedColumns, given: Mapping[str, Any]) -> Dataset:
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
        matrix, _, metadata = square_matrix(table)
        return from_graph(matrix, metadata)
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
    return open_table(table, metric or "euclidean", replace(reserved, id=id_column), **options)


def _edge_table(edges: Any) -> Table:
    ends = edges.T if isinstance(edges, np.ndarray) else zip(*edges, strict=True)
    return Table(len(edges), {str(place): as_values("", column) for place, column in enumerate(ends)})


def with_ids(dataset: Dataset, ids: Any) -> Dataset:
    """Index a data set by one of its columns, or by a sequence of n ids."""
    import pandas as pd

    metadata = dataset.metadata
    if isinstance(ids, str) or not np.iterable(ids):
        table = Table(dataset.n, metadata.columns)
        (name,) = table.pick(ids)
        values = table.cells(name)
    else:
        name, values = "id", pd.Index(ids if is_a(ids, "pandas", "Index", "Series") else list(ids)).to_numpy()
        if len(values) != dataset.n:
            raise ValueError(
                f"id must name a column, or hold an id for each of {dataset.n:,} rows, not {len(values):,}."
            )
        metadata = replace(metadata, columns=metadata.columns | {name: values})
    index = pd.Index(values, name=name)
    if len(absent := np.flatnonzero(index.isna() | (index.astype(object) == ""))):
        raise ValueError(f"Row {absent[0]} has no id in {name!r}.")
    if not index.is_unique:
        row = index.duplicated().argmax()
        raise ValueError(f"Ids must be unique, but {name!r} repeats {index[row]} at row {row}.")
    hover_order = (name, *(other for other in metadata.hover_order or metadata.columns if other != name))
    return replace(dataset, index=index, metadata=replace(metadata, ids=index, hover_order=hover_order))
