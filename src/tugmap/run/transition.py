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
_LONGEST_MOVE, _MOST_GROWTH = 0.03, 1.15  # in a step: of the map's radius, and as a factor on it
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
        moved = advance(system, state, job)
        return replace(moved, positions=_limited(state.positions, moved.positions), fresh=fresh)
    if not left:
        return replace(fresh, step=step, end=state.end, commands=state.commands)
    share = 1 - _still_to_go(left) / _still_to_go(left + 1)
    positions = _between(state.positions, fresh.positions, share)
    return replace(state, positions=positions, step=step, fresh=fresh, readings=fresh.readings)


def _still_to_go(steps: int) -> float:
    """A smoothstep, so that the move starts and ends at rest."""
    part = steps / _MERGING_STEPS
    return part * part * (3 - 2 * part)


def _shape_and_size(positions: Floats) -> tuple[Floats, float]:
    size = float(np.sqrt(2 * np.square(positions, dtype=np.float64).mean())) or 1.0
    return positions / np.float32(size), size


def _between(start: Floats, end: Floats, share: float) -> Floats:
    """Shape and size change apart, since one map may be a hundred times as wide as the other."""
    (first, first_size), (last, last_size) = _shape_and_size(start), _shape_and_size(end)
    return (first + np.float32(share) * (last - first)) * np.float32(first_size ** (1 - share) * last_size**share)


def _limited(start: Floats, end: Floats) -> Floats:
    """A step, cut short if it would look like a jump."""
    (first, first_size), (last, last_size) = _shape_and_size(start), _shape_and_size(end)
    share = min(1.0, _LONGEST_MOVE / _shape_and_size(last - first)[1])
    size = first_size * np.clip(last_size / first_size, 1 / _MOST_GROWTH, _MOST_GROWTH)
    return _shape_and_size(first + np.float32(share) * (last - first))[0] * np.float32(size)
