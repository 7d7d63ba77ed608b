"""kNN recall that is cheap enough to follow a map while it forms."""

import math

import numpy as np

from tugmap.graph.cache import DatasetCache
from tugmap.metrics.grid import Grid
from tugmap.metrics.overlap import recalled
from tugmap.metrics.reference import Reference
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job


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
