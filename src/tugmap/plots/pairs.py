"""Charts of the distances between pairs of rows."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

import holoviews as hv
import numpy as np
from bokeh.palettes import Blues256

from tugmap.methods.fdp_mds import FDP_MDS, stiffness
from tugmap.metrics.api import score
from tugmap.metrics.inputs import Options, map_or_run, open_cache, open_each, open_map, open_reference
from tugmap.metrics.pairs import best_scale, pairs_in_data, pairs_on_map
from tugmap.metrics.reference import Undefined
from tugmap.plots.chart import Chart, side_by_side
from tugmap.plots.style import SQUARE, WIDE, finish, legend_of, named, series_colors, styled
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats

Curve = Callable[[Floats], Floats]

_MOST_DOTS = 5000
_DENSITY_PIXELS = 130
_BINS = 120


def shepard(X: Any, Y: Any = None, **options: Unpack[Options]) -> Chart:
    """Each pair's distance on the map against its distance in the data, as a density when there are many.

    Y is a map, or a dict of named maps for a panel each. The dashed line is where a perfect map of that size would put
    all pairs: those above it are torn apart, and those below are pressed together. A Run is set against its own data.
    Takes what `tm.score` takes.
    """
    maps = named(map_or_run(X, Y), "maps")
    panels = []
    for (name, layout), (cache, rest) in zip(maps.items(), open_each(X, maps.values(), options), strict=True):
        scored = open_map(cache, layout, None, rest)
        try:
            in_data, on_map = pairs_in_data(scored.reference), pairs_on_map(scored)
        except Undefined as reason:
            raise ValueError(f"No Shepard diagram: {reason}.") from None
        right, top = (1.02 * float(values.max()) or 1.0 for values in (in_data, on_map))
        ideal = hv.Curve([(0, 0), (right, right / (best_scale(in_data, on_map) or np.inf))])
        plot = _pair_cloud(in_data, on_map, right, top) * styled(
            ideal, color="#e66100", line_dash="dashed", line_width=2
        )
        scores = score(cache, layout, only=["cpd", "stress"], **rest)
        title = f"{name}{': ' if name else ''}CPD {scores['cpd']:.2f}, stress {scores['stress']:.2f}"
        labels: dict[str, Any] = {"xlabel": "distance in the data", "ylabel": "distance on the map"}
        panels.append(finish(plot, title, SQUARE, xlim=(0, right), ylim=(0, top), **labels))
    return Chart(side_by_side(panels))


def _pair_cloud(in_data: Floats, on_map: Floats, right: float, top: float) -> Any:
    dots = hv.Points((in_data, on_map))
    if len(in_data) <= _MOST_DOTS:
        return styled(dots, color=series_colors(1)[0], size=3, alpha=0.5, line_color=None)
    from holoviews.operation.datashader import rasterize

    pixels = {"width": _DENSITY_PIXELS, "height": _DENSITY_PIXELS, "pixel_ratio": 1}
    density = rasterize(dots, x_range=(0, right), y_range=(0, top), dynamic=False, **pixels)
    return styled(density, cmap=list(Blues256[215::-1]), cnorm="log")


def distances(
    X: Any, *, curve: Curve | Mapping[str, Curve] | None = None, relative: bool = False, **options: Unpack[Options]
) -> Chart:
    """The histogram of the distances between rows, scaled to a peak of 1.

    X is data, or a dict of named data sets. `relative` divides each one's distances by their mean, which shows how they
    concentrate as dimensions are added. `curve` is a function of distance to draw over the histogram, or a dict of
    named ones; for a Run of FDP-MDS it is by default the springs' stiffness. Takes what `tm.score` takes.
    """
    if curve is None and isinstance(X, Run) and X.method is FDP_MDS:
        curve = {f"stiffness at reach {X.settings.reach:g}": _stiffness_of(X, relative)}
    samples = {name: _distances_of(data, relative, options) for name, data in named(X, "data sets").items()}
    curves = {} if curve is None else {name or "curve": one for name, one in named(curve, "curves").items()}
    edges = np.linspace(0, 1.1 * max(np.quantile(values, 0.999) for values in samples.values()) or 1.0, _BINS + 1)
    colors = iter(series_colors(len(samples) + len(curves)))
    fills, lines = [], {}
    for name, values in samples.items():
        own_edges = edges if len(values) > _MOST_DOTS else edges[::4]
        counts = np.histogram(values, own_edges)[0]
        outline, color = (np.repeat(own_edges, 2)[1:-1], np.repeat(counts / counts.max(), 2)), next(colors)
        fills.append(styled(hv.Area(outline), color=color, alpha=0.25, line_color=None))
        lines[name or "pairs"] = styled(hv.Curve(outline), color=color, line_width=1.25)
    along = np.linspace(0, edges[-1], 400)
    drawn = {
        name: styled(hv.Curve((along, function(along))), color=next(colors), line_width=2.5)
        for name, function in curves.items()
    }
    plot = hv.Overlay([*fills, legend_of(lines), *([legend_of(drawn)] if drawn else [])])
    labels = {"xlabel": "distance / mean distance" if relative else "distance", "ylabel": "pairs, relative to the peak"}
    legend = len(samples) + len(curves) > 1
    return Chart(finish(plot, "Distances between rows", WIDE, legend=legend, padding=(0, (0, 0.05)), **labels))


def _stiffness_of(run: Run, relative: bool) -> Curve:
    prototypes = run.plan.parts["prototypes"]
    in_space_units = stiffness(prototypes, run.settings)
    factor = prototypes.mean if relative else 1 / run.plan.unit
    return lambda distance: in_space_units(distance * factor)


def _distances_of(X: Any, relative: bool, options: Options) -> Floats:
    try:
        values = pairs_in_data(open_reference(*open_cache(X, None, options)))
    except Undefined as reason:
        raise ValueError(f"No histogram of distances: {reason}.") from None
    return values / (values.mean() or 1.0) if relative else values
