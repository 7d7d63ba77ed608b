"""PaCMAP (Wang and others 2021): fixed near, mid-range and far pairs, whose weights change over three phases."""

import numpy as np
from scipy.sparse import csr_array

from tugmap.engine.loop import Phase, State, System
from tugmap.engine.updaters import Adam
from tugmap.forces.attraction import PairForce
from tugmap.forces.context import Force
from tugmap.forces.drag import DragSprings
from tugmap.forces.edges import Edges
from tugmap.graph.affinities import NeighborSettings
from tugmap.graph.cache import DatasetCache
from tugmap.graph.ordering import local_order
from tugmap.methods.method import Method, Plan
from tugmap.methods.placing import AmongNeighbors
from tugmap.methods.starts import DescentSettings, start
from tugmap.runtime.arrays import Ints
from tugmap.runtime.job import Job
from tugmap.settings import Config, declared
from tugmap.space.space import Neighbors, Space

_SPARE_NEIGHBORS = 50
_PAIRS_A_NEIGHBOR = 3.5  # near, mid-range and far; a tiny sample must have rows left for the last two
_PHASE_STEPS, _STEPS = 100, 450


def prepare(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space, random = cache.space(job), np.random.default_rng(settings.seed)
    found = cache.neighbors(settings.n_neighbors + _SPARE_NEIGHBORS, job, settings.seed)
    near = _near(found, min(settings.n_neighbors, max(1, round(space.n / _PAIRS_A_NEIGHBOR))))
    job.stage("choosing pairs")
    k = near.shape[1]
    graph = _both_ends(near)
    order = local_order(graph)
    mid = _mid_range(space, round(k / 2), random, job)
    forces: list[Force] = [
        PairForce(Edges.of(graph, order, job), 10, "near"),
        PairForce(Edges.of(_both_ends(mid), order, job), 10_000, "mid"),
        PairForce(Edges.of(_both_ends(_far(space.n, 2 * k, random)), order, job), 1, "far"),
        DragSprings(lambda job: graph, order, 1.0),
    ]
    positions = start(cache, settings, graph, 0.02, job)[order]
    return Plan(order, positions, System(forces, Adam(0.9, 0.999), schedule), AmongNeighbors(space, graph, order))


def _near(found: Neighbors, k: int) -> Ints:
    """The k least L² / (s_i s_j), where s is a row's mean distance to its fourth to sixth neighbours."""
    if found.indices.shape[1] <= max(k, 3):
        return found.indices[:, :k]
    scales = np.maximum(found.distances[:, 3:6].mean(axis=1), 1e-10)
    nearest = np.argpartition(found.distances**2 / scales[found.indices], k - 1, axis=1)[:, :k]
    return np.take_along_axis(found.indices, nearest, axis=1)


def _mid_range(space: Space, k: int, random: np.random.Generator, job: Job) -> Ints:
    """Each the second closest of six random rows."""
    drawn = random.integers(space.n, size=(space.n, k, 6), dtype=np.int32)

    def choose(rows: range) -> Ints:
        own = drawn[rows.start : rows.stop]
        lengths = space.paired(np.array(rows)[:, None, None], own)
        return np.take_along_axis(own, lengths.argsort(axis=2)[:, :, 1:2], axis=2)[:, :, 0]

    return np.vstack(job.over_rows(space.n, choose, 512, report=True))


def _far(n: int, k: int, random: np.random.Generator) -> Ints:
    """Random partners. Each column is a permutation, so that every row is pushed equally often."""
    return np.array([random.permutation(n) for _ in range(k)], np.int32).reshape(k, n).T


def _both_ends(partners: Ints) -> csr_array:
    """An unsorted graph with an edge each way for every pair; a pair that was drawn twice counts twice."""
    n, k = partners.shape
    forward = csr_array((np.ones(n * k, np.float32), partners.ravel(), np.arange(n + 1) * k), shape=(n, n))
    return forward + forward.T


def schedule(state: State) -> Phase:
    stage = state.step / (_PHASE_STEPS * min(1, (state.settings.steps or _STEPS) / _STEPS))
    dials = {"rate": state.settings.learning_rate or 1.0, "far": -1.0}
    if stage < 1:
        return Phase("global layout", {**dials, "near": 2.0, "mid": 1000 * (1 - stage) + 3 * stage})
    if stage < 2:
        return Phase("balancing", {**dials, "near": 3.0, "mid": 3.0})
    return Phase("refining", {**dials, "near": 1.0, "mid": 0.0})


PACMAP = Method(
    "pacmap",
    "PaCMAP",
    prepare,
    settings=declared(NeighborSettings, DescentSettings),
    steps=lambda settings, n: _STEPS,
    defaults={"n_neighbors": 10},
    neighbors=lambda settings, dataset: settings.n_neighbors + _SPARE_NEIGHBORS,
    needs="distances",
)
