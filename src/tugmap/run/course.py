"""A prepared run with no clock: its plan, its state now and its history. One thread at a time may change it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tugmap.engine.loop import Phase, advance
from tugmap.engine.state import State
from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan
from tugmap.run.arrangement import Arrangement
from tugmap.run.commands import Command, apply
from tugmap.run.history import History
from tugmap.runtime.job import Job
from tugmap.settings import Config


class Past(NamedTuple):
    """The part of a course that is saved. Its plan is made again."""

    state: State
    history: History
    arrangement: Arrangement


@dataclass
class Course:
    """Steps, commands and rewinding."""

    method: Method
    plan: Plan
    arrangement: Arrangement
    state: State
    history: History

    @classmethod
    def begin(cls, cache: DatasetCache, method: Method, plan: Plan, settings: Config) -> "Course":
        """A course at step 0."""
        dataset = cache.dataset
        arrangement = Arrangement.of(dataset.n, dataset.usable[plan.order], plan.unit)
        state = _showing(plan, State(plan.start, settings, method.end(settings, len(plan.order))))
        return cls(method, plan, arrangement, state, History([state]))

    def resume(self, state: State, history: History, arrangement: Arrangement) -> None:
        """Take up a saved past. If the engine now orders or scales rows otherwise, keep the map and drop the rest."""
        now = self.arrangement
        if not np.array_equal(arrangement.inner, now.inner) or arrangement.unit != now.unit:
            usable = now.inner >= 0
            positions = np.empty_like(self.state.positions)
            positions[now.inner[usable]] = arrangement.positions(state.positions)[usable] / np.float32(now.unit)
            counters = {name: value for name, value in state.memory.items() if isinstance(value, int)}
            pinned = np.sort(now.inner[arrangement.outer(state.pinned)])
            state = replace(state, positions=positions, pinned=pinned, memory=counters, readings={})
            history = History([state], furthest=state.step)
        self.state, self.history = state, history

    def phase(self, state: State) -> Phase | None:
        """What the step after a state will do."""
        return self.plan.system.schedule(state) if self.plan.system else None

    def finished(self, state: State) -> bool:
        """Whether there is nothing left to run, or to replay."""
        return self.plan.system is None or (
            state.step >= max(state.end, self.history.furthest) and not self.history.pending(state)
        )

    def step(self, job: Job) -> None:
        """Take one step. If the job is cancelled meanwhile, nothing changes."""
        state, phase = self._after(self.state, job)
        job.check()
        self.history.arrived(state, phase)
        self.state = state

    def command(self, command: Command) -> None:
        """Apply a command now. What followed this step before a rewind is forgotten."""
        if self.plan.system is None:
            self.state = _showing(self.plan, command(self.state))
            self.history = History([self.state])
            return
        state = apply(command, self.state, self.method.wake_steps)
        self.history.record(self.state, command)
        self.state = state

    def rewind(self, step: int, job: Job) -> None:
        """Go to a step, as it was before that step's commands."""
        state = self.history.before(step)
        if state.step <= self.state.step < step:
            state = self.state
        while state.step < step:
            state = self._after(state, job)[0]
        self.state = state

    def _after(self, state: State, job: Job) -> tuple[State, str]:
        assert self.plan.system is not None
        for command in self.history.pending(state):
            state = apply(command, state, self.method.wake_steps)
        return advance(self.plan.system, state, job), self.plan.system.schedule(state).name


def _showing(plan: Plan, state: State) -> State:
    """The state at the plan's start, of which a closed form shows two columns."""
    columns = plan.start[:, list(state.settings.get("axes", (0, 1)))]
    return replace(state, positions=np.ascontiguousarray(columns, np.float32))
