"""Where the points of a map lie: their extent and size, how two maps are aligned, and which points a pointer means."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tugmap.forces.tether import procrustes
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import kernel

_MARGIN = 0.035
_SAMPLE = 2048
_CLEAR_GAIN = 1.25
_BANDS = 256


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

    def to_pixels(self, x: Floats, y: Floats, width: float, height: float) -> tuple[Floats, Floats]:
        """Map coordinates as those of an image of this box, from its top left."""
        return (x - np.float64(self.left)) * (width / self.width), (np.float64(self.top) - y) * (height / self.height)


@dataclass(frozen=True, eq=False)
class MapGeometry:
    """`positions` is (n, 2) float32, NaN for hidden points. `box` holds them all with a margin, and is never flat.

    `radius`, in map units, is the size at which points in the denser parts just begin to overlap.
    """

    positions: Floats
    box: Box
    radius: float


def geometry_of(positions: Floats) -> MapGeometry:
    """Measure a map."""
    positions = np.ascontiguousarray(positions, np.float32)
    axes = np.ascontiguousarray(positions.T)  # NumPy reduces contiguous rows several times as fast
    (left, bottom), (right, top) = np.fmin.reduce(axes, axis=1).tolist(), np.fmax.reduce(axes, axis=1).tolist()
    if math.isnan(left):  # nothing is shown yet
        left = bottom = right = top = 0.0
    margin = _MARGIN * (max(right - left, top - bottom) or max(1.0, abs(left), abs(bottom)))
    box = Box(left - margin, bottom - margin, right + margin, top + margin)
    return MapGeometry(positions, box, _radius(positions, box))


def bounds(geometry: MapGeometry, rows: Ints) -> Box | None:
    """The smallest box that holds some rows; None if none is shown."""
    axes = np.ascontiguousarray(geometry.positions[rows].T)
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
    crowding = np.sort(np.bincount(cell)[cell])[len(cell) * 2 // 3]
    points_in_cell = crowding * len(positions) / min(len(positions), _SAMPLE)
    return 0.56 * side / cells / math.sqrt(points_in_cell)


class RigidTransform(NamedTuple):
    """An optional mirroring in the x axis, then a rotation, given as a complex number of length 1."""

    rotation: complex = 1
    mirrored: bool = False

    def apply(self, positions: Floats) -> Floats:
        """The turned (n, 2) float32 positions."""
        if self == RigidTransform():
            return positions
        points = as_complex(positions)
        turned = (points.conj() if self.mirrored else points) * np.complex64(self.rotation)
        return turned.view(np.float32).reshape(-1, 2)

    def undo(self, positions: Floats) -> Floats:
        """Where turned positions were before."""
        return (self if self.mirrored else RigidTransform(self.rotation.conjugate())).apply(positions)


def align_to(positions: Floats, reference: Floats, previous: RigidTransform | None = None) -> RigidTransform:
    """The Procrustes fit of `positions` to `reference`, without the scaling, on a sample of rows.

    While maps are moving, pass the `previous` fit: a map is then mirrored only for a clear gain, and not rotated by
    less than a degree, so that the panel neither flips back and forth nor trembles.
    """
    rows = sample_rows(len(positions))
    rows = rows[np.isfinite(positions[rows, 0]) & np.isfinite(reference[rows, 0])]
    if not len(rows):
        return previous or RigidTransform()
    ours, theirs = _centred(positions[rows]), _centred(reference[rows])
    if not (ours.any() and theirs.any()):
        return previous or RigidTransform()
    mirror_gain = 1.0 if previous is None else _CLEAR_GAIN ** (-1 if previous.mirrored else 1)
    a, b, c, d = procrustes(ours, theirs, mirror_gain).astype(np.float64)
    rotation = complex(a, b)
    fit = RigidTransform(rotation / abs(rotation) if rotation else 1, bool(a * d < b * c))
    if previous and previous.mirrored == fit.mirrored and abs(fit.rotation - previous.rotation) < np.radians(1):
        return previous
    return fit


def _centred(positions: Floats) -> Floats:
    """And scaled to fit float32, whatever the map's units."""
    offsets = positions - positions.mean(axis=0, dtype=np.float64)
    return np.ascontiguousarray(offsets / (np.abs(offsets).max() or 1), np.float32)


def as_complex(positions: Floats) -> Array:
    """(n, 2) positions as n complex numbers, uncopied where they allow."""
    return np.ascontiguousarray(positions, np.float32).view(np.complex64)[:, 0]


def nearest_row(positions: Floats, x: float, y: float, reach: float) -> int | None:
    """The row nearest to (x, y), if one is within `reach`."""
    row = _nearest(positions, float(x), float(y), float(reach))
    return None if row < 0 else row


def rows_inside(positions: Floats, outline: Floats) -> Array:
    """A mask of the rows inside an (m, 2) polygon, by the even-odd rule."""
    inside = np.zeros(len(positions), np.bool_)
    if len(outline) < 3 or not np.ptp(outline[:, 1]) > 0:
        return inside
    # A point is tested only against the edges that cross its horizontal band, however long the lasso.
    edges = np.hstack([outline, np.roll(outline, 1, axis=0)]).astype(np.float64)
    bottom, per_unit = edges[:, 1].min(), _BANDS / np.ptp(edges[:, 1])
    lowest, highest = np.floor((np.sort(edges[:, 1::2], axis=1) - bottom) * per_unit).T
    bands = np.arange(_BANDS + 1)[:, None]
    band, edge = np.nonzero((lowest <= bands) & (bands <= highest))
    _cross(positions, edges[edge], np.searchsorted(band, np.arange(_BANDS + 2)), bottom, per_unit, inside)
    return inside


def rows_within(positions: Floats, window: Box) -> Ints:
    """The rows in a rectangle."""
    x, y = positions.T
    return np.flatnonzero((x >= window.left) & (x <= window.right) & (y >= window.bottom) & (y <= window.top))


def thinned(positions: Floats, rows: Ints, spacing: float) -> Ints:
    """The first of `rows` in each square of about this side. The squares are fixed to the map, so a pan keeps them."""
    if not len(rows):
        return rows
    cells = np.floor(positions[rows].T / np.float64(2.0 ** round(math.log2(spacing))))
    column, line = (cells - cells.min(axis=1, keepdims=True)).astype(np.intp)
    first = np.full((column.max() + 1) * (line.max() + 1), len(positions))
    np.minimum.at(first, column * (line.max() + 1) + line, rows)
    return np.sort(first[first < len(positions)])


@kernel
def _nearest(positions: Floats, x: float, y: float, reach: float) -> int:
    found, least = -1, reach * reach
    for i in range(len(positions)):
        squared = (positions[i, 0] - x) ** 2 + (positions[i, 1] - y) ** 2
        if squared < least:
            found, least = i, squared
    return found


@kernel
def _cross(positions: Floats, edges: Floats, starts: Array, bottom: float, per_unit: float, inside: Array) -> None:
    for i in range(len(positions)):
        x, y = positions[i, 0], positions[i, 1]
        band = (y - bottom) * per_unit
        if 0 <= band <= _BANDS:
            for e in range(starts[int(band)], starts[int(band) + 1]):
                x0, y0, x1, y1 = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
                if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
                    inside[i] = not inside[i]
