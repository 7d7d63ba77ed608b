"""Ever coarser versions of a connected graph. They give a first guess at its eigenvectors, and nearly invert L.

With L nearly inverted, a long chain takes about as many iterations as a compact cloud, however small its gaps.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tugmap.graph.spectral.laplacian import Laplacian
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

DENSE_UP_TO = 160  # nodes
_DAMPING = 0.8
_SMOOTHING_STEPS = 8
_NOISE = 0.01


def dense_eigenpairs(weights: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """All but the constant solution of L f = λ M f, ascending, with f' M f = 1, for W of shape (..., n, n)."""
    laplacian = np.eye(masses.shape[-1]) * weights.sum(axis=-1, keepdims=True) - weights
    roots = np.sqrt(masses)[..., None]
    # Lift the constant above all others: where a graph is nearly in pieces, round-off could not tell it from the next.
    lift = 3 * roots * roots.mT / masses.sum(axis=-1)[..., None, None]
    values, vectors = np.linalg.eigh(laplacian / roots / roots.mT + lift)
    return values[..., :-1], vectors[..., :-1] / roots


class Multigrid:
    """Aggregation multigrid for blocks of `width` vectors."""

    def __init__(self, laplacian: Laplacian, width: int, job: Job) -> None:
        self._job, self._width = job, width
        self._levels, self._groups = [laplacian], []
        while self._levels[-1].n > max(DENSE_UP_TO, 4 * width):
            job.check()
            groups, coarse = self._levels[-1].coarsened()
            self._levels.append(coarse)
            self._groups.append(groups)
        top = self._levels[-1]
        self._values, self._modes = dense_eigenpairs(top.dense_weights(np.zeros(1, np.int64), top.n)[0], top.masses)
        self._shift, self._shifted = 0.0, self._levels

    def guess(self, random: np.random.Generator) -> Floats:
        """The coarsest graph's eigenvectors, smoothed on the way up. Noise adds the ones that grouping has hidden."""
        known = self._modes[:, : self._width]
        x = np.zeros((len(known), self._width))
        x[:, : known.shape[1]] = known * np.sqrt(self._levels[-1].masses.sum())
        # The roots of a Chebyshev polynomial on the upper spectrum of L / D, which ends at 2.
        roots = 1.025 + 0.975 * np.cos(np.pi * (np.arange(_SMOOTHING_STEPS) + 0.5) / _SMOOTHING_STEPS)
        for level, groups in zip(self._levels[-2::-1], self._groups[::-1], strict=True):
            x = x.take(groups, axis=0) + random.uniform(-_NOISE, _NOISE, (level.n, self._width))
            for root in roots:
                x = level.relaxed(x, None, 1 / root, self._job)
        return x

    def solve(self, b: Floats, shift: float) -> Floats:
        """A rough solution of (L + shift M) x = b, for columns that sum to 0."""
        self._shift = shift
        self._shifted = [replace(level, degrees=level.degrees + shift * level.masses) for level in self._levels]
        return self._cycle(b, 0)

    def _cycle(self, b: Floats, depth: int) -> Floats:
        """Relax, correct on the coarser graph, relax."""
        if depth == len(self._groups):
            return self._modes @ (self._modes.T @ b / (np.abs(self._values) + self._shift)[:, None])
        level, groups = self._shifted[depth], self._groups[depth]
        x = _scaled_rows(b, level.degrees, _DAMPING)
        left = _sum_groups(level.residual(x, b, self._job), groups, self._levels[depth + 1].n)
        _add_to_members(x, groups, self._solve_twice(left, depth + 1))
        return level.relaxed(x, b, _DAMPING, self._job)

    def _solve_twice(self, b: Floats, depth: int) -> Floats:
        """Two conjugate-gradient steps (Notay's K-cycle), without which each further level would lose accuracy."""
        first = self._cycle(b, depth)
        if depth == len(self._groups):
            return first
        level = self._shifted[depth]
        image = level.times(first, self._job)
        energy = _dots(first, image)
        step = _ratio(_dots(first, b), energy)
        left = b - step * image
        second = self._cycle(left, depth)
        second -= _ratio(_dots(second, image), energy) * first
        return step * first + _ratio(_dots(second, left), _dots(second, level.times(second, self._job))) * second


def _dots(a: Floats, b: Floats) -> Floats:
    return np.diagonal(a.T @ b)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


@kernel
def _scaled_rows(x: Floats, divisors: Floats, factor: float) -> Floats:
    out = np.empty(x.shape)
    for i in range(len(x)):
        scale = factor / divisors[i]
        for column in range(x.shape[1]):
            out[i, column] = scale * x[i, column]
    return out


@kernel
def _sum_groups(x: Floats, groups: Ints, count: int) -> Floats:
    sums = np.zeros((count, x.shape[1]))
    for i in range(len(x)):
        for column in range(x.shape[1]):
            sums[groups[i], column] += x[i, column]
    return sums


@kernel
def _add_to_members(x: Floats, groups: Ints, values: Floats) -> None:
    for i in range(len(x)):
        for column in range(x.shape[1]):
            x[i, column] += values[groups[i], column]
