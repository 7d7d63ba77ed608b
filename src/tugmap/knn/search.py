"""Choose and run the neighbour search that suits a space."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tugmap.knn.duplicates import separate_near_duplicates, without_duplicates
from tugmap.knn.exact import LONGEST_LIST, scan, select_nearest
from tugmap.knn.inverted_index import sparse_search
from tugmap.knn.ivf import ivf_search
from tugmap.knn.nndescent import nn_descent
from tugmap.knn.sharded import search_rows, search_shards
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits
from tugmap.space.matrices import Matrix
from tugmap.space.metrics import squared_block
from tugmap.space.space import Neighbors, Space

# Rows up to which each search is exact. They count the map's rows, never the new ones, so that a new row's answer
# does not depend on its batch.
INDEX_ABOVE = 6_000
DESCENT_ABOVE = 20_000  # pynndescent must first compile, which takes as long as an exact search of this size
DESCENT_FOR_QUERIES_ABOVE = 200_000  # its index is built anew for each batch of new rows
_HUB_EDGES = 8  # incoming edges, in units of k, that make a row a hub


def find_neighbors(space: Space, k: int, job: Job, *, seed: int = 0, queries: Space | None = None) -> Neighbors:
    """The k nearest rows of `space`, in space units, to each of its own rows or to each row of `queries`.

    k is cut to fit. Every row gets k distinct neighbours, nearest first, and never itself.
    """
    k = _fitted_k(space, k, queries)
    if queries is None and (given := given_neighbors(space, k)) is not None:
        return given.first(k)
    n = (space if queries is None else queries).n
    if space.points is None or n * k == 0:
        return exact_neighbors(space, k, job, queries=queries)
    _ensure_room(n, k)
    if space.remote:
        return search_shards(partial(find_neighbors, seed=seed), space, k, job, queries)
    asked = None if queries is None else queries.points

    def distinct(search: Callable[[Matrix], tuple[Ints, Floats]], points: Matrix = space.points) -> tuple[Ints, Floats]:
        return without_duplicates(search, points, k, job, own=queries is None)

    if space.euclidean:
        search = partial(_dense_search, k=k, job=job, seed=seed, queries=asked)
        indices, squares = distinct(search)
        if queries is not None:
            return _where_blurred(space, np.arange(n), indices, squares, job, queries)
        separate_near_duplicates(space, indices, squares, partial(distinct, search))
        return Neighbors(indices, space.from_squared(squares))
    if space.follows_squares and space.n > INDEX_ABOVE and k <= LONGEST_LIST:
        indices, squares = distinct(
            partial(sparse_search, k=k, job=job, unit=space.unit_rows, seed=seed, queries=asked)
        )
        return Neighbors(indices, space.from_squared(squares))
    if space.follows_squares or space.n <= (DESCENT_ABOVE if queries is None else DESCENT_FOR_QUERIES_ABOVE):
        return exact_neighbors(space, k, job, queries=queries)

    indices, distances = distinct(partial(nn_descent, metric=space.metric, k=k, job=job, seed=seed, queries=asked))
    if len(holed := np.flatnonzero((indices < 0).any(axis=1))):
        filled = exact_neighbors(space, k, job, rows=holed, queries=queries)
        indices[holed], distances[holed] = filled.indices, filled.distances
    return Neighbors(indices, distances)


def exact_neighbors(
    space: Space, k: int, job: Job, *, rows: Ints | None = None, queries: Space | None = None
) -> Neighbors:
    """The k nearest rows of `space`, in space units, to each of `rows` (default: all) of `queries` or of itself.

    k is cut to fit. Where the user brought neighbour lists and no distances, those lists are the truth.
    """
    asked = np.arange((space if queries is None else queries).n) if rows is None else np.asarray(rows)
    if queries is None and space.given is not None and not space.has_distances:
        return Neighbors(space.given.indices[asked, :k], space.given.distances[asked, :k])
    k = _fitted_k(space, k, queries)
    _ensure_room(len(asked), k)
    if k and len(asked) and space.remote:
        return search_rows(exact_neighbors, space, k, job, asked, queries)
    if k and len(asked) and space.euclidean:
        points: Any = space.points
        indices, squares = scan(points, k, job, rows=asked, queries=None if queries is None else queries.points)
        return _where_blurred(space, asked, indices, squares, job, queries)
    return Neighbors(*_by_blocks(space, asked, k, job, queries))


def given_neighbors(space: Space, k: int) -> Neighbors | None:
    """The lists that the user brought, unless they are shorter than k and the data is there to be searched."""
    given = space.given
    return given if given is not None and (k <= given.k or not space.has_distances) else None


def _fitted_k(space: Space, k: int, queries: Space | None) -> int:
    return max(0, min(k, space.n - (queries is None)))


def _ensure_room(n: int, k: int) -> None:
    ensure_fits(16 * n * k, f"{k:,} neighbours of each of {n:,} rows")  # with the working copy that a search makes


def _by_blocks(space: Space, rows: Ints, k: int, job: Job, queries: Space | None) -> tuple[Ints, Floats]:
    # Other metrics are slow on wide rows, so their blocks are smaller, and a stop is never long in coming.
    width = 1 if space.points is None or space.follows_squares else space.points.size // max(space.n, 1)
    block, distances = int(np.clip(8192 // max(width, 1), 1, 128)), partial(space.distances, queries=queries)
    return select_nearest(distances, rows, np.arange(space.n), k, job, own=queries is None, block=block, report=True)


def _where_blurred(
    space: Space, rows: Ints, indices: Ints, squares: Floats, job: Job, queries: Space | None
) -> Neighbors:
    """The lists, with those searched again whose distances were too short for the float32 points to tell apart."""
    distances = space.from_squared(squares)
    if len(again := space.blurred(rows, indices, squares, queries)):
        indices[again], distances[again] = _by_blocks(space, rows[again], indices.shape[1], job, queries)
    return Neighbors(indices, distances)


def _dense_search(points: Floats, k: int, job: Job, seed: int, queries: Floats | None) -> tuple[Ints, Floats]:
    if len(points) > INDEX_ABOVE and k <= max(LONGEST_LIST, len(points) // 100):
        return ivf_search(points, k, job, seed=seed, queries=queries)
    indices, squares = scan(points, k, job, queries=queries)
    if queries is None:
        # The scan gives every tie to the earliest row. Where that may have made a hub, draw lots instead.
        hubs = np.bincount(indices.ravel()) > _HUB_EDGES * k
        rows, every = np.flatnonzero((hubs[indices] & (squares == squares[:, -1:])).any(axis=1)), np.arange(len(points))
        indices[rows], squares[rows] = select_nearest(
            lambda i, j: squared_block(points[i], points[j]), rows, every, k, job
        )
    return indices, squares
