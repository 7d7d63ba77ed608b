"""Values of the map itself to colour by."""

import numpy as np

from tugmap.analysis.density_clusters import log_density
from tugmap.analysis.islands import islands
from tugmap.analysis.rows import map_of
from tugmap.data.columns import Column
from tugmap.metrics.grid import Grid
from tugmap.run.run import Run
from tugmap.runtime.job import Job
from tugmap.runtime.messages import unknown

_DENSITY_NEIGHBORS = 15


def coloring_names(run: Run) -> list[str]:
    """The colourings that this run's data allows."""
    n, has_distances = len(run.dataset.usable), run.dataset.kind in ("features", "distances")
    return ["island", *["density", "recall"] * (n > 1), *["trustworthiness"] * (n > 2 and has_distances)]


def coloring(run: Run, name: str, job: Job | None = None) -> Column:
    """One of `coloring_names` for the map as it is now. Parked rows are missing.

    "density" is log10 of the points per unit area; "recall" and "trustworthiness" are `tm.score`'s, row by row.
    """
    from tugmap.metrics.score import per_point

    job = job or Job(run.settings.threads)
    if name not in coloring_names(run):
        raise unknown("colouring of this map called", name, coloring_names(run))
    if name == "island":
        return islands(run, job=job).as_field()
    if name != "density":
        return Column(name, "number", per_point(name, run.cache, run.positions, job=job).astype(np.float64))
    positions, values = map_of(run), np.full(run.dataset.n, np.nan)
    nearest = Grid(positions).all_neighbors(min(_DENSITY_NEIGHBORS, len(positions) - 1), job)
    values[run.dataset.usable] = log_density(positions, nearest) / np.log(10)
    return Column(name, "number", values)
