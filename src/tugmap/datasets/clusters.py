"""Generated Gaussian clusters. They draw from NumPy's legacy generator, as their published recipes do."""

import numpy as np

from tugmap.data.dataset import Example
from tugmap.datasets.sizes import require_at_least
from tugmap.runtime.arrays import Array, Ints

_HEAVY_TAILS = "after Kobak, Linderman, Steinerberger, Kluger and Berens (2019)."


def hierarchical(n: int = 15_500, *, seed: int = 42) -> Example:
    """Fifteen Gaussians in 50-D that form three groups of five (Kobak and Berens 2019), labelled by class.

    The defaults are the published recipe: classes of 2,000, 1,000 and 100 points. Another `n` keeps the proportions.
    The column "group" is 0, 1 or 2.
    """
    require_at_least(155, n=n)
    ends = np.cumsum(np.repeat([20, 10, 1], 5)) * n // 155
    labels = np.repeat(np.arange(15), np.diff(ends, prepend=0))
    group = labels // 5
    X = np.random.RandomState(seed).randn(n, 50)
    X[np.arange(n), labels] += np.where(group == 0, 4, 10)
    X[np.arange(n), 20 + group] += 20
    return Example(X, labels, "Hierarchical Gaussians, after Kobak and Berens (2019).", {"group": group})


def ten_clusters(n: int = 1000, *, seed: int = 42) -> Example:
    """Ten Gaussians in 10-D, each shifted by 4 along its own axis. Heavier tails move them further apart."""
    return Example(*_shifted(n, classes=10, dims=10, shift=4, seed=seed), f"Ten Gaussians, {_HEAVY_TAILS}")


def dumbbells(n: int = 1000, *, seed: int = 42) -> Example:
    """Ten Gaussians in 20-D, each in two halves 4 apart, which only a heavy tail separates. See the column "half"."""
    X, labels = _shifted(n, classes=10, dims=20, shift=4, seed=seed)
    half = np.arange(n) * 20 // n % 2
    X[np.arange(n), 10 + labels] += 2 - 4 * half
    return Example(X, labels, f"Ten dumbbells, {_HEAVY_TAILS}", {"half": half})


def two_clusters(n: int = 200, *, seed: int = 42) -> Example:
    """Two Gaussians in 10-D, each shifted by 5 along its own axis, for measuring separation against the tail."""
    return Example(*_shifted(n, classes=2, dims=10, shift=5, seed=seed), f"Two Gaussians, {_HEAVY_TAILS}")


def _shifted(n: int, *, classes: int, dims: int, shift: float, seed: int) -> tuple[Array, Ints]:
    require_at_least(classes, n=n)
    labels = np.arange(n) * classes // n
    X = np.random.RandomState(seed).randn(n, dims)
    X[np.arange(n), labels] += shift
    return X, labels
