"""A selection among the islands: where its true neighbours lead, and which island is nearest to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.analysis.islands import Islands, islands
from tugmap.analysis.rows import chosen_rows, map_of, points_of, sampled, true_neighbors
from tugmap.metrics.grid import Grid
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

NEIGHBORS = 10
_MOST_ASKED = 2000  # points of the selection whose neighbours are looked up
_CRUMBS = 0.1  # what a lasso missed of an island, if no more than this, is not another island


@dataclass(frozen=True, eq=False)
class Surroundings:
    """All in points. An island counts without the selection's own points."""

    points: Ints
    islands: Islands
    inside: float  # the share of the selection's true neighbours that are in it
    leads: Floats  # the share in each island
    nearest: int | None  # the island that most lead to or, if none leave, the nearest in the data
    nearest_points: Ints

    @property
    def nearest_name(self) -> str | None:
        if self.nearest is None:
            return None
        is_shared = len(self.nearest_points) < (1 - _CRUMBS) * self.islands.sizes[self.nearest]
        return "the rest of " * bool(is_shared) + self.islands.names[self.nearest]


def surroundings(run: Run, rows: Any, labels: Any, job: Job) -> Surroundings:
    """Place a selection among the islands of the map as it is now."""
    dataset = run.dataset
    points = points_of(dataset, chosen_rows(run, rows))
    if len(points) == len(dataset.usable):
        raise ValueError("Every row is selected, so there is nothing to compare with. Select one island.")
    found = islands(run, labels=labels, job=job)
    count, codes = len(found), found.codes[dataset.usable]
    codes[points] = count
    asked = sampled(points, _MOST_ASKED)
    listed = true_neighbors(run, asked, NEIGHBORS, job)
    weights = listed.data if dataset.kind == "graph" else None
    shares = np.bincount(codes[listed.indices], weights, count + 1).astype(float)
    shares /= shares.sum()
    candidates = np.bincount(codes, minlength=count + 1)[:count] > _CRUMBS * found.sizes
    nearest = None
    if (shares[:count] * candidates).any():
        nearest = int(np.argmax(shares[:count] * candidates))
    elif candidates.any():
        others = np.flatnonzero(np.append(candidates, False)[codes])
        nearest = int(codes[_closest(run, sampled(points, 200), sampled(others, 10_000), job)])
    nearest_points = np.empty(0, np.intp) if nearest is None else np.flatnonzero(codes == nearest)
    return Surroundings(points, found, float(shares[count]), shares[:count], nearest, nearest_points)


def _closest(run: Run, points: Ints, others: Ints, job: Job) -> int:
    space = run.cache.space(job)
    if space.has_distances:
        return int(others[space.distances(points, others).mean(axis=0).argmin()])
    positions = map_of(run).astype(np.float64)
    centre = positions[points].mean(axis=0, keepdims=True)
    return int(others[Grid(positions[others]).near(centre, 1, skip=np.full(1, -1))[0, 0]])
