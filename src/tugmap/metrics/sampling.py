"""Seeded samples of rows, and the standard errors of what is measured on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.settings import RULES

EXACT_ROWS = 2000  # up to here every row is used
SAMPLE_ROWS = 1000  # rows drawn from larger data
MOST_PAIRED = 5000  # the most rows of which all pairs are taken
_LEAST_SAMPLE = 100
_BATCHES = 10
_STRIP = 256


class Undefined(ValueError):
    """A score has no meaning for this input. The message gives the reason."""


class Estimate(NamedTuple):
    """A score and its standard error from sampling, which is 0 if the score is exact."""

    value: float
    error: float = 0.0


def check_sample(size: int | None, seed: int) -> None:
    """Refuse a bad seed, and a sample too small to tell its own error."""
    RULES["seed"].check("seed", seed)
    if size is not None and RULES["n_neighbors"].check("sample", size) < _LEAST_SAMPLE:
        raise ValueError(f"sample must be at least {_LEAST_SAMPLE}, not {size}.")


def draw(n: int, size: int, *seed: int) -> Ints:
    """`size` of n rows in random order, or all of them in their own order."""
    return np.arange(n) if size >= n else np.random.default_rng(seed).choice(n, size, replace=False)


def each_pair(distances: Callable[[Ints, Ints], Floats], rows: Ints) -> Floats:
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
