"""A table's column that holds a whole vector in each cell, as embeddings are often stored."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.io.arrays import ArrayEncoder, feature_dataset
from tugmap.io.ids import labelled_fields
from tugmap.io.table import Table, as_table, is_table
from tugmap.space.matrices import Matrix, as_matrix


@dataclass(frozen=True)
class VectorEncoder:
    """Takes the same column from a new table."""

    column: str
    array: ArrayEncoder

    def __call__(self, new: Any) -> Matrix:
        """Return the vectors of a table, or an array of them, as a checked matrix."""
        if is_table(new):
            table = as_table(new, "The new table")
            new = table.cells(*table.pick(self.column))
        return self.array(new)


def vector_column(table: Table, features: Any) -> str | None:
    """Return the column of vectors that `features` names; by default, one that has more numbers than all the rest."""
    if features is not None:
        names = table.pick(features)
        return names[0] if len(names) == 1 and np.ndim(table.cells(names[0])[0]) == 1 else None
    lengths = {name: _length(column[0]) for name, column in table.columns.items() if isinstance(column, np.ndarray)}
    longest = max(lengths, key=lengths.__getitem__, default=None)
    return longest if longest is not None and lengths[longest] > max(1, sum(lengths.values()) / 2) else None


def _length(cell: Any) -> int:
    """How many numbers a cell holds."""
    values = cell if isinstance(cell, list | tuple | np.ndarray) else [cell]
    return len(values) if len(values) and isinstance(values[0], Real) else 0


def open_vectors(table: Table, column: str, metric: str, reduce: Any) -> Dataset:
    """Open the vectors as an array, with the other columns as fields."""
    matrix = as_matrix(table.cells(column), f"Column {column!r}")
    others = Table(table.n, {name: cells for name, cells in table.columns.items() if name != column}, table.index)
    encoder = VectorEncoder(column, ArrayEncoder(matrix.shape[1], metric))
    notes = [f"used {column}, as vectors of {matrix.shape[1]:,} numbers"]
    return feature_dataset(matrix, metric, reduce, labelled_fields(others), encoder, notes=notes)
