"""Metric MDS: minimise the stress, sum (d - L)², by damped springs of equal stiffness.

Up to `prototypes` rows all pairs count. Beyond, the other rows minimise their stress against the prototypes.
"""

from functools import partial

import numpy as np

from tugmap.engine.loop import Phase, State, System
from tugmap.engine.updaters import Damped
from tugmap.forces.springs import Stiffness
from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan
from tugmap.methods.prototypes import Prototypes, PrototypeSettings, learning_steps
from tugmap.methods.starts import start_to_scale
from tugmap.runtime.job import Job
from tugmap.settings import Config, declared

_RELAXING_STEPS = 150


def prepare(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space = cache.space(job)
    job.stage("distances")
    prototypes = Prototypes.choose(space, settings.prototypes, settings.seed, job, greedy=False)
    system = System(prototypes.forces(cache, settings.seed), Damped(0.85, 1.3), partial(schedule, prototypes))
    return Plan(
        prototypes.order,
        start_to_scale(cache, settings, prototypes.mean, job)[prototypes.order].astype(np.float32),
        system,
        lambda new, positions, now, job: prototypes.place(new, positions, Stiffness(), job),
        space.unit,
        {"prototypes": prototypes},
    )


def schedule(prototypes: Prototypes, state: State) -> Phase:
    dials = {"curve": Stiffness(), "sprung": prototypes.count, "arriving": range(0)}
    return prototypes.learning(state, Stiffness()) or Phase("relaxing", dials)


MDS = Method(
    "mds",
    "MDS",
    prepare,
    settings=declared(PrototypeSettings),
    defaults={"prototypes": 2000},
    steps=lambda settings, n: _RELAXING_STEPS + learning_steps(n, settings.prototypes),
    wake_steps=120,
    needs="distances",
    keeps_units=True,
)
