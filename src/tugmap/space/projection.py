"""From a matrix as brought to float32 points: drop idle columns, centre, rescale, normalise, reduce."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.space.matrices import (
    BLOCK_CELLS,
    Matrix,
    column_ranges,
    dense,
    power_of_two,
    row_values,
    take_columns,
    used_columns,
)
from tugmap.space.metrics import METRICS

WIDE = 100  # with more columns than this, sparse rows stay sparse and an expression matrix is reduced
FILLED = 1 / 8  # the share of stored values from which sparse rows are made dense
EXPRESSION_COMPONENTS = 50
CENTRE_SAMPLE = 1001
WIDEST_RANGE = 1e16  # beyond it, the squares of ordinary differences underflow float32


@dataclass(frozen=True, eq=False)
class Projection:
    """The fitted way from rows to points. Each row is treated alone, so a batch changes nothing."""

    metric: str
    columns: Ints | None = None  # the columns that bear on distances; None for all
    centre: Floats | None = None
    scale: float = 1.0
    sparse: bool = False  # whether standard() gives CSR
    components: int | None = None  # how many axes to reduce to
    axes: Floats | None = None  # (columns, components), once fitted

    @property
    def unit(self) -> float:
        """The size, in the user's units, of a distance of 1 between points."""
        return float(self.scale ** METRICS[self.metric].power)

    def defined(self, matrix: Matrix) -> Ints:
        """Return the rows that have a distance under the metric: under cosine, those that are not all zero."""
        reads = METRICS[self.metric].reads
        if reads not in ("directions", "profiles", "shares"):
            return np.arange(matrix.shape[0])

        def has_distance(block: Matrix) -> Array:
            block = take_columns(block, self.columns)
            if reads == "profiles":
                return np.asarray(dense(block.max(axis=1)).ravel() != dense(block.min(axis=1)).ravel())
            return np.asarray((block != 0).sum(axis=1) > 0)

        return np.flatnonzero(row_values(matrix, has_distance))

    def standard(self, block: Matrix, dtype: type = np.float32) -> Matrix:
        """Return rows at a scale of about 1, not yet reduced. Narrowing comes last, to keep the digits."""
        block = take_columns(block, self.columns)
        reads = METRICS[self.metric].reads
        if self.sparse:
            block = sparse.csr_array(block, dtype=np.float64, copy=True)
            if self.centre is not None:
                block = block - sparse.csr_array(np.ones((block.shape[0], 1))) @ sparse.csr_array(self.centre[None])
            block.eliminate_zeros()
            block.sort_indices()
            values = block.data
        else:
            block = values = dense(block).astype(np.float64, order="C")
        if reads == "places":
            block = _on_sphere(block)
        elif reads == "presence":
            values[...] = values != 0
        elif reads == "profiles" and not self.sparse:
            block = _unit_rows(_profiles(block, ranked=self.metric == "spearmanr"))
        elif reads in ("directions", "profiles"):
            block = _unit_rows(block)
        elif reads == "shares":
            block = _divide_rows(block, block.sum(axis=1))
        else:
            if self.centre is not None and not self.sparse:
                values -= self.centre
            values *= 1 / self.scale
        return block.astype(dtype, copy=False)

    def __call__(self, block: Matrix, dtype: type = np.float32) -> Matrix:
        """Return the points of some rows. Call it under serial_blas()."""
        points = self.standard(block, dtype)
        if self.axes is None:
            return points
        points = points @ self.axes
        if self.metric == "cosine":
            # A row at right angles to every axis has no direction left, so it gets the least telling one.
            points[np.linalg.norm(points, axis=1) < 1e-6, -1] = 1
            points = _unit_rows(points)
        return points


def plan_projection(matrix: Matrix, metric: str, reduce: Any, expression: bool = False) -> Projection:
    """Decide everything about the projection except its axes, from one pass over a finite matrix.

    Under reduce="auto" only an `expression` matrix is reduced, as is usual in its field.
    """
    reads, n, used = METRICS[metric].reads, matrix.shape[0], used_columns(matrix)
    width, matrix = matrix.shape[1], take_columns(matrix, used)
    numbers = np.arange(width) if used is None else used  # of the columns at hand, in the input
    low, high = column_ranges(matrix)
    size = np.maximum(-low, high)
    if size.max() > 1e300 ** (1 / max(METRICS[metric].power, 1)):
        raise ValueError(
            f"Column {numbers[size.argmax()]} of X reaches {size.max():g}, so distances would overflow. Rescale X."
        )
    columns, count = None, width
    if reads in ("differences", "directions"):
        counts = low != high if reads == "differences" else size > 0
        columns = np.flatnonzero(counts) if counts.any() else np.arange(1)
        size, count = size[columns], len(columns)
    components = _components(reduce, metric, n, count, expression)
    # Rows that are short or well filled take little more room dense, and dense points are searched much faster.
    stays_sparse = sparse.issparse(matrix) and count > WIDE
    stays_sparse = stays_sparse and (components is not None or matrix.nnz < FILLED * n * count)
    if stays_sparse and not METRICS[metric].sparse:
        raise ValueError(f"metric={metric!r} needs dense data. Pass X.toarray(), or choose another metric.")
    centre = None
    if reads == "differences":
        assert columns is not None
        # The median, since one far outlier would carry the mean away from all the other rows. Sparse rows stay sparse.
        step = -(-n // np.clip(4 * BLOCK_CELLS // count, 11, CENTRE_SAMPLE))
        sample = dense(take_columns(matrix[::step], columns)).astype(np.float64)
        centre = np.quantile(sample, 0.5, axis=0, method="lower")
        size = np.maximum(high[columns] - centre, centre - low[columns])
        if 0 < np.median(np.abs(sample - centre).max(axis=1)) < size.max() / WIDEST_RANGE:
            column = columns[size.argmax()]
            raise _out_of_range(dense(matrix[:, [column]]).ravel(), numbers[column])
        if stays_sparse and not centre.any():
            centre = None
    kept = None if count == width else numbers[columns]
    return Projection(metric, kept, centre, power_of_two(size.max()), stays_sparse, components)


def _out_of_range(values: Floats, column: int) -> ValueError:
    row = np.abs(values - np.median(values)).argmax()
    return ValueError(
        f"X holds {values[row]:g} at row {row}, column {column}, so far from the rest that their differences would "
        "round to nothing. Is it a marker for a missing value?"
    )


def _components(reduce: Any, metric: str, n: int, width: int, expression: bool) -> int | None:
    reducible = metric in ("euclidean", "cosine")
    if reduce is None:
        return None
    if isinstance(reduce, str) and reduce == "auto":
        return min(EXPRESSION_COMPONENTS, n) if expression and reducible and width > WIDE else None
    if isinstance(reduce, bool) or not isinstance(reduce, Integral) or int(reduce) < 1:
        raise ValueError(f'reduce must be "auto", None or a positive number of components, not {reduce!r}.')
    if not reducible:
        raise ValueError(f"reduce={reduce} works with the Euclidean and cosine metrics only, not with {metric!r}.")
    return min(int(reduce), n) if int(reduce) < width else None


def _on_sphere(degrees: Floats) -> Floats:
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _profiles(block: Floats, ranked: bool) -> Array:
    """Correlation is the cosine between rows less their own means; Spearman's, between their ranks."""
    if ranked:
        from scipy.stats import rankdata

        block = rankdata(block, axis=1)
    return block - block.mean(axis=1, keepdims=True)


def _unit_rows(block: Matrix) -> Matrix:
    block = _divide_rows(block, dense(abs(block).max(axis=1)).ravel())  # so that the squares cannot overflow
    return _divide_rows(block, np.sqrt((block * block).sum(axis=1)))


def _divide_rows(block: Matrix, divisors: Floats) -> Matrix:
    if sparse.issparse(block):
        block.data /= np.repeat(divisors, np.diff(block.indptr))
    else:
        block /= divisors[:, None]
    return block
