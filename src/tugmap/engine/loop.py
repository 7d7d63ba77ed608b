"""The one loop: a method is forces, an updater and a schedule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tugmap.engine.framing import Frame, face, keep_in_frame
from tugmap.engine.state import State
from tugmap.forces.moment import Force, Moment
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job

ForceOn = Callable[[range], Floats]
"""The summed force on some rows."""

Updater = Callable[[Moment, ForceOn], Floats]
"""Returns the new positions, as a new array."""


@dataclass(frozen=True)
class Phase:
    """What a schedule says about the step that follows a state."""

    name: str
    dials: Mapping[str, Any] = field(default_factory=dict)
    shown: int | None = None  # the leading rows that have a place yet, if not all
    frame: Frame | None = None  # it applies only while nothing is pinned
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
    moment = Moment(state.positions, state.step, {**state.settings, **phase.dials}, state.memory, state.pinned, job)
    terms = [term for force in system.forces if (term := force(moment))]
    total, pinned = np.empty_like(state.positions), state.pinned

    def force_on(rows: range) -> Floats:
        part = total[rows.start : rows.stop]
        part.fill(0)
        for term in terms:
            term(rows, total)
        if len(pinned):  # the updater must not wind itself up against a pin
            total[pinned[slice(*pinned.searchsorted([rows.start, rows.stop]))]] = 0
        return part

    positions = system.updater(moment, force_on)
    if len(pinned):
        positions[pinned] = state.positions[pinned]
    elif phase.guide is not None:
        face(positions[: len(phase.guide)], phase.guide)
    if not keep_in_frame(positions, state.positions, None if len(pinned) else phase.frame):
        raise FloatingPointError(
            f"Step {state.step + 1} gave positions that are not finite, so the map stays at step {state.step}. "
            "A smaller learning_rate, or a start of ordinary size, should avoid this."
        )
    return replace(
        state, positions=positions, step=state.step + 1, memory={**moment.keep, **phase.keep}, readings=moment.readings
    )
