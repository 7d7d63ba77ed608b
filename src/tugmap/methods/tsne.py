"""t-SNE, and SNE as its light-tailed limit: C = -rho sum p log w + log Z."""

import math
from dataclasses import replace
from typing import Annotated, TypedDict

from tugmap.engine.loop import Phase, State, System
from tugmap.engine.rescaling import Rescaling
from tugmap.engine.updaters import gains
from tugmap.forces.attraction import Attraction
from tugmap.forces.drag import DragSprings
from tugmap.forces.edges import Edges
from tugmap.forces.repulsion import Repulsion
from tugmap.graph.affinities import PerplexitySettings
from tugmap.graph.cache import DatasetCache
from tugmap.graph.ordering import local_order
from tugmap.methods import tethering
from tugmap.methods.method import Method, Plan, graph_neighbors, graph_of
from tugmap.methods.placing import AmongNeighbors
from tugmap.methods.starts import DescentSettings, start
from tugmap.methods.tethering import TetherSettings
from tugmap.runtime.job import Job
from tugmap.settings import Config, Dial, Setting, declared, number

START_SPREAD = 1e-4
_EARLY_STEPS = 250
_EASING_FROM, _EASED_TO = 0.6, 0.3  # the share of the early phase, and of its exaggeration
_SETTLING = 20  # careful steps: no reuse of the repulsion as a phase starts, and no boost as the run ends
_RISE = 1.08  # a step, for a dial that strengthens the attraction
_LARGE = 30_000  # rows
_COLLAPSING = 2.0  # above this exaggeration a map may shrink for ever, and is held at
_HELD_SPREAD = 0.5
_SPECTRUM = ((1, "t-SNE"), (4, "UMAP"), (30, "ForceAtlas2"), (300, "eigenmaps"))
_TAILS = ((0.5, "finer"), (1, "t-SNE"), (math.inf, "SNE"))


class TSNEDials(TypedDict, total=False):
    """The live settings, beside the tether."""

    exaggeration: Annotated[
        float,
        Setting(
            "Attraction against repulsion, after the early phase.",
            1.0,
            number(1e-3, 1e6),
            Dial("exaggeration", 0.5, 300, log=True, marks=_SPECTRUM),
        ),
    ]
    dof: Annotated[
        float,
        Setting(
            "The kernel's tail: inf is SNE, and below 1 splits clusters finer.",
            1.0,
            number(0.2, infinite=True),
            Dial("tail (dof)", 0.2, math.inf, log=True, marks=_TAILS),
        ),
    ]


class TSNESettings(TSNEDials, TetherSettings, PerplexitySettings, DescentSettings, total=False):
    """All that t-SNE and SNE take."""

    early_exaggeration: Annotated[float, Setting("Exaggeration in the early phase.", 12.0, number(1e-3, 1e6))]
    early_steps: Annotated[
        int | None, Setting("Steps in the early phase: 250, or fewer in a short run.", None, number(0, whole=True))
    ]


def prepare(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    graph = graph_of(cache, settings, job)
    order, positions = job.together(
        lambda: local_order(graph), lambda: start(cache, settings, graph, START_SPREAD, job)
    )
    edges = Edges.of(graph, order, job)
    # Forces are n times the gradient, so that they are of order 1 at any size.
    attraction = Attraction(edges, len(order) / (float(edges.degrees.sum(dtype=float)) or 1))
    tether, drag = tethering.tether(cache, graph, order, settings.seed), DragSprings(lambda job: graph, order, 0.3)
    system = System([attraction, Repulsion(), tether, drag], gains, schedule)
    return Plan(order, positions[order], system, AmongNeighbors(cache.space(job), graph, order))


def schedule(state: State) -> Phase:
    settings, n = state.settings, len(state.positions)
    early_steps = _early_steps(settings, n)
    early, was_early = (
        step < early_steps or tethering.rearranging(state, step) for step in (state.step, state.step - _SETTLING)
    )
    # Loose clusters form only under a milder attraction, and would be torn by a sudden release.
    done = state.step / (early_steps or math.inf)
    easing = (done - _EASING_FROM) / (1 - _EASING_FROM) if _EASING_FROM < done < 1 else 0
    wanted = max(settings.early_exaggeration * _EASED_TO**easing if early else 0, settings.exaggeration)
    exaggeration, dof, shrink = _raised(state, wanted, settings.dof)
    settling = state.step < _SETTLING or early != was_early or shrink < 1
    dials = {
        "exaggeration": exaggeration,
        "dof": dof,
        "rate": settings.learning_rate / n if settings.learning_rate else 1 / max(exaggeration, 1),
        **tethering.dials(state, exaggeration),
        "momentum": 0.8,
        "refresh": 1 if settling else (5 if easing else 10) if early else 1 if dof > 2 else 2 if n < _LARGE else 3,
    }
    keep = {"attraction": (exaggeration, dof)}
    if early:
        return Phase("early exaggeration", dials, rescaling=Rescaling(START_SPREAD, shrink=shrink), keep=keep)
    floor = _HELD_SPREAD if exaggeration > _COLLAPSING else START_SPREAD
    boost = math.sqrt(n) / 35 / max(exaggeration, 1) if state.end - state.step > _SETTLING else 0
    return Phase("refining", dials, rescaling=Rescaling(floor, boost, shrink), keep=keep)


def _raised(state: State, exaggeration: float, dof: float) -> tuple[float, float, float]:
    """Attraction rises a little at a time, and the map shrinks in step. Returns both dials, and that factor."""
    last_exaggeration, last_dof = state.memory.get("attraction", (exaggeration, dof))
    exaggeration = min(exaggeration, last_exaggeration * _RISE)
    shrink = min(1.0, last_exaggeration / exaggeration) ** 1.5
    if dof > last_dof:
        last_tail, tail = 1 / last_dof + 0.2, 1 / dof + 0.2  # on this scale an infinite dof is a few rises away
        if tail < last_tail / _RISE:
            tail = last_tail / _RISE
            dof = 1 / (tail - 0.2)
        shrink *= (tail / last_tail) ** 1.5
    return exaggeration, dof, shrink


def _refining_steps(n: int) -> int:
    """Steps are nearly free in a small map, and a very large one has further to expand."""
    return 250 if n < _LARGE else 150 + round(60 * max(0, math.log10(n) - 5))


def _early_steps(settings: Config, n: int) -> int:
    """A short run keeps the usual proportion of its phases."""
    if settings.early_steps is not None:
        return settings.early_steps
    usual = _EARLY_STEPS + _refining_steps(n)
    return _EARLY_STEPS * min(usual, settings.steps or usual) // usual


def _steps(settings: Config, n: int) -> int:
    return _early_steps(settings, n) + _refining_steps(n)


TSNE = Method(
    "tsne",
    "t-SNE",
    prepare,
    settings=declared(TSNESettings),
    steps=_steps,
    wake_steps=400,
    neighbors=graph_neighbors,
)
SNE = replace(TSNE, name="sne", label="SNE", defaults={"dof": math.inf})
