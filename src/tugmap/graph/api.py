"""tm.neighbors, tm.eigenmaps and tm.pca: a data set's shared results in the user's row order and units."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from tugmap.data.space import build_space
from tugmap.graph.affinities import Affinity, PerplexitySettings, checked_affinity
from tugmap.graph.cache import DatasetCache
from tugmap.graph.weights import Perplexities
from tugmap.io.load import open_data
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job
from tugmap.runtime.messages import warn_of_changes
from tugmap.settings import DATA_SETTINGS, RUN_SETTINGS, Config, DataSettings, declared, positive_count, reject_unknown
from tugmap.space.pca import principal_axes
from tugmap.space.space import Neighbors


def neighbors(
    X: Any, k: int = 10, *, seed: int = 0, threads: int | None = None, **settings: Unpack[DataSettings]
) -> Neighbors:
    """Find each row's k nearest rows, itself excluded. The result is accepted wherever X is.

    `.indices` and `.distances` have the shape (n, k), in X's row order and units, nearest first. k is cut to the
    number of other rows. A row with no defined distance, such as a zero row under cosine, has the indices -1 and
    infinite distances, and is nobody's neighbour.
    """
    reject_unknown(settings, {"k", "seed", "threads", *DATA_SETTINGS}, "neighbors")
    k = positive_count("k", k)
    config = _checked(seed=seed, threads=threads)
    cache, job = DatasetCache.of(X, **settings), Job(threads)
    warn_of_changes(cache.dataset.notes)
    space, found = cache.space(job), cache.neighbors(k, job, config.get("seed", 0))
    shape = (cache.dataset.n, found.k)
    indices = np.full(shape, -1, np.int32)
    distances: Floats = np.full(shape, np.inf, _holding(found.distances, space.unit))
    indices[space.rows] = space.rows[found.indices]
    distances[space.rows] = np.multiply(found.distances, space.unit, dtype=np.float64)
    return Neighbors(indices, distances, cache.dataset)


def eigenmaps(
    X: Any,
    dims: int = 2,
    *,
    affinity: str | None = None,
    n_neighbors: int | None = None,
    perplexity: Perplexities | None = None,
    seed: int = 0,
    threads: int | None = None,
    **settings: Unpack[DataSettings],
) -> Floats:
    """Laplacian eigenmaps: the `dims` smoothest non-constant eigenvectors of X's neighbour graph, (n, dims) float32.

    The pieces of a disconnected graph are laid out one by one and placed by their means' principal components.
    Rows with no defined distance are parked at the edge.
    """
    own = {"affinity": affinity, "n_neighbors": n_neighbors, "perplexity": perplexity, "seed": seed, "threads": threads}
    reject_unknown(settings, {"dims", *own, *DATA_SETTINGS}, "eigenmaps")
    dims = positive_count("dims", dims)
    config = _checked(**own)
    checked_affinity(config, {"affinity": None, "perplexity": None, **config})
    cache, job = DatasetCache.of(X, **settings), Job(threads)
    warn_of_changes(cache.dataset.notes)
    distinct, numbers = cache.distinct(job)
    usual = "given" if cache.dataset.kind == "graph" else "ranked"
    graph = distinct.graph(job, Affinity.of({"affinity": usual, **config}), seed)
    layout = distinct.eigenvectors(graph, dims, seed, job)[slice(None) if numbers is None else numbers]
    return cache.dataset.with_parked(layout)


def pca(X: Any, dims: int = 2, *, threads: int | None = None, **settings: Unpack[DataSettings]) -> Floats:
    """Return the first `dims` principal components of X: (n, dims) float32, in X's units and row order.

    They equal scikit-learn's, up to sign. A distance matrix gives classical MDS, and cosine the PCA of unit rows.
    """
    reject_unknown(settings, {"dims", "threads", *DATA_SETTINGS}, "pca")
    dims = positive_count("dims", dims)
    job = Job(RUN_SETTINGS["threads"].check("threads", threads))
    dataset = open_data(X, **settings)
    warn_of_changes(dataset.notes)
    projection = dataset.projection
    if projection is not None and projection.components is not None and projection.components < dims:
        if settings.get("reduce", "auto") != "auto":
            raise ValueError(f"dims={dims} asks for more components than reduce={settings['reduce']} keeps.")
        dataset = replace(dataset, projection=replace(projection, components=dims, axes=None))
    space = build_space(dataset, job)
    # Squared distances grow as the square of the data's scale, but the points do not.
    unit = space.unit**0.5 if space.metric == "sqeuclidean" else space.unit
    layout = principal_axes(space, dims, job).layout.astype(np.float64) * unit
    size = np.abs(layout).max()
    return dataset.with_parked(layout).astype(np.float32 if size == 0 or 1e-35 < size < 1e38 else np.float64)


def _checked(**given: Any) -> Config:
    declarations = RUN_SETTINGS | declared(PerplexitySettings)
    return Config({name: declarations[name].check(name, value) for name, value in given.items() if value is not None})


def _holding(distances: Floats, unit: float) -> type:
    """float32, unless the user's units are beyond its range."""
    positive, limits = distances[distances > 0].astype(np.float64) * unit, np.finfo(np.float32)
    return np.float32 if np.all((limits.tiny < positive) & (positive < limits.max)) else np.float64
