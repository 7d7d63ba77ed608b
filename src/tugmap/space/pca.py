"""Principal axes: PCA or a truncated SVD of a matrix that is read in blocks, or classical MDS of distances.

Blocks are fixed and their sums are taken in order, so the thread count changes no bit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg, sparse

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.dask import gather
from tugmap.runtime.job import Job, serial_blas
from tugmap.runtime.memory import ensure_fits
from tugmap.space.matrices import BLOCK_CELLS, Matrix, block_size, blocks, dense, take_columns, used_columns
from tugmap.space.remote import RemoteMatrix
from tugmap.space.space import Space

LANDMARKS = 1000  # classical MDS is exact up to this many rows
EXACT_WIDTH = 1500  # up to this many columns, the eigenvectors of the Gram matrix are cheap
EXACT_ROWS = 300  # up to this many rows, the random subspace spans them all
OVERSAMPLE = 20
POWER_STEPS = 6
PARTS_AT_ONCE = 16
_DOMINANT = 1e10  # a variance so many times another's leaves too few of its digits in a Gram matrix


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """A fitted linear layout, in space units: (features - mean) @ axes.

    The features are the points or, where there are only distances, the squared distances to the landmarks.
    """

    layout: Floats  # (n, dims) float32
    mean: Floats
    axes: Floats
    columns: Ints | None = None  # the landmarks, or the columns that sparse points use

    def place(self, queries: Space) -> Floats:
        """Return the coordinates (m, dims) of a space's points."""
        return self._coordinates(queries, Job(threads=1))

    def _coordinates(self, space: Space, job: Job) -> Floats:
        def fill(part: slice) -> None:
            features: Matrix
            if space.table is not None:
                features = np.square(space.table[part][:, self.columns], dtype=np.float64)
            else:
                features = take_columns(points[part], self.columns)
            out[part] = _projected(axes, offset, features)

        points: Matrix = space.points
        out = np.empty((space.n, self.axes.shape[1]), np.float32)
        size = 4096 if sparse.issparse(points) else max(1, BLOCK_CELLS // len(self.axes))
        with serial_blas():
            axes, offset = self.axes, self.mean @ self.axes
            if space.remote:
                return np.asarray(gather([points.derived(partial(_projected, axes, offset)).array], job)[0])
            job.map(fill, blocks(space.n, size))
        return out


def _projected(axes: Floats, offset: Floats, features: Matrix) -> Floats:
    return np.asarray(features @ axes - offset, np.float32)


def principal_axes(space: Space, dims: int, job: Job) -> PrincipalAxes:
    """Fit the `dims` leading axes of a space, with fixed signs. Axes that the data lacks are zero."""
    space.require_distances()
    empty = np.empty((0, dims), np.float32)
    if space.table is not None:
        fitted = PrincipalAxes(empty, *_classical_scaling(space.table, dims))
    else:
        used = used_columns(space.points)
        points = take_columns(space.points, used)
        rows = (
            points
            if space.remote
            else BlockReader(lambda part: points[part], space.n, points.shape[1], block_size(points))
        )
        axes, mean = leading_axes(rows, dims, job, centred=True)
        fitted = PrincipalAxes(empty, mean, axes, used)
    return replace(fitted, layout=fitted._coordinates(space, job))


def _classical_scaling(table: Floats, dims: int) -> tuple[Floats, Floats, Any]:
    """Scale the landmarks by B = -H D² H / 2; any row then follows from its squared distances to them."""
    n = len(table)
    landmarks = np.sort(np.random.default_rng(0).permutation(n)[:LANDMARKS])
    squared = np.square(table[np.ix_(landmarks, landmarks)], dtype=np.float64)
    mean = squared.mean(axis=0)
    with serial_blas():
        values, vectors = top_eigenpairs((mean + mean[:, None] - mean.mean() - squared) / 2, min(dims, len(mean)))
    real = np.count_nonzero(values > max(1e-6 * values[0], 0))  # the rest is float32 rounding, or not Euclidean
    axes = np.zeros((len(landmarks), dims))
    axes[:, :real] = (vectors * signs(vectors))[:, :real] / (-2 * np.sqrt(values[:real]))
    return mean, axes, landmarks


@dataclass(frozen=True)
class BlockReader:
    """A matrix of the given shape, of which `read` gives float32 rows, dense or CSR."""

    read: Callable[[slice], Matrix]
    n: int
    width: int
    block: int

    def total(self, job: Job, part: Callable[[slice, Matrix], Array], progress: tuple[float, float]) -> Floats:
        """Sum part(rows, block) in float64, holding only a few parts at a time."""
        pieces = blocks(self.n, self.block)
        total: Any = 0.0
        for wave in blocks(len(pieces), PARTS_AT_ONCE):
            for value in job.map(lambda rows: part(rows, self.read(rows)), pieces[wave]):
                total = np.add(total, value, dtype=np.float64)
            job.advance(progress[0] + (progress[1] - progress[0]) * wave.stop / len(pieces))
        return np.asarray(total)


def leading_axes(rows: BlockReader | RemoteMatrix, count: int, job: Job, *, centred: bool) -> tuple[Floats, Floats]:
    """Return float32 axes (width, count), strongest first, and the mean (zero unless centred).

    An axis's largest entry is positive, as in scikit-learn. Axes beyond the matrix's size are zero.
    """
    wanted = min(count, rows.width, rows.n)
    with serial_blas():
        if rows.width <= EXACT_WIDTH:
            axes, mean = _by_gram(rows, wanted, job, centred)
        elif isinstance(rows, RemoteMatrix):
            axes, mean = _randomized_remote(rows, wanted, job, centred)
        else:
            axes, mean = _randomized(rows, wanted, job, centred)
    padded = np.zeros((rows.width, count), np.float32)
    padded[:, :wanted] = axes * signs(axes)
    return padded, mean


def signs(vectors: Floats) -> Floats:
    """Return for each column the sign that makes its largest entry positive."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return np.where(largest < 0, -1.0, 1.0)


def top_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues, descending, and their vectors as columns."""
    size = len(symmetric)
    values, vectors = linalg.eigh(symmetric, subset_by_index=(size - count, size - 1), check_finite=False)
    if len(values) < count:  # LAPACK's subset solver can come back short when many eigenvalues are equal
        values, vectors = linalg.eigh(symmetric, driver="evd", check_finite=False)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _by_gram(
    rows: BlockReader | RemoteMatrix, count: int, job: Job, centred: bool, dtype: type = np.float32
) -> tuple[Floats, Floats]:
    def moments(_: slice, block: Matrix) -> Array:
        block = block.astype(dtype, copy=False)
        return np.vstack([dense(block.T @ block), np.ones(block.shape[0], dtype) @ block])

    total = rows.total(job, moments, (0, 0.8))
    gram, mean = total[:-1], total[-1] / rows.n * centred
    if isinstance(rows, BlockReader) and gram.diagonal().max() > _DOMINANT * np.median(gram.diagonal()) > 0:
        return _randomized(rows, count, job, centred, np.float64)
    values, axes = top_eigenpairs(gram - rows.n * np.outer(mean, mean), count)
    if dtype is np.float32 and values[-1] < 1e-5 * gram.trace():
        # The weakest axes are near float32's rounding of the strongest, as with a far outlier.
        return _by_gram(rows, count, job, centred, np.float64)
    return axes, mean


def _randomized_remote(rows: RemoteMatrix, count: int, job: Job, centred: bool) -> tuple[Floats, Floats]:
    """Seeded subspace iteration by sums of A'(A R): one pass a step, and nothing as long as A leaves the cluster."""
    size = min(max(count + OVERSAMPLE, rows.n if rows.n <= EXACT_ROWS else 0), rows.width)
    ensure_fits(8 * 12 * size * rows.width, f"Reducing {rows.width:,} columns")
    right = np.random.default_rng(0).standard_normal((rows.width, size))
    for start, stop in pairwise(np.linspace(0, 0.8, POWER_STEPS + 2).tolist()):
        total = rows.total(job, partial(_applied_gram, right), (start, stop))
        mean = total[:, -1] / rows.n * centred
        applied = total[:, :-1] - rows.n * np.outer(mean, mean @ right)
        right = linalg.svd(applied, full_matrices=False, check_finite=False)[0]
    return right[:, :count], mean


def _applied_gram(right: Floats, _: slice, block: Array) -> Floats:
    """A'(A R), with the sums of A's columns beside it."""
    block = block.astype(np.float64)  # A'A squares the range of the strengths
    return np.asarray(block.T @ np.column_stack([block @ right, np.ones(len(block))]))


def _randomized(
    rows: BlockReader, count: int, job: Job, centred: bool, dtype: type = np.float32
) -> tuple[Floats, Floats]:
    """Seeded subspace iteration. The mean is taken off the products, so a sparse matrix stays sparse."""
    spans_all = rows.n <= max(EXACT_ROWS, count + OVERSAMPLE)
    size = rows.n if spans_all else min(count + OVERSAMPLE, rows.width)
    ensure_fits(4 * size * (10 * rows.width + 4 * rows.n), f"Reducing {rows.width:,} columns")
    multiply, multiply_transposed = _products(rows, size, job)
    left: Floats
    if spans_all:
        left = np.eye(size, dtype=dtype)
    else:
        left = np.random.default_rng(0).standard_normal((rows.n, size), dtype=np.float32).astype(dtype)
    steps = 0 if spans_all else POWER_STEPS
    for step in range(steps + 1):
        if centred:
            left -= left.mean(axis=0, dtype=np.float64)  # A'(L - mean L) = (A - mean A)'L
        right = multiply_transposed(left).astype(np.float64)
        if dtype is np.float64:
            right = linalg.svd(right, full_matrices=False, check_finite=False)[0]
        else:
            strengths, turn = top_eigenpairs(right.T @ right, size)
            if _DOMINANT * strengths[count - 1] < strengths[0]:
                return _randomized(rows, count, job, centred, np.float64)  # as with a far outlier
            # Whitening by the small Gram matrix orthonormalises at a fraction of a QR's cost.
            alive = strengths > 1e-13 * strengths[0]
            right = (right @ (turn * alive / np.sqrt(np.where(alive, strengths, 1)))).astype(np.float32)
        job.advance(0.8 * (step + 1) / (steps + 1))
        if step < steps:
            left = multiply(right)
            if centred:
                left -= left.mean(axis=0, dtype=np.float64)
            left = linalg.qr(left, mode="economic", check_finite=False)[0]
    mean = multiply_transposed(np.full((rows.n, 1), 1 / rows.n, np.float32)).ravel() * centred
    return right[:, :count], mean


def _products(rows: BlockReader, size: int, job: Job) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """Return functions for A @ M and A' @ M."""
    pieces = blocks(rows.n, rows.block)
    if sparse.issparse(rows.read(slice(0, 1))):
        # With the transpose at hand, each product writes its own rows and nothing needs summing.
        parts = job.map(rows.read, pieces)
        transposed = sparse.csr_array(sparse.vstack(parts).T)
        step = max(1, BLOCK_CELLS * rows.width // (4 * max(transposed.nnz, 1)))
        return _stacked(parts, job), _stacked([transposed[piece] for piece in blocks(rows.width, step)], job)

    def multiply(right: Floats) -> Floats:
        return np.vstack(job.map(lambda piece: rows.read(piece) @ right, pieces))

    def multiply_transposed(left: Floats) -> Floats:
        total = np.zeros((rows.width, left.shape[1]))
        # Each part is as large as the result, so few are held at once.
        for wave in blocks(len(pieces), int(np.clip(2**25 // (rows.width * size), 2, PARTS_AT_ONCE))):
            for part in job.map(lambda piece: rows.read(piece).T @ left[piece], pieces[wave]):
                total += part
        return total

    return multiply, multiply_transposed


def _stacked(parts: list[Matrix], job: Job) -> Callable[[Floats], Floats]:
    def product(factor: Floats) -> Floats:
        factor = np.ascontiguousarray(factor)
        return np.vstack(job.map(lambda part: part @ factor, parts))

    return product
