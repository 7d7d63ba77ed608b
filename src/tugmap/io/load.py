"""The one way in: whatever a user brings becomes a checked Dataset here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
from scipy import sparse

from tugmap.data.column_selection import ReservedColumns
from tugmap.data.constructors import from_graph, from_neighbor_graph, refuse_radians
from tugmap.data.dataset import Dataset, Example, coordinate_names
from tugmap.data.table import Table, as_table, is_table
from tugmap.io import distances, graphs
from tugmap.io.anndata import open_anndata
from tugmap.io.arrays import open_array
from tugmap.io.dataframes import open_table, transposed_table
from tugmap.io.files import WITH_HEADERS, file_kind, is_path, read_file
from tugmap.io.single_cell import as_cells, is_cells
from tugmap.io.text import is_texts, open_texts, table_of_texts, text_columns, with_texts
from tugmap.io.vectors import open_vectors, vector_column, vector_series
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import Description, listed
from tugmap.settings import DATA_SETTINGS, RUN_SETTINGS, DataSettings, reject_unknown
from tugmap.space.matrices import Matrix, as_matrix
from tugmap.space.metrics import FORMS, metric_name
from tugmap.space.remote import as_features, is_remote
from tugmap.space.space import Neighbors

_LAYOUT = ("header", "transpose")  # the settings that say how the input is laid out


def open_data(
    X: Any, *, labels: Sequence[Any] = (), layouts: Sequence[Any] = (), **settings: Unpack[DataSettings]
) -> Dataset:
    """Check X and describe it as a Dataset. Nothing is reduced, and no work is left running.

    `labels` is what the caller will colour or score by, as given: columns of classes among them are no features.
    Nor are the columns that one of the `layouts` names, or the map would be judged against itself.
    """
    reject_unknown(settings, DATA_SETTINGS, "Reading data")
    if isinstance(X, Example):
        return X.labelled(open_data(X.X, labels=labels, layouts=layouts, **cast(DataSettings, X.settings | settings)))
    given = _given(settings)
    if "header" in given and not is_path(X):
        raise ValueError("header= applies to text files and workbooks, and this data is in memory.")
    contents = read_file(X, given)
    X, notes, given = contents.data, contents.notes, {**contents.settings, **given}
    if "transpose" in given:
        X, given, more = _transposed(X, given)
        notes = notes + more
    coordinates = {name for layout in layouts for name in coordinate_names(layout)}
    id_column = str(given["id"]) if "id" in given and not np.ndim(given["id"]) else None
    labels = [label for label in ([labels] if isinstance(labels, str) else labels) if label is not None]
    dataset = _open_by_type(X, ReservedColumns(labels, coordinates, id_column), given)
    if dataset is X and "id" not in given:
        return dataset
    refuse_radians(dataset)
    if "id" in given:
        dataset = with_ids(dataset, given["id"])
    if "text" in given and not text_columns(dataset):
        dataset = with_texts(dataset, given["text"])
    reading = {name: given[name] for name in _LAYOUT if name in given}
    return replace(dataset, notes=notes + dataset.notes, reading=dataset.reading | reading)


def encode_rows(dataset: Dataset, new: Any) -> Matrix:
    """Return new rows, in the form of the original or as a file of them, as rows of the data set's matrix."""
    if is_path(new) and not (isinstance(new, str) and not file_kind(new)):
        new = read_file(new, dataset.reading if file_kind(new) in WITH_HEADERS else None).data
    return dataset.encode(_transposed(new, {})[0] if dataset.reading.get("transpose") else new)


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that differ from their defaults, checked as far as they can be without the data."""
    given = {}
    for name, value in settings.items():
        if name in ("header", "transpose", "counts") and value is not None:
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} must be True or False, not {value!r}.")
            value = bool(value)
        default = RUN_SETTINGS[name].default
        if not (
            value is default or (isinstance(value, str) and value == default) or (name in _LAYOUT and value is None)
        ):
            given[name] = metric_name(value) if name == "metric" else value
    return given


def _takes(given: Mapping[str, Any], form: str, *names: str) -> None:
    """Refuse a setting that this form of input would ignore. Asking for what happens anyway is fine."""
    for name, value in given.items():
        off = value is None or value is False or (isinstance(value, str) and value == "error")
        if name not in (*names, "id", *_LAYOUT) and not (off and name in ("reduce", "scale", "missing", "counts")):
            raise ValueError(f"{name}= does not apply to {form}. It takes: {', '.join([*names, 'id'])}.")


def _transposed(X: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any], list[str]]:
    """Return X with its columns as rows, the settings that are left to apply, and notes."""
    if (
        given.get("metric") in FORMS
        or isinstance(X, Dataset | Neighbors)
        or is_a(X, "networkx", "Graph")
        or is_texts(X)
    ):
        raise ValueError("transpose= applies to arrays, tables and AnnData of features.")
    if is_cells(X):
        return as_cells(X).transposed(), given, []
    if not is_table(X):
        return as_features(X).array.T if is_remote(X) else as_matrix(X).T, given, []
    table, exclude = as_table(X), given.get("exclude", ())
    exclude = [str(name) for name in (exclude if np.iterable(exclude) and not isinstance(exclude, str) else [exclude])]
    # Either side's names can be excluded.
    transposed, notes = transposed_table(table, [name for name in exclude if name in table.columns])
    return transposed, given | {"exclude": [name for name in exclude if name not in table.columns]}, notes


def _open_by_type(X: Any, reserved: ReservedColumns, given: Mapping[str, Any]) -> Dataset:
    metric = given.get("metric")
    if isinstance(X, Dataset | Neighbors):
        dataset = X if isinstance(X, Dataset) else distances.open_neighbors(X)
        _takes(given, "data that is prepared already", *(["metric"] if metric == dataset.metric else []))
        return dataset
    if is_remote(X) and metric in FORMS:
        raise ValueError(f"A Dask or Zarr array must hold features. For metric={metric!r}, load it: np.asarray(X).")
    if is_a(X, "dask.dataframe", "DataFrame"):
        raise ValueError("Pass a Dask data frame's numeric columns as an array: df.to_dask_array(lengths=True).")
    if is_a(X, "zarr", "Group") and not is_cells(X):
        raise ValueError(f"This is a Zarr group. Pass one of its arrays: {listed(sorted(X.array_keys()), 10)}.")
    if is_cells(X):
        _takes(given, "an AnnData", "metric", "reduce", "use", "features", "exclude", "counts", "scale")
        return open_anndata(X, given)
    if is_a(X, "networkx", "Graph"):
        _takes(given, "a networkx graph", "features", "text", *(["metric"] if metric == "graph" else []))
        return graphs.open_networkx(X, given.get("features"))
    if is_table(X):
        return _open_table(as_table(X), reserved, given)
    if metric not in FORMS and (table := vector_series(X)):
        return _open_table(table, reserved, {"features": "vector", **given})
    if is_texts(X):
        if all(isinstance(item, str) and file_kind(item) and " " not in item for item in X):
            raise ValueError("This is a list of files. Pass one path, or join them first (for FASTA, tm.signatures).")
        _takes(given, "a list of texts", "metric", "reduce")
        return _open_table(table_of_texts(X), reserved, {**given, "text": "text"})
    if metric == "graph":
        _takes(given, "a graph", "metric", "text")
        return graphs.open_edge_array(X) if graphs.is_edge_list(X) else from_graph(X)
    if metric == "precomputed":
        _takes(given, "precomputed distances", "metric", "text")
        return from_neighbor_graph(X) if sparse.issparse(X) else distances.open_distances(X)
    _takes(given, "an array", "metric", "reduce", "counts", "text")
    return open_array(X, given)


def _open_table(table: Table, reserved: ReservedColumns, given: Mapping[str, Any]) -> Dataset:
    metric = given.get("metric")
    if metric == "graph":
        _takes(given, "a graph", "metric", "features", "text")
        is_square = distances.matched_columns(table) or 3 < table.n <= len(table.columns) <= table.n + 1
        if "features" in given or not is_square:
            return graphs.open_edges(table, given.get("features"))
        matrix, _, metadata = distances.square_matrix(table)
        return from_graph(matrix, metadata)
    if metric == "precomputed":
        _takes(given, "precomputed distances", "metric", "text")
        return distances.open_labelled_distances(table)
    if "text" in given and "features" not in given and metric != "haversine":
        _takes(given, "texts", "text", "features", "metric", "reduce")
        return open_texts(table, given["text"], metric or "cosine", given.get("reduce", "auto"))
    if given.keys() <= {"id", "header"} and distances.holds_distances(table):
        dataset = distances.open_labelled_distances(table)
        note = Description("read as distances, since it is square with 0 on the diagonal")
        return replace(dataset, notes=[note, *dataset.notes])
    if column := vector_column(table, given):
        _takes(given, "a column of vectors", "metric", "reduce", "features", "exclude", "text")
        return open_vectors(table, column, given)
    _takes(given, "a table", "metric", "reduce", "features", "exclude", "scale", "missing", "counts", "text")
    return open_table(table, reserved, given)


def with_ids(dataset: Dataset, ids: Any) -> Dataset:
    """Index a data set by one of its columns, or by a sequence of n ids."""
    import pandas as pd

    metadata = dataset.metadata
    if isinstance(ids, str) or not np.iterable(ids):
        table = Table(dataset.n, metadata.columns)
        (name,) = table.pick(ids)
        values = table.cells(name)
    else:
        name, values = "id", pd.Index(ids if is_a(ids, "pandas", "Index", "Series") else list(ids)).to_numpy(copy=True)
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
