"""Pulls towards fixed places: a reference layout, or the centre."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tugmap.forces.context import StepContext, Term
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

_CELL = 0.45  # of the reference's RMS radius


@dataclass(frozen=True)
class Tether:
    """Pull y_i with force `pull` * (R_i - y_i), where R is the reference, turned and scaled to the map.

    Only the share `own` is a row's own pull, which squeezes its cluster too. The rest is the mean pull of the rows
    that lie near it in the reference, which moves a cluster as a whole.
    """

    # The reference, centred and of RMS radius 1, and the share of the pull that it can bear. Made when first needed.
    reference: Callable[[Job], tuple[Floats, float]]

    def __call__(self, context: StepContext) -> Term | None:
        if not context.dials["pull"]:
            return None
        (reference, share), y = self.reference(context.job), context.positions
        pull, own = share * context.dials["pull"], context.dials["own"]
        age, rotation, means = context.memory.get("cache.pulls", (0, None, None))
        if rotation is None or age >= context.dials["refresh"]:
            age, rotation = 0, procrustes(reference, y)
            means = _mean_offsets(rotation, reference, y)
        context.keep["cache.pulls"] = age + 1, rotation, means
        return lambda rows, force: _pull(
            pull * own,
            pull * (1 - own),
            rotation,
            *(part[rows.start : rows.stop] for part in (reference, y, means, force)),
        )


@dataclass(frozen=True)
class Gravity:
    """Pull y_i to the origin with force weights_i * y_i."""

    weights: Floats

    def __call__(self, context: StepContext) -> Term:
        def add(rows: range, force: Floats) -> None:
            own = slice(rows.start, rows.stop)
            force[own] -= self.weights[own, None] * context.positions[own]

        return add


@kernel
def procrustes(reference: Floats, y: Floats, mirror_gain: float = 1.0) -> Floats:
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
def _mean_offsets(rotation: Floats, reference: Floats, y: Floats) -> Floats:
    """R - y, spread bilinearly over a coarse grid on the reference, averaged at its nodes, and read back."""
    reach = np.float32(0)
    for value in reference.ravel():
        reach = max(reach, abs(value))
    side = int(2 * reach / _CELL) + 3
    nodes, out = np.zeros((side * side, 3)), np.zeros_like(y)
    for reading in (False, True):
        for i in range(len(y)):
            u, v = reference[i, 0], reference[i, 1]
            across, up = (u + reach) / _CELL, (v + reach) / _CELL
            column, row = int(across), int(up)
            dx, dy = u * rotation[0] + v * rotation[2] - y[i, 0], u * rotation[1] + v * rotation[3] - y[i, 1]
            for right in range(2):
                for top in range(2):
                    node = (column + right) * side + row + top
                    weight = (1 - abs(across - column - right)) * (1 - abs(up - row - top))
                    if reading:
                        out[i, 0] += weight * nodes[node, 0]
                        out[i, 1] += weight * nodes[node, 1]
                    else:
                        nodes[node, 0] += weight * dx
                        nodes[node, 1] += weight * dy
                        nodes[node, 2] += weight
        for node in range(len(nodes)):
            nodes[node, 0] /= nodes[node, 2] + 1e-30
            nodes[node, 1] /= nodes[node, 2] + 1e-30
    return out


@kernel
def _pull(
    own: float, shared: float, rotation: Floats, reference: Floats, y: Floats, means: Floats, force: Floats
) -> None:
    a, b, c, d = rotation[0], rotation[1], rotation[2], rotation[3]
    for i in range(len(y)):
        u, v = reference[i, 0], reference[i, 1]
        force[i, 0] += np.float32(own) * (u * a + v * c - y[i, 0]) + np.float32(shared) * means[i, 0]
        force[i, 1] += np.float32(own) * (u * b + v * d - y[i, 1]) + np.float32(shared) * means[i, 1]
