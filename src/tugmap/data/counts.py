"""Raw counts of genes. Left as they are, a map would sort cells by how deeply each was sequenced."""

from functools import partial

import numpy as np
from scipy import sparse

from tugmap.data.matrices import Matrix, row_values
from tugmap.data.remote import RemoteMatrix

COUNTS_A_CELL = 10_000
_SAMPLE = 200  # rows; processed data shows a fraction at once


def holds_counts(matrix: Matrix) -> bool:
    """Whether the values are whole and not negative, and more than marks of presence or genotypes."""
    sample = matrix[:: max(1, matrix.shape[0] // _SAMPLE)]
    values = sample.data if sparse.issparse(sample) else sample
    return bool(values.max(initial=0) > 2 and values.min() >= 0 and (np.rint(values) == values).all())


def normalised(matrix: Matrix, columns: list[int] | None) -> Matrix:
    """Return log(1 + counts in 10,000 of the row's total), in float32, for all columns or some."""
    if isinstance(matrix, RemoteMatrix):
        return matrix.derived(partial(normalised, columns=columns))
    totals = row_values(matrix, lambda block: block.sum(axis=1, dtype=np.float64))
    factors = (COUNTS_A_CELL / np.maximum(totals, 1)).astype(np.float32)
    matrix = (matrix if columns is None else matrix[:, columns]).astype(np.float32)
    values = matrix.data if sparse.issparse(matrix) else matrix
    values *= np.repeat(factors, np.diff(matrix.indptr)) if sparse.issparse(matrix) else factors[:, None]
    np.log1p(values, out=values)
    return matrix
