"""The space in which neighbours are searched and maps are scored."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.data.neighbors import Neighbors
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.blas import serial_blas
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits
from tugmap.space.matrices import BLOCK_CELLS, Matrix, block_size, blocks, dense, power_of_two, release_pages, take_rows
from tugmap.space.pairwise import metric_block, metric_pairs, squared_block, squared_pairs
from tugmap.space.projection import WIDEST_RANGE, Projection
from tugmap.space.remote import RemoteMatrix, RemotePoints
from tugmap.space.svd import Rows, leading_axes


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    """A data set's usable rows, numbered 0..n-1, with distances of about 1 that are safe in float32."""

    name: str
    metric: str
    rows: Ints  # each point's row in the input
    unit: float = 1.0  # space units * unit = the user's units
    points: Matrix | None = None  # C-ordered float32 (n, d), float32 CSR, or RemotePoints
    projection: Projection | None = None
    table: Floats | None = None  # precomputed distances, from these rows to those of the fitted space
    given: Neighbors | None = None  # neighbours that the user brought, in this numbering and these units
    weights: sparse.csr_array | None = None  # a graph that the user brought: symmetric float32, no loops

    def __repr__(self) -> str:
        return f"Space({self.n:,} rows, {self.name}, {self.metric})"

    @property
    def n(self) -> int:
        """The number of points."""
        return len(self.rows)

    @property
    def has_distances(self) -> bool:
        """Whether any two points have a distance, which a bare neighbour list or graph does not give."""
        return self.points is not None or self.table is not None

    @property
    def euclidean(self) -> bool:
        """Whether the points are dense, and their Euclidean distances are in the metric's order."""
        return isinstance(self.points, np.ndarray | RemotePoints) and self._follows_squares

    @property
    def remote(self) -> bool:
        """Whether the points lie on a cluster."""
        return isinstance(self.points, RemotePoints)

    @property
    def _follows_squares(self) -> bool:
        if self.metric in ("correlation", "spearmanr"):
            return not sparse.issparse(self.points)  # sparse rows cannot be centred
        return self.metric in ("euclidean", "sqeuclidean", "cosine", "haversine")

    def from_squared(self, d2: Floats) -> Floats:
        """Turn squared Euclidean distances between points into the metric's distances, in space units."""
        d2 = np.maximum(d2, 0)
        if self.metric == "euclidean":
            return np.sqrt(d2)
        if self.metric == "haversine":
            return 2 * np.arcsin(np.minimum(np.sqrt(d2) / 2, 1))
        return d2 if self.metric == "sqeuclidean" else d2 / 2

    def distances(self, rows: Any, columns: Any = None, queries: "Space | None" = None) -> Floats:
        """Return float32 distances from `rows` of `queries` (default: self) to `columns` of self (default: all).

        Rows and columns are index arrays, ranges or slices.
        """
        self.require_distances()
        source: Any = self if queries is None else queries
        rows, columns = _selector(rows), _selector(columns)
        if self.points is None:
            if isinstance(rows, slice) or isinstance(columns, slice):
                return np.array(source.table[rows, columns], order="C")
            return np.asarray(source.table[np.ix_(rows, columns)])
        a, b = source.points[rows], self.points[columns]
        return self.from_squared(squared_block(a, b)) if self._follows_squares else metric_block(self.metric, a, b)

    def paired(self, i: Any, j: Any) -> Floats:
        """Return the float32 distance from point i[t] to point j[t], for each t."""
        self.require_distances()
        i, j = np.broadcast_arrays(np.asarray(i, np.intp), np.asarray(j, np.intp))
        if self.table is not None:
            return np.asarray(self.table[i, j])
        points: Matrix = np.asarray(self.points) if self.remote and not self._follows_squares else self.points
        out = np.empty(i.size, np.float32)
        firsts, seconds = i.ravel(), j.ravel()
        for part in blocks(len(out), block_size(points)):
            if self._follows_squares:
                out[part] = self.from_squared(squared_pairs(points[firsts[part]], points[seconds[part]]))
            else:
                out[part] = metric_pairs(self.metric, points, firsts[part], seconds[part])
        return out.reshape(i.shape)

    def project(self, matrix: Matrix) -> "Space":
        """Return the space of new rows, as Dataset.encode gives them. Its `rows` are the usable ones."""
        self.require_distances()
        if self.projection is None:
            table = np.maximum(np.asarray(matrix, np.float64) / self.unit, 0).astype(np.float32)
            return replace(self, rows=np.arange(len(table)), table=table, given=None)
        rows = self.projection.defined(matrix)
        points: Matrix = self.points
        if not len(rows):
            return replace(self, rows=rows, points=points[:0], given=None)
        with np.errstate(over="ignore", invalid="ignore"):
            points = _points(self.projection, matrix, rows, Job(threads=1))
        if len(far := np.flatnonzero(~(dense(abs(points).max(axis=1)).ravel() < WIDEST_RANGE))):
            raise ValueError(f"New row {rows[far[0]]} is too far from the original data to be compared with it.")
        return replace(self, rows=rows, points=points, given=None)

    def require_distances(self) -> None:
        """Raise a ValueError if the data gives only neighbours or edges."""
        if not self.has_distances:
            raise ValueError(
                f"This needs distances between all rows, and a {self.name} has none. "
                "Pass the data itself, or a full distance matrix."
            )


def _selector(rows: Any) -> Any:
    if rows is None:
        return slice(None)
    if isinstance(rows, range) and rows.step == 1:
        return slice(rows.start, rows.stop)
    return rows if isinstance(rows, slice) else np.atleast_1d(np.asarray(rows, np.intp))


def build_space(dataset: Dataset, job: Job) -> Space:
    """Rescale, centre, reduce and narrow a data set to float32. The job can cancel it."""
    space = Space(dataset.space_name, dataset.metric, dataset.usable)
    if dataset.projection is not None:
        projection = _with_axes(dataset.projection, dataset.matrix, dataset.usable, job)
        points = _points(projection, dataset.matrix, dataset.usable, job)
        space = replace(space, points=points, projection=projection, unit=projection.unit)
    elif dataset.kind == "distances":
        unit = power_of_two(float(dataset.matrix.max()))
        space = replace(space, table=_table(dataset.matrix, unit, job), unit=unit)
    elif dataset.kind == "graph":
        weights = dataset.matrix[dataset.usable][:, dataset.usable]
        weights.sort_indices()
        # The strongest edge is 1, as in an unweighted graph.
        space = replace(space, weights=(weights / weights.data.max(initial=0)).astype(np.float32))
    if dataset.given is not None:
        distances = dataset.given.distances[dataset.usable].astype(np.float64)
        unit = space.unit if space.has_distances else power_of_two(distances.max(initial=0))
        number = np.full(dataset.n, -1, np.int32)
        number[dataset.usable] = np.arange(space.n)
        given = Neighbors(number[dataset.given.indices[dataset.usable]], (distances / unit).astype(np.float32))
        space = replace(space, given=given, unit=unit)
    release_pages(dataset.matrix)
    return space


def _with_axes(projection: Projection, matrix: Matrix, usable: Ints, job: Job) -> Projection:
    if projection.components is None or projection.axes is not None:  # a saved run brings its axes
        return projection
    job.stage("reducing")
    width = matrix.shape[1] if projection.columns is None else len(projection.columns)
    rows: Rows | RemoteMatrix
    if isinstance(matrix, RemoteMatrix):
        rows = matrix.take(usable).derived(projection.standard)
    else:
        rows = Rows(
            lambda part: projection.standard(take_rows(matrix, usable[part])), len(usable), width, block_size(matrix)
        )
    axes, _ = leading_axes(rows, projection.components, job, centred=projection.metric == "euclidean")
    return replace(projection, axes=axes)


def _points(projection: Projection, matrix: Matrix, usable: Ints, job: Job) -> Matrix:
    if isinstance(matrix, RemoteMatrix):
        return RemotePoints(matrix.take(usable).derived(projection), job)

    def read(part: slice) -> Matrix:
        return projection(take_rows(matrix, usable[part]))

    def fill(part: slice) -> None:
        points[part] = read(part)

    with serial_blas():
        first = read(slice(0, 1))
        if sparse.issparse(first):
            return sparse.csr_array(sparse.vstack(job.map(read, blocks(len(usable), block_size(matrix)))))
        ensure_fits(first.nbytes * len(usable), f"{len(usable):,} points of {first.shape[1]:,} columns")
        points = np.empty((len(usable), first.shape[1]), np.float32)
        job.map(fill, blocks(len(usable), min(block_size(matrix), max(1, BLOCK_CELLS // first.shape[1]))))
    return points


def _table(matrix: Matrix, unit: float, job: Job) -> Floats:
    """Return a distance matrix made exactly symmetric, with round-off clipped."""
    n = len(matrix)
    ensure_fits(4 * n * n, f"A distance matrix of {n:,} rows")
    table = np.empty((n, n), np.float32)

    def fill(part: slice) -> None:
        table[part] = np.maximum(np.add(matrix[part], matrix[:, part].T, dtype=np.float64) / (2 * unit), 0)

    job.map(fill, blocks(n, block_size(matrix)))
    np.fill_diagonal(table, 0)
    return table
