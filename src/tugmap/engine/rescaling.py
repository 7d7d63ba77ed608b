"""The map as a whole: its centre, its size and the way it faces."""

import math
from dataclasses import dataclass

import numpy as np

from tugmap.forces.tether import procrustes
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel

_REGROWTH = 1.05  # a step, for an axis below the floor
_MOST_BOOST = 0.03  # a step
_DRIFT = 0.002  # of the map's size, before it is centred again
_TOO_WIDE = 1e17  # squared distances would overflow


@dataclass(frozen=True)
class Rescaling:
    """Keep a map centred, and help its size along.

    `floor`: under strong attraction a map shrinks without end, one axis faster than the other. The forces are then
    linear, so holding each principal axis's SD at a floor changes only the scale, and the map settles on the two
    leading eigenvectors instead of a line or a dot.

    `boost`: a large map spends most of its steps expanding, since size is its softest mode. So whatever it grew by in
    a step, it grows by this many times more. Where it stops growing by itself, nothing is added.

    `shrink`: a wide map cannot contract by itself when attraction rises, since each cluster collapses where it stands.
    So it is scaled by this factor, down to a size of 1.
    """

    floor: float
    boost: float = 0.0
    shrink: float = 1.0


def rescale(positions: Floats, before: Floats, rescaling: Rescaling | None) -> bool:
    """Apply a rescaling to the positions, in place. False if they are not finite."""
    mean_x, mean_y, xx, xy, yy = _moments(positions.ravel())
    size = math.sqrt(xx + yy)
    if not size < _TOO_WIDE:
        return False
    if rescaling is None:
        return True
    stretch = np.eye(2)
    if (xx + yy) / 2 - math.hypot((xx - yy) / 2, xy) < rescaling.floor**2:
        angle, earlier = math.atan2(2 * xy, xx - yy) / 2, _moments(before.ravel())[2:]
        for axis in ((math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))):
            now, then = (_spread(axis, *covariance) for covariance in ((xx, xy, yy), earlier))
            if 1e-6 * size < now < rescaling.floor:  # an axis a million times shorter than the other is only rounding
                stretch += (max(1.0, min(rescaling.floor, then * _REGROWTH) / now) - 1) * np.outer(axis, axis)
    elif rescaling.shrink < 1 < size:
        stretch *= max(rescaling.shrink, 1 / size)
    elif rescaling.boost:
        growth = size / (math.sqrt(sum(_moments(before.ravel())[2::2])) or size) - 1
        stretch *= 1 + min(max(rescaling.boost * growth, 0), _MOST_BOOST)
    elif math.hypot(mean_x, mean_y) < _DRIFT * size:
        return True
    _transform(positions.ravel(), np.float32(mean_x), np.float32(mean_y), stretch.astype(np.float32))
    return True


def align(positions: Floats, guide: Floats) -> None:
    """Turn or mirror the positions in place, about their mean, to match a guide."""
    centred = positions - positions.mean(axis=0)
    a, b, c, d = procrustes(centred, guide - guide.mean(axis=0))
    if size := math.hypot(a, b):
        positions += centred[:, :1] * [a / size - 1, b / size] + centred[:, 1:] * [c / size, d / size - 1]


def _spread(axis: tuple[float, float], xx: float, xy: float, yy: float) -> float:
    return math.sqrt(max(0.0, xx * axis[0] ** 2 + 2 * xy * axis[0] * axis[1] + yy * axis[1] ** 2))


@kernel
def _moments(flat: Floats) -> tuple[float, float, float, float, float]:
    n = len(flat) // 2
    sx = sy = xx = xy = yy = 0.0
    for i in range(n):
        x, y = np.float64(flat[2 * i]), np.float64(flat[2 * i + 1])
        sx, sy, xx, xy, yy = sx + x, sy + y, xx + x * x, xy + x * y, yy + y * y
    sx, sy = sx / n, sy / n
    return sx, sy, abs(xx / n - sx * sx), xy / n - sx * sy, abs(yy / n - sy * sy)


@kernel
def _transform(flat: Floats, mean_x: float, mean_y: float, stretch: Floats) -> None:
    a, b, d = stretch[0, 0], stretch[0, 1], stretch[1, 1]
    for i in range(len(flat) // 2):
        x, y = flat[2 * i] - mean_x, flat[2 * i + 1] - mean_y
        flat[2 * i], flat[2 * i + 1] = a * x + b * y, b * x + d * y
