"""Approximate neighbours by pynndescent, in a process of its own.

pynndescent cannot be interrupted, and it uses numba's parallel layer, which aborts the process when two threads
enter it. A child can be killed and shares nothing. It also keeps what pynndescent has compiled, for the next search.
"""

from typing import Any

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.child import in_child
from tugmap.runtime.job import Job
from tugmap.space.metrics import METRICS

_LEAST_WIDTH = 30  # descent follows neighbours of neighbours, and strays when the lists are short
_QUERY_SLACK = 0.2


def nn_descent(points: Any, metric: str, k: int, job: Job, seed: int, queries: Any = None) -> tuple[Ints, Floats]:
    """Indices and distances, (rows, k), of the nearest `points` to each of them or of `queries`; -1 where it failed."""
    what, rooted = f"The {metric} neighbour search (pynndescent)", METRICS[metric].root_of
    indices, distances = in_child(what, job, _search, points, queries, rooted or metric, k, seed)
    return indices, np.sqrt(distances) if rooted else distances


def _search(points: Any, queries: Any, metric: str, k: int, seed: int) -> tuple[Any, Any]:
    """The k nearest points to each query, or to each point, itself excluded; index -1 marks a hole."""
    from pynndescent import NNDescent

    if sparse.issparse(points):  # older releases take sparse matrices, but not sparse arrays
        points, queries = sparse.csr_matrix(points), None if queries is None else sparse.csr_matrix(queries)
    n = points.shape[0]
    random = np.random.RandomState(np.random.MT19937(seed))
    index = NNDescent(points, metric=metric, n_neighbors=min(n, max(k + 1, _LEAST_WIDTH)), random_state=random)
    if queries is None:
        indices, distances = index.neighbor_graph
        distances[indices == np.arange(n)[:, None]] = np.inf
    else:
        # One call a row, since a batch draws its random starting points from one stream.
        answers = [index.query(queries[i : i + 1], k, epsilon=_QUERY_SLACK) for i in range(queries.shape[0])]
        indices, distances = (np.concatenate(part) for part in zip(*answers, strict=True))
    distances[indices < 0] = np.inf
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    indices, distances = np.take_along_axis(indices, nearest, 1), np.take_along_axis(distances, nearest, 1)
    return np.where(np.isfinite(distances), indices, -1).astype(np.int32), np.maximum(distances, 0).astype(np.float32)
