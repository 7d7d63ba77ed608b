"""Pulls towards fixed places: a reference layout, or the centre."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tugmap.forces.moment import Moment, Term
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job


@dataclass(frozen=True)
class Tether:
    """Pull y_i with force `pull` * (R_i - y_i), where R is the reference, turned and scaled to `size` times the map."""

    # The centred reference, and the share of the pull that it can bear. Made when the dial first leaves 0.
    reference: Callable[[Job], tuple[Floats, float]]

    def __call__(self, moment: Moment) -> Term | None:
        if not moment.dials["pull"]:
            return None
        (reference, share), y = self.reference(moment.job), moment.positions
        pull = share * moment.dials["pull"]
        age, turn = moment.memory.get("cache.tether", (0, None))
        if turn is None or age >= moment.dials["refresh"]:
            age, turn = 0, best_turn(reference, y) * np.float32(moment.dials.get("size", 1))
        moment.keep["cache.tether"] = age + 1, turn
        return lambda rows, force: _pull(pull, turn, *(part[rows.start : rows.stop] for part in (reference, y, force)))


@dataclass(frozen=True)
class Gravity:
    """Pull y_i to the origin with force weights_i * y_i."""

    weights: Floats

    def __call__(self, moment: Moment) -> Term:
        def add(rows: range, force: Floats) -> None:
            own = slice(rows.start, rows.stop)
            force[own] -= self.weights[own, None] * moment.positions[own]

        return add


@kernel
def best_turn(reference: Floats, y: Floats, mirror_gain: float = 1.0) -> Floats:
    """The flat 2 x 2 rotation or reflection that best takes the reference to y, times the ratio of their sizes.

    It reflects only if that fits `mirror_gain` times as well.
    """
    xx = xy = yx = yy = map_size = reference_size = 0.0
    for i in range(len(y)):
        u, v, x, height = np.float64(reference[i, 0]), np.float64(reference[i, 1]), y[i, 0], y[i, 1]
        xx, xy, yx, yy = xx + u * x, xy + u * height, yx + v * x, yy + v * height
        map_size += np.float64(x) * x + np.float64(height) * height
        reference_size += u * u + v * v
    # The squared fits of the rotation and the reflection differ by four times the determinant.
    handicap = (1 - mirror_gain * mirror_gain) / 4 * ((xx + yy) ** 2 + (xy - yx) ** 2)
    flip = 1.0 if xx * yy >= xy * yx + handicap else -1.0
    angle = np.arctan2(xy - flip * yx, xx + flip * yy)
    size = np.sqrt(map_size / max(reference_size, 1e-300))
    cos, sin = size * np.cos(angle), size * np.sin(angle)
    return np.array([cos, sin, -flip * sin, flip * cos], np.float32)


@kernel
def _pull(pull: float, turn: Floats, reference: Floats, y: Floats, force: Floats) -> None:
    a, b, c, d, strength = turn[0], turn[1], turn[2], turn[3], np.float32(pull)
    for i in range(len(y)):
        u, v = reference[i, 0], reference[i, 1]
        force[i, 0] += strength * (u * a + v * c - y[i, 0])
        force[i, 1] += strength * (u * b + v * d - y[i, 1])
