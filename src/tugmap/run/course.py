"""A prepared run with no clock: its plan, its state now and its history. One thread at a time may change it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tugmap.engine.loop import Phase, advance
from tugmap.engine.state import State
from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan
from tugmap.run import transition
from tugmap.run.arrangement import Arrangement
from tugmap.run.commands import Command, Set, apply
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
        inner = np.empty(len(plan.order), np.intp)
        inner[plan.order] = np.arange(len(inner))
        inner = inner if plan.merged is None else inner[plan.merged]
        arrangement = Arrangement.of(dataset.n, dataset.usable, inner, plan.unit)
        state = _first_state(method, plan, settings)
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
            state = replace(state, positions=positions, pinned=pinned, memory=counters, readings={}, fresh=None)
            history = History([state], furthest=state.step)
        self.state, self.history = state, history

    def phase(self, state: State) -> Phase | None:
        """What the step after a state will do."""
        if self.plan.system is None:
            return None
        phase = self.plan.system.schedule(state)
        return replace(phase, name="moving to the new setting") if transition.merging(state) else phase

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
        state = self._apply(command, self.state)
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

    def _apply(self, command: Command, state: State) -> State:
        state = apply(command, state, self.method.wake_steps)
        if isinstance(command, Set) and command.afresh:
            fresh = _first_state(self.method, self.plan, state.settings)
            return transition.begin(state, fresh) if state.step else replace(fresh, commands=state.commands)
        return state

    def _after(self, state: State, job: Job) -> tuple[State, str]:
        for command in self.history.pending(state):
            state = self._apply(command, state)
        system, phase = self.plan.system, self.phase(state)
        assert system is not None
        assert phase is not None
        return (advance if state.fresh is None else transition.advance_both)(system, state, job), phase.name


def _first_state(method: Method, plan: Plan, settings: Config) -> State:
    return _showing(plan, State(plan.start, settings, method.end(settings, len(plan.order))))


def _showing(plan: Plan, state: State) -> State:
    """The state at the plan's start, of which a closed form shows two columns."""
    columns = plan.start[:, list(state.settings.get("axes", (0, 1)))]
    return replace(state, positions=np.ascontiguousarray(columns, np.float32))
