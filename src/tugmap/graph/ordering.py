"""Orders of a graph's rows in which neighbours are near in memory."""

import numpy as np
from scipy.sparse import csr_array

from tugmap.runtime.arrays import Ints
from tugmap.runtime.compiled import kernel

_WINDOW = 512


def local_order(graph: csr_array) -> Ints:
    """Breadth first, but so that adjacent rows have about the same degree."""
    order = breadth_first(graph.indptr, graph.indices)[0]
    degrees = np.diff(graph.indptr)[order]
    keys = np.arange(len(order)) // _WINDOW * (int(degrees.max()) + 1) + degrees
    return order[np.argsort(keys, kind="stable")]


def breadth_first(starts: Ints, neighbours: Ints) -> tuple[Ints, Ints]:
    """The rows of a symmetric CSR graph, piece by piece, and the places at which pieces start and end."""
    n = len(starts) - 1
    order, bounds = np.empty(n, np.int32), np.full(n + 1, n)
    return order, bounds[: _visit(starts, neighbours, np.zeros(n, np.bool_), order, bounds) + 1]


@kernel
def _visit(starts: Ints, neighbours: Ints, seen: Ints, order: Ints, bounds: Ints) -> int:
    visited = queued = pieces = 0
    for root in range(len(order)):
        if not seen[root]:
            order[queued], bounds[pieces], seen[root] = root, queued, True
            queued, pieces = queued + 1, pieces + 1
        while visited < queued:
            for edge in range(starts[order[visited]], starts[order[visited] + 1]):
                if not seen[neighbours[edge]]:
                    order[queued], seen[neighbours[edge]] = neighbours[edge], True
                    queued += 1
            visited += 1
    return pieces
