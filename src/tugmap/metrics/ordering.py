"""Nearest rows by sorting blocks of distances, with ties going to the lower row, as they do on the map."""

from collections.abc import Callable

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

_COLUMNS_AT_A_TIME = 8192


def nearest_columns(distances: Callable[[Ints, Ints], Floats], rows: Ints, columns: Ints, depth: int, job: Job) -> Ints:
    """For each of `rows`, the `depth` nearest of `columns` other than itself, nearest first, as int32."""

    def of_block(block: range) -> Ints:
        own = rows[block.start : block.stop]
        keys = np.empty((len(own), 0), np.int64)
        for first in range(0, len(columns), _COLUMNS_AT_A_TIME):
            job.check()
            part = columns[first : first + _COLUMNS_AT_A_TIME]
            between = np.abs(distances(own, part), dtype=np.float32)  # abs clears the sign of -0.0
            between[own[:, None] == part] = np.inf
            # A positive float's bits sort as it does, so one fast integer sort orders by distance, then by row.
            keys = np.hstack([keys, between.view(np.int32).astype(np.int64) << 32 | part])
            keys.partition(depth - 1, axis=1)
            keys = keys[:, :depth]
        return np.sort(keys, axis=1).astype(np.int32)

    return np.vstack(job.over_rows(len(rows), of_block, block=128))
