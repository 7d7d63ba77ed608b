"""Points as one byte a column, which rule out far pairs several times faster than their floats could.

With c the centre of p's cell, |q - p|² = |q - c|² + |p - c|² - 2 (q - c)·(p - c). Only the directions in that dot
product are rounded, so its error is a small share of |q - c| |p - c| at any scale. A pair that may be near, allowing
for that error, is then measured exactly: no rounded distance is ever kept.
"""

from typing import NamedTuple

import numpy as np

from tugmap.knn.heaps import replace_worst, sort_heaps
from tugmap.knn.rows import fetch_row, squared_gap
from tugmap.runtime import lanes, packed
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.runtime.lanes import Lanes
from tugmap.space.dense_kernels import PANEL

# The lengths to which directions are scaled. A query's bytes are shifted to be unsigned, and any two products of such
# a byte with a point's must sum within 16 bits.
_POINT_LENGTH, _QUERY_LENGTH = 126, 90
_SLACK = 180  # four standard deviations of the rounding error in a dot product
_BATCH = 32  # pairs whose floats are fetched from memory together
_TINY = np.float32(1e-36)
# A panel's lines, each of four bytes for sixteen points. After these come the directions, four columns a line.
_SQUARE, _SCALE, _START, _DIRECTIONS = range(4)


class Sketches(NamedTuple):
    """Points in cells, each cell in whole panels."""

    centres: Floats  # padded with zeros to whole lanes
    starts: Ints  # each cell's first panel
    ids: Ints  # the point in each slot of the panels, or -1
    panels: Floats


def padded(rows: Floats) -> Floats:
    """Rows with zeros added, up to a multiple of sixteen rows and of eight columns."""
    out = np.zeros((len(rows) + -len(rows) % PANEL, rows.shape[1] + -rows.shape[1] % 8), np.float32)
    out[: len(rows), : rows.shape[1]] = rows
    return out


def sketch(points: Floats, centres: Floats, order: Ints, firsts: Ints, job: Job) -> Sketches:
    """Cell i has the points order[firsts[i]:firsts[i + 1]]."""
    sizes = np.diff(firsts)
    starts = np.concatenate([[0], np.cumsum(-(-sizes // PANEL))])
    ids = np.full(starts[-1] * PANEL, -1, np.int32)
    ids[np.arange(len(order)) + np.repeat(starts[:-1] * PANEL - firsts[:-1], sizes)] = order
    panels = np.zeros((starts[-1], _DIRECTIONS - (-points.shape[1] // 4), PANEL), np.float32)
    views = panels, panels.view(np.int16), panels.view(np.int8)
    job.over_rows(len(centres), lambda part: _draw(points, centres, starts, ids, part.start, part.stop, *views), 64)
    return Sketches(padded(centres), starts, ids, panels)


@kernel
def _draw(
    points: Floats, centres: Floats, starts: Ints, ids: Ints, first: int, last: int,
    floats: Floats, halves: Ints, codes: Ints,
) -> None:  # fmt: skip
    for cell in range(first, last):
        for slot in range(starts[cell] * PANEL, starts[cell + 1] * PANEL):
            panel, lane, point = slot // PANEL, slot % PANEL, ids[slot]
            if point < 0:
                floats[panel, _SQUARE, lane] = np.inf
                continue
            square = squared_gap(points, point, centres, cell)
            scale = np.sqrt(square + _TINY) / np.float32(_POINT_LENGTH)
            floats[panel, _SQUARE, lane], floats[panel, _SCALE, lane] = square, scale * (2 / 65536)
            halves[panel, _START, 2 * lane] = _SLACK
            for column in range(points.shape[1]):
                code = np.int32(np.rint((points[point, column] - centres[cell, column]) / scale))
                codes[panel, _DIRECTIONS + (column >> 2), 4 * lane + (column & 3)] = code
                # The sums start where the query's shift will cancel. They may wrap round on the way.
                halves[panel, _START, 2 * lane + (column >> 1 & 1)] -= _QUERY_LENGTH * code


@kernel
def probe(
    points: Floats, sketches: Sketches, queries: Floats, selves: Ints, around: Ints, to_centres: Floats,
    margin: float, found: Ints, squares: Floats,
) -> None:  # fmt: skip
    """Find the padded queries' neighbours in the cells `around`, at squared distances `to_centres` (cells, queries).

    A query skips a cell whose centre is farther than the first one's by `margin` times its k-th neighbour, in squares.
    """
    centres, starts, ids, panels = sketches
    askers, bounds = np.empty(len(queries), np.int32), np.empty(len(queries), np.float32)
    for row in range(len(queries)):
        bounds[row] = np.inf if row < len(found) else -np.inf
    four, terms, spill = np.empty(queries.shape[1], np.float32), np.empty(12, np.float32), np.empty(64, np.float32)
    pairs, estimates = np.empty((_BATCH + 4 * PANEL, 2), np.int32), np.empty(_BATCH + 4 * PANEL, np.float32)
    for rank in range(len(around)):
        cell, count, waiting = around[rank], 0, 0
        for first in range(0, len(bounds), 8):
            excess = lanes.load(to_centres, rank * len(bounds) + first) - lanes.load(to_centres, first)
            asking = lanes.less_bits(excess, lanes.load(bounds, first) * margin)
            while asking:
                askers[count] = first + lanes.lowest_bit(asking)
                asking, count = asking & asking - 1, count + 1
        for group in range(0, count, 4):
            for index in range(4):
                row = askers[min(group + index, count - 1)]
                terms[index] = to_centres[rank, row] if group + index < count else np.inf
                terms[4 + index] = _encode(queries, row, centres, cell, to_centres[rank, row], four, index)
                terms[8 + index] = bounds[row]
            for panel in range(starts[cell], starts[cell + 1]):
                hits = _estimate(four, terms, panels, panel, spill)
                while hits:
                    bit = lanes.lowest_bit(hits)
                    hits &= hits - 1
                    row, point = askers[group + (bit >> 4)], ids[panel * PANEL + (bit & 15)]
                    pairs[waiting, 0], pairs[waiting, 1], estimates[waiting] = row, point, spill[bit]
                    waiting += point != selves[row]
                    fetch_row(points, point)
                # None waits past its cell, or which cells a query skips would depend on the other queries.
                if waiting >= _BATCH or (group + 4 >= count and panel + 1 == starts[cell + 1]):
                    for at in range(waiting):
                        row, point = pairs[at, 0], pairs[at, 1]
                        if estimates[at] < bounds[row]:
                            square = squared_gap(points, point, queries, row)
                            if square < bounds[row]:
                                replace_worst(squares, found, row, squares.shape[1], square, point)
                                bounds[row] = squares[row, 0]
                    waiting = 0
                    for index in range(4):
                        terms[8 + index] = bounds[askers[min(group + index, count - 1)]]
    sort_heaps(squares, found)


@inline
def _encode(queries: Floats, row: int, centres: Floats, cell: int, square: float, four: Floats, index: int) -> float:
    """Write a query's direction from a centre into its quarter of `four`, and return its scale."""
    width, scale = queries.shape[1], np.sqrt(square + _TINY) / np.float32(_QUERY_LENGTH)
    for column in range(0, width, 8):
        gap = lanes.load(queries, width * row + column) - lanes.load(centres, width * cell + column)
        packed.store_bytes(four, width * index + column >> 2, gap * (np.float32(1) / scale) + (_QUERY_LENGTH + 0.5))
    return scale


@inline
def _estimate(four: Floats, terms: Floats, panels: Floats, panel: int, spill: Floats) -> int:
    """Spill low estimates of the squared distances from four queries to a panel. Set a bit for each within bounds.

    `terms` holds the queries' squared distances to the centre, then their scales, then their bounds.
    """
    words, top = len(four) >> 2, panel * panels.shape[1] * PANEL
    a0 = b0 = c0 = e0 = lanes.load(panels, top + _START * PANEL)
    a1 = b1 = c1 = e1 = lanes.load(panels, top + _START * PANEL + 8)
    for word in range(panels.shape[1] - _DIRECTIONS):
        at = top + (_DIRECTIONS + word) * PANEL
        low, high = lanes.load(panels, at), lanes.load(panels, at + 8)
        a0, a1 = _add_products(a0, a1, low, high, lanes.repeat(four, word))
        b0, b1 = _add_products(b0, b1, low, high, lanes.repeat(four, words + word))
        c0, c1 = _add_products(c0, c1, low, high, lanes.repeat(four, 2 * words + word))
        e0, e1 = _add_products(e0, e1, low, high, lanes.repeat(four, 3 * words + word))
    tile, hits = (a0, a1, b0, b1, c0, c1, e0, e1), 0
    for index in range(8):
        at, query = top + 8 * (index & 1), index >> 1
        product = packed.sum_halves(tile[index]) * lanes.load(panels, at + _SCALE * PANEL)
        square = lanes.load(panels, at + _SQUARE * PANEL) + terms[query] - product * terms[4 + query]
        lanes.store(spill, 8 * index, square)
        hits |= lanes.less_bits(square, terms[8 + query]) << 8 * index
    return hits


@inline
def _add_products(sum0: Lanes, sum1: Lanes, low: Lanes, high: Lanes, query: Lanes) -> tuple:
    return packed.add_byte_products(sum0, query, low), packed.add_byte_products(sum1, query, high)
