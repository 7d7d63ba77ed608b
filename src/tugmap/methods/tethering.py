"""The tether: a neighbour map is pulled towards a stress layout, so that its clusters are arranged by distance.

A raw stress layout spreads each cluster over its neighbours, and a pull towards it shatters clusters into false
islands. So the layout is first averaged over the neighbour graph, and the lasting pull is weak: a cluster feels the
sum over its rows, and a single row hardly anything.
"""

from typing import Annotated, TypedDict

import numpy as np
from scipy.sparse import csr_array

from tugmap.engine.loop import State, advance
from tugmap.forces.springs import Stiffness, locator
from tugmap.forces.tether import Tether
from tugmap.graph.cache import DatasetCache
from tugmap.knn.sharded import over_distances
from tugmap.methods.mds import MDS
from tugmap.methods.starts import INLIERS, draw_in_outliers
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import Dial, Setting, number

_PROTOTYPES, _ALL_PLACED = 1000, 15_000
_AVERAGINGS = 4
_BEARABLE = 1.2e-5  # pull times roughness, with the dial at 0.5
_FIRM, _FIRM_STEPS = 0.2, 40
_SHRINKING_STEPS, _REARRANGING_STEPS = 30, 200  # after the dial is raised on a map that goes on as it stands


class TetherSettings(TypedDict, total=False):
    """Of the methods that can be tethered."""

    tether: Annotated[
        float, Setting("The pull towards a distance-preserving layout.", 0.0, number(0, 1), Dial("tether", 0, 1))
    ]


def tether(cache: DatasetCache, graph: csr_array, order: Ints, seed: int) -> Tether:
    """The force, whose reference is made when it is first needed."""
    made: list[tuple[Floats, float]] = []

    def reference(job: Job) -> tuple[Floats, float]:
        if not made:
            layout = draw_in_outliers(_far_groups_together(_stress_layout(cache, graph, seed, job), graph))
            degrees = graph.sum(axis=1)[:, None]
            for _ in range(_AVERAGINGS):
                before = layout - layout.mean(axis=0, dtype=float)
                layout = np.divide(graph @ before, degrees, out=before.copy(), where=degrees > 0)
            # The more the layout still disagrees with the graph, the sooner a pull towards it tears the graph.
            roughness = abs(np.sum(degrees * before * (before - layout))) / (np.sum(degrees * before**2) or 1)
            share = min(1.0, _BEARABLE / (roughness * _weak(0.5, len(order)) or _BEARABLE))
            layout -= layout.mean(axis=0)
            made.append((layout[order].astype(np.float32) / np.float32(_radius(layout) or 1), share))
        return made[0]

    return Tether(reference)


def _weak(dial: float, n: int) -> float:
    return dial * 64**dial / (n + 1000) ** 0.85


def dials(state: State, attraction: float) -> dict[str, float]:
    """The pull on each row: for a moment firm against `attraction`, which puts clusters in place, and then weak."""
    dial = state.settings.tether
    began = state.raised["tether"] + _SHRINKING_STEPS if "tether" in state.raised else 0
    if state.step - began in range(_FIRM_STEPS):
        return {"pull": dial * attraction * _FIRM, "own": 1.0}
    return {"pull": _weak(dial, len(state.positions)), "own": dial**3}


def rearranging(state: State, step: int) -> bool:
    """Whether the dial was just raised. Clusters that have formed pass one another only under strong attraction."""
    return "tether" in state.raised and step - state.raised["tether"] in range(_REARRANGING_STEPS)


def _radius(layout: Floats) -> float:
    return float(np.sqrt(np.square(layout, dtype=float).sum(axis=1).mean()))


def _far_groups_together(layout: Floats, graph: csr_array) -> Floats:
    """A far row fits about equally well in any direction, so neighbours may land opposite and average to nothing."""
    from scipy.sparse.csgraph import connected_components

    radii = np.hypot(*(layout - np.median(layout, axis=0)).T)
    far = np.flatnonzero(radii > 2 * np.quantile(radii, INLIERS))
    groups = connected_components(graph[far][:, far], directed=False)[1]
    layout[far] = layout[far[np.unique(groups, return_index=True)[1]]][groups]
    return layout


def _stress_layout(cache: DatasetCache, graph: csr_array, seed: int, job: Job) -> Floats:
    """MDS on prototypes. In large data only a quarter of the rows are placed: the averaging fills in between."""
    space, settings = cache.space(job), MDS.default_settings().changed(prototypes=_PROTOTYPES, seed=seed)
    plan = MDS.prepare(cache, settings, job)
    assert plan.system is not None
    anchors = plan.order[:_PROTOTYPES]
    state = State(plan.start[:_PROTOTYPES], settings, MDS.end(settings, space.n))
    for _ in range(MDS.end(settings, len(anchors))):
        state = advance(plan.system, state, job)
    placed = np.zeros((space.n, 1), np.float32)
    placed[plan.order[: max(_ALL_PLACED, space.n // 4)]] = 1
    support = graph @ placed
    rows = np.flatnonzero((placed == 1) | (support == 0))
    layout = np.zeros((space.n, 2), np.float32)
    layout[rows] = over_distances(space, rows, anchors, locator(state.positions, Stiffness()), job)[:, :2]
    return np.divide(graph @ (layout * placed), support, out=layout, where=(placed == 0) & (support > 0))
