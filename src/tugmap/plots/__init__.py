"""Charts of what maps keep and lose. Each function returns a `Chart`, which shows itself in a notebook, offline."""

from tugmap.plots.chart import Chart
from tugmap.plots.curves import kernels, rnx
from tugmap.plots.pairs import distances, shepard
from tugmap.plots.pictures import chaos, eigenvectors
from tugmap.plots.runs import steps, sweep

__all__ = ["Chart", "chaos", "distances", "eigenvectors", "kernels", "rnx", "shepard", "steps", "sweep"]
