"""The distances from many rows to a few, used where the rows lie: at home, or on their cluster."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tugmap.knn.sharded import blank, holding
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.dask import TaskJob, gather, task
from tugmap.runtime.job import Job
from tugmap.space.space import Space

Use = Callable[[Floats], Floats]  # some rows of distances -> a row of results for each. It must pickle

_DISTANCES_A_BLOCK, _LEAST_ROWS = 1 << 17, 64


def over_distances(space: Space, rows: Ints, columns: Ints, use: Use, job: Job, queries: Space | None = None) -> Floats:
    """`use(space.distances(rows, columns, queries))`, a block of rows at a time. There must be a row."""
    if space.remote:
        if queries is None:
            return _on_cluster(space, rows, columns, use, job)
        points: Any = space.points
        space, columns = holding(space, points[columns]), np.arange(len(columns))

    def block(part: range) -> Floats:
        return use(space.distances(rows[part.start : part.stop], columns, queries))

    return np.vstack(job.over_rows(len(rows), block, max(_LEAST_ROWS, _DISTANCES_A_BLOCK // len(columns))))


def _on_cluster(space: Space, rows: Ints, columns: Ints, use: Use, job: Job) -> Floats:
    points: Any = space.points
    few = task(np.asarray, points.array[columns])
    measure = partial(_measure, blank(space), use)
    order = np.argsort(rows)
    firsts, chunks = zip(*points.chunks(), strict=True)
    shares = zip(firsts, chunks, np.split(rows[order], np.searchsorted(rows[order], firsts[1:])), strict=True)
    results = gather([task(measure, chunk, own - first, few) for first, chunk, own in shares if len(own)], job)
    return np.vstack(results)[np.argsort(order)]


def _measure(space: Space, use: Use, chunk: Floats, rows: Ints, few: Floats) -> Floats:
    return over_distances(holding(space, few), rows, np.arange(len(few)), use, TaskJob(), holding(space, chunk))
