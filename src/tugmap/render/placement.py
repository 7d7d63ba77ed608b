"""Where the points of one map lie, how far they extend, and how large they should be drawn."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tugmap.runtime.arrays import Floats, Ints

_MARGIN = 0.035
_SAMPLE = 2048


class Box(NamedTuple):
    """A rectangle of the map."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        """The length along x."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """The length along y."""
        return self.top - self.bottom

    def widened(self, aspect: float) -> "Box":
        """The smallest box around this one whose width is `aspect` times its height."""
        dx, dy = max(0, self.height * aspect - self.width) / 2, max(0, self.width / aspect - self.height) / 2
        return Box(self.left - dx, self.bottom - dy, self.right + dx, self.top + dy)


@dataclass(frozen=True, eq=False)
class Placement:
    """`positions` is (n, 2) float32, NaN for hidden points. `box` holds them all with a margin, and is never flat.

    `radius`, in map units, is the size at which points in the denser parts just begin to overlap.
    """

    positions: Floats
    box: Box
    radius: float


def place(positions: Floats) -> Placement:
    """Measure a map."""
    positions = np.ascontiguousarray(positions, np.float32)
    axes = np.ascontiguousarray(positions.T)  # NumPy reduces contiguous rows several times as fast
    (left, bottom), (right, top) = np.fmin.reduce(axes, axis=1).tolist(), np.fmax.reduce(axes, axis=1).tolist()
    if math.isnan(left):  # nothing is shown yet
        left = bottom = right = top = 0.0
    margin = _MARGIN * (max(right - left, top - bottom) or max(1.0, abs(left), abs(bottom)))
    box = Box(left - margin, bottom - margin, right + margin, top + margin)
    return Placement(positions, box, _radius(positions, box))


def bounds(placement: Placement, rows: Ints) -> Box | None:
    """The smallest box that holds some rows; None if none is shown."""
    axes = np.ascontiguousarray(placement.positions[rows].T)
    if np.isnan(axes).all():
        return None
    return Box(*np.nanmin(axes, axis=1).tolist(), *np.nanmax(axes, axis=1).tolist())


@lru_cache(maxsize=8)
def sample_rows(n: int) -> Ints:
    """The same few rows every time, so that what is measured on them does not flicker."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, _SAMPLE), replace=False))


def _radius(positions: Floats, box: Box) -> float:
    sample = positions[sample_rows(len(positions))].astype(np.float64)
    sample = sample[np.isfinite(sample[:, 0])]
    side = max(box.width, box.height)
    if not len(sample):
        return side
    cells = max(2, int(math.sqrt(len(sample)) / 1.5))
    column, row = ((sample - (box.left, box.bottom)) * (cells / side)).astype(np.intp).T
    cell = row * cells + column
    company = np.sort(np.bincount(cell)[cell])[len(cell) * 2 // 3]
    points_in_cell = company * len(positions) / min(len(positions), _SAMPLE)
    return 0.56 * side / cells / math.sqrt(points_in_cell)
