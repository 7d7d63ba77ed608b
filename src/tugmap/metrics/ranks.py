"""Recall, trustworthiness and continuity of each scored row.

A rank is found by counting the rows that are nearer. Large data is counted on a sample of rows, and the count is
scaled up, which is unbiased.
"""

from collections.abc import Callable

import numpy as np

from tugmap.metrics.overlap import recalled
from tugmap.metrics.pairing import Pairing
from tugmap.metrics.reference import Reference
from tugmap.metrics.sampling import EXACT_ROWS
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel

_BLOCK = 1 << 20  # distances at a time


def recall_per_row(pairing: Pairing) -> Floats:
    """The share of a row's k nearest in the data that are among its k nearest on the map."""
    return recalled(*pairing.reference.true_neighbors(), pairing.nearest)


def trustworthiness_per_row(pairing: Pairing) -> Floats:
    """1 less the scaled sum, over a row's k nearest on the map, of how far their rank in the data exceeds k."""
    reference, space = pairing.reference, pairing.reference.space
    true, mapped = _both_lists(pairing)

    def distances(rows: Ints, columns: Ints) -> Floats:
        if len(reference.rows) > EXACT_ROWS or len(columns) > EXACT_ROWS:
            return space.distances(rows, columns)
        return reference.kept(("block from row", int(rows[0])), lambda: space.distances(rows, columns))

    return _rank_score(reference, mapped, true, distances, space.paired)


def continuity_per_row(pairing: Pairing) -> Floats:
    """Trustworthiness with the data and the map swapped."""
    true, mapped = _both_lists(pairing)

    def paired(i: Ints, j: Ints) -> Floats:
        return np.hypot(*(pairing.positions[i] - pairing.positions[j]).T)

    return _rank_score(pairing.reference, true, mapped, pairing.distances, paired)


def _both_lists(pairing: Pairing) -> tuple[Ints, Ints]:
    reference = pairing.reference
    reference.require_distances()
    reference.require_rows(3)
    k = min(reference.k, (reference.n - 1) // 2)  # the formula's scaling holds only for k < n / 2
    return reference.nearest(k), pairing.nearest[:, :k]


def _rank_score(
    reference: Reference,
    guests: Ints,
    hosts: Ints,
    distances: Callable[[Ints, Ints], Floats],
    paired: Callable[[Ints, Ints], Floats],
) -> Floats:
    """Score the `guests` by their ranks in the space whose distances are given and whose k nearest are `hosts`."""
    n, k = reference.n, guests.shape[1]
    columns = reference.others(max(reference.size, EXACT_ROWS))

    def excess(block: range) -> Floats:
        part = slice(block.start, block.stop)
        rows, ranked = reference.rows[part], np.ascontiguousarray(guests[part])
        between = distances(rows, columns)
        if len(columns) == n:  # read from the block, since a second computation could round a tie apart
            limits = np.take_along_axis(between, ranked, axis=1)
        else:
            limits = paired(np.repeat(rows, k), ranked.ravel()).reshape(-1, k)
        return _excess_ranks(rows, ranked, np.ascontiguousarray(hosts[part]), limits, columns, between, n)

    sums = np.concatenate(reference.job.over_rows(len(guests), excess, block=max(16, _BLOCK // len(columns))))
    return 1 - sums * 2 / (k * (2 * n - 3 * k - 1))


@kernel
def _excess_ranks(
    rows: Ints, guests: Ints, hosts: Ints, limits: Floats, columns: Ints, between: Floats, n: int
) -> Floats:
    k = guests.shape[1]
    sums = np.zeros(len(rows))
    for i in range(len(rows)):
        for slot in range(k):
            guest, limit = guests[i, slot], limits[i, slot]
            if guest in hosts[i]:
                continue
            nearer = counted = 0
            for c in range(len(columns)):
                third = (columns[c] != rows[i]) & (columns[c] != guest)
                nearer += third & ((between[i, c] < limit) | ((between[i, c] == limit) & (columns[c] < guest)))
                counted += third
            sums[i] += max(1.0, 1 + nearer * (n - 2) / counted - k)
    return sums
