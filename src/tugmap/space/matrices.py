"""Dense and sparse matrices as users bring them: accepted, checked and read in blocks, never changed."""

import mmap
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import singledispatch
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.memory import ensure_fits

Matrix: TypeAlias = Any  # a 2-D NumPy array of any real dtype and layout, a SciPy csr_array, or a RemoteMatrix

BLOCK_CELLS = 2**20
MOST_ROWS = 2**31 - 1  # neighbours are int32
_LEAST_BYTES_A_ROW = 32  # its number and its place on a map, wherever its values lie


def as_numbers(given: Any, what: str = "X") -> Array:
    """Return a NumPy array of real numbers, without copying one that already is."""
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    try:
        array = np.asarray(given)
        if array.dtype.kind == "O":
            # A flat one may hold a vector in each cell, as a column of embeddings does.
            array = np.array(array.tolist(), np.float64) if array.ndim == 1 else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{what} must be rows of numbers, all of one length; this {type(given).__name__} is not ({error})."
        ) from error
    check_real(array, what)
    return array


def as_matrix(given: Any, what: str = "X") -> Matrix:
    """Return a 2-D dense or CSR matrix with at least one row and column."""
    matrix = given if sparse.issparse(given) else as_numbers(given, what)
    check_shape(matrix, what)
    if sparse.issparse(matrix):
        check_real(matrix, what)
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.astype(np.float64, copy=True)  # summing in place would change the user's arrays
            matrix.sum_duplicates()
    return matrix


def check_shape(matrix: Any, what: str) -> None:
    """Raise a ValueError unless the array is 2-D, with at least one row and column."""
    if matrix.ndim and matrix.shape[0] == 0:
        raise ValueError(f"{what} has no rows.")
    if matrix.ndim != 2:
        advice = {0: "", 1: " For a single feature use reshape(-1, 1), for a single row reshape(1, -1)."}
        raise ValueError(
            f"{what} must be 2-D, with a row for each point, but its shape is {matrix.shape}."
            + advice.get(matrix.ndim, " Flatten each item with reshape(len(X), -1).")
        )
    if matrix.shape[1] == 0:
        raise ValueError(f"{what} has no columns.")
    if matrix.shape[0] > MOST_ROWS:
        raise ValueError(f"{what} has {matrix.shape[0]:,} rows, and at most {MOST_ROWS:,} can be mapped.")
    if matrix.shape[0] > BLOCK_CELLS:  # before any pass over them
        ensure_fits(_LEAST_BYTES_A_ROW * matrix.shape[0], f"the {matrix.shape[0]:,} rows of {what}")


def check_real(array: Any, what: str) -> None:
    """Raise a ValueError unless the array holds real numbers."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{what} must hold real numbers, not {array.dtype.name} values.")


def block_size(matrix: Matrix) -> int:
    """Return how many rows to read at a time. It follows from the matrix alone, never from the thread count."""
    width = matrix.nnz // matrix.shape[0] if sparse.issparse(matrix) else matrix.shape[1]
    # Very wide blocks are larger, since products of only a few rows waste most of their time.
    return int(max(1, BLOCK_CELLS // max(width, 1), min(128, 8 * BLOCK_CELLS // max(width, 1))))


def blocks(n: int, size: int) -> list[slice]:
    """Cut n rows into slices of the given size."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


@singledispatch
def check_finite(matrix: Matrix, what: str = "X", names: Sequence[str] | None = None, first: int = 0) -> None:
    """Raise a ValueError that names the row and column of the first NaN or infinity. Rows count from `first`."""
    if matrix.dtype.kind != "f":
        return
    for rows in blocks(matrix.shape[0], block_size(matrix)):
        block = matrix[rows]
        if np.isfinite(block.data if sparse.issparse(block) else block).all():
            continue
        cells = sparse.coo_array(block if sparse.issparse(block) else block.astype(np.float64))
        bad = np.flatnonzero(~np.isfinite(cells.data))[0]
        value = "NaN" if np.isnan(cells.data[bad]) else cells.data[bad]
        row, column = first + rows.start + int(cells.row[bad]), repr(names[cells.col[bad]]) if names else cells.col[bad]
        raise ValueError(f"{what} holds {value} at row {row}, column {column}. Every value must be finite.")


@singledispatch
def column_ranges(matrix: Matrix) -> tuple[Floats, Floats]:
    """Return each column's least and greatest value, in float64."""
    if sparse.issparse(matrix):
        width = matrix.shape[1]
        full = np.bincount(matrix.indices, minlength=width) == matrix.shape[0]
        low, high = np.where(full, np.inf, 0.0), np.where(full, -np.inf, 0.0)
        values = matrix.data.astype(np.float64, copy=False)
        np.minimum.at(low, matrix.indices, values)
        np.maximum.at(high, matrix.indices, values)
        return low, high
    low, high = np.full(matrix.shape[1], np.inf), np.full(matrix.shape[1], -np.inf)
    for rows in blocks(len(matrix), block_size(matrix)):
        # NumPy compares float16 in software, many times slower.
        block = matrix[rows].astype(np.float32) if matrix.dtype == np.float16 else matrix[rows]
        low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
    return low, high


@singledispatch
def row_values(matrix: Matrix, function: Callable[[Matrix], Array]) -> Array:
    """Return one value for each row, from a function of a block of rows."""
    return np.concatenate([function(matrix[rows]) for rows in blocks(matrix.shape[0], block_size(matrix))])


def release_pages(matrix: Matrix) -> None:
    """Take a read-only memory-mapped file out of resident memory. It is read again if it is needed again."""
    owner, read_only = matrix, False
    while isinstance(owner, np.ndarray):
        # The mode, not the flag: a copy-on-write map would lose its changes.
        owner, read_only = owner.base, isinstance(owner, np.memmap) and owner.mode == "r"
    if read_only and isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        with suppress(OSError):  # locked pages stay
            owner.madvise(mmap.MADV_DONTNEED)


def take_rows(matrix: Matrix, rows: Ints) -> Matrix:
    """Return the given ascending rows, as a view where they are consecutive."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return matrix[rows[0] : rows[-1] + 1]
    return matrix[rows]


def used_columns(matrix: Matrix) -> Ints | None:
    """Return the columns with a stored value if a sparse matrix has more columns than values, as hashed features do."""
    if sparse.issparse(matrix) and matrix.shape[1] > matrix.nnz > 0:
        return np.unique(matrix.indices).astype(np.intp)
    return None


def take_columns(matrix: Matrix, columns: Ints | None) -> Matrix:
    """Return the given ascending columns, or all for None. Sparse rows cost by their values, never by their width."""
    if columns is None:
        return matrix
    if not sparse.issparse(matrix):
        return np.take(matrix, columns, axis=1)
    if matrix.shape[1] <= max(matrix.nnz, BLOCK_CELLS):
        return matrix[:, columns]
    places = np.minimum(np.searchsorted(columns, matrix.indices), len(columns) - 1).astype(matrix.indices.dtype)
    kept = columns[places] == matrix.indices
    starts = np.concatenate([[0], np.cumsum(kept)])[matrix.indptr].astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data[kept], places[kept], starts), (matrix.shape[0], len(columns)))


def dense(matrix: Matrix) -> Array:
    """Return a (small) matrix as a NumPy array."""
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def power_of_two(size: float) -> float:
    """Return a power of two just above `size`, or 1 for 0. Dividing by it rounds nothing."""
    return float(np.ldexp(1.0, np.clip(np.frexp(size)[1], -1000, 1023)))
