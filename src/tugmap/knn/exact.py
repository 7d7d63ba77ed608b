"""True nearest neighbours under any metric, a block of distances at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tugmap.data.neighbors import Neighbors
from tugmap.knn.scan import scan
from tugmap.knn.sharded import search_rows
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.draws import mix
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits
from tugmap.space.space import Space

_DISTANCES_PER_BLOCK = 1 << 21
_TERMS_PER_BLOCK = 1 << 26  # wide rows make smaller blocks, so that a stop is never long in coming
_NO_ROW = -1


def exact_neighbors(
    space: Space, k: int, job: Job, *, rows: Ints | None = None, queries: Space | None = None
) -> Neighbors:
    """The k nearest rows of `space`, in space units, to each of `rows` (default: all) of `queries` or of itself.

    k is cut to fit. Where the user brought neighbour lists and no distances, those lists are the truth.
    """
    asked = np.arange((space if queries is None else queries).n) if rows is None else np.asarray(rows)
    if queries is None and space.given is not None and not space.has_distances:
        return Neighbors(space.given.indices[asked, :k], space.given.distances[asked, :k])
    k = fitted_k(space, k, queries)
    ensure_room(len(asked), k)
    if k and len(asked) and space.remote:
        return search_rows(exact_neighbors, space, k, job, asked, queries)
    if k and len(asked) and space.euclidean:
        points: Any = space.points
        found, squared = scan(points, k, job, rows=asked, queries=None if queries is None else queries.points)
        return Neighbors(found, space.from_squared(squared))

    selves = asked if queries is None else np.full(len(asked), _NO_ROW)
    block = 1 if space.remote else _block_rows(space)  # on a cluster, only an empty question gets here
    return Neighbors(*select_nearest(lambda part: space.distances(asked[part], queries=queries), selves, k, block, job))


def select_nearest(
    measure: Callable[[slice], Floats], selves: Ints, k: int, block: int, job: Job
) -> tuple[Ints, Floats]:
    """Where each row's k smallest distances are, and what they are. Row i skips the column selves[i].

    `measure` gives the distances of a slice of at most `block` rows.
    """
    indices, distances = np.empty((len(selves), k), np.int32), np.empty((len(selves), k), np.float32)

    def select(rows: range) -> None:
        part = slice(rows.start, rows.stop)
        table = np.ascontiguousarray(measure(part), np.float32)
        _keep_nearest(table, selves[part].astype(np.int64), indices[part], distances[part])

    if k:
        job.over_rows(len(selves), select, block=block, report=True)
    return indices, distances


def fitted_k(space: Space, k: int, queries: Space | None) -> int:
    """k, cut to the number of rows that can be a neighbour."""
    return max(0, min(k, space.n - (queries is None)))


def ensure_room(n: int, k: int) -> None:
    """Refuse neighbour lists that would not fit in memory, with the working copy that a search makes."""
    ensure_fits(16 * n * k, f"{k:,} neighbours of each of {n:,} rows")


def _block_rows(space: Space) -> int:
    # Sparse Euclidean and cosine distances are a sparse product, which skips most stored values.
    terms_per_row = space.n if space.points is None or space.metric in ("euclidean", "cosine") else space.points.size
    return max(1, min(_DISTANCES_PER_BLOCK // max(1, space.n), _TERMS_PER_BLOCK // max(1, terms_per_row)))


@inline
def _farther(row: int, distance: float, index: int, other_distance: float, other_index: int) -> bool:
    """Each row breaks ties in a random order of its own: one order for all would make hubs of its first rows."""
    if distance != other_distance:
        return distance > other_distance
    key = mix(0, row)
    return mix(key, index) > mix(key, other_index)


@kernel
def _sink(row: int, distance: float, index: int, size: int, distances: Floats, indices: Ints) -> None:
    """Put an entry in place of the farthest, which is the root of the heap held in the first `size` slots."""
    slot = 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and _farther(
            row, distances[child + 1], indices[child + 1], distances[child], indices[child]
        ):
            child += 1
        if not _farther(row, distances[child], indices[child], distance, index):
            break
        distances[slot], indices[slot] = distances[child], indices[child]
        slot = child
    distances[slot], indices[slot] = distance, index


@kernel
def _keep_nearest(block: Floats, own: Ints, all_indices: Ints, all_distances: Floats) -> None:
    k = all_indices.shape[1]
    largest: Any = np.finfo(np.float32).max
    for i in range(len(block)):
        row, indices, distances = own[i], all_indices[i], all_distances[i]
        indices[:], distances[:] = _NO_ROW, np.inf
        for j in range(block.shape[1]):
            distance = block[i, j] if block[i, j] < largest else largest  # an undefined distance ranks last
            if distance <= distances[0] and j != row and _farther(row, distances[0], indices[0], distance, j):
                _sink(row, distance, j, k, distances, indices)
        for size in range(k - 1, 0, -1):
            distance, index = distances[size], indices[size]
            distances[size], indices[size] = distances[0], indices[0]
            _sink(row, distance, index, size, distances, indices)
