"""R_NX curves and the shapes of kernels."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import holoviews as hv
import numpy as np

from tugmap.forces.sampled import kernel_shape
from tugmap.methods.tsne import TSNE
from tugmap.methods.umap import UMAP
from tugmap.metrics.api import rnx_curve
from tugmap.metrics.inputs import Options, map_or_run, open_each
from tugmap.plots.chart import Chart
from tugmap.plots.style import WIDE, finish, legend_of, named, series_colors, styled

_POINTS = 300


def rnx(X: Any, Y: Any = None, **options: Unpack[Options]) -> Chart:
    """How much of each neighbourhood a map keeps, from the nearest row to nearly all: 1 is all, and 0 is chance.

    Y is a map, or a dict of named maps. The legend gives the areas under the curves, and on sampled data a band shows
    one standard error. Takes what `tm.score` takes.
    """
    maps = named(map_or_run(X, Y), "maps")
    opened = open_each(X, maps.values(), options)
    lines, bands = {}, []
    for (name, layout), (cache, rest), color in zip(maps.items(), opened, series_colors(len(maps)), strict=True):
        curve = rnx_curve(cache, layout, **rest)
        # Among nearly all rows R_NX hangs on the farthest few, and its noise would fill the chart's edge.
        shown = curve.k <= max(1, 0.95 * curve.k[-1])
        k, values, errors = curve.k[shown], curve.values[shown], curve.errors[shown]
        line = styled(hv.Curve((k, values), "K", "R_NX"), color=color, line_width=2, tools=["hover"])
        lines[f"{name}{', ' if name else ''}area {curve.area:.3f}"] = line
        if errors.any():
            bands.append(styled(hv.Spread((k, values, errors)), color=color, fill_alpha=0.2, line_color=None))
    lowest = min(0.0, *(line.range("R_NX")[0] for line in lines.values()))
    axes = {
        "xlabel": "neighbourhood size K",
        "ylabel": "R_NX(K)",
        "logx": True,
        "xlim": (1, max(2, k[-1])),
        "ylim": (lowest, 1.02),
    }
    plot = hv.Overlay([*bands, legend_of(lines)])
    return Chart(finish(plot, _titled("Neighbourhoods kept", lines), WIDE, legend=True, **axes))


def kernels(
    dof: float | Sequence[float] = (math.inf, 1, 0.5), *, min_dist: float | Sequence[float] = (), log: bool = False
) -> Chart:
    """Similarity against distance on the map: t-SNE's (1 + d² / dof)^-dof, and UMAP's kernel for each `min_dist`.

    `log` makes the vertical axis logarithmic, which shows the tails.
    """
    distance = np.linspace(0, 5, _POINTS)
    shapes = {}
    for tail in (TSNE.settings["dof"].check("dof", value) for value in np.atleast_1d(dof).tolist()):
        name = {math.inf: "dof ∞ (SNE)", 1: "dof 1 (t-SNE)"}.get(tail, f"dof {tail:g}")
        shapes[name] = np.exp(-(distance**2)) if tail == math.inf else (1 + distance**2 / tail) ** -tail
    for gap in (UMAP.settings["min_dist"].check("min_dist", value) for value in np.atleast_1d(min_dist).tolist()):
        a, b = kernel_shape(gap)
        shapes[f"UMAP, min_dist {gap:g}"] = 1 / (1 + a * distance ** (2 * b))
    if not shapes:
        raise ValueError("There are no kernels to plot: give a dof or a min_dist.")
    lines = {
        name: styled(hv.Curve((distance, shape), "distance", "similarity"), color=color, line_width=2, tools=["hover"])
        for (name, shape), color in zip(shapes.items(), series_colors(len(shapes)), strict=True)
    }
    axes = {"xlabel": "distance on the map", "logy": log, "ylim": (1e-3, 1.2) if log else (0, 1.02)}
    return Chart(finish(legend_of(lines), _titled("Similarity on the map", lines), WIDE, legend=True, **axes))


def _titled(title: str, lines: dict[str, Any]) -> str:
    """HoloViews draws no legend for a single line, so its name joins the title."""
    return f"{title}: {next(iter(lines))}" if len(lines) == 1 else title
