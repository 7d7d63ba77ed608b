"""Each query's nearest points so far, as sorted lists: `squares` holds their squared distances, `found` their rows.

A list takes a new entry eight places at a time and without a branch, which is several times faster than a heap.
Its width is therefore k rounded up to a multiple of eight. Of equal distances the earlier stays ahead.
"""

import numpy as np

from tugmap.runtime import simd
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.space.kernels import Csr, csr_parts, from_product
from tugmap.space.matrices import Matrix

_SKIP = 64  # a long list is entered at a multiple of this
_AHEAD = 4  # rows on their way from memory


def empty_lists(rows: int, k: int) -> tuple[Ints, Floats]:
    """(found, squares), of which the first k columns count."""
    shape = rows, k + -k % 8
    return np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32)


@inline
def insert(found: Ints, squares: Floats, row: int, point: int, square: float) -> None:
    """Put a point in its place in a row's list. The last entry drops out."""
    before, before_ids, new_id = simd.splat(-np.inf), simd.splat(0.0), simd.splat_int(point)
    for at in range(_entry(squares, row, square), (row + 1) * squares.shape[1], 8):
        here, ids = simd.load(squares, at), simd.load(found, at)
        left, left_ids = simd.shift_in(before, here), simd.shift_in(before_ids, ids)
        # In this order LLVM cannot make masked stores of these, which are very slow on some processors.
        simd.store(squares, at, simd.maximum(left, simd.minimum(square, here)))
        simd.store(found, at, simd.where_less(square, left, left_ids, simd.where_less(square, here, new_id, ids)))
        before, before_ids = here, ids


@inline
def insert_square(squares: Floats, row: int, square: float) -> None:
    """The same for a list of distances alone."""
    before = simd.splat(-np.inf)
    for at in range(_entry(squares, row, square), (row + 1) * squares.shape[1], 8):
        here = simd.load(squares, at)
        simd.store(squares, at, simd.maximum(simd.shift_in(before, here), simd.minimum(square, here)))
        before = here


@inline
def _entry(squares: Floats, row: int, square: float) -> int:
    first = 0
    while first + _SKIP < squares.shape[1] and squares[row, first + _SKIP - 1] <= square:
        first += _SKIP
    return row * squares.shape[1] + first


@inline
def squared_distance(points: Floats, row: int, others: Floats, other: int) -> float:
    """Between two dense rows. Any further columns of `others` are ignored."""
    width, even, odd = points.shape[1], simd.splat(0.0), simd.splat(0.0)
    one, two = row * width, other * others.shape[1]
    for column in range(0, width & ~15, 16):
        low = simd.load(points, one + column) - simd.load(others, two + column)
        high = simd.load(points, one + column + 8) - simd.load(others, two + column + 8)
        even, odd = even + low * low, odd + high * high
    if width & 8:
        low = simd.load(points, one + (width & ~15)) - simd.load(others, two + (width & ~15))
        even += low * low
    total = simd.total(even + odd)
    column = width & ~7
    while column < width:
        total += (points[row, column] - others[other, column]) ** 2
        column += 1
    return total


@kernel
def rank_dense(points: Floats, queries: Floats, row: int, candidates: Ints, found: Ints, squares: Floats) -> None:
    """Measure some points from queries[row], and enter them in that row's list."""
    width, last = points.shape[1], len(candidates) - 1
    for index in range(-_AHEAD, last + 1 if last >= 0 else -_AHEAD):
        for column in range(0, 64, 16):
            simd.prefetch(points, candidates[min(index + _AHEAD, last)] * width + min(column, width - 1))
        if index >= 0:
            insert(found, squares, row, candidates[index], squared_distance(points, candidates[index], queries, row))


def rank_candidates(
    points: Matrix, queries: Matrix, candidates: Ints, counts: Ints, found: Ints, squares: Floats, unit: bool
) -> None:
    """Enter candidates[i, :counts[i]] in the list of query i. `unit` says that sparse rows all have length 1."""
    if isinstance(points, np.ndarray):
        _rank_dense_rows(points, queries, candidates, counts, found, squares)
    else:
        _rank_sparse_rows(
            csr_parts(points), csr_parts(queries), points.shape[1], candidates, counts, found, squares, unit
        )


@kernel
def _rank_dense_rows(
    points: Floats, queries: Floats, candidates: Ints, counts: Ints, found: Ints, squares: Floats
) -> None:
    for row in range(len(queries)):
        rank_dense(points, queries, row, candidates[row, : counts[row]], found, squares)


@kernel
def _rank_sparse_rows(
    points: Csr, queries: Csr, width: int, candidates: Ints, counts: Ints, found: Ints, squares: Floats, unit: bool
) -> None:
    (starts, columns, values), (query_starts, query_columns, query_values) = points, queries
    query = np.zeros(width, np.float32)
    for row in range(len(counts)):
        query_square = 0.0
        for entry in range(query_starts[row], query_starts[row + 1]):
            query[query_columns[entry]] = query_values[entry]
            query_square += np.float64(query_values[entry]) ** 2
        for index in range(counts[row]):
            point, coming = candidates[row, index], starts[candidates[row, min(index + _AHEAD, counts[row] - 1)]]
            for offset in range(0, 64, 16):
                simd.prefetch(columns, coming + offset)
                simd.prefetch(values, coming + offset)
            product = square = 0.0
            for entry in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
                value = np.float64(values[entry])
                product += value * query[np.uint32(columns[entry])]
                square += value * value
            insert(found, squares, row, point, from_product(product, query_square, square, unit))
        for entry in range(query_starts[row], query_starts[row + 1]):
            query[query_columns[entry]] = 0
