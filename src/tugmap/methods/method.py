"""What a method declares, and what it prepares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.dataset import Dataset
from tugmap.engine.loop import System
from tugmap.graph.affinities import Affinity
from tugmap.graph.cache import DatasetCache
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import RUN_SETTINGS, Config, Setting
from tugmap.space.space import Space

Place = Callable[[Space, Floats, Config, Job], Floats]
"""(new rows, the map in the engine's order and units, the settings now, job) -> where the new rows go."""


@dataclass(frozen=True)
class Plan:
    """A method, prepared for one data set."""

    order: Ints  # the space's rows in the engine's order
    start: Floats  # (n, 2) in that order; a closed form may give more columns, of which `axes` are shown
    system: System | None = None  # None for a closed form
    place: Place | None = None
    unit: float = 1.0  # the engine's units * unit = the user's
    parts: Mapping[str, Any] = field(default_factory=dict)  # what a view may want to draw, such as the springs
    merged: Ints | None = None  # if identical rows were merged, each usable row's number among the distinct ones


def graph_of(cache: DatasetCache, settings: Config, job: Job) -> csr_array:
    """The affinities that the settings name."""
    return cache.graph(job, Affinity.of(settings), settings.seed)


def graph_neighbors(settings: Config, dataset: Dataset) -> int:
    """The neighbours a row that `graph_of` needs."""
    return Affinity.of(settings).neighbors(dataset)


@dataclass(frozen=True)
class Method:
    """A way to make a map. Add one to `registry.METHODS`, and every other feature works with it."""

    name: str
    label: str
    prepare: Callable[[DatasetCache, Config, Job], Plan]
    settings: Mapping[str, Setting] = field(default_factory=dict)  # that it takes, beside those that every method does
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where they differ from the declared ones
    steps: Callable[[Config, int], int] | None = None  # by default, for n rows; None for a closed form
    wake_steps: int = 200  # that a command leaves to run, at least
    neighbors: Callable[[Config, Dataset], int] = lambda settings, dataset: 0  # that it searches for, of each row
    needs: Literal["graph", "distances", "points"] = "graph"
    most_rows: int | None = None
    keeps_units: bool = False  # whether map distances are in the data's units

    @property
    def iterative(self) -> bool:
        """Whether it takes steps."""
        return self.steps is not None

    @property
    def declarations(self) -> dict[str, Setting]:
        """Every setting that it takes, with its own defaults."""
        shared = {**RUN_SETTINGS, **self.settings}
        return shared | {name: replace(shared[name], default=value) for name, value in self.defaults.items()}

    @property
    def uses(self) -> frozenset[str]:
        """The names of those."""
        return frozenset({*RUN_SETTINGS, *self.settings})

    def end(self, settings: Config, n: int) -> int:
        """The step at which a run on n rows finishes, if it is left alone."""
        if self.steps is None:
            return 0
        return self.steps(settings, n) if settings.steps is None else settings.steps

    def plan(self, cache: DatasetCache, settings: Config, job: Job) -> Plan:
        """Prepare it for a data set, whose identical rows it may map as one."""
        if settings.get("duplicates") != "merge":
            return self.prepare(cache, settings, job)
        distinct, numbers = cache.distinct(job)
        plan = replace(self.prepare(distinct, settings, job), merged=numbers)
        if numbers is None or (place := plan.place) is None or cache.space(job).table is None:
            return plan
        kept = np.unique(numbers, return_index=True)[1]  # new rows bring their distances to the copies too
        return replace(plan, place=lambda new, *rest: place(replace(new, table=new.table[:, kept]), *rest))

    def default_settings(self) -> Config:
        """Its settings when none is given."""
        return Config({name: setting.default for name, setting in self.declarations.items()})

    def checked(self, settings: Config, changes: Mapping[str, Any]) -> Config:
        """The settings with some of them checked and changed."""
        declarations = self.declarations
        settings = settings.changed(**{name: declarations[name].check(name, value) for name, value in changes.items()})
        if "axes" in settings and max(settings.axes) >= settings.dims:
            raise ValueError(f"axes count from 0, so with dims={settings.dims} they cannot be {settings.axes}.")
        return settings
