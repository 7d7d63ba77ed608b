"""Rows that are identical, or so nearly that float32 cannot tell them apart.

A search needs only k + 1 copies of a row. Afterwards the copies get neighbours scattered through their group, and
edges that arrive from outside are shared among all of them, so that none becomes a hub.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.runtime.numerics import below, mix
from tugmap.space.matrices import Matrix, block_size, blocks, power_of_two
from tugmap.space.space import Space

Search = Callable[[Matrix], tuple[Ints, Floats]]


def without_duplicates(search: Search, points: Matrix, k: int, job: Job, *, own: bool) -> tuple[Ints, Floats]:
    """`search(points)`, run on at most k + 1 copies of a row. `own` says that the lists are those of the points."""
    hashes = _row_hashes(points, job)
    ranked = np.sort(hashes)
    if not np.any(ranked[k + 1 :] == ranked[: -(k + 1)]):
        return search(points)
    members = np.argsort(hashes, kind="stable")  # all rows, with identical ones side by side
    _, firsts, sizes = np.unique(ranked, return_index=True, return_counts=True)
    position = np.empty_like(members)
    position[members] = np.arange(len(members))
    first, size = np.repeat(firsts, sizes)[position], np.repeat(sizes, sizes)[position]  # of each row's group
    kept = np.flatnonzero(position - first <= k)
    indices, distances = search(points[kept])
    indices = np.where(indices < 0, -1, kept[indices]).astype(np.int32)  # a hole (-1) stays a hole
    if not own:
        return indices, distances
    all_indices, all_distances = np.zeros((len(members), k), np.int32), np.zeros((len(members), k), np.float32)
    all_indices[kept], all_distances[kept] = indices, distances
    _scatter(members, first, size, position - first, all_indices, all_distances)
    return all_indices, all_distances


def separate_near_duplicates(space: Space, indices: Ints, squares: Floats, search: Search) -> None:
    """Mend, in place, the lists of rows in groups that are too tight, for their distance from the centre, for float32.

    Each group is moved to the origin in float64. One more column keeps the groups apart, so one search serves all.
    """
    every = np.arange(space.n)
    if not len(blurred := space.blurred(every, indices, squares)):
        return
    # A true neighbour of a blurred row has its own k neighbours within twice that row's distance.
    limits = space.resolution(every)
    rows = np.flatnonzero(squares[:, -1] <= 9 * limits)
    points, reach = space.precise_points(rows), 3 * np.sqrt(limits[rows])
    groups = np.zeros(len(rows), np.int64)
    for direction in np.random.default_rng(0).standard_normal((3, points.shape[1])):
        along = np.einsum("ij,j->i", points, direction / np.linalg.norm(direction))
        order = np.lexsort((along, groups))
        cuts = (np.diff(groups[order]) != 0) | (np.diff(along[order]) > reach[order][1:])
        groups[order] = np.concatenate([[0], np.cumsum(cuts)])
    points -= points[np.unique(groups, return_index=True)[1]][groups]
    scale = power_of_two(np.linalg.norm(points, axis=1).max())
    found, found_squares = search(np.column_stack([points / scale, 4 * groups]).astype(np.float32))
    places = np.searchsorted(rows, blurred)
    places = places[groups[found[places, -1]] == groups[places]]
    indices[rows[places]], squares[rows[places]] = rows[found[places]], found_squares[places] * np.float64(scale) ** 2


def find_copies(space: Space, job: Job) -> tuple[Ints, Ints] | None:
    """The first of each set of identical rows, and each row's place among those. None if none is known to repeat."""
    if space.remote or not space.has_distances:
        return None
    if space.table is None:
        keys = _row_hashes(space.points, job)
    else:
        keys = np.concatenate(job.over_rows(space.n, lambda rows: space.distances(rows).argmin(axis=1), 256))
    ranked = np.sort(keys)
    if (ranked[1:] != ranked[:-1]).all():
        return None
    if space.matrix is not None:  # rows may differ by less than float32 shows
        repeated = ranked[1:][ranked[1:] == ranked[:-1]]
        alike = np.flatnonzero(np.isin(keys, repeated, kind="sort"))  # NumPy 2.0's table overflows on 64-bit hashes
        for part in blocks(len(alike), block_size(space.matrix)):
            keys[alike[part]] = _row_hashes(np.ascontiguousarray(space.precise_points(alike[part])), job)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    kept = np.sort(firsts)
    return (kept, kept.searchsorted(firsts)[groups]) if len(kept) < space.n else None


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
            elif j >= 0 and size[j] > k + 1:  # the same turn for all of a group's members keeps them distinct
                turn = np.int64(below(mix(key, first[j]), size[j]))
                indices[i, slot] = members[first[j] + (place[j] + turn) % size[j]]
