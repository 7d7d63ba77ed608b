"""A dense, sparse, Dask or Zarr array as a data set."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.constructors import check_values, from_features
from tugmap.data.dataset import Dataset
from tugmap.data.table import Metadata
from tugmap.runtime.arrays import Floats
from tugmap.runtime.messages import counted, takes
from tugmap.space.matrices import Matrix, as_matrix, row_values
from tugmap.space.remote import RemoteMatrix, as_features

_SAMPLE = 200  # rows; processed data shows a fraction at once


@dataclass(frozen=True)
class ArrayEncoder:
    """Checks new rows of an array."""

    width: int
    metric: str

    def __call__(self, new: Any) -> Matrix:
        """Return the rows as a checked matrix."""
        matrix = self.shaped(new)
        check_values(matrix, self.metric, "The new data")
        return matrix

    def shaped(self, new: Any) -> Matrix:
        """Return the rows as a matrix of the right width, with its values unchecked."""
        matrix = as_matrix(new, "The new data")
        if matrix.shape[1] != self.width:
            raise ValueError(
                f"The new data has {counted(matrix.shape[1], 'column')}, but the map was made from {self.width:,}."
            )
        return matrix


def open_array(X: Any, given: Mapping[str, Any]) -> Dataset:
    """Open a dense, sparse, Dask or Zarr array. Its columns are never rescaled one by one, nor filled."""
    takes(given, "an array", "metric", "reduce")
    matrix, metric = as_features(X), given.get("metric", "euclidean")
    metadata = Metadata(matrix.shape[0], matrix=matrix)
    return from_features(matrix, metric, given.get("reduce", "auto"), metadata, ArrayEncoder(matrix.shape[1], metric))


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
