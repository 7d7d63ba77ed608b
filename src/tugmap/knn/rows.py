"""Dense rows one at a time, for kernels that jump about in memory."""

from tugmap.runtime import lanes
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import inline


@inline
def fetch_row(points: Floats, row: int) -> None:
    """Start bringing a row's first columns into the cache."""
    width = points.shape[1]
    for column in range(0, 64, 16):
        lanes.prefetch(points, row * width + min(column, width - 1))


@inline
def squared_gap(points: Floats, row: int, others: Floats, other: int) -> float:
    """The squared distance between two rows. Any further columns of `others` are ignored."""
    width, sums = points.shape[1], lanes.splat(0.0)
    for column in range(0, width & ~7, 8):
        gap = lanes.load(points, row * width + column) - lanes.load(others, other * others.shape[1] + column)
        sums += gap * gap
    total = lanes.total(sums)
    for column in range(width & ~7, width):
        total += (points[row, column] - others[other, column]) ** 2
    return total
