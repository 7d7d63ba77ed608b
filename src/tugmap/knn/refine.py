"""Improve neighbour lists by looking at the neighbours' neighbours. Each row writes only its own list."""

import numpy as np

from tugmap.knn.heaps import replace_worst, sort_heaps
from tugmap.knn.rows import fetch_row, squared_gap
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

_WIDTH = 12  # neighbours followed in each direction
_AHEAD = 8  # rows on their way from memory


def refine(points: Floats, found: Ints, squares: Floats, order: Ints, job: Job) -> None:
    """One round, in place. In `order`, adjacent rows are near one another, and so share the rows they look at."""
    links = _both_ways(found, min(_WIDTH, found.shape[1]))

    def improve(part: range) -> None:
        rows = order[part.start : part.stop]
        heaps = squares[rows, ::-1].copy(), found[rows, ::-1].copy()  # a falling list is a heap
        _look_around(points, links, rows, *heaps)
        sort_heaps(*heaps)
        squares[rows], found[rows] = heaps

    job.over_rows(len(order), improve, 2048, report=True)


@kernel
def _both_ways(found: Ints, width: int) -> Ints:
    """Each row's first neighbours, then the rows that rank it highest; a row pads its list with itself."""
    links, counts = np.empty((len(found), 2 * width), np.int32), np.full(len(found), width, np.int32)
    for row in range(len(found)):
        for slot in range(2 * width):
            links[row, slot] = found[row, slot] if slot < width else row
    for rank in range(width):
        for row in range(len(found)):
            other = found[row, rank]
            if counts[other] < 2 * width:
                links[other, counts[other]] = row
                counts[other] += 1
    return links


@kernel
def _look_around(points: Floats, links: Ints, rows: Ints, squares: Floats, found: Ints) -> None:
    k, reach = found.shape[1], links.shape[1]
    seen = np.full(1 << 13, -1, np.int32)  # a lossy set: a collision only costs a second look
    fresh, lengths = np.empty(reach * (reach + 1) + 1, np.int32), np.empty(reach * (reach + 1), np.float32)
    for at, row in enumerate(rows):
        count = 0
        for step in range(-1, reach):
            for other in links[row if step < 0 else links[row, step]]:
                fresh[count] = other
                count += seen[other & (len(seen) - 1)] != other
                seen[other & (len(seen) - 1)] = other
        for index in range(count):
            fetch_row(points, fresh[min(index + _AHEAD, count - 1)])
            lengths[index] = squared_gap(points, row, points, fresh[index])
        for index in range(count):
            other = fresh[index]
            seen[other & (len(seen) - 1)] = -1
            if lengths[index] < squares[at, 0] and other != row:
                listed = False
                for slot in range(k):
                    listed |= found[at, slot] == other
                if not listed:
                    replace_worst(squares, found, at, k, lengths[index], other)
