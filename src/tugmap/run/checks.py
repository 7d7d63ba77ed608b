"""Checks of a call against its data, made before any work starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.graph.affinities import Affinity
from tugmap.graph.cache import DatasetCache
from tugmap.methods.closed_form import EIGENMAPS, GIVEN
from tugmap.methods.method import Method
from tugmap.methods.registry import check_settings, find_method
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.memory import ensure_fits
from tugmap.settings import DATA_SETTINGS, Config
from tugmap.space.remote import is_remote

_FARTHEST = 1e15  # squared distances must fit float32
_BYTES_A_ROW, _BYTES_A_NEIGHBOR = 250, 40


def open_run(X: Any, layout: Any, given: Mapping[str, Any]) -> tuple[DatasetCache, Method, Config]:
    """The cache, method and settings of a call; or a ValueError that names what is wrong with it."""
    if layout is not None and "method" in given:
        raise ValueError("Give a method, or a layout made elsewhere, not both. To start from a layout, use init=.")
    settings = check_settings(given, None if layout is None else GIVEN)
    method = find_method(settings.method) if layout is None else GIVEN
    reading = {name: value for name, value in given.items() if name in DATA_SETTINGS}
    cache = DatasetCache.of(X, layouts=[layout], **reading)
    dataset = cache.dataset
    if layout is not None:
        settings = Config({**settings, "init": within_reach(dataset.layout(layout), "layout", 1e38)})
    elif settings.get("init") is not None and not isinstance(settings.init, str):
        reach = 1e38 if method.keeps_units else _FARTHEST
        settings = settings.changed(init=within_reach(dataset.layout(settings.init, "init"), "init", reach))
    _check_fit(method, dataset)
    check_tether(settings, dataset)
    if dataset.kind == "graph" and given.get("n_neighbors") not in (None, method.default_settings().get("n_neighbors")):
        raise ValueError("A graph brings its own neighbours, so n_neighbors cannot be set for it.")
    if dataset.kind == "graph" and method is EIGENMAPS and not given.get("affinity") and not settings.perplexity:
        settings = settings.changed(affinity="given")  # its equation allows for unequal degrees itself
    Affinity.of(settings).check(dataset)
    neighbors = min(method.neighbors(settings, dataset), dataset.n)
    ensure_fits(dataset.n * (_BYTES_A_ROW + _BYTES_A_NEIGHBOR * neighbors), f"{method.label} on {dataset.n:,} rows")
    cache.reserve(neighbors)
    return cache, method, settings


def _check_fit(method: Method, dataset: Dataset) -> None:
    if method.needs == "points" and dataset.kind != "features":
        raise ValueError(f"{method.label} needs the rows' features, not distances or a graph. Try 'tsne'.")
    if method.needs == "distances":
        _require_distances(method.label, dataset, " Try 'tsne'.")
    if method.most_rows and len(dataset.usable) > method.most_rows:
        raise ValueError(
            f"{method.label} takes at most {method.most_rows:,} rows, since its cost grows as n² or faster; "
            f"this data has {dataset.n:,}. Map a sample, or try 'eigenmaps' or 'tsne'."
        )


def has_distances(dataset: Dataset) -> bool:
    """Whether far rows have a distance too, which a graph or a neighbour list does not give."""
    return dataset.kind in ("features", "distances")


def check_tether(settings: Mapping[str, Any], dataset: Dataset) -> None:
    if settings.get("tether"):
        _require_distances("The tether", dataset)


def _require_distances(who: str, dataset: Dataset, hint: str = "") -> None:
    if not has_distances(dataset):
        raise ValueError(f"{who} needs distances between all rows, which a {dataset.space_name} does not give.{hint}")


def check_savable(dataset: Dataset) -> None:
    """Refuse data that lives elsewhere, since the file would have to hold it."""
    if is_remote(dataset.matrix):
        raise ValueError("A run on a Dask or Zarr array cannot be saved: its data stays there. Keep run.positions.")


def within_reach(positions: Floats, what: str, farthest: float = _FARTHEST) -> Floats:
    """The positions, if they are finite and small enough to compute with."""
    if not (np.abs(positions) <= farthest).all():
        raise ValueError(f"{what} must hold finite numbers no larger than {farthest:g}.")
    return positions


def row_positions(rows: Any, n: int) -> Ints:
    """Row positions from one position, a list of them, or a mask of n booleans."""
    array = np.atleast_1d(np.asarray(rows))
    if array.dtype == bool and array.shape == (n,):
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"Rows are given by their positions, or by a mask of {n:,} booleans.")
    if array.size and not 0 <= array.min() <= array.max() < n:
        raise ValueError(f"There is no row {array[(array < 0) | (array >= n)][0]}: rows run from 0 to {n - 1}.")
    return array.astype(np.intp)
