"""Raw counts of genes. Left as they are, a map would sort cells by how deeply each was sequenced."""

from functools import partial

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Floats
from tugmap.space.matrices import Matrix, row_values
from tugmap.space.remote import RemoteMatrix

_SAMPLE = 200  # rows; processed data shows a fraction at once


def usual_depth(matrix: Matrix) -> float | None:
    """Return the median row's total if these are counts: whole, not negative, and more than marks or genotypes."""
    sample = matrix[:: max(1, matrix.shape[0] // _SAMPLE)]
    values = sample.data if sparse.issparse(sample) else sample
    if not (values.max(initial=0) > 2 and values.min() >= 0 and (np.rint(values) == values).all()):
        return None
    totals = row_values(matrix, _totals)
    return float(np.median(totals[totals > 0]))


def normalised(matrix: Matrix, depth: float, columns: list[int] | None) -> Matrix:
    """Return log(1 + count), with each whole row scaled to the total `depth`, in float32, for all columns or some."""
    if isinstance(matrix, RemoteMatrix):
        return matrix.derived(partial(normalised, depth=depth, columns=columns))
    factors = (depth / np.maximum(row_values(matrix, _totals), 1)).astype(np.float32)
    matrix = (matrix if columns is None else matrix[:, columns]).astype(np.float32)
    values = matrix.data if sparse.issparse(matrix) else matrix
    values *= np.repeat(factors, np.diff(matrix.indptr)) if sparse.issparse(matrix) else factors[:, None]
    np.log1p(values, out=values)
    return matrix


def _totals(block: Matrix) -> Floats:
    return np.asarray(block.astype(np.float64).sum(axis=1))
