"""Each query's k nearest points so far, as a max-heap: `squares` holds their squared distances, `found` their rows."""

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel


def empty_heaps(rows: int, k: int) -> tuple[Ints, Floats]:
    """(found, squares)"""
    return np.full((rows, k), -1, np.int32), np.full((rows, k), np.inf, np.float32)


@inline
def replace_worst(squares: Floats, found: Ints, row: int, size: int, square: float, point: int) -> None:
    """Sift a new entry down from the root of a row's heap."""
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
def sort_heaps(squares: Floats, found: Ints) -> None:
    """Turn each row's heap into ascending order."""
    for row in range(len(squares)):
        for size in range(squares.shape[1] - 1, 0, -1):
            square, point = squares[row, size], found[row, size]
            squares[row, size], found[row, size] = squares[row, 0], found[row, 0]
            replace_worst(squares, found, row, size, square, point)
