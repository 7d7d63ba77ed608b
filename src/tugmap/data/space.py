"""The space of a data set."""

from dataclasses import replace

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits
from tugmap.space.matrices import Matrix, block_size, blocks, power_of_two, release_pages, take_rows
from tugmap.space.metrics import METRICS
from tugmap.space.pca import BlockReader, leading_axes
from tugmap.space.projection import Projection
from tugmap.space.remote import RemoteMatrix
from tugmap.space.space import Neighbors, Space, project_rows


def build_space(dataset: Dataset, job: Job) -> Space:
    """Rescale, centre, reduce and narrow a data set to float32. The job can cancel it."""
    space = Space(dataset.space_name, dataset.metric, dataset.usable)
    if dataset.projection is not None:
        projection = _with_axes(dataset.projection, dataset.matrix, dataset.usable, job)
        points = project_rows(projection, dataset.matrix, dataset.usable, job)
        space = replace(space, points=points, projection=projection, unit=projection.unit)
        if isinstance(points, np.ndarray) and (space.follows_squares or METRICS[space.metric].reads == "differences"):
            space = replace(space, matrix=dataset.matrix)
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
    rows: BlockReader | RemoteMatrix
    if isinstance(matrix, RemoteMatrix):
        rows = matrix.take(usable).derived(projection.standard)
    else:
        rows = BlockReader(
            lambda part: projection.standard(take_rows(matrix, usable[part])), len(usable), width, block_size(matrix)
        )
    axes, _ = leading_axes(rows, projection.components, job, centred=projection.metric == "euclidean")
    return replace(projection, axes=axes)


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
