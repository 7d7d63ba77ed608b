"""Exact Euclidean neighbours of dense points, by comparing every pair."""

import numpy as np

from tugmap.knn.heaps import empty_heaps, replace_worst, sort_heaps
from tugmap.runtime import lanes
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.space.dense_kernels import PANEL, accumulate, empty_tile, interleave, pack, span_of

_LOOK_EVERY = 16  # columns between two looks at whether a tile is already too far


def scan(
    points: Floats, k: int, job: Job, *, rows: Ints | None = None, queries: Floats | None = None
) -> tuple[Ints, Floats]:
    """The k nearest points and their squared distances, for `rows` of `queries` (default: of the points)."""
    source = points if queries is None else queries
    rows = np.arange(len(source)) if rows is None else np.asarray(rows)
    selves = rows.astype(np.int32) if queries is None else np.full(len(rows), -1, np.int32)
    (found, squares), span = empty_heaps(len(rows), k), span_of(points)

    def search(part: range) -> None:
        own = slice(part.start, part.stop)
        asking = source[rows[own]]
        for first in range(0, len(points), span):
            _offer(asking, selves[own], pack(points[first : first + span]), first, squares[own], found[own])
            job.check()
        sort_heaps(squares[own], found[own])

    job.over_rows(len(rows), search, int(np.clip(len(rows) // job.threads + 1, 4, 2048)))
    return found, squares


@inline
def _nearer(tile: tuple, index: int, bound: float) -> int:
    return lanes.less_bits(tile[2 * index], bound) | lanes.less_bits(tile[2 * index + 1], bound) << 8


@kernel
def _offer(queries: Floats, selves: Ints, panels: Floats, first_point: int, squares: Floats, found: Ints) -> None:
    """Offer packed points to the queries' heaps, each query skipping its own row."""
    d, k, last = queries.shape[1], squares.shape[1], len(queries) - 1
    spill, four = np.empty(4 * PANEL, np.float32), np.empty((d, 4), np.float32)
    for a in range(0, len(queries), 4):
        b, c, e = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        interleave(queries, (a, b, c, e), four)
        for panel in range(len(panels)):
            tile, hits, column = empty_tile(), 1, 0
            while hits and column < d:
                until = column + _LOOK_EVERY if column + 2 * _LOOK_EVERY <= d else d
                tile = accumulate(tile, four, panels, panel * d, column, until)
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
                row, point = a + (bit >> 4), first_point + panel * PANEL + (bit & 15)
                if row <= last and spill[bit] < squares[row, 0] and point != selves[row]:
                    replace_worst(squares, found, row, k, spill[bit], point)
