"""The data's side of a score. It does not depend on the map, so it is kept in the DatasetCache for the next one."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from tugmap.graph.cache import DatasetCache
from tugmap.knn.exact import select_nearest
from tugmap.knn.search import exact_neighbors
from tugmap.metrics.sampling import EXACT_ROWS, MOST_PAIRED, SAMPLE_ROWS, Undefined, check_sample, draw, each_pair
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import RULES

Value = TypeVar("Value")


class Reference:
    """The rows that are scored, and what is true of them in the data. Rows are numbered as in the Space.

    With `every_row`, all rows are scored, against the same samples of other rows. `depth` asks for more than k
    neighbours in the one search, for those who will need them.
    """

    def __init__(
        self,
        cache: DatasetCache,
        job: Job,
        *,
        k: int = 10,
        sample: int | None = None,
        seed: int = 0,
        every_row: bool = False,
        depth: int = 0,
    ) -> None:
        k = RULES["n_neighbors"].check("k", k)
        check_sample(sample, seed)
        self.cache, self.job, self.seed = cache, job, seed
        self.space = cache.space(job)
        self.n = n = self.space.n
        self.size = min(n, sample or (n if n <= EXACT_ROWS else SAMPLE_ROWS))
        self.rows = draw(n, n if every_row else self.size, seed)
        self.paired_rows = draw(n, min(self.size, MOST_PAIRED), seed)
        given = None if self.space.has_distances else self.space.given
        self.k = min(k, n - 1 if given is None else given.indices.shape[1])
        self._depth = min(max(k, depth), n - 1)

    def kept(self, name: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute something once for this sample. What is computed for many rows is too large to keep."""
        if len(self.rows) > MOST_PAIRED:
            return compute()
        return self.cache.cached(("scores", name, len(self.rows), self.size, self.seed), compute, self.job)

    def require_rows(self, least: int) -> None:
        """Refuse data with too few rows for a score."""
        if self.n < least:
            raise Undefined(f"at least {least} rows are needed")

    def require_distances(self) -> None:
        """Refuse a bare graph or neighbour list."""
        if not self.space.has_distances:
            raise Undefined("a graph or neighbour list has no distances between all rows")

    def others(self, size: int) -> Ints:
        """A sample that stands in for all rows, in row order, drawn independently of the scored rows."""
        return np.sort(draw(self.n, size, self.seed, size))

    def nearest(self, k: int) -> Ints:
        """The k nearest rows of each scored row, nearest first."""
        if not self.space.has_distances and self.space.given is not None:
            return self.space.given.indices[self.rows, :k]
        if len(self.rows) > self.size:  # as many exact searches would be quadratic; a Run has made this one already
            return self.cache.neighbors(k, self.job).indices
        depth = max(k, self._depth)
        key = ("scores", "nearest", depth, self.size, self.seed)
        return self.cache.cached(key, lambda: self._search(depth), self.job)[:, :k]

    def _search(self, depth: int) -> Ints:
        if self.n <= EXACT_ROWS:
            return nearest_columns(self.space.distances, self.rows, np.arange(self.n), depth, self.job)
        return exact_neighbors(self.space, depth, self.job, rows=self.rows).indices

    def true_neighbors(self) -> tuple[Ints, Ints]:
        """Where each scored row's list starts, and the lists end to end.

        A node of a graph lists its k strongest edges and all that tie with them, so it may have more or fewer than k.
        """
        self.require_rows(2)
        weights = self.space.weights
        if weights is not None:
            return self.kept(("edges", self.k), lambda: _strongest_edges(weights[self.rows], self.k))
        return np.arange(len(self.rows) + 1) * self.k, self.nearest(self.k).ravel()

    def pair_distances(self) -> Floats:
        """The distance of each pair of `paired_rows`, in space units."""
        self.require_distances()
        self.require_rows(2)
        return self.kept("pairs", lambda: each_pair(self.space.distances, self.paired_rows))


def nearest_columns(distances: Callable[[Ints, Ints], Floats], rows: Ints, columns: Ints, depth: int, job: Job) -> Ints:
    """For each of `rows`, the `depth` nearest of `columns`, with ties going to the lower row, as they do on the map."""
    return select_nearest(distances, rows, columns, depth, job, shuffle_ties=False)[0]


def _strongest_edges(edges: csr_array, k: int) -> tuple[Ints, Ints]:
    starts, degrees = edges.indptr[:-1], np.diff(edges.indptr)
    node = np.repeat(np.arange(len(degrees)), degrees)
    falling = edges.data[np.lexsort((-edges.data, node))]
    strong = edges.data >= falling[(starts + np.minimum(degrees, k) - 1)[node]]
    kept_before = np.concatenate([[0], np.cumsum(strong)])
    return kept_before[edges.indptr], edges.indices[strong].astype(np.int32)
