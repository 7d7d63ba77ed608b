"""The space in which neighbours are searched and maps are scored, and lists of neighbours in it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job, serial_blas
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.ownership import checks_matrix
from tugmap.space.matrices import BLOCK_CELLS, Matrix, block_size, blocks, dense, take_rows
from tugmap.space.metrics import METRICS, metric_block, metric_pairs, squared_block, squared_pairs
from tugmap.space.projection import WIDEST_RANGE, Projection
from tugmap.space.remote import RemoteMatrix, RemotePoints

_RESOLUTION = 2.0**-16  # as a share of a point's length: a distance this short is still right to 1%


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each row's k nearest rows, nearest first and without the row itself. Accepted wherever X is.

    A row that has no defined distances, such as an empty text, lists the index -1.
    """

    indices: Ints  # (n, k) int32
    distances: Floats  # (n, k) float32
    dataset: Any = field(default=None, repr=False)  # the Dataset that was searched, if known

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self.indices.shape[0])

    @property
    def k(self) -> int:
        """The number of neighbours that each row lists."""
        return int(self.indices.shape[1])

    def first(self, k: int) -> "Neighbors":
        """The lists cut to k columns, C-ordered."""
        return Neighbors(np.ascontiguousarray(self.indices[:, :k]), np.ascontiguousarray(self.distances[:, :k]))


@checks_matrix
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
    matrix: Matrix | None = None  # the input in memory, from which dense points can be made again in float64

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
        return isinstance(self.points, np.ndarray | RemotePoints) and self.follows_squares

    @property
    def remote(self) -> bool:
        """Whether the points lie on a cluster."""
        return isinstance(self.points, RemotePoints)

    @property
    def follows_squares(self) -> bool:
        """Whether the points' Euclidean distances are in the metric's order."""
        if self.metric in ("correlation", "spearmanr"):
            return not sparse.issparse(self.points)  # sparse rows cannot be centred
        return self.metric in ("euclidean", "sqeuclidean", "cosine", "haversine")

    @property
    def unit_rows(self) -> bool:
        """Whether the points all have length 1."""
        return self.metric == "cosine"

    def precise_points(self, rows: Ints) -> Floats:
        """Return some points in float64. It needs `matrix`."""
        assert self.projection is not None
        assert self.matrix is not None
        with serial_blas():
            return np.asarray(self.projection(self.matrix[self.rows[rows]], np.float64))

    def resolution(self, rows: Any) -> Floats:
        """Return for some dense points the squared distance below which rounding to float32 distorts distances."""
        points: Matrix = self.points
        return np.asarray(np.einsum("ij,ij->i", some := points[rows], some) * _RESOLUTION**2)

    def blurred(self, rows: Ints, indices: Ints, squares: Floats, queries: "Space | None" = None) -> Ints:
        """Return which of some rows' neighbour lists lie within float32's resolution, and are not of mere copies."""
        source: Any = self if queries is None else queries
        if self.matrix is None or source.matrix is None:
            return np.empty(0, np.intp)
        width, squares, found = source.points.shape[1], squares[:, -1], [np.empty(0, np.intp)]
        close = np.flatnonzero(squares < width * _RESOLUTION**2)  # no coordinate of the space's points exceeds 1
        for part in blocks(len(close), block_size(self.matrix)):
            places = close[part][squares[close[part]] < source.resolution(rows[close[part]])]
            own, first, last = source.precise_points(rows[places]), indices[places, 0], indices[places, -1]
            found.append(places[((own != self.precise_points(first)) | (own != self.precise_points(last))).any(axis=1)])
        return np.concatenate(found)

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
        block = squared_block(a, b, self.unit_rows) if self.follows_squares else metric_block(self.metric, a, b)
        if self.matrix is not None and source.matrix is not None:
            self._remeasure(block, source, rows, columns)
        return self.from_squared(block) if self.follows_squares else block

    def _remeasure(self, block: Floats, source: "Space", rows: Any, columns: Any) -> None:
        """Measure again in float64, in place, the pairs of a block that are closer than float32 resolves."""
        limits = source.resolution(rows)
        close = block < (limits if self.follows_squares else np.sqrt(limits))[:, None]
        if np.count_nonzero(close) > (len(block) if source is self else 0):  # more than each row and itself
            from scipy.spatial.distance import cdist

            i, j = np.flatnonzero(close.any(axis=1)), np.flatnonzero(close.any(axis=0))
            a, b = source.precise_points(_picked(rows, i)), self.precise_points(_picked(columns, j))
            precise = cdist(a, b, "sqeuclidean" if self.follows_squares else METRICS[self.metric].scipy)
            block[np.ix_(i, j)] = np.where(close[np.ix_(i, j)], precise, block[np.ix_(i, j)])

    def paired(self, i: Any, j: Any) -> Floats:
        """Return the float32 distance from point i[t] to point j[t], for each t."""
        self.require_distances()
        i, j = np.broadcast_arrays(np.asarray(i, np.intp), np.asarray(j, np.intp))
        if self.table is not None:
            return np.asarray(self.table[i, j])
        points: Matrix = np.asarray(self.points) if self.remote and not self.follows_squares else self.points
        out = np.empty(i.size, np.float32)
        firsts, seconds = i.ravel(), j.ravel()
        for part in blocks(len(out), block_size(points)):
            if self.follows_squares:
                out[part] = self.from_squared(squared_pairs(points[firsts[part]], points[seconds[part]]))
            else:
                out[part] = metric_pairs(self.metric, points, firsts[part], seconds[part])
        if self.follows_squares and self.matrix is not None:
            close = np.flatnonzero(out < self.from_squared(points.shape[1] * _RESOLUTION**2))
            for some in (close[part] for part in blocks(len(close), block_size(self.matrix))):
                out[some] = self.from_squared(squared_pairs(*map(self.precise_points, (firsts[some], seconds[some]))))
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
            return replace(self, rows=rows, points=points[:0], given=None, matrix=None)
        with np.errstate(over="ignore", invalid="ignore"):
            points = project_rows(self.projection, matrix, rows, Job(threads=1))
        if len(far := np.flatnonzero(~(dense(abs(points).max(axis=1)).ravel() < WIDEST_RANGE))):
            raise ValueError(f"New row {rows[far[0]]} is too far from the original data to be compared with it.")
        return replace(self, rows=rows, points=points, given=None, matrix=None if self.matrix is None else matrix)

    def require_distances(self) -> None:
        """Raise a ValueError if the data gives only neighbours or edges."""
        if not self.has_distances:
            raise ValueError(
                f"This needs distances between all rows, and a {self.name} has none. "
                "Pass the data itself, or a full distance matrix."
            )


def _selector(rows: Any) -> Any:
    """A slice where the rows are consecutive, since that copies nothing."""
    if rows is None or isinstance(rows, slice):
        return rows or slice(None)
    rows = np.atleast_1d(np.asarray(rows, np.intp))
    consecutive = len(rows) > 1 and rows[0] >= 0 and (np.diff(rows) == 1).all()
    return slice(rows[0], rows[-1] + 1) if consecutive else rows


def _picked(selector: Any, places: Ints) -> Ints:
    return np.asarray(places + (selector.start or 0) if isinstance(selector, slice) else selector[places])


def project_rows(projection: Projection, matrix: Matrix, usable: Ints, job: Job) -> Matrix:
    """Return the points of the usable rows."""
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
        ensure_fits(
            first.nbytes * len(usable), f"{len(usable):,} points of {first.shape[1]:,} columns (reduce= keeps fewer)"
        )
        points = np.empty((len(usable), first.shape[1]), np.float32)
        job.map(fill, blocks(len(usable), min(block_size(matrix), max(1, BLOCK_CELLS // first.shape[1]))))
    return points
