"""ForceAtlas2 (Jacomy and others 2014): linear springs on the graph, against repulsion weighted by degree."""

import numpy as np

from tugmap.engine.loop import Phase, State, System
from tugmap.engine.updaters import AdaptiveSpeed
from tugmap.forces.attraction import Attraction
from tugmap.forces.context import Force
from tugmap.forces.drag import DragSprings
from tugmap.forces.edges import Edges
from tugmap.forces.repulsion import Repulsion
from tugmap.forces.tether import Gravity
from tugmap.graph.affinities import AffinitySettings
from tugmap.graph.cache import DatasetCache
from tugmap.graph.ordering import breadth_first, local_order
from tugmap.methods.method import Method, Plan, graph_neighbors, graph_of
from tugmap.methods.placing import AmongNeighbors
from tugmap.methods.starts import IterationSettings, start
from tugmap.runtime.job import Job
from tugmap.settings import Config, declared

_START_SPREAD, _LOOSE_RADIUS = 5, 30  # in typical edge lengths


def prepare(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    graph = graph_of(cache, settings, job)
    order = local_order(graph)
    edges = Edges.of(graph, order, job)
    masses = (np.diff(graph.indptr)[order] + 1).astype(np.float32)
    mass = float(masses.sum(dtype=float))
    edge_length = mass / np.sqrt(float(edges.degrees.sum(dtype=float)) / 2 or 1)  # at rest, by the virial theorem
    forces: list[Force] = [Attraction(edges), Repulsion(masses), DragSprings(lambda job: graph, order, 15.0)]
    if len(breadth_first(graph.indptr, graph.indices)[1]) > 2:  # or its pieces would fly apart for ever
        forces.append(Gravity(masses * np.float32(2 * mass / (_LOOSE_RADIUS * edge_length) ** 2)))
    positions = start(cache, settings, graph, _START_SPREAD * edge_length, job)[order]
    system = System(forces, AdaptiveSpeed(masses), schedule)
    return Plan(order, positions, system, AmongNeighbors(cache.space(job), graph, order))


def schedule(state: State) -> Phase:
    return Phase("refining", {"exaggeration": 1.0, "dof": np.inf, "refresh": 3})


FORCEATLAS2 = Method(
    "forceatlas2",
    "ForceAtlas2",
    prepare,
    settings=declared(AffinitySettings, IterationSettings),
    defaults={"n_neighbors": 10},
    steps=lambda settings, n: 750,
    neighbors=graph_neighbors,
)
