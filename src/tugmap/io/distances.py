"""Distances that the user computed: a square matrix, or SciPy's condensed vector."""

from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.data.fields import Fields
from tugmap.io.table import as_table, is_table
from tugmap.runtime.arrays import Array
from tugmap.runtime.memory import ensure_fits
from tugmap.space.matrices import Matrix, as_matrix, as_numbers, block_size, blocks, check_finite, dense

ROUND_OFF = 1e-5  # as a share of the largest distance
# The root of a rounded square is far from 0: that is how Euclidean distances by dot products miss the diagonal.
DIAGONAL_ROUND_OFF = 1e-2


@dataclass(frozen=True)
class DistanceEncoder:
    """Checks the distances from new rows to the original ones."""

    n: int
    names: list[str] | None = None  # the columns of a labelled matrix

    def __call__(self, new: Any) -> Matrix:
        """Return the distances as a checked (m, n) matrix."""
        if self.names is not None and is_table(new):
            table = as_table(new, "The new distance matrix")
            new = np.column_stack([table.cells(name) for name in table.pick(self.names)])
        matrix = dense(as_matrix(new, "The new distance matrix"))
        if matrix.shape[1] != self.n:
            raise ValueError(
                f"New rows need their distances to all {self.n:,} original rows, as a matrix of shape "
                f"(m, {self.n}), not {matrix.shape}."
            )
        check_distances(matrix, "The new distance matrix")
        return matrix


def open_distances(X: Any, fields: Fields | None = None) -> Dataset:
    """Open a square or condensed distance matrix; `fields` holds its labels."""
    matrix = as_numbers(X)
    matrix = as_matrix(_squared_up(matrix) if matrix.ndim == 1 and len(matrix) else matrix)
    n = len(matrix)
    if matrix.shape != (n, n):
        raise ValueError(
            f'metric="precomputed" needs a square distance matrix or a condensed vector, not the shape {matrix.shape}.'
        )
    check_finite(matrix, "The distance matrix")
    diagonal, largest = np.abs(matrix.diagonal().astype(np.float64)), float(matrix.max())
    if diagonal.max() > max(DIAGONAL_ROUND_OFF * largest, 0) and not _all_round_off(matrix):
        row = diagonal.argmax()
        raise ValueError(
            f"This looks like a similarity matrix: row {row} is at {matrix[row, row]:g} from itself, where distances "
            'have 0. Turn it into distances (such as 1 - S), or pass it as edge weights with metric="graph".'
        )
    check_distances(matrix, "The distance matrix")
    notes = []
    parts = blocks(n, block_size(matrix))
    gap = max(np.abs(np.subtract(matrix[part], matrix[:, part].T, dtype=np.float64)).max() for part in parts)
    if gap > DIAGONAL_ROUND_OFF * largest and not _all_round_off(matrix):
        if np.triu(matrix, 1).any() and np.tril(matrix, -1).any():
            notes.append(f"distances differ by direction, by up to {gap:.3g}; the two directions were averaged")
        else:
            matrix = np.maximum(matrix, matrix.T)
            notes.append("one triangle of distances was given, and mirrored")
    fields = fields or Fields(n)
    return Dataset(
        "distances", "precomputed", matrix, np.arange(n), fields, "given distances", notes,
        index=fields.index, encoder=DistanceEncoder(n),
    )  # fmt: skip


def check_distances(matrix: Matrix, what: str) -> None:
    """Raise a ValueError at a distance that is not finite, or is negative by more than round-off."""
    check_finite(matrix, what)
    least = float(matrix.min())
    if least < -ROUND_OFF * float(matrix.max()) and not _all_round_off(matrix):
        row, column = np.unravel_index(matrix.argmin(), matrix.shape)
        raise ValueError(f"{what} holds {least:g} at row {row}, column {column}. Distances cannot be negative.")


def _all_round_off(matrix: Matrix) -> bool:
    """Whether this is 1 - cosine among rows that are all alike, where no large distance sets the scale."""
    return bool(-1e-6 < matrix.min() < 0 and matrix.max() < 1e-6)


def _squared_up(condensed: Array) -> Array:
    from scipy.spatial.distance import squareform

    n = (1 + isqrt(1 + 8 * len(condensed))) // 2
    if n * (n - 1) // 2 != len(condensed):
        raise ValueError(f"A condensed distance vector has n(n - 1)/2 values, and {len(condensed):,} fits no n.")
    ensure_fits(n * n * (condensed.itemsize + 4), f"A distance matrix of {n:,} rows")
    return np.asarray(squareform(condensed, checks=False))
