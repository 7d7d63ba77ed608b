"""Scores of labelled rows: kNN accuracy, wholeness and class-mean recall. Rows without a label take no part."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, issparse

from tugmap.data.columns import Column
from tugmap.metrics.grid import Grid
from tugmap.metrics.reference import MOST_PAIRED, Reference, Undefined, recalled
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import serial_blas

ISLAND_NEIGHBORS = 15


def class_codes(field: Column) -> Ints:
    """A whole number for each row's class, and -1 where it has none."""
    if field.kind == "number" and np.any(field.values % 1 > 0):
        raise ValueError("labels must be classes, such as names or whole numbers, but these have fractions.")
    return field.as_category().values


class Classes:
    """The labelled rows of one map. Its methods give a value for each of `rows`, or for each class."""

    def __init__(self, reference: Reference, positions: Floats, codes: Ints) -> None:
        self._reference = reference
        self.rows = np.flatnonzero(codes >= 0)
        self._positions = positions[self.rows]
        counts = np.bincount(codes[self.rows])
        self.codes = (np.cumsum(counts > 0) - 1)[codes[self.rows]]  # unused levels are no classes
        self.sizes = counts[counts > 0]

    def for_all_rows(self, values: Array) -> Floats:
        """Values of the labelled rows as values of all rows, NaN for the rest."""
        every = np.full(self._reference.n, np.nan)
        every[self.rows] = values
        return every

    def predicted_right(self) -> Array:
        """Whether a row's label is the commonest among its k nearest on the map. A tie goes to the first class."""
        return _vote(self._nearest, self.codes, min(self._reference.k, self._nearest.shape[1])) == self.codes

    def on_main_island(self) -> Array:
        """Whether a row is in its class's largest piece of the map's 15-neighbour graph, cut between classes."""
        nearest, positions = self._nearest, self._positions
        if (positions == positions[nearest[:, 0]]).all(axis=1).any():
            # Copies lie on one spot, and would fill one another's lists.
            spots = np.column_stack([positions, self.codes])
            _, firsts, spot = np.unique(spots, axis=0, return_index=True, return_inverse=True)
            nearest = firsts[spot, None]
            if k := min(ISLAND_NEIGHBORS, len(firsts) - 1):
                nearest = firsts[Grid(positions[firsts]).all_neighbors(k, self._reference.job)][spot]
            nearest = np.column_stack([firsts[spot], nearest]).astype(np.int32)
        else:
            nearest = nearest[:, :ISLAND_NEIGHBORS]
        island = _islands(np.ascontiguousarray(nearest), self.codes, nearest.shape[1])
        roots = np.flatnonzero(island == np.arange(len(island)))
        by_size = roots[np.argsort(-np.bincount(island)[roots], kind="stable")]
        largest = by_size[np.unique(self.codes[by_size], return_index=True)[1]]
        return island == largest[self.codes]

    def mean_recall(self, k: int | None) -> Floats:
        """For each class, recall among the class means. By default k is a third of the other classes, at most 10."""
        self._reference.require_distances()
        count = len(self.sizes)
        if not 3 <= count <= MOST_PAIRED:
            raise Undefined(f"from 3 to {MOST_PAIRED:,} classes are needed, not {count:,}")
        k = min(k or int(np.clip((count - 1) // 3, 1, 10)), count - 1)
        sums = np.column_stack([np.bincount(self.codes, axis) for axis in self._positions.T])
        on_map = Grid(sums / self.sizes[:, None]).neighbors(np.arange(count), k)
        with serial_blas():
            products = self._products_of_means()
        squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
        np.fill_diagonal(squared, np.inf)
        in_data = np.argsort(squared, axis=1, kind="stable")[:, :k].astype(np.int32)
        return recalled(np.arange(count + 1) * k, in_data.ravel(), on_map)

    @cached_property
    def _nearest(self) -> Ints:
        if len(self.rows) < 2:
            raise Undefined("at least 2 labelled rows are needed")
        k = min(max(self._reference.k, ISLAND_NEIGHBORS), len(self.rows) - 1)
        return Grid(self._positions).all_neighbors(k, self._reference.job)

    def _products_of_means(self) -> Floats:
        """Inner products of the class means in the data. From distances alone they are -L² / 2, as in classical MDS."""
        space, job = self._reference.space, self._reference.job
        shares = (1 / self.sizes[self.codes]).astype(np.float32)
        average = csr_array((shares, (self.codes, self.rows)), shape=(len(self.sizes), space.n)).tocsc()
        if space.points is not None:
            means = (average @ space.points).astype(np.float64)
            return (means @ means.T).toarray() if issparse(means) else means @ means.T
        products = np.zeros((len(self.sizes), len(self.sizes)))
        for rows in np.array_split(self.rows, -(-len(self.rows) // 256)):
            job.check()
            to_classes = average @ np.square(space.distances(rows), dtype=np.float64).T
            products -= average[:, rows] @ to_classes.T / 2
        return products


@kernel
def _vote(nearest: Ints, codes: Ints, k: int) -> Ints:
    winners, votes = np.empty_like(codes), np.zeros(codes.max() + 1, np.int32)
    for i in range(len(nearest)):
        winner = codes[nearest[i, 0]]
        for j in nearest[i, :k]:
            code = codes[j]
            votes[code] += 1
            if votes[code] > votes[winner] or (votes[code] == votes[winner] and code < winner):
                winner = code
        winners[i] = winner
        for j in nearest[i, :k]:
            votes[codes[j]] = 0
    return winners


@inline
def _root(parents: Ints, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@kernel
def _islands(nearest: Ints, codes: Ints, k: int) -> Ints:
    """Each row's island, named by its lowest row. Union-find needs no sparse matrix of the 15 n edges."""
    parents = np.arange(len(nearest)).astype(np.int32)
    for i in range(len(nearest)):
        for j in nearest[i, :k]:
            if codes[i] == codes[j]:
                one, other = _root(parents, i), _root(parents, j)
                parents[max(one, other)] = min(one, other)
    for i in range(len(parents)):
        parents[i] = parents[parents[i]]
    return parents
