"""The one loop: a method is forces, an updater and a schedule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tugmap.engine.rescaling import Rescaling, align, rescale
from tugmap.forces.context import Force, StepContext
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import Config


@dataclass(frozen=True, eq=False)
class State:
    """A step makes a new state and writes to no old one.

    So any thread may read a state, keeping one is a checkpoint, and a step that is interrupted changes nothing.
    """

    positions: Floats  # (n, 2) float32, in the engine's order of rows
    settings: Config
    end: int  # the step at which the run finishes
    step: int = 0
    memory: Mapping[str, Any] = field(default_factory=dict)  # the updater's arrays, and the forces' caches
    readings: Mapping[str, Any] = field(default_factory=dict)
    pinned: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # ascending; they stay where they are
    raised: Mapping[str, int] = field(default_factory=dict)  # the step at which each dial was last turned up
    commands: int = 0  # applied so far
    edited: bool = False  # by hand, at any time
    fresh: "State | None" = None  # after a dial's turn, a run from the start that this one will become
    arrival: int = 0  # the step at which it does


ForceOn = Callable[[range], Floats]
"""The summed force on some rows."""

Updater = Callable[[StepContext, ForceOn], Floats]
"""Returns the new positions, as a new array."""


@dataclass(frozen=True)
class Phase:
    """What a schedule says about the step that follows a state."""

    name: str
    dials: Mapping[str, Any] = field(default_factory=dict)
    shown: int | None = None  # the leading rows that have a place yet, if not all
    rescaling: Rescaling | None = None  # it applies only while nothing is pinned
    guide: Floats | None = None  # if given, the map is turned so that its leading rows face the way these do
    keep: Mapping[str, Any] = field(default_factory=dict)  # for the schedule to find in the next state's memory


@dataclass(frozen=True)
class System:
    """The moving parts of a method."""

    forces: Sequence[Force]
    updater: Updater
    schedule: Callable[[State], Phase]


def advance(system: System, state: State, job: Job) -> State:
    """The state one step later. Raises FloatingPointError if a position would not be finite."""
    phase = system.schedule(state)
    context = StepContext(
        state.positions, state.step, {**state.settings, **phase.dials}, state.memory, state.pinned, job
    )
    terms = [term for force in system.forces if (term := force(context))]
    total, pinned = np.empty_like(state.positions), state.pinned

    def force_on(rows: range) -> Floats:
        part = total[rows.start : rows.stop]
        part.fill(0)
        for term in terms:
            term(rows, total)
        if len(pinned):  # the updater must not wind itself up against a pin
            total[pinned[slice(*pinned.searchsorted([rows.start, rows.stop]))]] = 0
        return part

    positions = system.updater(context, force_on)
    if len(pinned):
        positions[pinned] = state.positions[pinned]
    elif phase.guide is not None:
        align(positions[: len(phase.guide)], phase.guide)
    if not rescale(positions, state.positions, None if len(pinned) else phase.rescaling):
        raise FloatingPointError(
            f"Step {state.step + 1} gave positions that are not finite, so the map stays at step {state.step}. "
            "A smaller learning_rate, or a start of ordinary size, should avoid this."
        )
    return replace(
        state,
        positions=positions,
        step=state.step + 1,
        memory={**context.keep, **phase.keep},
        readings=context.readings,
    )
