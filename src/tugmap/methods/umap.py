"""UMAP: a fuzzy graph, and repulsion by negative sampling.

An epoch is synchronous here: each row moves only itself, by Adam, where umap-learn moves both ends edge by edge.
"""

from typing import Annotated, TypedDict

from tugmap.engine.loop import Phase, State, System
from tugmap.engine.updaters import Adam
from tugmap.forces.context import Force
from tugmap.forces.drag import DragSprings
from tugmap.forces.edges import Edges
from tugmap.forces.sampled import FuzzyAttraction, SampledRepulsion
from tugmap.graph.affinities import AffinitySettings
from tugmap.graph.cache import DatasetCache
from tugmap.graph.ordering import local_order
from tugmap.methods import tethering
from tugmap.methods.method import Method, Plan, graph_neighbors, graph_of
from tugmap.methods.placing import AmongNeighbors
from tugmap.methods.starts import DescentSettings, start
from tugmap.methods.tethering import TetherSettings
from tugmap.runtime.job import Job
from tugmap.settings import Config, Dial, Setting, declared, number

_TETHER_SCALE, _FIRMNESS = 200, 0.05  # its maps are smaller than t-SNE's, and its edges stiffer
_FIRST_MOVE = 3.0  # with much less, clusters that begin across one another stay so
_START_SPREAD = 2.5  # about a square of side 10


class UMAPDials(TypedDict, total=False):
    """The live settings, beside the tether."""

    min_dist: Annotated[
        float, Setting("How closely UMAP lets points pack.", 0.1, number(0, 1), Dial("min. distance", 0, 1))
    ]
    negative_samples: Annotated[
        int,
        Setting(
            "Repelling points that UMAP draws for each attracting one.",
            5,
            number(1, 1000, whole=True),
            Dial("negative samples", 1, 100, log=True, marks=((5, "UMAP"),), whole=True),
        ),
    ]


class UMAPSettings(UMAPDials, TetherSettings, AffinitySettings, DescentSettings, total=False):
    """All that UMAP takes."""


def _epochs(settings: Config, n: int) -> int:
    return 500 if n <= 10_000 else 200


def prepare(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space, graph = cache.space(job), graph_of(cache, settings, job)
    order = local_order(graph)
    edges = Edges.of(graph, order, job)
    forces: list[Force] = [
        FuzzyAttraction(edges),
        SampledRepulsion.of(edges.degrees, settings.seed),
        tethering.tether(cache, graph, order, settings.seed),
        DragSprings(lambda job: graph, order, 20.0),
    ]
    positions = start(cache, settings, graph, _START_SPREAD, job)[order]
    return Plan(order, positions, System(forces, Adam(0.3, 0.9), schedule), AmongNeighbors(space, graph, order))


def schedule(state: State) -> Phase:
    """The rate falls linearly to 0 at the end, so a command that moves the end warms the map again."""
    settings = state.settings
    epochs = settings.steps or _epochs(settings, len(state.positions))
    left = min(1, max(state.end - state.step, 1) / epochs)
    dials = tethering.dials(state, _FIRMNESS)
    dials["pull"] *= _TETHER_SCALE
    return Phase("refining", {**dials, "rate": _FIRST_MOVE * (settings.learning_rate or 1.0) * left, "refresh": 2})


UMAP = Method(
    "umap",
    "UMAP",
    prepare,
    settings=declared(UMAPSettings),
    defaults={"affinity": "fuzzy", "n_neighbors": 15, "init": "eigenmaps"},
    steps=_epochs,
    wake_steps=150,
    neighbors=graph_neighbors,
)
