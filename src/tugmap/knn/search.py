"""Choose and run the neighbour search that suits a space."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tugmap.data.neighbors import Neighbors
from tugmap.knn.duplicates import find_crowds
from tugmap.knn.exact import ensure_room, exact_neighbors, fitted_k, select_nearest
from tugmap.knn.ivf import cell_search
from tugmap.knn.nndescent import descend
from tugmap.knn.scan import scan
from tugmap.knn.sharded import search_shards
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.space.pairwise import squared_block
from tugmap.space.space import Space

# Rows up to which each search is exact. They count the map's rows, never the new ones, so that a new row's answer
# does not depend on its batch.
CELLS_ABOVE = 6_000
DESCENT_ABOVE = 20_000  # pynndescent must first compile, which takes as long as an exact search of this size
DESCENT_FOR_QUERIES_ABOVE = 200_000  # its index is built anew for each batch of new rows
_HUB_EDGES = 8  # incoming edges, in units of k, that make a row a hub

Search = Callable[[Any], tuple[Ints, Floats]]


def find_neighbors(space: Space, k: int, job: Job, *, seed: int = 0, queries: Space | None = None) -> Neighbors:
    """The k nearest rows of `space`, in space units, to each of its own rows or to each row of `queries`.

    k is cut to fit. Every row gets k distinct neighbours, nearest first, and never itself.
    """
    k = fitted_k(space, k, queries)
    if queries is None and (given := given_neighbors(space, k)) is not None:
        return first_neighbors(given, k)
    n = (space if queries is None else queries).n
    if space.remote and n * k:
        ensure_room(n, k)
        return search_shards(partial(find_neighbors, seed=seed), space, k, job, queries)
    limit = DESCENT_ABOVE if queries is None else DESCENT_FOR_QUERIES_ABOVE
    if space.points is None or n * k == 0 or (space.n <= limit and not space.euclidean):
        return exact_neighbors(space, k, job, queries=queries)
    ensure_room(n, k)
    asked = None if queries is None else queries.points

    if space.euclidean:
        indices, squared = _without_crowds(space, k, job, queries, lambda x: _euclidean(x, k, job, seed, asked))
        return Neighbors(indices, space.from_squared(squared))

    indices, distances = _without_crowds(
        space, k, job, queries, lambda x: descend(x, space.metric, k, job, seed, asked)
    )
    holed = np.flatnonzero((indices < 0).any(axis=1))
    if len(holed):
        filled = exact_neighbors(space, k, job, rows=holed, queries=queries)
        indices[holed], distances[holed] = filled.indices, filled.distances
    return Neighbors(indices, distances)


def given_neighbors(space: Space, k: int) -> Neighbors | None:
    """The lists that the user brought, unless they are shorter than k and the data is there to be searched."""
    given = space.given
    return given if given is not None and (k <= given.k or not space.has_distances) else None


def first_neighbors(found: Neighbors, k: int) -> Neighbors:
    """The lists cut to k columns, C-ordered."""
    return Neighbors(np.ascontiguousarray(found.indices[:, :k]), np.ascontiguousarray(found.distances[:, :k]))


def _euclidean(points: Floats, k: int, job: Job, seed: int, asked: Floats | None) -> tuple[Ints, Floats]:
    if len(points) > CELLS_ABOVE:
        return cell_search(points, k, job, seed=seed, queries=asked)
    indices, squared = scan(points, k, job, queries=asked)
    if asked is None:
        # The scan gives every tie to the earliest row. Where that may have made a hub, draw lots instead.
        hubs = np.bincount(indices.ravel()) > _HUB_EDGES * k
        rows = np.flatnonzero((hubs[indices] & (squared == squared[:, -1:])).any(axis=1))
        redone = select_nearest(lambda part: squared_block(points[rows[part]], points), rows, k, 64, job)
        indices[rows], squared[rows] = redone
    return indices, squared


def _without_crowds(space: Space, k: int, job: Job, queries: Space | None, search: Search) -> tuple[Ints, Floats]:
    points: Any = space.points
    crowds = find_crowds(points, k, job)
    if crowds is None:
        return search(points)
    indices, distances = search(points[crowds.kept])
    return crowds.spread(indices, distances) if queries is None else (crowds.renumber(indices), distances)
