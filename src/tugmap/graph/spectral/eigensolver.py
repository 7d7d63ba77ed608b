"""The lowest eigenvectors of a large connected graph, by Knyazev's LOBPCG with multigrid as the preconditioner.

SciPy's LOBPCG stops on the plain residual, which says little where eigenvalues are tiny, and cannot be cancelled.
"""

from __future__ import annotations

import warnings

import numpy as np

from tugmap.graph.spectral.laplacian import WIDTH, Laplacian
from tugmap.graph.spectral.multigrid import Multigrid
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits

TOLERANCE = 1e-7  # each eigenvalue's estimated relative error
_ROUGH_TOLERANCE = 0.1
_MOST_ITERATIONS = 500
_AS_GOOD_AS_ZERO = 1e-13
_SHIFT = 1e-3  # of the highest eigenvalue wanted
_DEPENDENT = 1e-11
_VALUES_PER_ITEM = 1 << 15


def block_width(dims: int) -> int:
    """Vectors to iterate: those wanted, and spare ones that widen the gap to the rest of the spectrum."""
    return -(-(dims + max(2, dims // 4)) // WIDTH) * WIDTH


def lowest_eigenvectors(laplacian: Laplacian, dims: int, job: Job, seed: int, rough: bool) -> Floats:
    """The first non-constant solutions of L f = λ M f, with f' M f = 1. Call it under `serial_blas`."""
    width, masses = block_width(dims), laplacian.masses
    ensure_fits(12 * 8 * laplacian.n * width, f"{dims:,} eigenvectors of {laplacian.n:,} rows")
    multigrid = Multigrid(laplacian, width, job)
    search = _Subspace(laplacian, width, job)
    values = search.extend(multigrid.guess(np.random.default_rng(seed)))
    tolerance = _ROUGH_TOLERANCE if rough else TOLERANCE
    for _ in range(_MOST_ITERATIONS):
        residuals = _residuals(search.vectors, search.images, masses, values)
        # Unshifted, an eigenvalue far below the others would fill every correction with its own vector.
        shift = max(_SHIFT * values[dims - 1], _AS_GOOD_AS_ZERO)
        corrections = multigrid.solve(residuals, shift)
        # r' L⁻¹ r is about the error in the eigenvalue.
        errors = np.abs(np.diagonal(residuals.T @ corrections)) / np.maximum(values, shift)
        error = errors[:dims].max()
        if error < tolerance or values[dims - 1] < _AS_GOOD_AS_ZERO:
            break
        job.advance(max(job.progress, min(1.0, np.log(error) / np.log(tolerance))))
        values = search.extend(corrections)
    else:
        warnings.warn(f"The eigenvectors did not settle; their eigenvalues may be off by {error:.1e}.", stacklevel=2)
    return search.vectors[:, :dims]


class _Subspace:
    """The current vectors and their last moves, side by side, with L times each."""

    def __init__(self, laplacian: Laplacian, width: int, job: Job) -> None:
        self._laplacian, self._width, self._job = laplacian, width, job
        # Three blocks of columns: the vectors, their last moves, and new directions.
        self.vectors, self.images = np.zeros((2, laplacian.n, 3 * width))
        self._block = max(256, _VALUES_PER_ITEM // (3 * width))

    def extend(self, directions: Floats) -> Floats:
        """Take the best vectors within the span of the three blocks (Rayleigh-Ritz), and return their eigenvalues."""
        masses, width = self._laplacian.masses, self._width
        images, means = self._laplacian.times(directions, self._job), masses @ directions / masses.sum()

        def grams(rows: range) -> Floats:
            part = slice(rows.start, rows.stop)
            basis = self.vectors[part]
            weighted = _append(directions[part], images[part], means, masses[part], basis, self.images[part])
            return np.stack([basis.T @ weighted, basis.T @ self.images[part]])

        def turn(rows: range) -> None:
            for block in (self.vectors[rows.start : rows.stop], self.images[rows.start : rows.stop]):
                block[:] = block @ rotation

        overlaps, energies = np.sum(self._job.over_rows(len(masses), grams, self._block), axis=0)
        values, best = _ritz_pairs(overlaps, energies, width)
        rotation = np.zeros((3 * width, 3 * width))
        rotation[:, :width], rotation[width:, width : 2 * width] = best, best[width:]
        self._job.over_rows(len(masses), turn, self._block)
        return values


def _ritz_pairs(overlaps: Floats, energies: Floats, count: int) -> tuple[Floats, Floats]:
    """The lowest solutions of energies c = λ overlaps c, without the directions in which the basis repeats itself."""
    lengths = np.sqrt(np.diagonal(overlaps))
    scales = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)
    sizes, axes = np.linalg.eigh(overlaps * scales * scales[:, None])
    kept = sizes > _DEPENDENT
    kept[-count:] = True
    whiten = scales[:, None] * axes[:, kept] / np.sqrt(np.maximum(sizes[kept], _DEPENDENT**2))
    values, vectors = np.linalg.eigh(whiten.T @ (energies + energies.T) @ whiten / 2)
    return values[:count], whiten @ vectors[:, :count]


@kernel
def _append(new: Floats, new_images: Floats, means: Floats, masses: Floats, basis: Floats, images: Floats) -> Floats:
    """Put centred directions and their images in the last columns, and return M times the basis."""
    first = basis.shape[1] - new.shape[1]
    weighted = np.empty(basis.shape)
    for i in range(len(new)):
        for column in range(new.shape[1]):
            basis[i, first + column] = new[i, column] - means[column]
            images[i, first + column] = new_images[i, column]
        for column in range(basis.shape[1]):
            weighted[i, column] = masses[i] * basis[i, column]
    return weighted


@kernel
def _residuals(vectors: Floats, images: Floats, masses: Floats, values: Floats) -> Floats:
    out = np.empty((len(vectors), len(values)))
    for i in range(len(out)):
        for column in range(len(values)):
            out[i, column] = images[i, column] - values[column] * masses[i] * vectors[i, column]
    return out
