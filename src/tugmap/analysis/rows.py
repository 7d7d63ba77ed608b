"""Rows as users give them, and their true neighbours. "Points" are the usable rows, numbered as in the Space."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.dataset import Dataset
from tugmap.knn.search import exact_neighbors
from tugmap.run.checks import row_positions
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job


def chosen_rows(run: Run, rows: Any) -> Ints:
    """Distinct ascending row positions, at least one, from positions, a mask or a pandas Series that is a mask."""
    if getattr(rows, "dtype", None) == "boolean":
        rows = rows.fillna(False).astype(bool)
    if getattr(rows, "dtype", None) == np.bool_:
        places = run.dataset.metadata.align(rows, "A mask")
        rows = rows if places is None else np.asarray(rows)[places]
    chosen = np.unique(row_positions(rows, run.dataset.n))
    if not len(chosen):
        raise ValueError("No rows are selected.")
    return chosen


def points_of(dataset: Dataset, rows: Ints) -> Ints:
    """The points of those rows that are part of the map."""
    places = np.minimum(np.searchsorted(dataset.usable, rows), len(dataset.usable) - 1)
    points = places[dataset.usable[places] == rows]
    if not len(points):
        raise ValueError("The chosen rows have no defined distances, so they are not part of the map.")
    return points


def map_of(run: Run) -> Floats:
    """The points' positions now."""
    positions, usable = run.positions, run.dataset.usable
    return positions if len(usable) == len(positions) else positions[usable]


def sampled(points: Ints, most: int, seed: int = 0) -> Ints:
    """At most `most` of some points, in their order."""
    if len(points) <= most:
        return points
    return points[np.sort(np.random.default_rng(seed).choice(len(points), most, replace=False))]


def true_neighbors(run: Run, points: Ints, k: int, job: Job) -> csr_array:
    """For each point, a row that lists its true neighbours, nearest first, with their distances in space units.

    They come from the run's own search if that was wide enough. A graph's nodes list all their edges, with weights.
    """
    cache, seed = run.cache, run.settings.seed
    space = cache.space(job)
    if space.weights is not None:
        return space.weights[points]
    if run.method.neighbors(run.settings, run.dataset.n) >= k:
        every = cache.cached(("true neighbours", k, seed), lambda: cache.neighbors(k, job, seed), job)
        indices, distances = every.indices[points], every.distances[points]
    else:
        found = exact_neighbors(space, k, job, rows=points)
        indices, distances = found.indices, found.distances
    starts = np.arange(len(points) + 1) * indices.shape[1]
    return csr_array((distances.ravel(), indices.ravel(), starts), (len(points), space.n))
