"""Points as one byte a column, which rule out far pairs several times faster than their floats could.

With c the centre of p's cluster, |q - p|² = |q - c|² + |p - c|² - 2 (q - c)·(p - c). Only the directions in that dot
product are rounded, so its error is a small share of |q - c| |p - c| at any scale. That gives a low and a high
estimate. Only the pairs that these cannot rule out are measured exactly: no rounded distance is ever returned.
"""

from typing import NamedTuple

import numpy as np

from tugmap.knn.top_k import empty_lists, insert_square, rank_dense, squared_distance
from tugmap.runtime import simd
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.runtime.simd import Vector
from tugmap.space.kernels import PANEL, squared_distances

# The lengths to which directions are scaled. A query's bytes are shifted to be unsigned, and any two products of such
# a byte with a point's must sum within 16 bits.
_POINT_LENGTH, _QUERY_LENGTH = 126, 90
_SLACK = 180  # four standard deviations of the rounding error in a dot product
_LOW_TO_HIGH = np.float32(2 * _SLACK * 65536)
_WAITING = 6  # times k: points that a query may gather before it must measure them
_TINY = np.float32(1e-36)
# A panel's lines, each of four bytes for sixteen points. After these come the directions, four columns a line.
_SQUARE, _SCALE, _START, _DIRECTIONS = range(4)


class Codes(NamedTuple):
    """Points in clusters, each cluster in whole panels."""

    centres: Floats  # padded with zeros to whole vectors
    starts: Ints  # each cluster's first panel
    ids: Ints  # the point in each slot of the panels, or -1
    panels: Floats


def _padded(rows: Floats) -> Floats:
    """Rows with zeros added, up to a multiple of sixteen rows and of eight columns."""
    out = np.zeros((len(rows) + -len(rows) % PANEL, rows.shape[1] + -rows.shape[1] % 8), np.float32)
    out[: len(rows), : rows.shape[1]] = rows
    return out


def quantize(points: Floats, centres: Floats, order: Ints, firsts: Ints, job: Job) -> Codes:
    """Cluster i has the points order[firsts[i]:firsts[i + 1]]."""
    sizes = np.diff(firsts)
    starts = np.concatenate([[0], np.cumsum(-(-sizes // PANEL))])
    ids = np.full(starts[-1] * PANEL, -1, np.int32)
    ids[np.arange(len(order)) + np.repeat(starts[:-1] * PANEL - firsts[:-1], sizes)] = order
    panels = np.zeros((starts[-1], _DIRECTIONS - (-points.shape[1] // 4), PANEL), np.float32)
    views = panels, panels.view(np.int16), panels.view(np.int8)
    job.over_rows(
        len(centres), lambda part: _write_codes(points, centres, starts, ids, part.start, part.stop, *views), 64
    )
    return Codes(_padded(centres), starts, ids, panels)


@kernel
def _write_codes(
    points: Floats, centres: Floats, starts: Ints, ids: Ints, first: int, last: int,
    floats: Floats, halves: Ints, octets: Ints,
) -> None:  # fmt: skip
    for cluster in range(first, last):
        for slot in range(starts[cluster] * PANEL, starts[cluster + 1] * PANEL):
            panel, lane, point = slot // PANEL, slot % PANEL, ids[slot]
            if point < 0:
                floats[panel, _SQUARE, lane] = np.inf
                continue
            square = squared_distance(points, point, centres, cluster)
            scale = np.sqrt(square + _TINY) / np.float32(_POINT_LENGTH)
            floats[panel, _SQUARE, lane], floats[panel, _SCALE, lane] = square, scale * (2 / 65536)
            halves[panel, _START, 2 * lane] = _SLACK
            for column in range(points.shape[1]):
                code = np.int32(np.rint((points[point, column] - centres[cluster, column]) / scale))
                octets[panel, _DIRECTIONS + (column >> 2), 4 * lane + (column & 3)] = code
                # The sums start where the query's shift will cancel. They may wrap round on the way.
                halves[panel, _START, 2 * lane + (column >> 1 & 1)] -= _QUERY_LENGTH * code


def probe(
    points: Floats, codes: Codes, queries: Floats, selves: Ints, around: Ints, margin: float, k: int
) -> tuple[Ints, Floats]:
    """The k nearest points to each query in the clusters `around`, and their squared distances.

    Query i skips the point selves[i], and any cluster whose centre is farther than the first by `margin` times its
    k-th neighbour, in squares.
    """
    found, squares = empty_lists(len(queries), k)
    queries = _padded(queries)
    to_centres = squared_distances(codes.centres.take(around, axis=0), queries)
    _probe(points, codes, queries, selves, around, to_centres, margin, k, found, squares, squares.copy())
    return found[:, :k], squares[:, :k]


@kernel
def _probe(
    points: Floats, codes: Codes, queries: Floats, selves: Ints, around: Ints, to_centres: Floats,
    margin: float, k: int, found: Ints, squares: Floats, highs: Floats,
) -> None:  # fmt: skip
    """A query's bound is the k-th of its `highs`. Points whose low estimate is within it wait to be measured."""
    centres, starts, ids, panels = codes
    askers, counts = np.empty(len(queries), np.int32), np.empty(len(queries), np.int32)
    bounds = np.empty(len(queries), np.float32)
    for row in range(len(queries)):
        bounds[row], counts[row] = np.inf if row < len(found) else -np.inf, 0
    four, terms, spill = np.empty(queries.shape[1], np.float32), np.empty(12, np.float32), np.empty(64, np.float32)
    room = _WAITING * k + 3 * PANEL
    waiting, lows = np.empty((len(found), room), np.int32), np.empty((len(found), room), np.float32)
    for rank in range(len(around)):
        cluster, count = around[rank], 0
        for first in range(0, len(bounds), 8):
            excess = simd.load(to_centres, rank * len(bounds) + first) - simd.load(to_centres, first)
            asking = simd.less_bits(excess, simd.load(bounds, first) * margin)
            while asking:
                askers[count] = first + simd.lowest_bit(asking)
                asking, count = asking & asking - 1, count + 1
        for group in range(0, count, 4):
            for index in range(4):
                row = askers[min(group + index, count - 1)]
                terms[index] = to_centres[rank, row] if group + index < count else np.inf
                terms[4 + index] = _encode(queries, row, centres, cluster, to_centres[rank, row], four, index)
                terms[8 + index] = bounds[row]
            for panel in range(starts[cluster], starts[cluster + 1]):
                hits = _estimate(four, terms, panels, panel, spill)
                while hits:
                    bit = simd.lowest_bit(hits)
                    hits &= hits - 1
                    index, lane = bit >> 4, bit & 15
                    row, point = askers[group + index], ids[panel * PANEL + lane]
                    if point == selves[row]:
                        continue
                    waiting[row, counts[row]], lows[row, counts[row]] = point, spill[bit]
                    counts[row] += 1
                    insert_square(
                        highs, row, spill[bit] + _LOW_TO_HIGH * panels[panel, _SCALE, lane] * terms[4 + index]
                    )
                    bounds[row] = min(bounds[row], highs[row, k - 1])
                    if counts[row] == room:
                        rank_dense(points, queries, row, _within(waiting, lows, row, room, bounds[row]), found, squares)
                        bounds[row], counts[row] = min(bounds[row], squares[row, k - 1]), 0
                    terms[8 + index] = bounds[row]
    for row in range(len(found)):
        rank_dense(points, queries, row, _within(waiting, lows, row, counts[row], bounds[row]), found, squares)


@inline
def _within(waiting: Ints, lows: Floats, row: int, count: int, bound: float) -> Ints:
    kept = 0
    for slot in range(count):
        waiting[row, kept] = waiting[row, slot]
        kept += lows[row, slot] <= bound
    return waiting[row, :kept]


@inline
def _encode(queries: Floats, row: int, centres: Floats, cluster: int, square: float, four: Floats, index: int) -> float:
    """Write a query's direction from a centre into its quarter of `four`, and return its scale."""
    width, scale = queries.shape[1], np.sqrt(square + _TINY) / np.float32(_QUERY_LENGTH)
    for column in range(0, width, 8):
        gap = simd.load(queries, width * row + column) - simd.load(centres, width * cluster + column)
        simd.store_bytes(four, width * index + column >> 2, gap * (np.float32(1) / scale) + (_QUERY_LENGTH + 0.5))
    return scale


@inline
def _estimate(four: Floats, terms: Floats, panels: Floats, panel: int, spill: Floats) -> int:
    """Spill low estimates of the squared distances from four queries to a panel. Set a bit for each within bounds.

    `terms` holds the queries' squared distances to the centre, then their scales, then their bounds.
    """
    words, top = len(four) >> 2, panel * panels.shape[1] * PANEL
    a0 = b0 = c0 = e0 = simd.load(panels, top + _START * PANEL)
    a1 = b1 = c1 = e1 = simd.load(panels, top + _START * PANEL + 8)
    for word in range(panels.shape[1] - _DIRECTIONS):
        at = top + (_DIRECTIONS + word) * PANEL
        low, high = simd.load(panels, at), simd.load(panels, at + 8)
        a0, a1 = _add_products(a0, a1, low, high, simd.repeat(four, word))
        b0, b1 = _add_products(b0, b1, low, high, simd.repeat(four, words + word))
        c0, c1 = _add_products(c0, c1, low, high, simd.repeat(four, 2 * words + word))
        e0, e1 = _add_products(e0, e1, low, high, simd.repeat(four, 3 * words + word))
    tile, hits = (a0, a1, b0, b1, c0, c1, e0, e1), 0
    for index in range(8):
        at, query = top + 8 * (index & 1), index >> 1
        product = simd.sum_halves(tile[index]) * simd.load(panels, at + _SCALE * PANEL)
        square = simd.load(panels, at + _SQUARE * PANEL) + terms[query] - product * terms[4 + query]
        simd.store(spill, 8 * index, square)
        hits |= simd.less_bits(square, terms[8 + query]) << 8 * index
    return hits


@inline
def _add_products(sum0: Vector, sum1: Vector, low: Vector, high: Vector, query: Vector) -> tuple:
    return simd.add_byte_products(sum0, query, low), simd.add_byte_products(sum1, query, high)
