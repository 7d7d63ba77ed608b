"""Scores of neighbourhoods: recall, trustworthiness, continuity and the R_NX curve (Lee and Verleysen).

A rank is found by counting the rows that are nearer. Large data is counted on a sample of rows, and the count is
scaled up, which is unbiased.

    R_NX(K) = ((n - 1) recall(K) - K) / (n - 1 - K)

For R_NX, small data is sorted whole. Large data is thinned in stages: the 100 nearest among all rows, then among a
random tenth of them, which stand for the 1,000 nearest, and so on, until few enough rows are left to sort.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tugmap.metrics.grid import Grid
from tugmap.metrics.inputs import ScoredMap
from tugmap.metrics.reference import (
    EXACT_ROWS,
    MOST_PAIRED,
    Reference,
    Undefined,
    error_of_mean,
    nearest_columns,
    recalled,
)
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel

_BLOCK = 1 << 20  # distances at a time
DEPTH = 100
MOST_ROWS = 10_000
_THINNING = 10


def recall_per_row(scored: ScoredMap) -> Floats:
    """The share of a row's k nearest in the data that are among its k nearest on the map."""
    return recalled(*scored.reference.true_neighbors(), scored.nearest)


def trustworthiness_per_row(scored: ScoredMap) -> Floats:
    """1 less the scaled sum, over a row's k nearest on the map, of how far their rank in the data exceeds k."""
    reference, space = scored.reference, scored.reference.space
    true, mapped = _both_lists(scored)

    def distances(rows: Ints, columns: Ints) -> Floats:
        if len(reference.rows) > EXACT_ROWS or len(columns) > EXACT_ROWS:
            return space.distances(rows, columns)
        return reference.cached(("block from row", int(rows[0])), lambda: space.distances(rows, columns))

    return _rank_score(reference, mapped, true, distances, space.paired)


def continuity_per_row(scored: ScoredMap) -> Floats:
    """Trustworthiness with the data and the map swapped."""
    true, mapped = _both_lists(scored)

    def paired(i: Ints, j: Ints) -> Floats:
        return np.hypot(*(scored.positions[i] - scored.positions[j]).T)

    return _rank_score(scored.reference, true, mapped, scored.distances, paired)


def _both_lists(scored: ScoredMap) -> tuple[Ints, Ints]:
    reference = scored.reference
    reference.require_distances()
    reference.require_rows(3)
    k = min(reference.k, (reference.n - 1) // 2)  # the formula's scaling holds only for k < n / 2
    return reference.nearest(k), scored.nearest[:, :k]


def _rank_score(
    reference: Reference,
    listed: Ints,
    nearest: Ints,
    distances: Callable[[Ints, Ints], Floats],
    paired: Callable[[Ints, Ints], Floats],
) -> Floats:
    """Score the `listed` by their ranks in the space whose distances are given and whose k nearest are `nearest`."""
    n, k = reference.n, listed.shape[1]
    columns = reference.others(max(reference.size, EXACT_ROWS))

    def excess(block: range) -> Floats:
        part = slice(block.start, block.stop)
        rows, ranked = reference.rows[part], np.ascontiguousarray(listed[part])
        between = distances(rows, columns)
        if len(columns) == n:  # read from the block, since a second computation could round a tie apart
            limits = np.take_along_axis(between, ranked, axis=1)
        else:
            limits = paired(np.repeat(rows, k), ranked.ravel()).reshape(-1, k)
        return _excess_ranks(rows, ranked, np.ascontiguousarray(nearest[part]), limits, columns, between, n)

    sums = np.concatenate(reference.job.over_rows(len(listed), excess, block=max(16, _BLOCK // len(columns))))
    return 1 - sums * 2 / (k * (2 * n - 3 * k - 1))


@kernel
def _excess_ranks(
    rows: Ints, listed: Ints, nearest: Ints, limits: Floats, columns: Ints, between: Floats, n: int
) -> Floats:
    k = listed.shape[1]
    sums = np.zeros(len(rows))
    for i in range(len(rows)):
        for slot in range(k):
            other, limit = listed[i, slot], limits[i, slot]
            if other in nearest[i]:
                continue
            nearer = counted = 0
            for c in range(len(columns)):
                third = (columns[c] != rows[i]) & (columns[c] != other)
                nearer += third & ((between[i, c] < limit) | ((between[i, c] == limit) & (columns[c] < other)))
                counted += third
            sums[i] += max(1.0, 1 + nearer * (n - 2) / counted - k)
    return sums


@dataclass(frozen=True)
class RnxCurve:
    """R_NX (`values`, with standard `errors`) at the neighbourhood sizes `k`, and its `area` on a log axis."""

    k: Ints
    values: Floats
    errors: Floats
    area: float


def rnx_of(scored: ScoredMap) -> RnxCurve:
    """The mean curve of the scored rows."""
    k, curves = _curves(scored)
    values = curves.mean(axis=0, dtype=np.float64)
    errors = error_of_mean(curves, len(curves) / scored.reference.n)
    return RnxCurve(k, values, errors, float(values @ _weights(k, scored.reference.n)))


def rnx_area_per_row(scored: ScoredMap) -> Floats:
    """The mean of a row's R_NX(K), weighted by 1 / K."""
    k, curves = _curves(scored)
    return np.einsum("ij,j->i", curves, _weights(k, scored.reference.n))


def _weights(k: Ints, n: int) -> Floats:
    """Each measured K stands for the sizes nearest to it, and gets the sum of their 1 / K."""
    firsts = np.concatenate([[1], (k[:-1] + k[1:]) // 2 + 1])
    weights = np.add.reduceat(1 / np.arange(1, n - 1), firsts - 1)
    return weights / weights.sum()


def _curves(scored: ScoredMap) -> tuple[Ints, Floats]:
    reference = scored.reference
    reference.require_distances()
    reference.require_rows(3)
    if len(reference.rows) > MOST_ROWS:
        raise Undefined(f"R_NX is computed for at most {MOST_ROWS:,} rows at a time")
    sizes = [reference.n]
    while sizes[-1] > np.clip(reference.size, EXACT_ROWS, MOST_PAIRED):
        sizes.append(sizes[-1] // _THINNING)
    all_k, curves, reached = [], [], 0
    for size in sizes:
        columns = reference.others(size)
        depth = size - 2 if size == sizes[-1] else DEPTH
        shared = _shared_by_depth(*_neighbor_lists(scored, columns, depth), reference.n)
        local_k = np.arange(1, depth + 1, dtype=np.float32)
        others = (size - np.isin(reference.rows, columns)).astype(np.float32)[:, None]
        k = np.arange(1, depth + 1) * (reference.n - 1) // (size - 1)
        new = slice(np.searchsorted(k, reached, side="right"), None)
        curve = np.divide(shared[:, new], local_k[new], dtype=np.float32)
        curve *= others
        curve -= local_k[new]
        curve /= others - local_k[new]
        curves.append(curve)
        all_k.append(k[new])
        reached = k[-1]
    return np.concatenate(all_k), np.hstack(curves)


def _neighbor_lists(scored: ScoredMap, columns: Ints, depth: int) -> tuple[Ints, Ints]:
    """The scored rows' nearest among `columns`, in the data and on the map."""
    reference, rows = scored.reference, scored.reference.rows
    if depth == DEPTH and len(columns) == reference.n:
        return np.ascontiguousarray(reference.nearest(depth)), scored.nearest_on_map(depth)
    sort_data = partial(nearest_columns, reference.space.distances, rows, columns, depth, reference.job)
    in_data = reference.cached(("thinned", len(columns)), sort_data)
    if depth != DEPTH:
        return in_data, nearest_columns(scored.distances, rows, columns, depth, reference.job)
    itself = np.where(np.isin(rows, columns), np.searchsorted(columns, rows), -1)
    on_map = Grid(scored.positions[columns]).near(scored.positions[rows], depth, skip=itself)
    return in_data, columns[on_map].astype(np.int32)


@kernel
def _shared_by_depth(one: Ints, other: Ints, n: int) -> Ints:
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
