"""Neighbour lists become symmetric graphs of attraction.

Every graph is a float32 CSR array with sorted rows and no diagonal. None is scaled to sum 1.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, get_index_dtype

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.space.space import Neighbors

_GAP = 2.0  # times the local scale, beyond which an edge fades
_FAINTEST = 0.01  # an edge that has faded further is left out
_TOLERANCE = 1e-5
_MOST_STEPS = 100
_EDGES_PER_BLOCK = 1 << 18

Perplexities = float | Sequence[float]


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
