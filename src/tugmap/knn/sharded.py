"""Searches and distances for points that may lie on a cluster.

A search is the ordinary one, run as a task for each pair of shards. Distances from many rows to a few are
used where the many lie.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.dask import TaskJob, combined, gather, task
from tugmap.runtime.job import Job
from tugmap.space.space import Neighbors, Space

SHARD_VALUES = 1 << 25  # 128 MiB. A task holds two shards and an index of one
# Smaller data is cut too, so that several workers share it; but never far, since p shards cost up to p times the work.
FEW_SHARDS, SMALLEST_SHARD = 4, 1 << 16

Search = Callable[..., Neighbors]  # (space, k, job, queries=)
Lists = tuple[Ints, Floats]
Use = Callable[[Floats], Floats]  # some rows of distances -> a row of results for each. It must pickle

_DISTANCES_A_BLOCK, _LEAST_ROWS = 1 << 17, 64


def search_shards(search: Search, space: Space, k: int, job: Job, queries: Space | None = None) -> Neighbors:
    """Merge what `search` finds in each shard, for the space's own rows or for `queries`. k must fit the space."""
    find = partial(_find, search, _without_rows(space), k)
    shards = _shards(space)
    if queries is None:
        # A row's own shard comes first, and so wins ties: there the search has kept duplicates from becoming hubs.
        searches = [
            [task(find, *own, None), *(task(find, *other, own[1]) for other in shards if other is not own)]
            for own in shards
        ]
    else:
        asking = task(np.asarray, np.asarray(queries.points))  # sent once, for all shards
        searches = [[task(find, *shard, asking) for shard in shards]]
    lists = gather([combined(partial(_merge, k), tasks)[0] for tasks in searches], job, (0.0, 1.0))
    indices, distances = zip(*lists, strict=True)
    return Neighbors(np.concatenate(indices), np.concatenate(distances))


def search_rows(search: Search, space: Space, k: int, job: Job, rows: Ints, queries: Space | None) -> Neighbors:
    """The same for some `rows` of `queries`, or of the space itself, which are then not their own neighbours."""
    source: Any = space if queries is None else queries
    asking = replace(source, rows=rows, points=source.points[rows])
    if queries is not None:
        return search_shards(search, space, k, job, asking)
    found = search_shards(search, space, k + 1, job, asking)
    others = np.argsort(found.indices == rows[:, None], axis=1, kind="stable")[:, :k]
    return Neighbors(np.take_along_axis(found.indices, others, 1), np.take_along_axis(found.distances, others, 1))


def _shards(space: Space) -> list[tuple[int, Any]]:
    """Each shard's first row, and its points as an argument for tasks. Their number follows from the shape alone."""
    points: Any = space.points
    count = max(-(-points.n * points.width // SHARD_VALUES), min(FEW_SHARDS, -(-points.n // SMALLEST_SHARD)))
    size = -(-points.n // count)
    parts = points.array.rechunk((size, -1), method="tasks").to_delayed().ravel()
    return list(zip(range(0, points.n, size), parts, strict=True))


def _without_rows(space: Space) -> Space:
    """The space without its rows, which is cheap to send to a worker."""
    return Space(space.name, space.metric, np.arange(0), space.unit)


def _with_points(space: Space, points: Floats) -> Space:
    """The space with these points in place of its own."""
    # A chunk from another worker may be read-only, for which the kernels would be compiled again.
    return replace(space, rows=np.arange(len(points)), points=np.require(points, np.float32, ["C", "W"]))


def _find(search: Search, space: Space, k: int, first: int, points: Floats, asking: Floats | None) -> Lists:
    found = search(
        _with_points(space, points), k, TaskJob(), queries=None if asking is None else _with_points(space, asking)
    )
    return found.indices + np.int32(first), found.distances


def _merge(k: int, one: Lists, other: Lists) -> Lists:
    indices, distances = np.hstack([one[0], other[0]]), np.hstack([one[1], other[1]])
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(indices, nearest, 1), np.take_along_axis(distances, nearest, 1)


def over_distances(space: Space, rows: Ints, columns: Ints, use: Use, job: Job, queries: Space | None = None) -> Floats:
    """`use(space.distances(rows, columns, queries))`, a block of rows at a time. There must be a row."""
    if space.remote:
        if queries is None:
            return _on_cluster(space, rows, columns, use, job)
        points: Any = space.points
        space, columns = _with_points(space, points[columns]), np.arange(len(columns))

    def block(part: range) -> Floats:
        return use(space.distances(rows[part.start : part.stop], columns, queries))

    return np.vstack(job.over_rows(len(rows), block, max(_LEAST_ROWS, _DISTANCES_A_BLOCK // len(columns))))


def _on_cluster(space: Space, rows: Ints, columns: Ints, use: Use, job: Job) -> Floats:
    points: Any = space.points
    few = task(np.asarray, points.array[columns])
    measure = partial(_measure, _without_rows(space), use)
    order = np.argsort(rows)
    firsts, chunks = zip(*points.chunks(), strict=True)
    shares = zip(firsts, chunks, np.split(rows[order], np.searchsorted(rows[order], firsts[1:])), strict=True)
    results = gather([task(measure, chunk, own - first, few) for first, chunk, own in shares if len(own)], job)
    return np.vstack(results)[np.argsort(order)]


def _measure(space: Space, use: Use, chunk: Floats, rows: Ints, few: Floats) -> Floats:
    return over_distances(
        _with_points(space, few), rows, np.arange(len(few)), use, TaskJob(), _with_points(space, chunk)
    )
