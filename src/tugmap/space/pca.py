"""Principal axes: PCA of points, or classical MDS where there are only distances."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from scipy import sparse

from tugmap.io.load import open_data
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.blas import serial_blas
from tugmap.runtime.dask import gather
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted
from tugmap.settings import DATA_SETTINGS, RULES, DataSettings, reject_unknown
from tugmap.space.matrices import BLOCK_CELLS, Matrix, block_size, blocks, take_columns, used_columns
from tugmap.space.space import Space, build_space
from tugmap.space.svd import Rows, leading_axes, signs, top_eigenpairs

LANDMARKS = 1000  # classical MDS is exact up to this many rows


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """A fitted linear layout, in space units: (features - mean) @ axes.

    The features are the points or, where there are only distances, the squared distances to the landmarks.
    """

    layout: Floats  # (n, dims) float32
    mean: Floats
    axes: Floats
    columns: Ints | None = None  # the landmarks, or the columns that sparse points use

    def place(self, queries: Space) -> Floats:
        """Return the coordinates (m, dims) of a space's points."""
        return self._coordinates(queries, Job(threads=1))

    def _coordinates(self, space: Space, job: Job) -> Floats:
        def fill(part: slice) -> None:
            features: Matrix
            if space.table is not None:
                features = np.square(space.table[part][:, self.columns], dtype=np.float64)
            else:
                features = take_columns(points[part], self.columns)
            out[part] = _turned(axes, offset, features)

        points: Matrix = space.points
        out = np.empty((space.n, self.axes.shape[1]), np.float32)
        size = 4096 if sparse.issparse(points) else max(1, BLOCK_CELLS // len(self.axes))
        with serial_blas():
            axes, offset = self.axes, self.mean @ self.axes
            if space.remote:
                return np.asarray(gather([points.derived(partial(_turned, axes, offset)).array], job)[0])
            job.map(fill, blocks(space.n, size))
        return out


def _turned(axes: Floats, offset: Floats, features: Matrix) -> Floats:
    return np.asarray(features @ axes - offset, np.float32)


def principal_axes(space: Space, dims: int, job: Job) -> PrincipalAxes:
    """Fit the `dims` leading axes of a space, with fixed signs. Axes that the data lacks are zero."""
    space.require_distances()
    empty = np.empty((0, dims), np.float32)
    if space.table is not None:
        fitted = PrincipalAxes(empty, *_classical_scaling(space.table, dims))
    else:
        used = used_columns(space.points)
        points = take_columns(space.points, used)
        rows = points if space.remote else Rows(lambda part: points[part], space.n, points.shape[1], block_size(points))
        axes, mean = leading_axes(rows, dims, job, centred=True)
        fitted = PrincipalAxes(empty, mean, axes, used)
    return replace(fitted, layout=fitted._coordinates(space, job))


def _classical_scaling(table: Floats, dims: int) -> tuple[Floats, Floats, Any]:
    """Scale the landmarks by B = -H D² H / 2; any row then follows from its squared distances to them."""
    n = len(table)
    landmarks = np.sort(np.random.default_rng(0).permutation(n)[:LANDMARKS])
    squared = np.square(table[np.ix_(landmarks, landmarks)], dtype=np.float64)
    mean = squared.mean(axis=0)
    with serial_blas():
        values, vectors = top_eigenpairs((mean + mean[:, None] - mean.mean() - squared) / 2, min(dims, len(mean)))
    real = np.count_nonzero(values > max(1e-6 * values[0], 0))  # the rest is float32 rounding, or not Euclidean
    axes = np.zeros((len(landmarks), dims))
    axes[:, :real] = (vectors * signs(vectors))[:, :real] / (-2 * np.sqrt(values[:real]))
    return mean, axes, landmarks


def pca(X: Any, dims: int = 2, *, threads: int | None = None, **settings: Unpack[DataSettings]) -> Floats:
    """Return the first `dims` principal components of X: (n, dims) float32, in X's units and row order.

    They equal scikit-learn's, up to sign. A distance matrix gives classical MDS, and cosine the PCA of unit rows.
    """
    reject_unknown(settings, {"dims", "threads", *DATA_SETTINGS}, "pca")
    dims = RULES["n_neighbors"].check("dims", dims)
    job = Job(RULES["threads"].check("threads", threads))
    dataset = open_data(X, **settings)
    projection = dataset.projection
    if projection is not None and projection.components is not None and projection.components < dims:
        if settings.get("reduce", "auto") != "auto":
            raise ValueError(f"dims={dims} asks for more components than reduce={settings['reduce']} keeps.")
        dataset = replace(dataset, projection=replace(projection, components=dims, axes=None))
    space = build_space(dataset, job)
    # Squared distances grow as the square of the data's scale, but the points do not.
    unit = space.unit**0.5 if space.metric == "sqeuclidean" else space.unit
    layout = principal_axes(space, dims, job).layout.astype(np.float64) * unit
    if parked := len(dataset.parked):
        warnings.warn(f"{counted(parked, 'row')} with no defined distance parked at the map's edge.", stacklevel=2)
    size = np.abs(layout).max()
    return dataset.with_parked(layout).astype(np.float32 if size == 0 or 1e-35 < size < 1e38 else np.float64)
