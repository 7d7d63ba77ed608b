"""The inner loop of dense Euclidean search: four queries against sixteen points at a time.

Distances are summed from differences, not from dot products: they stay accurate far from the origin, duplicates are
exactly 0 apart, and no BLAS can change their last bits.
"""

import numpy as np

from tugmap.runtime import lanes
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel

PANEL = 16
_LOOK_EVERY = 16  # columns between two looks at whether a tile is already too far


def pack(points: Floats, ids: Ints) -> Floats:
    """The points `ids` as panels of shape (-1, d, 16). An id of -1, and the padding, lie infinitely far away."""
    panels = np.empty((-(-len(ids) // PANEL), points.shape[1], PANEL), np.float32)
    _pack(points, ids.astype(np.int32, copy=False), panels)
    return panels


@kernel
def _pack(points: Floats, ids: Ints, panels: Floats) -> None:
    for slot in range(len(panels) * PANEL):
        row = ids[slot] if slot < len(ids) else -1
        for column in range(points.shape[1]):
            panels[slot // PANEL, column, slot % PANEL] = points[row, column] if row >= 0 else np.inf


@kernel
def all_distances(queries: Floats, panels: Floats, out: Floats) -> None:
    """Squared distances from every query to every packed point, into `out` of shape (queries, slots)."""
    d, last, slots = queries.shape[1], len(queries) - 1, out.shape[1]
    four = np.empty((d, 4), np.float32)
    for first in range(0, len(queries), 4):
        rows = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
        _interleave(queries, rows, four)
        for panel in range(len(panels)):
            tile = _accumulate(_empty_tile(), four, panels, panel * d, 0, d)
            for index in range(4):
                lanes.store(out, rows[index] * slots + panel * PANEL, tile[2 * index])
                lanes.store(out, rows[index] * slots + panel * PANEL + 8, tile[2 * index + 1])


@inline
def _interleave(queries: Floats, rows: tuple, four: Floats) -> None:
    """Four queries, column by column, so that the inner loop walks through them with one pointer."""
    for index in range(4):
        query = queries[rows[index]]
        for column in range(len(query)):
            four[column, index] = query[column]


@inline
def _empty_tile() -> tuple:
    zero = lanes.splat(0.0)
    return zero, zero, zero, zero, zero, zero, zero, zero


@inline
def _accumulate(tile: tuple, four: Floats, panels: Floats, panel_start: int, first: int, last: int) -> tuple:
    a0, a1, b0, b1, c0, c1, e0, e1 = tile
    for column in range(first, last):
        low = lanes.load(panels, (panel_start + column) * PANEL)
        high = lanes.load(panels, (panel_start + column) * PANEL + 8)
        a0, a1 = _add_squares(a0, a1, low, high, lanes.repeat(four, 4 * column))
        b0, b1 = _add_squares(b0, b1, low, high, lanes.repeat(four, 4 * column + 1))
        c0, c1 = _add_squares(c0, c1, low, high, lanes.repeat(four, 4 * column + 2))
        e0, e1 = _add_squares(e0, e1, low, high, lanes.repeat(four, 4 * column + 3))
    return a0, a1, b0, b1, c0, c1, e0, e1


@inline
def _add_squares(sum0: lanes.Lanes, sum1: lanes.Lanes, low: lanes.Lanes, high: lanes.Lanes, at: lanes.Lanes) -> tuple:
    gap0, gap1 = low - at, high - at
    return sum0 + gap0 * gap0, sum1 + gap1 * gap1


@inline
def _nearer(tile: tuple, index: int, bound: float) -> int:
    return lanes.less_bits(tile[2 * index], bound) | lanes.less_bits(tile[2 * index + 1], bound) << 8


@inline
def replace_worst(squares: Floats, found: Ints, row: int, size: int, square: float, point: int) -> None:
    """Sift a new entry down from the root of a row's max-heap."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += squares[row, min(child + 1, size - 1)] > squares[row, child]
        if squares[row, child] <= square:
            break
        squares[row, at], found[row, at] = squares[row, child], found[row, child]
        at = child
    squares[row, at], found[row, at] = square, point


@kernel
def offer(queries: Floats, selves: Ints, askers: Ints, panels: Floats, ids: Ints, squares: Floats, found: Ints) -> None:
    """Offer packed points to the heaps (`squares`, `found`) of the queries `askers`, each skipping its own id."""
    d, k = queries.shape[1], squares.shape[1]
    spill, four = np.empty(4 * PANEL, np.float32), np.empty((d, 4), np.float32)
    for group in range(0, len(askers), 4):
        size = min(4, len(askers) - group)
        a, b = askers[group], askers[group + min(1, size - 1)]
        c, e = askers[group + min(2, size - 1)], askers[group + size - 1]
        _interleave(queries, (a, b, c, e), four)
        for panel in range(len(panels)):
            tile, hits, column = _empty_tile(), 1, 0
            while hits and column < d:
                until = column + _LOOK_EVERY if column + 2 * _LOOK_EVERY <= d else d
                tile = _accumulate(tile, four, panels, panel * d, column, until)
                hits = _nearer(tile, 0, squares[a, 0]) | _nearer(tile, 1, squares[b, 0]) << 16
                hits |= _nearer(tile, 2, squares[c, 0]) << 32 | _nearer(tile, 3, squares[e, 0]) << 48
                column = until
            if not hits:
                if squares[a, 0] + squares[b, 0] + squares[c, 0] + squares[e, 0] == 0:
                    break  # nothing beats k duplicates
                continue
            for index in range(8):
                lanes.store(spill, 8 * index, tile[index])
            while hits:
                bit = lanes.lowest_bit(hits)
                hits &= hits - 1
                if bit >> 4 >= size:
                    break
                row, point = askers[group + (bit >> 4)], ids[panel * PANEL + (bit & 15)]
                if spill[bit] < squares[row, 0] and point != selves[row]:
                    replace_worst(squares, found, row, k, spill[bit], point)


@kernel
def sort_heaps(squares: Floats, found: Ints) -> None:
    """Turn each row's heap into ascending order."""
    for row in range(len(squares)):
        for size in range(squares.shape[1] - 1, 0, -1):
            square, point = squares[row, size], found[row, size]
            squares[row, size], found[row, size] = squares[row, 0], found[row, 0]
            replace_worst(squares, found, row, size, square, point)
