"""Exact nearest neighbours on a map.

A counting sort puts the points in the order of a Hilbert curve through a grid, and a full cell gets a grid of its
own, so clumps and far outliers cost one more pass and no more. Runs of that order have bounding boxes, which a search
skips. The order only decides the speed: the answer is exact, with ties going to the lower row.
"""

import numpy as np

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.runtime.simd import if_less, load, repeat, splat, store, total

_RUN = 16  # points under one smallest box
_FULL_CELL = 48  # a cell with more points is sorted again
_FINEST = 7  # a grid has at most 2**7 cells a side, so that its counts stay in the cache
_REACH = 2.2  # the area searched around each point of a run, over that which holds the first one's neighbours


def _hilbert_curve(levels: int) -> Array:
    curve = np.zeros((1, 1), np.uint16)
    for _ in range(levels):
        cells = curve.size
        curve = np.block([[curve.T, curve + cells], [curve[::-1, ::-1].T + 3 * cells, curve + 2 * cells]])
    return np.ascontiguousarray(curve)


_CURVE = _hilbert_curve(_FINEST)


class Grid:
    """The points of a map, (n, 2) and finite, ready for neighbour queries. Building takes a few passes over them."""

    def __init__(self, positions: Floats) -> None:
        self.positions = np.ascontiguousarray(positions, dtype=np.float64)
        self._order, self._sorted = _sort(self.positions, _CURVE)
        self._boxes = _bound(self._order, self._sorted)

    def near(self, places: Floats, k: int, *, skip: Ints) -> Ints:
        """The k rows nearest to each place, nearest first, leaving out that place's row in `skip` (-1 for none)."""
        if not 0 < k <= len(self.positions) - int(np.any(skip >= 0)):
            raise ValueError(f"A map of {len(self.positions)} points cannot give {k} neighbours.")
        return _search(self._order, self._sorted, self._boxes, places, skip.astype(np.int64, copy=False), k)

    def neighbors(self, rows: Ints, k: int) -> Ints:
        """The k nearest other rows of each of `rows`, as (len(rows), k) int32."""
        return self.near(self.positions[rows], k, skip=rows)

    def all_neighbors(self, k: int, job: Job) -> Ints:
        """The k nearest other rows of every row, as (n, k) int32."""
        found = np.empty((len(self.positions), k), np.int32)

        def search(block: range) -> None:
            # A search for one point of each run meaning how far the others have to look, and they look together.
            firsts = self._order[block.start : block.stop : _RUN]
            gaps = self.positions[self.neighbors(firsts, k)[:, -1]] - self.positions[firsts]
            reaches = _REACH * np.einsum("ij,ij->i", gaps, gaps)
            left = _search_runs(self._order, self._sorted, self._boxes, block.start, reaches, found)
            found[left] = self.neighbors(left, k)

        job.over_rows(len(found), search, block=256 * _RUN)
        return found


@inline
def _extent(points: Floats, first: int, last: int) -> tuple[float, float, float, float]:
    left = bottom = np.inf
    right = top = -np.inf
    for i in range(first, last):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        bottom, top = min(bottom, points[i, 1]), max(top, points[i, 1])
    return left, bottom, right, top


@kernel
def _sort(positions: Floats, curve: Array) -> tuple[Ints, Floats]:
    n = len(positions)
    order, points = np.arange(n).astype(np.uint32), positions.copy()
    old_order, old_points, cells = np.empty_like(order), np.empty_like(points), np.empty(n, np.uint16)
    pending = [(0, n)]
    while pending:
        first, last = pending.pop()
        left, bottom, right, top = _extent(points, first, last)
        span = max(right - left, top - bottom)
        if not 1e-300 < span < 1e300:
            continue  # copies of one point, which the stable sort has left in row order
        levels = 2
        while levels < _FINEST and 4 << 2 * levels < last - first:
            levels += 1
        scale = (len(curve) - 0.01) / span
        ends = np.zeros(1 << 2 * levels, np.uint32)
        for i in range(first, last):
            x, y = points[i, 0], points[i, 1]
            cell = curve[np.uint32((x - left) * scale), np.uint32((y - bottom) * scale)] >> 2 * (_FINEST - levels)
            cells[i], old_order[i], old_points[i, 0], old_points[i, 1] = cell, order[i], x, y
            ends[cell] += 1
        start = first
        for cell in range(len(ends)):
            count, ends[cell] = int(np.int64(ends[cell])), start
            if _FULL_CELL < count < last - first:
                pending.append((start, start + count))
            start += count
        for i in range(first, last):
            slot = ends[cells[i]]
            ends[cells[i]] += 1
            order[slot], points[slot, 0], points[slot, 1] = old_order[i], old_points[i, 0], old_points[i, 1]
    return order, points


@kernel
def _bound(order: Ints, points: Floats) -> Floats:
    """Boxes as (left, bottom, right, top, lowest row). Box b holds boxes 2b and 2b + 1; the later half hold runs."""
    runs = 1
    while runs * _RUN < len(points):
        runs *= 2
    boxes = np.empty((2 * runs, 5))
    for run in range(runs):
        first, last = run * _RUN, min((run + 1) * _RUN, len(points))
        box = boxes[runs + run]
        box[0], box[1], box[2], box[3] = _extent(points, first, last)
        lowest = len(points)
        for i in range(first, last):
            lowest = min(lowest, order[i])
        box[4] = lowest
    for b in range(runs - 1, 0, -1):
        for side in range(5):
            one, other = boxes[2 * b, side], boxes[2 * b + 1, side]
            boxes[b, side] = max(one, other) if 2 <= side < 4 else min(one, other)
    return boxes


@inline
def _squared_gap(boxes: Floats, b: int, x: float, y: float) -> float:
    dx = max(boxes[b, 0] - x, x - boxes[b, 2], 0.0)
    dy = max(boxes[b, 1] - y, y - boxes[b, 3], 0.0)
    return float(dx * dx + dy * dy)


@inline
def _before(distance: float, row: float, other_distance: float, other_row: float) -> bool:
    return distance < other_distance or (distance == other_distance and row < other_row)


@kernel
def _search(order: Ints, points: Floats, boxes: Floats, places: Floats, skip: Ints, k: int) -> Ints:
    runs = len(boxes) // 2
    found, best = np.empty((len(places), k), np.int32), np.empty(k)
    stack, gaps = np.empty(64, np.int64), np.empty(64)
    for query in range(len(places)):
        x, y, rows = places[query, 0], places[query, 1], found[query]
        best[:], rows[:] = np.inf, len(points)
        stack[0], gaps[0], depth, filled = 1, 0.0, 1, 0
        while depth:
            depth -= 1
            b = stack[depth]
            if not _before(gaps[depth], boxes[b, 4], best[k - 1], rows[k - 1]):
                continue
            if b < runs:
                one, other = _squared_gap(boxes, 2 * b, x, y), _squared_gap(boxes, 2 * b + 1, x, y)
                nearer = 2 * b + (other < one)
                stack[depth], gaps[depth] = nearer ^ 1, max(one, other)
                stack[depth + 1], gaps[depth + 1] = nearer, min(one, other)
                depth += 2
                continue
            for i in range((b - runs) * _RUN, min((b - runs + 1) * _RUN, len(points))):
                dx, dy, row = points[i, 0] - x, points[i, 1] - y, order[i]
                distance = dx * dx + dy * dy
                if _before(distance, row, best[k - 1], rows[k - 1]) and row != skip[query]:
                    slot, filled = filled, min(filled + 1, k - 1)
                    while slot and _before(distance, row, best[slot - 1], rows[slot - 1]):
                        best[slot], rows[slot] = best[slot - 1], rows[slot - 1]
                        slot -= 1
                    best[slot], rows[slot] = distance, row
    return found


@inline
def _gather(order: Ints, points: Floats, boxes: Floats, run: int, reach: float, near: Floats, stack: Ints) -> int:
    """Write x, y and row of the points in reach of a run's box into `near`, and count them; 0 if they do not fit."""
    runs, count = len(boxes) // 2, 0
    own = runs + run
    stack[0], depth = 1, 1
    while depth:
        depth -= 1
        b = stack[depth]
        dx = max(boxes[b, 0] - boxes[own, 2], boxes[own, 0] - boxes[b, 2], 0.0)
        dy = max(boxes[b, 1] - boxes[own, 3], boxes[own, 1] - boxes[b, 3], 0.0)
        if not dx * dx + dy * dy <= reach:
            continue
        if b < runs:
            stack[depth], stack[depth + 1] = 2 * b, 2 * b + 1
            depth += 2
            continue
        if count + _RUN > near.shape[1]:
            return 0
        for i in range((b - runs) * _RUN, min((b - runs + 1) * _RUN, len(points))):
            near[0, count], near[1, count], near[2, count] = points[i, 0], points[i, 1], order[i]
            count += _squared_gap(boxes, own, points[i, 0], points[i, 1]) <= reach
    return count


@kernel
def _search_runs(order: Ints, points: Floats, boxes: Floats, first: int, reaches: Floats, found: Ints) -> Ints:
    """Fill `found` for the runs from the point `first` on, and return the rows that are left undecided.

    Those have too few or too many points in reach, or a tie among them. Reaches are squared distances.
    """
    k = found.shape[1]
    near, stack = np.empty((3, 16 * (k + _RUN))), np.empty(64, np.int64)
    distances, rows = np.empty(near.shape[1], np.float32), np.empty(near.shape[1])
    ranked = np.empty(near.shape[1], np.int32)
    left, missed = np.empty(len(reaches) * _RUN, order.dtype), 0
    for step, reach in enumerate(reaches):
        start = first + step * _RUN
        count = _gather(order, points, boxes, start // _RUN, 1.001 * reach, near, stack)
        for i in range(start, min(start + _RUN, len(points))):
            x, y, own, close = points[i, 0], points[i, 1], order[i], np.uint64(0)
            for j in range(count):
                dx, dy = near[0, j] - x, near[1, j] - y
                distance = dx * dx + dy * dy
                distances[close], rows[close] = distance, near[2, j]
                close += np.uint64((distance <= reach) & (near[2, j] != own))
            if k <= close <= 5 * k + _RUN and _rank(distances, rows, np.int64(close), ranked):
                for rank in range(k):
                    found[own, rank] = ranked[rank]
            else:
                left[missed], missed = own, missed + 1
    return left[:missed]


@inline
def _rank(distances: Floats, rows: Floats, count: int, ranked: Ints) -> bool:
    """Put the first `count` rows in order, unless some tie. Counting costs less than a sort's mispredicted branches."""
    store(distances, count, splat(np.inf))
    ranks = 0
    for j in range(count):
        nearer, own = splat(0.0), repeat(distances, j)
        for other in range(0, count, 8):
            nearer = nearer + if_less(load(distances, other), own, splat(1.0))
        rank = int(total(nearer))
        ranked[rank], ranks = rows[j], ranks + rank
    return ranks == count * (count - 1) // 2
