"""Nearest rows by sorting blocks of distances, with ties going to the lower row, as they do on the map."""

from collections.abc import Callable

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

_COLUMNS_AT_A_TIME = 8192
_LARGEST = 2**31 - 1


def nearest_columns(distances: Callable[[Ints, Ints], Floats], rows: Ints, columns: Ints, depth: int, job: Job) -> Ints:
    """For each of `rows`, the `depth` nearest of `columns` other than itself, nearest first, as int32."""

    def of_block(block: range) -> None:
        own = rows[block.start : block.stop]
        keys = np.empty((len(own), depth + min(len(columns), _COLUMNS_AT_A_TIME)), np.int64)
        filled = 0
        for first in range(0, len(columns), _COLUMNS_AT_A_TIME):
            job.check()
            if filled:
                keys[:, :filled].partition(depth - 1, axis=1)
            part, kept = columns[first : first + _COLUMNS_AT_A_TIME], min(filled, depth)
            _write_keys(np.asarray(distances(own, part), np.float32).view(np.int32), own, part, keys, kept)
            filled = kept + len(part)
        if 2 * depth < filled:
            keys[:, :filled].partition(depth - 1, axis=1)
            filled = depth
        keys[:, :filled].sort(axis=1)
        nearest[block.start : block.stop] = keys[:, :depth]  # narrowing leaves the row

    nearest = np.empty((len(rows), depth), np.int32)
    job.over_rows(len(rows), of_block, block=64)
    return nearest


@kernel
def _write_keys(distance_bits: Ints, rows: Ints, columns: Ints, keys: Ints, first: int) -> None:
    """A positive float's bits sort as it does, so one fast integer sort orders by distance, then by row."""
    for i in range(len(rows)):
        line = keys[i, first:]
        for j in range(len(columns)):
            size = _LARGEST if columns[j] == rows[i] else distance_bits[i, j] & _LARGEST  # -0.0 loses its sign
            line[j] = np.int64(size) << 32 | columns[j]
