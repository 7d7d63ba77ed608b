"""The tether: a neighbour map is pulled towards a stress layout, so that its clusters are arranged by distance.

A raw stress layout spreads each cluster over its neighbours, and a pull towards it shatters clusters into false
islands. So the layout is first averaged over the neighbour graph, and the lasting pull is weak: a cluster feels the
sum over its rows, and a single row hardly anything.
"""

import numpy as np
from scipy.sparse import csr_array

from tugmap.engine.loop import advance
from tugmap.engine.state import State
from tugmap.forces.tether import Tether
from tugmap.graph.study import Study
from tugmap.methods.mds import MDS
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

_PROTOTYPES = 1000
_AVERAGINGS = 4
_BEARABLE = 1.2e-5  # pull times roughness, with the dial at 0.5
_FIRM, _FIRM_STEPS, _REARRANGING_STEPS = 0.2, 40, 180


def tether(study: Study, graph: csr_array, order: Ints, seed: int) -> Tether:
    """The force, whose reference is made when it is first needed."""
    made: list[tuple[Floats, float]] = []

    def reference(job: Job) -> tuple[Floats, float]:
        if not made:
            layout = study.cached(("stress layout", seed), lambda: _stress_layout(study, seed, job), job)
            degrees = graph.sum(axis=1)[:, None]
            for _ in range(_AVERAGINGS):
                before = layout - layout.mean(axis=0, dtype=float)
                layout = np.divide(graph @ before, degrees, out=before.copy(), where=degrees > 0)
            # The more the layout still disagrees with the graph, the sooner a pull towards it tears the graph.
            roughness = abs(np.sum(degrees * before * (before - layout))) / (np.sum(degrees * before**2) or 1)
            share = min(1.0, _BEARABLE / (roughness * _weak(0.5, len(order)) or _BEARABLE))
            made.append(((layout - layout.mean(axis=0))[order].astype(np.float32), share))
        return made[0]

    return Tether(reference)


def _weak(dial: float, n: int) -> float:
    return dial * 64**dial / (n + 1000) ** 0.85


def pull(state: State, attraction: float) -> float:
    """The pull on each row: for a moment firm against `attraction`, which puts clusters in place, and then weak."""
    dial = state.settings.tether
    return dial * attraction * _FIRM if firm(state) else _weak(dial, len(state.positions))


def firm(state: State) -> bool:
    """Whether the run has just begun, or the dial was just raised."""
    return state.step - state.raised.get("tether", 0) in range(_FIRM_STEPS)


def rearranging(state: State) -> bool:
    """Whether the dial was just raised. Clusters that have formed pass one another only under strong attraction."""
    return "tether" in state.raised and state.step - state.raised["tether"] in range(_REARRANGING_STEPS)


def _stress_layout(study: Study, seed: int, job: Job) -> Floats:
    settings = MDS.default_settings().changed(prototypes=_PROTOTYPES, seed=seed)
    plan = MDS.prepare(study, settings, job)
    assert plan.system is not None
    state = State(plan.start, settings, MDS.end(settings, len(plan.order)))
    while state.step < state.end:
        state = advance(plan.system, state, job)
    return state.positions[np.argsort(plan.order)]
