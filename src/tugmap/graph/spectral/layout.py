"""Laplacian eigenmaps of any graph, connected or not."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from tugmap.graph.spectral.components import arrange
from tugmap.graph.spectral.eigensolver import block_width, lowest_eigenvectors
from tugmap.graph.spectral.laplacian import Laplacian, by_pieces
from tugmap.graph.spectral.multigrid import DENSE_UP_TO, dense_eigenpairs
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job, serial_blas
from tugmap.runtime.memory import ensure_fits

_DENSE_VALUES_PER_ITEM = 1 << 17


def spectral_layout(
    graph: csr_array, dims: int, job: Job, *, seed: int = 0, guide: Floats | None = None, rough: bool = False
) -> Floats:
    """The lowest non-constant solutions of (D - W) f = λ D f, as (n, dims) float32 of about unit size.

    `graph` is symmetric and not negative; its diagonal is ignored. Each column's largest entry is positive, and
    columns beyond the n - 1 that exist are 0. The pieces of a disconnected graph are solved one by one and set side
    by side, near their means in `guide`, (n, 2 or more). `rough` stops early, for a start that need not be exact.
    """
    n = graph.shape[0]
    ensure_fits(20 * n * dims, f"{dims:,} eigenvectors of {n:,} rows")
    laplacian, numbers, bounds = by_pieces(graph.indptr, graph.indices, graph.data)
    with serial_blas():
        vectors = _piecewise_eigenvectors(laplacian, bounds, dims, job, seed, rough)
    if len(bounds) > 2:
        ordered_guide = None
        if guide is not None:
            ordered_guide = np.empty((n, 2))
            ordered_guide[numbers] = guide[:, :2]
        vectors = arrange(vectors, bounds, ordered_guide, job)
    else:
        signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dims)])
        vectors *= signs * np.sqrt(laplacian.masses.sum())
    return vectors.astype(np.float32).take(numbers, axis=0)


def _piecewise_eigenvectors(laplacian: Laplacian, bounds: Ints, dims: int, job: Job, seed: int, rough: bool) -> Floats:
    vectors, sizes = np.zeros((laplacian.n, dims)), np.diff(bounds)
    dense_up_to = max(DENSE_UP_TO, 8 * block_width(dims))

    def solve_densely(batch: tuple[Ints, int]) -> None:
        firsts, size = batch
        rows = firsts[:, None] + np.arange(size)
        found = dense_eigenpairs(laplacian.dense_weights(firsts, size), laplacian.masses[rows])[1][..., :dims]
        vectors[rows, : found.shape[-1]] = found

    # Small pieces of one size are solved in one call, since there may be many thousands.
    batches = []
    for size in np.unique(sizes[(sizes > 1) & (sizes <= dense_up_to)]).tolist():
        if size > DENSE_UP_TO:
            ensure_fits(6 * 8 * size**2, f"{dims:,} eigenvectors of {size:,} rows")
        firsts, count = bounds[:-1][sizes == size], max(1, _DENSE_VALUES_PER_ITEM // size**2)
        batches += [(firsts[at : at + count], size) for at in range(0, len(firsts), count)]
    job.map(solve_densely, batches)
    for piece in np.flatnonzero(sizes > dense_up_to):
        first, last = bounds[piece : piece + 2]
        vectors[first:last] = lowest_eigenvectors(laplacian.part(first, last), dims, job, seed, rough)
    return vectors
