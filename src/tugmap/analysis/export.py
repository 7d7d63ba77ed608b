"""A map's values for each row: as columns to colour by, as a data frame, or written into an AnnData object."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tugmap.analysis.density_clusters import log_density
from tugmap.analysis.features import unmapped_columns
from tugmap.analysis.islands import islands
from tugmap.analysis.selection import map_of
from tugmap.data.columns import Column
from tugmap.data.dataset import Dataset
from tugmap.metrics.api import per_point
from tugmap.metrics.grid import Grid
from tugmap.run.run import Run
from tugmap.runtime.arrays import Ints
from tugmap.runtime.extras import is_a
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted, listed, unknown
from tugmap.settings import DATA_SETTINGS

_DENSITY_NEIGHBORS = 15
_SCORES = ("recall", "trustworthiness")


def coloring_names(run: Run) -> list[str]:
    """The colourings that this run's data allows."""
    n, names = len(run.dataset.usable), ["island"]
    if n > 1:
        names += ["density", "recall"]
    if n > 2 and run.dataset.kind in ("features", "distances"):
        names.append("trustworthiness")
    return names


def coloring(run: Run, name: str, job: Job | None = None) -> Column:
    """One of `coloring_names` for the map as it is now. Parked rows are missing, and all while some lack a place.

    "density" is log10 of the points per unit area; "recall" and "trustworthiness" are `tm.score`'s, row by row.
    """
    job = job or Job(run.settings.threads)
    if name not in coloring_names(run):
        raise unknown("colouring of this map called", name, coloring_names(run))
    if name == "island":
        return islands(run, job=job).as_field()
    if (snapshot := run.snapshot()) and snapshot.placed is not None:
        return Column(name, "number", np.full(run.dataset.n, np.nan))
    if name != "density":
        return Column(name, "number", per_point(name, run.cache, run.positions, job=job).astype(np.float64))
    positions, values = map_of(run), np.full(run.dataset.n, np.nan)
    nearest = Grid(positions).all_neighbors(min(_DENSITY_NEIGHBORS, len(positions) - 1), job)
    values[run.dataset.usable] = log_density(positions, nearest) / np.log(10)
    return Column(name, "number", values)


def to_frame(run: Run, labels: Any = None, *, scores: bool = True, job: Job | None = None) -> Any:
    """A pandas frame under the input's index: `x`, `y`, the labels, annotations and per-point scores.

    `labels` is a name, n values, or a list of names or Columns; by default, the data's categorical columns.
    A `parked` column appears if any row is, and `edited_by_hand` if the map was. It waits for a run under way.
    """
    import pandas as pd

    dataset, positions = run.dataset, run.finish().positions
    columns: dict[str, Any] = {"x": positions[:, 0], "y": positions[:, 1]}
    measured: dict[str, Any] = {each.name: each.values for each in _scores(run, job)} if scores else {}
    if len(run.parked):
        measured["parked"] = np.isin(np.arange(dataset.n), run.parked)
    if run.status.edited:
        measured["edited_by_hand"] = True
    given = label_columns(dataset) if labels is None else [*map(dataset.metadata.resolve, label_specs(dataset, labels))]
    if (annotated := dataset.metadata.annotated()) and annotated.name not in [each.name for each in given]:
        given.append(annotated)
    for each in given:
        name = each.name or "label"
        while name in columns or name in measured:
            name += "_label"
        columns[name] = _categorical(each) if each.kind == "category" else each.values
    frame = pd.DataFrame(columns | measured, index=dataset.index)
    frame.attrs["tugmap"] = _provenance(run)
    return frame


def to_anndata(run: Run, adata: Any, key: str | None = None, *, scores: bool = True, job: Job | None = None) -> Any:
    """Write the map into `adata` as scanpy would, and return it. `key` is the method's name, unless taken.

    It sets obsm["X_<key>"], uns[key], and in obs "<key>_recall", "<key>_trustworthiness" and "<key>_annotation".
    Cells are matched by name, and those that the map lacks get NaN. It waits for a run under way.
    """
    if not is_a(adata, "anndata", "AnnData"):
        raise ValueError(f"to_anndata writes into an AnnData, not a {type(adata).__name__}.")
    if key is None:
        key = _default_key(run, adata)
    if not isinstance(key, str) or not (key := key.removeprefix("X_")) or "/" in key:
        raise ValueError(f"key must be a name without slashes, such as 'tsne', not {key!r}.")
    cells = _cells(run.dataset, adata)

    def spread(values: Any, missing: float) -> Any:
        whole = np.full((adata.n_obs, *values.shape[1:]), missing, values.dtype)
        whole[cells] = values
        return whole

    positions = run.finish().positions
    columns = {each.name: spread(each.values, np.nan) for each in (_scores(run, job) if scores else [])}
    outdated = [name for name in _SCORES if name not in columns]
    if annotated := run.dataset.metadata.annotated():
        columns["annotation"] = _categorical(Column("", "category", spread(annotated.values, -1), annotated.levels))
    elif run.dataset.metadata.annotations.revision:  # there were names, and all were taken away
        outdated.append("annotation")
    adata.obs.drop(columns=[f"{key}_{name}" for name in outdated], errors="ignore", inplace=True)
    adata.obsm[f"X_{key}"] = spread(positions, np.nan)
    adata.uns[key] = _provenance(run)
    for name, values in columns.items():
        adata.obs[f"{key}_{name}"] = values
    return adata


def _default_key(run: Run, adata: Any) -> str:
    """Neither a map made elsewhere nor the whole data's map may be lost to a default. X_pca is read as data."""
    is_part = run.dataset.parent_rows is not None and run.dataset.n < adata.n_obs
    key = f"{run.method.name}_sub" if is_part else run.method.name
    is_foreign = f"X_{key}" in adata.obsm and "edited_by_hand" not in adata.uns.get(key, ())
    return f"tugmap_{key}" if is_foreign or run.method.name == "pca" else key


def _scores(run: Run, job: Job | None) -> list[Column]:
    return [coloring(run, name, job) for name in _SCORES if name in coloring_names(run)]


def label_columns(dataset: Dataset) -> list[Column]:
    """The data's categories, without its ids and features."""
    found = map(dataset.metadata.resolve, unmapped_columns(dataset))
    return [each for each in found if each.kind == "category" and len(each.levels) < dataset.n]


def label_specs(dataset: Dataset, labels: Any) -> Sequence[Any]:
    """A name, n values, or a list of those, as a list."""
    several = isinstance(labels, Sequence) and not isinstance(labels, str)
    several = several and all(isinstance(each, Column) or each in dataset.metadata.columns for each in labels)
    several = several or (isinstance(labels, list | tuple) and len(labels) != dataset.n)
    return labels if several else [labels]


def _categorical(labels: Column) -> Any:
    import pandas as pd

    return pd.Categorical.from_codes(labels.values, labels.levels)


def _provenance(run: Run) -> dict[str, Any]:
    """Plain values that an .h5ad file can hold."""
    params = {
        name: list(value) if isinstance(value, tuple) else "given" if isinstance(value, np.ndarray) else value
        for name, value in run.settings.items()
        if value is not None and name not in DATA_SETTINGS and name != "threads"
    }
    dataset, status = run.dataset, run.status
    return {
        "params": params | {"metric": dataset.metric},
        "notes": "; ".join(run.notes),
        "step": int(status.iteration),
        "finished": bool(status.finished),
        "edited_by_hand": bool(status.edited),
    }


def _cells(dataset: Dataset, adata: Any) -> Ints:
    """Where each row is among the cells."""
    names, window = adata.obs_names, dataset.metadata.annotations
    in_whole = np.arange(dataset.n) if window.rows is None else window.rows
    fits = (window.whole or dataset.n) == adata.n_obs
    indexes = [index.to_flat_index() for index in (dataset.metadata.index, dataset.index) if index is not None]
    for index in indexes:
        ids = index.astype(str)
        if fits and names[in_whole].equals(ids):
            return in_whole
        if names.is_unique and ids.is_unique and ((places := names.get_indexer(ids)) >= 0).all():
            return np.asarray(places)
    # Rows without names go by position, unless their numbers show that they were shuffled or filtered.
    if fits and all(index.dtype.kind in "iu" and np.array_equal(index, in_whole) for index in indexes):
        return in_whole
    if not indexes:
        raise ValueError(f"The map has {counted(dataset.n, 'row')} without ids, and the AnnData {adata.n_obs:,} cells.")
    absent = indexes[0].astype(str).difference(names)
    cause = f"the AnnData lacks {listed(absent, 3)}" if len(absent) else "some names are repeated"
    raise ValueError(f"Rows are matched to cells by obs_names, but {cause}.")
