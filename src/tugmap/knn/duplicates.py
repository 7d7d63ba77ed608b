"""Keep crowds of identical rows from slowing a search and from becoming hubs.

A search needs only k + 1 members of a crowd. Afterwards the members get neighbours scattered through their crowd,
and edges that arrive from outside are shared among all of them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.draws import below, mix
from tugmap.runtime.job import Job


@dataclass(frozen=True)
class Crowds:
    """The rows, grouped by content."""

    members: Ints  # all rows, with identical ones side by side
    first: Ints  # for each row, where its group starts in `members`
    size: Ints  # for each row, the size of its group
    place: Ints  # for each row, its place within its group
    kept: Ints  # the rows to search, ascending

    def spread(self, indices: Ints, distances: Floats) -> tuple[Ints, Floats]:
        """Neighbour lists of all rows, from those of the kept rows among themselves. A hole (-1) stays a hole."""
        shape = (len(self.members), indices.shape[1])
        all_indices, all_distances = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        all_indices[self.kept], all_distances[self.kept] = self.renumber(indices), distances
        _scatter(self.members, self.first, self.size, self.place, all_indices, all_distances)
        return all_indices, all_distances

    def renumber(self, indices: Ints) -> Ints:
        """Positions among the kept rows as row numbers."""
        return np.where(indices < 0, -1, self.kept[indices]).astype(np.int32)


def find_crowds(points: Any, k: int, job: Job) -> Crowds | None:
    """The groups of identical rows of a float32 array or CSR matrix; None if none has more than k + 1 members."""
    hashes = _row_hashes(points, job)
    ranked = np.sort(hashes)
    if not np.any(ranked[k + 1 :] == ranked[: -(k + 1)]):
        return None
    members = np.argsort(hashes, kind="stable")
    _, firsts, sizes = np.unique(ranked, return_index=True, return_counts=True)
    position = np.empty_like(members)
    position[members] = np.arange(len(members))
    first, size = np.repeat(firsts, sizes)[position], np.repeat(sizes, sizes)[position]
    place = position - first
    return Crowds(members, first, size, place, kept=np.flatnonzero(place <= k))


def _row_hashes(points: Any, job: Job) -> Ints:
    hashes = np.empty(points.shape[0], np.uint64)
    if isinstance(points, np.ndarray):
        bits = points.view(np.uint32)
        job.over_rows(len(hashes), lambda rows: _hash_dense(rows.start, rows.stop, bits, hashes))
    else:
        entries = (points.indptr, points.indices, points.data.view(np.uint32))
        job.over_rows(len(hashes), lambda rows: _hash_sparse(rows.start, rows.stop, *entries, hashes))
    return hashes


@kernel
def _hash_dense(first: int, last: int, bits: Ints, hashes: Ints) -> None:
    for i in range(first, last):
        total = np.uint64(0)
        for column in range(bits.shape[1]):
            total += mix(bits[i, column], column)
        hashes[i] = total


@kernel
def _hash_sparse(first: int, last: int, starts: Ints, columns: Ints, bits: Array, hashes: Ints) -> None:
    for i in range(first, last):
        total = np.uint64(0)
        for entry in range(starts[i], starts[i + 1]):
            total += mix(bits[entry], columns[entry])
        hashes[i] = total


@kernel
def _scatter(members: Ints, first: Ints, size: Ints, place: Ints, indices: Ints, distances: Floats) -> None:
    n, k = indices.shape
    for i in range(n):
        key = mix(0, i)
        for slot in range(k):
            j = indices[i, slot]
            if size[i] > k + 1:  # one member from each k-th of the others, so that none comes twice
                low, high = slot * (size[i] - 1) // k, (slot + 1) * (size[i] - 1) // k
                ahead = 1 + low + np.int64(below(mix(key, slot), high - low))
                indices[i, slot] = members[first[i] + (place[i] + ahead) % size[i]]
                distances[i, slot] = 0
            elif j >= 0 and size[j] > k + 1:  # the same turn for all of a crowd's members keeps them distinct
                turn = np.int64(below(mix(key, first[j]), size[j]))
                indices[i, slot] = members[first[j] + (place[j] + turn) % size[j]]
