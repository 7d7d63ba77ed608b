"""A prepared run with no thread: its plan, its state now and its history, and the map as the user sees it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tugmap.data.dataset import parking
from tugmap.engine.loop import Phase, State, advance
from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan
from tugmap.run import transition
from tugmap.run.commands import Command, Set, apply
from tugmap.run.history import History
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import Config


@dataclass(frozen=True, eq=False)
class RowOrder:
    """The engine renumbers rows, and leaves out those with no defined distance: they are parked under the map."""

    inner: Ints  # each input row's row in the engine, or -1
    parked: Ints
    unit: float

    @classmethod
    def of(cls, n: int, usable: Ints, engine_rows: Ints, unit: float) -> "RowOrder":
        """From each usable row's row in the engine, which identical rows may share."""
        inner = np.full(n, -1, np.intp)
        inner[usable] = engine_rows
        return cls(inner, np.flatnonzero(inner < 0), unit if 1e-34 < unit < 1e34 else 1.0)  # it must fit float32

    def positions(self, positions: Floats) -> Floats:
        """A new (n, 2) array for the user."""
        out = positions.take(self.inner, axis=0)
        if len(self.parked):
            out[self.parked] = parking(positions, len(self.parked))
        return out if self.unit == 1 else out * np.float32(self.unit)

    def values(self, values: Array, missing: float | bool) -> Array:
        """One value a row, in input order."""
        out = values.take(self.inner)
        out[self.parked] = missing
        return out

    def outer(self, rows: Ints) -> Ints:
        """The input rows of some engine rows, ascending."""
        return np.flatnonzero(np.isin(self.inner, rows))


class SavedState(NamedTuple):
    """The part of an optimizer that is saved. Its plan is made again."""

    state: State
    history: History
    row_order: RowOrder


@dataclass
class Optimizer:
    """Steps, commands and rewinding. One thread at a time may change it."""

    method: Method
    plan: Plan
    row_order: RowOrder
    state: State
    history: History

    @classmethod
    def begin(cls, cache: DatasetCache, method: Method, plan: Plan, settings: Config) -> "Optimizer":
        """An optimizer at step 0."""
        dataset = cache.dataset
        inner = np.empty(len(plan.order), np.intp)
        inner[plan.order] = np.arange(len(inner))
        inner = inner if plan.merged is None else inner[plan.merged]
        row_order = RowOrder.of(dataset.n, dataset.usable, inner, plan.unit)
        state = _first_state(method, plan, settings)
        return cls(method, plan, row_order, state, History([state]))

    def resume(self, state: State, history: History, row_order: RowOrder) -> None:
        """Take up a saved past. If the engine now orders or scales rows otherwise, keep the map and drop the rest."""
        now = self.row_order
        if not np.array_equal(row_order.inner, now.inner) or row_order.unit != now.unit:
            usable = now.inner >= 0
            positions = np.empty_like(self.state.positions)
            positions[now.inner[usable]] = row_order.positions(state.positions)[usable] / np.float32(now.unit)
            counters = {name: value for name, value in state.memory.items() if isinstance(value, int)}
            pinned = np.sort(now.inner[row_order.outer(state.pinned)])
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


@dataclass(frozen=True)
class Status:
    """Where a run stands. `progress` is that of the stage while it prepares, and then that of all steps."""

    phase: str
    progress: float
    iteration: int = 0
    steps: int = 0
    ready: bool = False
    running: bool = False
    finished: bool = False
    error: BaseException | None = None
    edited: bool = False
    revision: int = 0  # grows whenever the positions change
    commands: int = 0  # that have led to this map
    merging: bool = False  # it is moving over to the map of a new setting


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The map at one moment, in input order. The caller may keep it."""

    positions: Floats
    iteration: int
    revision: int
    readings: dict[str, float]  # such as "z", and "repulsion" = n / (exaggeration * Z)
    point_values: dict[str, Floats]  # such as "temperature"
    placed: Array | None  # the rows that have a place yet, if not all
    cause: object = None  # see `History.cause`

    @classmethod
    def of(cls, optimizer: Optimizer, revision: int, step: int | None = None) -> "Snapshot":
        state, row_order = optimizer.state if step is None else optimizer.history.before(step), optimizer.row_order
        phase, n = optimizer.phase(state), len(state.positions)
        shown = n if phase is None or phase.shown is None else phase.shown
        return cls(
            row_order.positions(state.positions),
            state.step,
            revision,
            {name: float(value) for name, value in state.readings.items() if not np.ndim(value)},
            {name: row_order.values(value, np.nan) for name, value in state.readings.items() if np.ndim(value)},
            None if shown == n else row_order.values(np.arange(n) < shown, False),
            optimizer.history.cause(state),
        )
