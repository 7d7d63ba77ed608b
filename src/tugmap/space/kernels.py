"""The inner loops of squared Euclidean distances.

Dense rows go four at a time against a panel of sixteen points. Their distances are summed from differences, not from
dot products: they stay accurate far from the origin, duplicates are exactly 0 apart, and no BLAS can change their last
bits. Sparse rows go by dot products in float64.
"""

from typing import Any

import numpy as np

from tugmap.runtime import simd
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel

Csr = tuple[Ints, Ints, Floats]  # where each row starts, then the columns and values of all entries

PANEL = 16
_CACHED_VALUES = 1 << 16  # packed values that stay in the second-level cache while a block of rows passes


def span_of(points: Floats) -> int:
    """How many of these points to pack at once."""
    return max(1, _CACHED_VALUES // points.shape[1] // PANEL) * PANEL


@kernel
def pack(points: Floats) -> Floats:
    """The points as panels of shape (-1, d, 16). The padding lies infinitely far away."""
    panels = np.empty(((len(points) + PANEL - 1) // PANEL, points.shape[1], PANEL), np.float32)
    for row in range(len(panels) * PANEL):
        for column in range(points.shape[1]):
            panels[row // PANEL, column, row % PANEL] = points[row, column] if row < len(points) else np.inf
    return panels


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)), for C-ordered float32 rows."""
    out, span = np.empty((len(a), len(b)), np.float32), span_of(b)
    for first in range(0, len(b), span):
        _fill(a, pack(b[first : first + span]), first, out)
    return out


@kernel
def _fill(a: Floats, panels: Floats, offset: int, out: Floats) -> None:
    d, last, width = a.shape[1], len(a) - 1, out.shape[1]
    four = np.empty((d, 4), np.float32)
    for first in range(0, len(a), 4):
        rows = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
        interleave(a, rows, four)
        for panel in range(len(panels)):
            tile, at = accumulate(empty_tile(), four, panels, panel * d, 0, d), offset + panel * PANEL
            if at + PANEL <= width:
                for index in range(8):
                    simd.store(out, rows[index >> 1] * width + at + 8 * (index & 1), tile[index])
            else:
                for index in range(4):
                    for slot in range(width - at):
                        out[rows[index], at + slot] = simd.lane(tile[2 * index + (slot >> 3)], slot & 7)


@inline
def interleave(points: Floats, rows: tuple, four: Floats) -> None:
    """Four rows, column by column, so that the inner loop walks through them with one pointer."""
    for index in range(4):
        for column in range(points.shape[1]):
            four[column, index] = points[rows[index], column]


@inline
def empty_tile() -> tuple:
    """A tile is eight vectors: each of four rows against the two halves of a panel."""
    zero = simd.splat(0.0)
    return zero, zero, zero, zero, zero, zero, zero, zero


@inline
def accumulate(tile: tuple, four: Floats, panels: Floats, panel_start: int, first: int, last: int) -> tuple:
    """Add the squared differences in some columns."""
    a0, a1, b0, b1, c0, c1, e0, e1 = tile
    for column in range(first, last):
        low = simd.load(panels, (panel_start + column) * PANEL)
        high = simd.load(panels, (panel_start + column) * PANEL + 8)
        a0, a1 = _add_squares(a0, a1, low, high, simd.repeat(four, 4 * column))
        b0, b1 = _add_squares(b0, b1, low, high, simd.repeat(four, 4 * column + 1))
        c0, c1 = _add_squares(c0, c1, low, high, simd.repeat(four, 4 * column + 2))
        e0, e1 = _add_squares(e0, e1, low, high, simd.repeat(four, 4 * column + 3))
    return a0, a1, b0, b1, c0, c1, e0, e1


@inline
def _add_squares(sum0: simd.Vector, sum1: simd.Vector, low: simd.Vector, high: simd.Vector, at: simd.Vector) -> tuple:
    gap0, gap1 = low - at, high - at
    return sum0 + gap0 * gap0, sum1 + gap1 * gap1


def csr_parts(matrix: Any) -> Csr:
    """A CSR matrix as kernels take it."""
    return matrix.indptr, matrix.indices, matrix.data


@inline
def from_product(product: float, one_square: float, other_square: float, unit: bool) -> float:
    """The squared distance of two sparse rows, from float64 sums of their products and their squares.

    Rows of `unit` length that share no column are exactly equally far, or rounding would make hubs of some.
    """
    total = one_square + other_square
    square = 2 - 4 * product / total if unit else total - 2 * product
    return np.float32(square if square > 1e-14 * total else 0.0)  # type: ignore[return-value]


def sparse_squared_distances(a: Any, b: Any, unit: bool) -> Floats:
    """(len(a), len(b)), for float32 CSR rows. The smaller matrix is turned, and the larger only read."""
    if a.nnz > b.nnz:
        return np.ascontiguousarray(sparse_squared_distances(b, a, unit).T)
    out = np.empty((a.shape[0], b.shape[0]), np.float32)
    _fill_sparse(csr_parts(a.tocsc()), csr_parts(b), unit, out)
    return out


@kernel
def _fill_sparse(by_column: Csr, by_row: Csr, unit: bool, out: Floats) -> None:
    (column_starts, rows, column_values), (starts, columns, values) = by_column, by_row
    squares, products = np.zeros(len(out)), np.zeros(len(out))
    for entry in range(len(rows)):
        squares[rows[entry]] += np.float64(column_values[entry]) ** 2
    for j in range(out.shape[1]):
        square = 0.0
        for entry in range(starts[j], starts[j + 1]):
            value = np.float64(values[entry])
            square += value * value
            for other in range(column_starts[columns[entry]], column_starts[columns[entry] + 1]):
                products[rows[other]] += value * column_values[other]
        for i in range(len(out)):
            out[i, j], products[i] = from_product(products[i], squares[i], square, unit), 0
