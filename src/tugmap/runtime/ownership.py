"""Keep a run's data from changing under it: a small matrix is copied, and a large one is watched."""

import os
import threading
import weakref
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Array

T = TypeVar("T")

COPIED_UP_TO = 128 << 20  # bytes
MAPPED_COPIED_UP_TO = 4 << 20  # whoever maps a file wants it kept out of memory
_PIECE = 8 << 20

_file_checks: dict[int, Callable[[], None]] = {}  # by the id of a watched matrix, for as long as it lives
_checksums: dict[int, tuple[int, int]] = {}  # of a few values, and of all


class DataChangedError(ValueError):
    """The array or file that a run was made from now holds something else."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} has changed since it was opened, and was too large to be copied. "
            "Open it again, or give tugmap a copy that nothing else writes to. The run's positions are intact."
        )


class Deferred:
    """A matrix that is read when it is first needed, and then kept."""

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read, self._matrix, self._lock = read, None, threading.Lock()

    def load(self) -> Any:
        with self._lock:
            if self._matrix is None:
                self._matrix = self._read()
            return self._matrix

    def __reduce__(self) -> tuple[Any, ...]:
        return loaded, (self.load(),)


def loaded(matrix: Any) -> Any:
    """Return a matrix after a quick check for changes. Reading a mapped file that has shrunk would kill the process."""
    matrix = matrix.load() if isinstance(matrix, Deferred) else matrix
    if check := _file_checks.get(id(matrix)):
        check()
    if id(matrix) in _checksums and _checksums[id(matrix)][0] != _spot_checksum(matrix):
        raise DataChangedError("The input array")
    return matrix


def owned(matrix: Any) -> Any:
    """Return a copy of a dense or CSR matrix or, of a large one, a watched view. Anything else passes through."""
    if not (isinstance(matrix, np.ndarray) or sparse.issparse(matrix)):
        return matrix
    if sum(part.nbytes for part in _parts(matrix)) <= (COPIED_UP_TO if _map(matrix) is None else MAPPED_COPIED_UP_TO):
        return matrix.copy() if sparse.issparse(matrix) else np.array(matrix)
    return watched(sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix.view())


def watched(matrix: Any) -> Any:
    """Note what a matrix holds now, for `loaded` and `check_unchanged`."""
    mapped, key = _map(matrix), id(matrix)
    if mapped is not None and mapped.filename:
        # The time of a file that is open for writing also moves when it is flushed.
        _file_checks[key] = file_check(mapped.filename, mapped=True, by_time=mapped.mode in ("r", "c"))
    if mapped is None or mapped.mode != "r":
        _checksums[key] = _spot_checksum(matrix), _checksum(matrix)
    for registry in (_file_checks, _checksums):
        weakref.finalize(matrix, registry.pop, key, None)
    return matrix


def check_unchanged(matrix: Any) -> None:
    """Raise DataChangedError if any value of a watched matrix has changed. This may read all of it."""
    matrix = loaded(matrix)
    if id(matrix) in _checksums and _checksums[id(matrix)][1] != _checksum(matrix):
        raise DataChangedError("The input array")


def checks_matrix(record: type[T]) -> type[T]:
    """Make a dataclass pass its field `matrix` through `loaded` whenever it is read, and check it before pickling."""

    def state(self: Any) -> dict[str, Any]:
        check_unchanged(self.matrix)
        return dict(self.__dict__)

    field = property(lambda self: loaded(self.__dict__["matrix"]), lambda self, value: vars(self).update(matrix=value))
    for name, value in {"matrix": field, "__getstate__": state}.items():
        setattr(record, name, value)
    return record


def file_check(path: str | os.PathLike[str], mapped: bool = False, by_time: bool = True) -> Callable[[], None]:
    """Return a function that raises DataChangedError once the file has been written to or removed."""

    def state() -> tuple[int, int, int]:
        try:
            status = os.stat(path)
        except OSError:
            return -1, 0, 0
        return status.st_ino, status.st_size, status.st_mtime_ns if by_time else 0

    def check() -> None:
        # A map keeps the old contents of a file that was removed, or replaced by another.
        if (now := state()) != first and not (mapped and now[0] != first[0]):
            raise DataChangedError(os.fspath(path))

    first = state()
    return check


def _map(matrix: Any) -> Any:
    """The np.memmap that an array is a view of, if any."""
    while isinstance(matrix, np.ndarray):
        if isinstance(matrix, np.memmap) and matrix.mode:
            return matrix
        matrix = matrix.base
    return None


def _parts(matrix: Any) -> list[Array]:
    return [matrix.data, matrix.indices, matrix.indptr] if sparse.issparse(matrix) else [matrix]


def _spot_checksum(matrix: Any) -> int:
    values = _parts(matrix)[0]
    return zlib.crc32(values.flat[:: values.size // 251 + 1].tobytes())


def _checksum(matrix: Any) -> int:
    total = 0
    for part in _parts(matrix):
        part = part.T if part.flags.f_contiguous else part
        step = max(1, _PIECE // max(part[:1].nbytes, 1))
        for start in range(0, len(part), step):
            total = zlib.crc32(np.ascontiguousarray(part[start : start + step]).data, total)
    return total
