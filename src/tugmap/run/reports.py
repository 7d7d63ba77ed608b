"""What a run tells those who watch it."""

from dataclasses import dataclass

import numpy as np

from tugmap.run.course import Course
from tugmap.runtime.arrays import Array, Floats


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


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The map at one moment, in input order. The caller may keep it."""

    positions: Floats
    iteration: int
    revision: int
    readings: dict[str, float]  # such as "z", and "repulsion" = n / (exaggeration * Z)
    point_values: dict[str, Floats]  # such as "temperature"
    placed: Array | None  # the rows that have a place yet, if not all

    @classmethod
    def of(cls, course: Course, revision: int) -> "Snapshot":
        state, arrangement = course.state, course.arrangement
        phase, n = course.phase(state), len(state.positions)
        shown = n if phase is None or phase.shown is None else phase.shown
        return cls(
            arrangement.positions(state.positions),
            state.step,
            revision,
            {name: float(value) for name, value in state.readings.items() if not np.ndim(value)},
            {name: arrangement.values(value, np.nan) for name, value in state.readings.items() if np.ndim(value)},
            None if shown == n else arrangement.values(np.arange(n) < shown, False),
        )
