"""Ways to turn a force into a move. Each reads its arrays from the context's memory, and keeps new ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tugmap.engine.loop import ForceOn
from tugmap.forces.context import StepContext
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel

_LONGEST_MOVE = np.float32(5)


def _move(
    context: StepContext, force_on: ForceOn, rule: Callable[..., None], constants: tuple, starts: dict[str, int]
) -> Floats:
    """Apply `rule(constants, force, old, new)` to all rows; old and new are (positions, *the named arrays), flat."""
    y = context.positions
    old = (y, *(context.memory[name] if name in context.memory else np.full_like(y, at) for name, at in starts.items()))
    new = tuple(np.empty_like(y) for _ in old)
    values = tuple(np.float32(constant) for constant in constants)

    def move(rows: range) -> None:
        before, after = (tuple(array[rows.start : rows.stop].ravel() for array in arrays) for arrays in (old, new))
        rule(values, force_on(rows).ravel(), before, after)

    context.job.share_rows(len(y), move)
    context.keep.update(zip(starts, new[1:], strict=True))
    return new[0]


def gains(context: StepContext, force_on: ForceOn) -> Floats:
    """t-SNE's momentum descent, with a gain for each coordinate that grows while it keeps its direction."""
    starts = {"velocity": 0, "cache.gain": 1}  # gains that suited the old forces would throw the map apart
    return _move(context, force_on, _gains, (context.dials["rate"], context.dials["momentum"]), starts)


@kernel
def _gains(constants: tuple, force: Floats, old: tuple, new: tuple) -> None:
    (rate, momentum), (y, velocity, gain), (new_y, new_velocity, new_gain) = constants, old, new
    for at in range(len(y)):
        grown, shrunk = gain[at] + np.float32(0.2), gain[at] * np.float32(0.8) + np.float32(0.01)
        new_gain[at] = grown if (force[at] > 0) == (velocity[at] > 0) and force[at] != 0 else shrunk
    for at in range(len(y)):
        move = momentum * velocity[at] + rate * new_gain[at] * force[at]
        move = _LONGEST_MOVE if move > _LONGEST_MOVE else move
        new_velocity[at] = -_LONGEST_MOVE if move < -_LONGEST_MOVE else move
    for at in range(len(y)):
        new_y[at] = y[at] + new_velocity[at]


@dataclass(frozen=True)
class Adam:
    """Kingma and Ba's Adam: each coordinate moves by about `rate`, along a running mean of its force."""

    mean_decay: float
    square_decay: float

    def __call__(self, context: StepContext, force_on: ForceOn) -> Floats:
        steps = context.step + 1
        rate = context.dials["rate"] * math.sqrt(1 - self.square_decay**steps) / (1 - self.mean_decay**steps)
        return _move(context, force_on, _adam, (rate, self.mean_decay, self.square_decay), {"mean": 0, "square": 0})


@kernel
def _adam(constants: tuple, force: Floats, old: tuple, new: tuple) -> None:
    (rate, first, second), (y, mean, square), (new_y, new_mean, new_square) = constants, old, new
    for at in range(len(y)):
        new_mean[at] = force[at] + first * (mean[at] - force[at])
    for at in range(len(y)):
        new_square[at] = force[at] ** 2 + second * (square[at] - force[at] ** 2)
    for at in range(len(y)):
        new_y[at] = y[at] + rate * new_mean[at] / (np.sqrt(new_square[at]) + np.float32(1e-7))


@dataclass(frozen=True)
class AdaptiveSpeed:
    """ForceAtlas2's rule: one speed for the map, set by how much its points swing, and a brake on each that does."""

    masses: Floats

    def __call__(self, context: StepContext, force_on: ForceOn) -> Floats:
        y, n = context.positions, len(context.positions)
        before = context.memory["force"] if "force" in context.memory else np.zeros_like(y)
        force, swings = np.empty_like(y), np.empty(n, np.float32)

        def measure(rows: range) -> tuple[float, float]:
            own = slice(rows.start, rows.stop)
            force[own] = force_on(rows)
            return _swing(force[own], before[own], self.masses[own], swings[own])

        swing, traction = np.sum(context.job.over_rows(n, measure, 8192), axis=0) + 1e-30
        speed, efficiency = context.memory.get("speed", (1.0, 1.0))
        estimate = 0.05 * math.sqrt(n)
        jitter = max(math.sqrt(estimate), min(10, estimate * traction / n**2))
        if swing > 2 * traction:
            jitter, efficiency = max(jitter, 1), efficiency / 2 if efficiency > 0.05 else efficiency
        target = jitter * efficiency * traction / swing
        if swing > jitter * traction:
            efficiency *= 0.7 if efficiency > 0.05 else 1
        elif speed < 1000:
            efficiency *= 1.3
        speed = float(min(target, 1.5 * speed, 1e6))
        context.keep.update(force=force, speed=(speed, float(min(efficiency, 1e6))))
        return _braked(y, force, swings, np.float32(speed))


@kernel
def _swing(force: Floats, before: Floats, masses: Floats, swings: Floats) -> tuple[float, float]:
    swing = traction = 0.0
    for i in range(len(force)):
        swings[i] = masses[i] * np.sqrt((force[i, 0] - before[i, 0]) ** 2 + (force[i, 1] - before[i, 1]) ** 2)
        swing += swings[i]
        traction += masses[i] * np.sqrt((force[i, 0] + before[i, 0]) ** 2 + (force[i, 1] + before[i, 1]) ** 2)
    return swing, traction / 2


@kernel
def _braked(y: Floats, force: Floats, swings: Floats, speed: float) -> Floats:
    moved = np.empty_like(y)
    for i in range(len(y)):
        pace = speed / (np.float32(1) + np.sqrt(speed * swings[i]))
        moved[i, 0], moved[i, 1] = y[i, 0] + pace * force[i, 0], y[i, 1] + pace * force[i, 1]
    return moved


@dataclass(frozen=True)
class Damped:
    """Damped springs: v = damping * v + rate * force for the leading `sprung` rows. The others move by their force."""

    damping: float
    rate: float

    def __call__(self, context: StepContext, force_on: ForceOn) -> Floats:
        move = force_on(range(len(context.positions)))
        sprung, before = context.dials["sprung"], context.memory.get("velocity", move[:0])
        move[:sprung] *= np.float32(self.rate)
        move[: min(sprung, len(before))] += np.float32(self.damping) * before[:sprung]
        context.keep["velocity"] = move[:sprung].copy()
        return context.positions + move
