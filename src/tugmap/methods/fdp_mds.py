"""Force-directed MDS (Lespinats, Giron and Fertil 2005): choose prototypes, place them on springs, learn the space."""

from dataclasses import replace
from functools import partial
from typing import Annotated, TypedDict

import numpy as np

from tugmap.engine.loop import Phase, State, System
from tugmap.engine.updaters import Damped
from tugmap.forces.springs import Stiffness
from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan
from tugmap.methods.prototypes import Prototypes, PrototypeSettings, learning_steps
from tugmap.methods.starts import start_to_scale
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job
from tugmap.settings import Config, Dial, Setting, choice, declared, number

_CHOOSING, _PLACING, _COOLING = 30, 420, 150  # steps; `steps` stretches all three alike
_OPENING_REACH = 0.9


class FDPDials(TypedDict, total=False):
    """The live settings."""

    reach: Annotated[
        float,
        Setting(
            "How far FDP-MDS's springs stay stiff: 0 keeps near distances, 1 far ones.",
            0.1,
            number(0, 1),
            Dial("reach", 0, 1),
        ),
    ]
    steepness: Annotated[
        float,
        Setting(
            "How sharply stiffness falls with distance.", 1.0, number(0.01, 100), Dial("steepness", 0.25, 4, log=True)
        ),
    ]
    temperature: Annotated[
        float, Setting("The random force on strained points.", 0.5, number(0, 100), Dial("temperature", 0, 1.5))
    ]


class FDPSettings(FDPDials, PrototypeSettings, total=False):
    """All that FDP-MDS takes."""

    stiffness: Annotated[
        str,
        Setting(
            "Whether a spring's stiffness follows its 'data' distance, or the 'smaller' of its data and map distances.",
            "smaller",
            choice("smaller", "data"),
        ),
    ]


def prepare(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space = cache.space(job)
    job.stage("choosing prototypes")
    prototypes = Prototypes.choose(space, settings.prototypes, settings.seed, job)
    positions = start_to_scale(cache, settings, prototypes.mean, job)
    if settings.init is None and space.metric == "haversine":  # it only sets which way the map faces: north up
        x, y, z = np.asarray(space.points).T
        positions = np.column_stack([np.arctan2(y, x), np.arcsin(np.clip(z, -1, 1))])
    positions = positions[prototypes.order].astype(np.float32)
    system = System(prototypes.forces(cache, settings.seed), Damped(0.7, 0.5), partial(schedule, prototypes, positions))
    return Plan(
        prototypes.order,
        positions,
        system,
        lambda new, positions, now, job: prototypes.place(new, positions, stiffness(prototypes, now), job),
        space.unit,
        {"prototypes": prototypes},
    )


def stiffness(prototypes: Prototypes, settings: Config) -> Stiffness:
    """The stiffness curve that the dials set."""
    return Stiffness.against(prototypes.mean, prototypes.spread, settings)


def schedule(prototypes: Prototypes, start: Floats, state: State) -> Phase:
    settings, count = state.settings, prototypes.count
    pace = 1.0
    if settings.steps is not None:
        pace = max(settings.steps - prototypes.learning_steps, 0) / (_CHOOSING + _PLACING + _COOLING)
    one_by_one = settings.init is None
    choosing, placing = int(_CHOOSING * pace) * one_by_one, int(_PLACING * pace)
    placed = max(state.memory.get("placed", 0), min(count, 2) if one_by_one and placing else count)
    if phase := prototypes.learning(state, stiffness(prototypes, settings), placed):
        return phase
    dials = {"curve": Stiffness(), "sprung": 0, "arriving": range(0)}
    if state.step < choosing:  # they appear, in the order chosen, on the principal axes
        return Phase("choosing prototypes", dials, _grown(count, (state.step + 1) / choosing))

    # Stiff long springs fix the outline first; a given start already has one.
    done = min(1.0, (state.step - choosing + 1) / placing) if placing else 1.0
    opening = max(_OPENING_REACH, settings.reach) if isinstance(settings.init, str | None) else settings.reach
    curve = stiffness(prototypes, settings.changed(reach=min(1, opening * (1 - done) + settings.reach * done)))
    left = (state.end - prototypes.learning_steps - state.step) / max(1, _COOLING * min(pace, 1))
    sprung = min(placed, count)
    dials.update(curve=curve, sprung=sprung, temperature=settings.temperature * float(np.clip(left / 0.7 - 0.4, 0, 1)))
    phase = Phase("placing prototypes" if done < 1 or sprung < count else "cooling", dials, placed)
    if sprung < count:
        arrivals = {"anchors": sprung, "arriving": range(sprung, _grown(count, done))}
        phase = replace(phase, dials=dials | arrivals, guide=start[: max(sprung, _grown(count, done))])
    return phase


def _grown(count: int, done: float) -> int:
    """From three prototypes to all, by a fixed ratio a step."""
    return min(count, round(3 * (count / 3) ** done))


FDP_MDS = Method(
    "fdp-mds",
    "FDP-MDS",
    prepare,
    settings=declared(FDPSettings),
    defaults={"init": None},
    steps=lambda settings, n: _CHOOSING + _PLACING + _COOLING + learning_steps(n, settings.prototypes),
    wake_steps=300,
    needs="distances",
    keeps_units=True,
)
