"""New rows in a finished neighbour map, each placed on its own.

The map is frozen and measured in typical edge lengths, so one rule serves every neighbour method. A new row starts at
its neighbours' median and descends its own t-SNE loss, sum_j -1.5 p_j log w_j + log sum_j w_j (as in openTSNE).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tugmap.forces.field.kernels import Kernel
from tugmap.forces.field.potential import Potential, bounds
from tugmap.graph.affinities import NEIGHBORS_PER_PERPLEXITY
from tugmap.graph.weights import conditional
from tugmap.knn.search import find_neighbors
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.settings import Config
from tugmap.space.space import Space

_NEIGHBORS = 15
_EXAGGERATION = 1.5
_ROUNDS = 30
_MARGIN = 3.0  # edge lengths around the map that a new row may reach


@dataclass(frozen=True)
class AmongNeighbors:
    """Places new rows into the map of a graph's rows."""

    space: Space
    graph: csr_array
    order: Ints

    def __call__(self, new: Space, positions: Floats, settings: Config, job: Job) -> Floats:
        y = np.empty_like(positions)
        y[self.order] = positions
        unit = self._edge_length(y)
        y /= unit
        found = find_neighbors(self.space, _NEIGHBORS, job, seed=settings.seed, queries=new)
        weights = conditional(found.distances, max(1, found.k / NEIGHBORS_PER_PERPLEXITY), job)
        ends = y[found.indices]
        placed = _weighted_medians(ends, weights)
        left, bottom, right, top = bounds(y)
        box = left - _MARGIN, bottom - _MARGIN, right + _MARGIN, top + _MARGIN
        field = Potential(Kernel(1), y, np.ones(len(y), np.float32), box=box)
        for _ in range(_ROUNDS):
            _descend(placed, ends, weights, field.read(job, placed))
        return placed * unit

    def _edge_length(self, y: Floats) -> np.floating:
        edges = np.arange(0, self.graph.nnz, max(1, self.graph.nnz // 20_000))
        rows = np.searchsorted(self.graph.indptr, edges, "right") - 1
        lengths = np.hypot(*(y[rows] - y[self.graph.indices[edges]]).T)
        return np.median(lengths[lengths > 0]) if lengths.any() else np.float32(1)


def _weighted_medians(ends: Floats, weights: Floats) -> Floats:
    ranked = np.argsort(ends, axis=1)
    below = np.cumsum(np.take_along_axis(weights[:, :, None], ranked, axis=1), axis=1)
    middle = np.take_along_axis(ranked, np.argmax(below >= 0.5, axis=1)[:, None], axis=1)
    return np.ascontiguousarray(np.take_along_axis(ends, middle, axis=1)[:, 0])


@kernel
def _descend(placed: Floats, ends: Floats, weights: Floats, field: Floats) -> None:
    """Move each row by its force over its springs' stiffness, and by half an edge at most."""
    for i in range(len(placed)):
        fx, fy, stiffness = field[i, 1] / field[i, 0], field[i, 2] / field[i, 0], 0.0
        for j in range(ends.shape[1]):
            dx, dy = ends[i, j, 0] - placed[i, 0], ends[i, j, 1] - placed[i, 1]
            pull = _EXAGGERATION * weights[i, j] / (1 + dx * dx + dy * dy)
            fx, fy, stiffness = fx + pull * dx, fy + pull * dy, stiffness + pull
        rate = 1 / max(stiffness, 2 * np.hypot(fx, fy), 1e-30)
        placed[i, 0] += rate * fx
        placed[i, 1] += rate * fy
