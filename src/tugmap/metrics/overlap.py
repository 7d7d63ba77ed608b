"""What two sets of neighbour lists have in common."""

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel


@kernel
def recalled(starts: Ints, true: Ints, found: Ints) -> Floats:
    """Per row, the share of its true neighbours, `true[starts[i]:starts[i + 1]]`, that are among `found[i]`.

    A row that has more true neighbours than could be found is judged on as many as could; one with none gets NaN.
    """
    shares = np.empty(len(found))
    for i in range(len(found)):
        hits = 0
        for edge in range(starts[i], starts[i + 1]):
            for j in range(found.shape[1]):
                hits += true[edge] == found[i, j]
        shares[i] = hits / min(starts[i + 1] - starts[i], found.shape[1])
    return shares


@kernel
def shared_by_depth(one: Ints, other: Ints, n: int) -> Ints:
    """Entry (i, K - 1) counts the rows, of n, that are among the first K of both `one[i]` and `other[i]`."""
    rows, depth = one.shape
    shared, place = np.zeros((rows, depth), np.int32), np.full(n, -1, np.int32)
    for i in range(rows):
        for rank in range(depth):
            place[one[i, rank]] = rank
        for rank in range(depth):
            if place[other[i, rank]] >= 0:
                shared[i, max(rank, place[other[i, rank]])] += 1
        for rank in range(depth):
            place[one[i, rank]] = -1
        for rank in range(1, depth):
            shared[i, rank] += shared[i, rank - 1]
    return shared
