"""A Dask or Zarr array as a matrix that stays where it is. Passes over it are tasks; rows are fetched on demand."""

import math
import secrets
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.dask import Span, combined, current_client, gather, persist, task
from tugmap.runtime.extras import is_a, require
from tugmap.runtime.job import Job, serial_blas
from tugmap.runtime.memory import ensure_fits
from tugmap.space.matrices import (
    Matrix,
    as_matrix,
    block_size,
    blocks,
    check_finite,
    check_real,
    check_shape,
    column_ranges,
    row_values,
    take_rows,
)

BLOCKS_A_CHUNK = 4
_PARTS_HOME = 8  # partial results that the client combines itself, so that it sees progress


def is_remote(given: object) -> bool:
    """Whether the input is a Dask or Zarr array."""
    return is_a(given, "dask.array", "Array") or is_a(given, "zarr", "Array") or isinstance(given, RemoteMatrix)


def as_features(given: Any, what: str = "X") -> Matrix:
    """Return what as_matrix does, except that a Dask or Zarr array is left unread."""
    if not is_remote(given):
        return as_matrix(given, what)
    if is_a(given, "zarr", "Array"):
        check_real(given, what)
        # Under a name of its own, since the store may have changed since Dask last read it.
        given = require("dask.array", extra="cluster").from_zarr(given, name=f"zarr-{secrets.token_hex(8)}")
    if any(map(math.isnan, given.shape)):
        raise ValueError(f"The shape of {what} is unknown. Call its compute_chunk_sizes() first.")
    check_shape(given, what)
    check_real(given, what)
    if (kind := type(given._meta)) not in (np.ndarray, np.memmap):
        raise ValueError(f"The chunks of {what} must be NumPy arrays, not {kind.__name__}. Convert them by map_blocks.")
    return RemoteMatrix(given)


class RemoteMatrix:
    """A 2-D Dask array in chunks of whole rows. They follow from its shape, so the user's own change no result."""

    def __init__(self, array: Any) -> None:
        self.shape, self.ndim, self.dtype = array.shape, array.ndim, array.dtype
        self.n, self.width = array.shape
        self._array = array.rechunk((BLOCKS_A_CHUNK * block_size(array), -1), method="tasks")

    def __len__(self) -> int:
        return int(self.n)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        raise ValueError("This needs all of X in memory, and X is a Dask or Zarr array. Pass some of its rows instead.")

    def __getitem__(self, key: Any) -> Any:
        """Fetch some rows or columns as a NumPy array."""
        rows, *columns = key if isinstance(key, tuple) else (key,)
        if np.ndim(rows) == 0:
            return self._fetch(self.array[key])
        rows = np.asarray(rows)
        distinct, places = np.unique(np.flatnonzero(rows) if rows.dtype == bool else rows, return_inverse=True)
        return self._fetch(take_rows(self.array, distinct.astype(np.intp))[:, *columns])[places]

    def _fetch(self, part: Any) -> Any:
        ensure_fits(2 * part.nbytes, f"{part.size:,} values fetched from the cluster")
        return gather([part])[0]

    @property
    def array(self) -> Any:
        """The Dask array to build tasks on."""
        return self._array

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Each column's least and greatest value; NaN if it holds one."""
        return self.fold(
            lambda _, block: column_ranges(block), lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1]))
        )

    def take(self, rows: Ints) -> "RemoteMatrix":
        """Return some rows, unread."""
        return self if np.array_equal(rows, np.arange(self.n)) else RemoteMatrix(self.array[rows])

    def derived(self, function: Callable[[Array], Floats]) -> "RemoteMatrix":
        """Return the matrix, not yet computed, of the float32 rows that a function makes of each block."""
        with np.errstate(all="ignore"):
            empty = function(np.ones((1, self.width), self.dtype))[:0]
        chunks, name = (self.array.chunks[0], empty.shape[1]), f"tugmap-rows-{secrets.token_hex(8)}"
        apply = partial(_stacked, function, block_size(self))
        return RemoteMatrix(self.array.map_blocks(apply, chunks=chunks, meta=empty, name=name))

    def chunks(self) -> list[tuple[int, Any]]:
        """Return each chunk's first row, and the chunk as an argument for tasks."""
        firsts = np.cumsum([0, *self.array.chunks[0][:-1]]).tolist()
        return list(zip(firsts, self.array.to_delayed().ravel(), strict=True))

    def fold(
        self,
        part: Callable[[slice, Array], Any],
        combine: Callable[[Any, Any], Any],
        job: Job | None = None,
        span: Span = None,
    ) -> Any:
        """Combine part(rows, block) over all blocks, in order, on the cluster."""
        apply = partial(_folded, part, combine, block_size(self))
        tasks = [task(apply, first, chunk) for first, chunk in self.chunks()]
        return reduce(combine, gather(combined(combine, tasks, _PARTS_HOME), job, span))

    def total(self, job: Job, part: Callable[[slice, Array], Array], progress: Span) -> Floats:
        """Sum part(rows, block) in float64."""
        return np.asarray(self.fold(part, partial(np.add, dtype=np.float64), job, progress), np.float64)


class RemotePoints(RemoteMatrix):
    """A space's points, held by the workers. They come home once as many rows have been asked for as there are."""

    def __init__(self, points: RemoteMatrix, job: Job) -> None:
        super().__init__(points.array)
        self._client, self._held = current_client(), persist(self._array, job, (0.8, 1.0))
        self.home: Floats | None = None
        self._asked, self._lock = 0, threading.Lock()

    @property
    def array(self) -> Any:
        """The held chunks; once their client is gone, the way to compute them again."""
        return self._held if self._client is current_client() else self._array

    def astype(self, dtype: Any) -> Array:
        """Return a copy, at home."""
        return np.array(self, dtype)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        with self._lock:
            if self.home is None:
                self.home = np.ascontiguousarray(self._fetch(self.array))
        return np.array(self.home, dtype, copy=copy)

    def __getitem__(self, key: Any) -> Any:
        rows = key[0] if isinstance(key, tuple) else key
        self._asked += len(range(self.n)[rows]) if isinstance(rows, slice) else np.size(rows)
        return super().__getitem__(key) if self.home is None and self._asked < self.n else np.asarray(self)[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)  # another process may not reach the cluster


def _stacked(function: Callable[[Array], Array], size: int, chunk: Array) -> Array:
    with serial_blas():
        return np.concatenate([function(chunk[rows]) for rows in blocks(len(chunk), size)])


def _folded(part: Callable[[slice, Array], Any], combine: Any, size: int, first: int, chunk: Array) -> Any:
    chunk = np.ascontiguousarray(chunk)  # the layout that a transfer leaves must not change a product's bits
    with serial_blas():
        pieces = blocks(len(chunk), size)
        return reduce(combine, (part(slice(first + rows.start, first + rows.stop), chunk[rows]) for rows in pieces))


@column_ranges.register
def _column_ranges(matrix: RemoteMatrix) -> tuple[Floats, Floats]:
    return matrix.ranges


@row_values.register
def _row_values(matrix: RemoteMatrix, function: Callable[[Matrix], Array]) -> Array:
    return np.concatenate(gather([task(row_values, chunk, function) for _, chunk in matrix.chunks()]))


@check_finite.register
def _check_finite(matrix: RemoteMatrix, what: str = "X", names: Sequence[str] | None = None, first: int = 0) -> None:
    def fault(rows: slice, block: Array) -> str:
        try:
            check_finite(block, what, names, rows.start)
        except ValueError as error:
            return str(error)
        return ""

    if not np.isfinite(matrix.ranges).all():  # the ranges are needed anyway, so clean data costs no pass
        raise ValueError(matrix.fold(fault, lambda earlier, later: earlier or later))
