"""The data's side of a score: a seeded sample of rows, their true neighbours and distances, and standard errors.

It does not depend on the map, so it is kept in the DatasetCache for the next one.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from tugmap.graph.cache import DatasetCache
from tugmap.knn.exact import select_nearest
from tugmap.knn.search import exact_neighbors
from tugmap.metrics.grid import Grid
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.settings import RUN_SETTINGS, positive_count

EXACT_ROWS = 2000  # up to here every row is used
SAMPLE_ROWS = 1000  # rows drawn from larger data
MOST_PAIRED = 5000  # the most rows of which all pairs are taken
_LEAST_SAMPLE = 100
_BATCHES = 10
_STRIP = 256
Value = TypeVar("Value")


class Undefined(ValueError):
    """A score has no meaning for this input. The message gives the reason."""


class Estimate(NamedTuple):
    """A score and its standard error from sampling, which is 0 if the score is exact."""

    value: float
    error: float = 0.0


def check_sample(size: int | None, seed: int) -> None:
    """Refuse a bad seed, and a sample too small to tell its own error."""
    RUN_SETTINGS["seed"].check("seed", seed)
    if size is not None and positive_count("sample", size) < _LEAST_SAMPLE:
        raise ValueError(f"sample must be at least {_LEAST_SAMPLE}, not {size}.")


def draw(n: int, size: int, *seed: int) -> Ints:
    """`size` of n rows in random order, or all of them in their own order."""
    return np.arange(n) if size >= n else np.random.default_rng(seed).choice(n, size, replace=False)


def condensed(distances: Callable[[Ints, Ints], Floats], rows: Ints) -> Floats:
    """The distance of each pair of the rows, in the order of SciPy's condensed vectors. No square array is held."""
    parts = []
    for first in range(0, len(rows), _STRIP):
        strip = distances(rows[first : first + _STRIP], rows[first:])
        parts += [row[place + 1 :] for place, row in enumerate(strip)]
    return np.concatenate(parts)


def mean_of(values: Floats, n: int) -> Estimate:
    """The mean over n rows, from a sample of them. NaN values are left out."""
    known = values[~np.isnan(values)]
    if not len(known):
        raise Undefined("no row has one")
    return Estimate(float(known.mean(dtype=np.float64)), float(error_of_mean(known, len(values) / n)))


def error_of_mean(values: Floats, share: float) -> Floats:
    """The standard error of each column's mean, when the rows are that share of all rows."""
    return values.std(axis=0) * np.sqrt((1 - share) / max(len(values) - 1, 1))


def error_by_batches(statistic: Callable[[slice], float], size: int, n: int) -> float:
    """The standard error of a statistic of pairs, from its spread over disjoint parts of a shuffled sample."""
    if size == n:
        return 0.0
    parts = np.array([statistic(slice(first, None, _BATCHES)) for first in range(_BATCHES)])
    return float(error_of_mean(parts, size / n))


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
        k = positive_count("k", k)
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

    def cached(self, name: Hashable, compute: Callable[[], Value]) -> Value:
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
            return self.cached(("edges", self.k), lambda: _strongest_edges(weights[self.rows], self.k))
        return np.arange(len(self.rows) + 1) * self.k, self.nearest(self.k).ravel()

    def pair_distances(self) -> Floats:
        """The distance of each pair of `paired_rows`, in space units."""
        self.require_distances()
        self.require_rows(2)
        return self.cached("pairs", lambda: condensed(self.space.distances, self.paired_rows))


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


class RecallProbe:
    """Finds the true neighbours of a seeded sample once; each call then gives their recall on a map.

    The sample never changes, so a curve over steps is smooth, though all of it may be off by about 0.01. Calls share
    no state and may come from any thread.
    """

    def __init__(self, cache: DatasetCache, job: Job, k: int = 10, *, sample: int = 500, seed: int = 0) -> None:
        reference = Reference(cache, job, k=k, sample=sample, seed=seed)
        self.k = reference.k
        self._rows, self._usable = reference.rows, reference.space.rows
        self._true = reference.true_neighbors() if reference.n > 1 else None

    def __call__(self, positions: Floats) -> float:
        """Recall on (n, 2) positions, of all input rows or of the usable ones. NaN for a map that is not finite."""
        if len(positions) != len(self._usable):
            positions = positions[self._usable]
        if self._true is None or not np.isfinite(positions).all():
            return math.nan
        return float(np.nanmean(recalled(*self._true, Grid(positions).neighbors(self._rows, self.k))))
