"""Neighbour lists become symmetric graphs of attraction.

Every graph is a float32 CSR array with sorted rows and no diagonal. None is scaled to sum 1.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, get_index_dtype

from tugmap.data.dataset import Dataset
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.space.space import Neighbors

NEIGHBORS_PER_PERPLEXITY = 3
_MOST_NEIGHBORS, _FEWEST_NEIGHBORS = 90, 10  # of ranked affinities; between these, as many as time and memory allow
_GAP = 2.0  # times the local scale, beyond which an edge fades
_FAINTEST = 0.01  # an edge that has faded further is left out
_TOLERANCE = 1e-5
_MOST_STEPS = 100
_EDGES_PER_BLOCK = 1 << 18

Perplexities = float | Sequence[float]


@dataclass(frozen=True)
class Affinity:
    """How the edges of a graph are chosen and weighted."""

    kind: str = "ranked"  # or "uniform", "gaussian", "fuzzy" or "given"
    n_neighbors: int | None = None
    perplexity: tuple[float, ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Affinity:
        """The one that some settings name. A perplexity alone means "gaussian"."""
        perplexity = tuple(np.atleast_1d(settings.get("perplexity") or ()).tolist())
        if perplexity or settings.get("affinity") == "gaussian":
            return cls("gaussian", None, perplexity or (30.0,))
        return cls(settings.get("affinity", "ranked"), settings.get("n_neighbors"))

    def neighbors(self, n: int) -> int:
        """How many neighbours of each of n rows it reaches."""
        if self.kind == "gaussian":
            return math.ceil(NEIGHBORS_PER_PERPLEXITY * max(self.perplexity))
        if self.kind == "fuzzy":  # UMAP counts a row among its own neighbours
            return max(1, (self.n_neighbors or 15) - 1)
        if self.kind == "ranked" and not self.n_neighbors:
            return min(max(_FEWEST_NEIGHBORS, round(50 * (30_000 / n) ** 0.25)), _MOST_NEIGHBORS)
        return self.n_neighbors or _FEWEST_NEIGHBORS

    def check(self, dataset: Dataset) -> None:
        """Refuse what the data cannot give."""
        is_graph, perplexity = dataset.kind == "graph", max(self.perplexity, default=0)
        if is_graph and perplexity:
            raise ValueError("A graph has weights, not distances, so no perplexity can be set for it.")
        if self.kind == "given" and not is_graph:
            raise ValueError("affinity='given' takes the weights of a graph. Pass the affinities with metric='graph'.")
        if perplexity >= (rows := len(dataset.usable)):
            raise ValueError(f"perplexity={perplexity:g} must be below the number of distinct rows, which is {rows:,}.")
        if dataset.kind == "neighbors" and dataset.given and perplexity > dataset.given.k:
            raise ValueError(
                f"perplexity={perplexity:g} needs at least that many neighbours a row, and {dataset.given.k} were "
                "given. Lower it, or pass the data itself."
            )

    def of_neighbors(self, neighbors: Neighbors, job: Job) -> csr_array:
        """The graph of some neighbour lists."""
        if self.kind == "gaussian":
            return gaussian(neighbors, self.perplexity, job)
        if self.kind == "uniform":
            return uniform(neighbors)
        return fuzzy(neighbors, job) if self.kind == "fuzzy" else ranked(neighbors, job)

    def of_edges(self, weights: csr_array) -> csr_array:
        """The graph of a user's own edges. By default each node's first sum to 1, or strong ties drown the rest."""
        if self.kind == "given":
            return weights
        values = np.ones_like(weights.data)
        if self.kind != "uniform":
            degrees = weights.sum(axis=1, dtype=np.float64)
            shares = weights.data / np.repeat(degrees, np.diff(weights.indptr))
            values = (shares + weights.data / degrees[weights.indices]).astype(np.float32)
        return csr_array((values, weights.indices, weights.indptr), shape=weights.shape)


def checked_affinity(given: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that those `given` imply, since a perplexity and "gaussian" go together."""
    if "perplexity" not in given and settings["affinity"] != "gaussian":
        return {}
    if "n_neighbors" in given:
        raise ValueError("Gaussian affinities take a perplexity, and the others n_neighbors. Give one, not both.")
    if given.get("affinity", "gaussian") != "gaussian":
        raise ValueError(f"A perplexity belongs to Gaussian affinities, not to affinity={given['affinity']!r}.")
    if "perplexity" not in settings:
        raise ValueError("This method has no perplexity, so it cannot take affinity='gaussian'.")
    return {"affinity": "gaussian", "perplexity": Affinity.of(settings).perplexity}


def ranked(neighbors: Neighbors, job: Job) -> csr_array:
    """p(j|i) + p(i|j), where p(j|i) ~ (r + 3)^(-4/3) for the r-th nearest, and each row sums to 1.

    Ranks know nothing of gaps, so alone they would tie a small, far group to the nearest cluster. An edge therefore
    fades once it is far longer than both its row's shortest edge and the neighbourhood that it leads into.
    """
    distances = np.ascontiguousarray(neighbors.distances, np.float32)
    n, k = distances.shape
    weights = np.zeros((n, k), np.float32)
    if k:
        radii = distances[:, -1].copy()
        arrays = neighbors.indices, distances, radii, _GAP * float(np.quantile(radii, 0.95)), weights
        job.over_rows(n, lambda rows: _ranks(rows.start, rows.stop, *arrays), block=_block(k))
    forward, backward = _both_ways(neighbors.indices, weights)
    job.check()
    return forward + backward


def uniform(neighbors: Neighbors) -> csr_array:
    """max(A, A') of the 0/1 neighbour matrix A: an edge wherever either row lists the other."""
    forward = _directed(np.sort(neighbors.indices, axis=1), np.ones(neighbors.indices.shape, np.bool_))
    union = forward + forward.T.tocsr()
    return csr_array((np.ones(union.nnz, np.float32), union.indices, union.indptr), shape=union.shape)


def gaussian(neighbors: Neighbors, perplexities: Perplexities, job: Job) -> csr_array:
    """t-SNE's p(j|i) + p(i|j), which sums to 2n."""
    forward, backward = _both_ways(neighbors.indices, conditional(neighbors.distances, perplexities, job))
    job.check()
    return forward + backward


def fuzzy(neighbors: Neighbors, job: Job) -> csr_array:
    """UMAP's fuzzy union v + v' - v v'. UMAP counts a row as its own neighbour: its k = 15 is 14 columns here."""
    distances = np.ascontiguousarray(neighbors.distances, np.float32)
    n, k = distances.shape
    weights = np.zeros((n, k), np.float32)
    if k:
        job.over_rows(n, lambda rows: _memberships(rows.start, rows.stop, distances, weights), block=_block(k))
    forward, backward = _both_ways(neighbors.indices, weights)
    job.check()
    return forward + backward - forward.multiply(backward)


def conditional(distances: Floats, perplexities: Perplexities, job: Job) -> Floats:
    """p(j|i) ~ exp(-beta_i d_ij²) for (n, k) distances, averaged over the perplexities; each row sums to 1."""
    distances = np.ascontiguousarray(distances, np.float32)
    n, k = distances.shape
    fitted = np.array(perplexities, np.float64, ndmin=1)
    weights = np.zeros((n, k), np.float32)
    if k:
        block = _block(k * len(fitted))
        job.over_rows(n, lambda rows: _gaussians(rows.start, rows.stop, distances, fitted, weights), block=block)
    return weights


def _block(edges_per_row: int) -> int:
    return max(1, _EDGES_PER_BLOCK // edges_per_row)


def _both_ways(indices: Ints, weights: Floats) -> tuple[csr_array, csr_array]:
    """The directed graph and its transpose. Transposing is a counting pass, and leaves the rows sorted for free."""
    backward = _directed(indices, weights).T.tocsr()
    return backward.T.tocsr(), backward


def _directed(indices: Ints, weights: Floats) -> csr_array:
    n, k = indices.shape
    offset = get_index_dtype(maxval=max(n, 2 * n * k))
    columns = indices.astype(offset, copy=False).ravel()
    return csr_array((weights.ravel(), columns, np.arange(n + 1, dtype=offset) * k), shape=(n, n))


@inline
def _next_rate(rate: float, excess: float, slope: float, low: float, high: float) -> tuple[float, float, float]:
    """Newton's step in log(rate) on a falling function, kept inside the bracket that it narrows.

    `slope` is the function's fall per unit of log(rate).
    """
    if excess > 0:
        low = rate
    else:
        high = rate
    guess = rate * math.exp(min(max(excess / max(slope, 1e-30), -2.0), 2.0))
    return (guess if low < guess < high else math.sqrt(low * high)), low, high


@kernel
def _ranks(first: int, last: int, indices: Ints, distances: Floats, radii: Floats, widest: float, out: Floats) -> None:
    k = distances.shape[1]
    by_rank = np.empty(k)
    for rank in range(k):
        by_rank[rank] = (rank + 4.0) ** (-4 / 3)
    for i in range(first, last):
        own_scale, total, start = min(distances[i, 0], widest), 0.0, 0  # a lone outlier has no scale of its own
        while start < k:
            stop, share = start, 0.0
            while stop < k and (stop == start or distances[i, stop] == distances[i, start]):  # ties share their ranks
                share += by_rank[stop]
                stop += 1
            for j in range(start, stop):
                reach = _GAP * max(own_scale, radii[indices[i, j]])
                fade = (reach / distances[i, j]) ** 4 if distances[i, j] > reach else 1.0
                out[i, j] = fade * share / (stop - start) if fade > _FAINTEST else 0
                total += out[i, j]
            start = stop
        for j in range(k):
            out[i, j] /= total or 1


@kernel
def _gaussians(first: int, last: int, distances: Floats, perplexities: Floats, out: Floats) -> None:
    k = distances.shape[1]
    gaps, weights = np.empty(k), np.empty(k)
    for i in range(first, last):
        # Measuring from the nearest neighbour changes no ratio, and keeps a far outlier's weights from underflowing.
        nearest = np.float64(distances[i, 0])
        for j in range(k):
            nearest = min(nearest, np.float64(distances[i, j]))
        tied = 0
        for j in range(k):
            gaps[j] = (distances[i, j] - nearest) * (distances[i, j] + nearest)
            tied += gaps[j] == 0
        for perplexity in perplexities:
            if tied >= perplexity:  # no width reaches it; the limit shares the weight among the nearest
                for j in range(k):
                    weights[j] = gaps[j] == 0
                total = float(tied)
            elif perplexity >= k:  # the other limit
                weights[:], total = 1, float(k)
            else:
                total = _calibrate(gaps, math.log(perplexity), weights)
            for j in range(k):
                out[i, j] += weights[j] / (total * len(perplexities))


@kernel
def _calibrate(gaps: Floats, entropy: float, weights: Floats) -> float:
    """Fill weights = exp(-beta gaps) with the given entropy, and return their sum."""
    k = len(gaps)
    beta, low, high = 3.0 * k / gaps.sum(), 0.0, np.inf
    total = 1.0
    for _ in range(_MOST_STEPS):
        total = mean = square = 0.0
        for j in range(k):
            x = beta * gaps[j]
            weights[j] = math.exp(-x)
            total += weights[j]
            mean += weights[j] * x
            square += weights[j] * x * x
        mean /= total
        excess = math.log(total) + mean - entropy
        if abs(excess) < _TOLERANCE:
            break
        beta, low, high = _next_rate(beta, excess, square / total - mean * mean, low, high)
    return total


@kernel
def _memberships(first: int, last: int, distances: Floats, out: Floats) -> None:
    """v = exp(-max(0, d - nearest positive d) / s), with s such that the row sums to log2(k + 1)."""
    k = distances.shape[1]
    target = math.log2(k + 1)
    for i in range(first, last):
        nearest, mean = np.inf, 0.0
        for j in range(k):
            mean += distances[i, j] / k
            if distances[i, j] > 0:
                nearest = min(nearest, np.float64(distances[i, j]))
        if mean == 0:
            out[i] = 1
            continue
        steepest = 1000 / mean  # UMAP's floor on s, which is reached when ties alone exceed the target
        rate, low, high = 8 / mean, 0.0, np.inf
        for _ in range(_MOST_STEPS):
            total = slope = 0.0
            for j in range(k):
                x = rate * max(distances[i, j] - nearest, 0.0)
                weight = math.exp(-x)
                out[i, j] = weight
                total += weight
                slope += weight * x
            if abs(total - target) < _TOLERANCE or (total > target and rate == steepest):
                break
            rate, low, high = _next_rate(rate, total - target, slope, low, high)
            rate = min(rate, steepest)
