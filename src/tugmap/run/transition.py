"""From a dial's turn to the map that a fresh run at the new value gives.

Forces alone do not get there: a formed map keeps the arrangement that the old value gave it. So a fresh run is made
out of sight, several steps to each of the map's. The map first answers the new forces as it stands, then moves over
to the fresh run's positions, and becomes that run.
"""

from dataclasses import replace

import numpy as np

from tugmap.engine.loop import State, System, advance
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job

_IDLE_STEPS = 15  # before the fresh run starts, so that a dial that is still moving wastes no work
_ANSWERING_STEPS, _MERGING_STEPS = 90, 60
STEPS = _ANSWERING_STEPS + _MERGING_STEPS


def begin(state: State, fresh: State) -> State:
    """The state, now on its way to the run that starts as `fresh`."""
    return replace(state, fresh=fresh, arrival=state.step + STEPS, end=max(fresh.end, state.step + STEPS))


def merging(state: State) -> bool:
    """Whether the next step moves the map towards the fresh run, and not by its forces."""
    return state.fresh is not None and state.arrival - state.step <= _MERGING_STEPS


def advance_both(system: System, state: State, job: Job) -> State:
    """A state that has a fresh run, one step later."""
    fresh, step = state.fresh, state.step + 1
    assert fresh is not None
    left = state.arrival - step
    caught_up = min(1.0, (STEPS - left - _IDLE_STEPS) / (_ANSWERING_STEPS - _IDLE_STEPS))
    while fresh.step < caught_up * min(step, fresh.end):
        job.check()
        fresh = advance(system, fresh, job)
    if not merging(state):
        return replace(advance(system, state, job), fresh=fresh)
    if not left:
        return replace(fresh, step=step, end=state.end, commands=state.commands)
    share = 1 - _still_to_go(left) / _still_to_go(left + 1)
    positions = _between(state.positions, fresh.positions, share)
    return replace(state, positions=positions, step=step, fresh=fresh, readings=fresh.readings)


def _still_to_go(steps: int) -> float:
    """A smoothstep, so that the move starts and ends at rest."""
    part = steps / _MERGING_STEPS
    return part * part * (3 - 2 * part)


def _between(start: Floats, end: Floats, share: float) -> Floats:
    """Shape and size change apart, since one map may be a hundred times as wide as the other."""
    sizes = [float(np.sqrt(np.square(y, dtype=np.float64).mean())) or 1.0 for y in (start, end)]
    size = sizes[0] ** (1 - share) * sizes[1] ** share
    return start * np.float32((1 - share) * size / sizes[0]) + end * np.float32(share * size / sizes[1])
