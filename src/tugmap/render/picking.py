"""Which points a pointer means."""

import math

import numpy as np

from tugmap.render.placement import Box
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import kernel

_BANDS = 256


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
