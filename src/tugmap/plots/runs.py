"""Scores along a sweep of one setting, and over the steps of one run."""

import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from numbers import Real
from typing import Any, Unpack, cast

import holoviews as hv
import numpy as np

from tugmap.analysis.sweep import finished_maps, sweep_runs, swept_setting
from tugmap.methods.registry import Settings
from tugmap.metrics.api import Scores, chosen_scores, score
from tugmap.metrics.inputs import Options, open_cache
from tugmap.plots.chart import Chart, side_by_side
from tugmap.plots.style import finish, series_colors, shortened, styled
from tugmap.run.history import Timeline
from tugmap.run.run import Run, as_run
from tugmap.runtime.arrays import Floats
from tugmap.settings import DATA_SETTINGS, positive_count

_PANEL = (320, 220)
_STOPS = 50
_TITLES = {"recall": "kNN recall", "cpd": "CPD", "kl": "KL divergence", "rnx_area": "area under R_NX"}
_GREY = "#777777"


def sweep(
    X: Any,
    values: Mapping[str, Any],
    *,
    scores: Sequence[str] = ("recall", "cpd"),
    labels: Any = None,
    executor: Executor | None = None,
    **settings: Unpack[Settings],
) -> Chart:
    """Map X once for each value of one setting, as in `{"exaggeration": [1, 4, 30]}`, and plot the maps' scores.

    Finished maps can stand in for the runs: `{"exaggeration": {1: Y1, 4: Y4}}`. The other settings hold for all runs,
    which share one neighbour search. Bands show one standard error on sampled data. A `concurrent.futures` `executor`
    makes the maps side by side; they are scored here.
    """
    name, levels = swept_setting(values, settings)
    names = chosen_scores(scores, labels is not None)
    if isinstance(levels, Mapping):
        idle = [key for key in settings if key not in DATA_SETTINGS]
        if executor is not None:
            idle.append("executor")
        if idle:
            raise ValueError(f"The maps are finished, so {', '.join(idle)} would have no effect.")
        cache = open_cache(X, labels, cast(Options, settings), *levels.values())[0]
        maps = [(cache, layout, layout) for layout in levels.values()]
    else:
        runs = sweep_runs(X, name, levels, settings, [labels])
        maps = [(run.cache, layout, run) for run, layout in zip(runs, finished_maps(runs, executor), strict=True)]
    measured = [score(cache, layout, labels, only=names, **_loss_options(run, names)) for cache, layout, run in maps]
    places, axis = _sweep_axis(list(levels))
    order = np.argsort(places)
    panels = []
    for which, color in zip(names, series_colors(len(names)), strict=True):
        band, line = _score_line(places[order], [measured[i] for i in order], which, color)
        dots = styled(hv.Scatter(line), color=color, size=7, hover_tooltips=[("score", "@score{0.000}")])
        panels.append(finish(band * line * dots, _title(which), _PANEL, xlabel=shortened(name), ylabel="", **axis))
    return Chart(side_by_side(panels, 2))


def _sweep_axis(levels: list[Any]) -> tuple[Floats, dict[str, Any]]:
    """Numbers lie where they belong, on a log axis if they span a wide range; anything else is evenly spaced."""
    if all(isinstance(level, Real) and math.isfinite(level) for level in levels):
        places = np.array(levels, float)
        wide = bool(0 < 10 * places.min() <= places.max())
        ticks = {"xticks": [(place, f"{place:g}") for place in places.tolist()]} if len(places) <= 10 else {}
        return places, {"logx": wide, "padding": (0.05, 0.1), **ticks}
    ticks = {"xticks": [(place, shortened(level, 14)) for place, level in enumerate(levels)]}
    return np.arange(len(levels)), {"xlim": (-0.4, len(levels) - 0.6), "padding": (0, 0.1), **ticks}


def steps(
    X: Any, *, every: int | None = None, scores: Sequence[str] | None = None, **settings: Unpack[Settings]
) -> Chart:
    """The loss and the recall over the steps of a run, with its phases and the changes made to it.

    X is data, to be mapped with these settings, or a Run: a copy of it is replayed up to its present step, or run to
    its end if it has not begun. The loss is KL for t-SNE and SNE and stress for the MDS methods; the other methods show
    CPD in its place. `scores` names others. They are taken `every` so many steps, by default about 50 times.
    """
    if every is not None:
        every = positive_count("every", every)
    original = as_run(X, **settings)
    if not original.method.iterative:
        raise ValueError(f"{original.method.label} takes no steps, so there is nothing to plot over them.")
    names = chosen_scores(scores or (_loss_of(original), "recall"), labelled=False)
    run = original.fork()
    if not run.iteration:
        run.start().wait()
    visited = _stops(run.timeline, every)
    measured = [score(run, run.rewind(step).positions, only=names, **_loss_options(run, names)) for step in visited]
    panels = []
    for which, color in zip(names, series_colors(len(names)), strict=True):
        band, line = _score_line(np.array(visited), measured, which, color)
        styled(line, hover_tooltips=[("step", "@at"), ("score", "@score{0.000}")])
        low, high = band.range("score")
        margin = 0.05 * (high - low) or 0.05
        plot = hv.Overlay([*_timeline_marks(run.timeline, high + 2 * margin), band, line])
        limits = {"xlim": (visited[0], max(visited[-1], visited[0] + 1)), "ylim": (low - margin, high + 3.5 * margin)}
        panels.append(finish(plot, _title(which), _PANEL, legend=False, xlabel="step", ylabel="", **limits))
    return Chart(side_by_side(panels, 2))


def _stops(timeline: Timeline, every: int | None) -> list[int]:
    """Evenly spaced steps, and those at which the curves turn, unless a drag has left a mark at nearly every one."""
    first, last = timeline.earliest, timeline.furthest
    turns = {step for step, _ in timeline.phases + timeline.marks if step >= first}
    even = range(first, last, every or max(1, math.ceil((last - first) / _STOPS)))
    return sorted({*even, last, *(turns if len(turns) <= _STOPS else ())})


def _loss_of(run: Run) -> str:
    if run.method.keeps_units:
        return "raw_stress"
    return "kl" if "dof" in run.settings else "cpd"


def _loss_options(layout: Any, names: list[str]) -> Options:
    """The affinities and kernel that a run has now, which its KL depends on."""
    if "kl" not in names or not isinstance(layout, Run):
        return {}
    return cast(
        Options,
        {
            key: layout.settings[key]
            for key in ("affinity", "n_neighbors", "perplexity", "dof")
            if key in layout.settings
        },
    )


def _title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))


def _score_line(at: Floats, measured: list[Scores], name: str, color: str) -> tuple[Any, Any]:
    values = np.array([scores[name] for scores in measured])
    if np.isnan(values).all():
        raise ValueError(measured[-1].notes[-1])
    errors = np.nan_to_num([scores.errors[name] for scores in measured])
    band = hv.Spread((at, values, errors), "at", ["score", "error"])
    line = hv.Curve((at, values), "at", "score")
    return styled(band, color=color, fill_alpha=0.2, line_color=None), styled(line, color=color, line_width=2)


def _timeline_marks(timeline: Timeline, height: float) -> Iterator[Any]:
    """A dashed line before each later phase, with the names that have room, and a dotted one at each change."""
    starts = [first for first, _ in timeline.phases]
    pixels_a_step = _PANEL[0] / max(1, timeline.furthest - timeline.earliest)
    names = []
    for (first, name), end in zip(timeline.phases, [*starts[1:], timeline.furthest], strict=False):
        if (end - first) * pixels_a_step >= 4.5 * len(name):
            names.append(((first + end) / 2, height, name))
    for places, dash in ((starts[1:], "dashed"), (sorted({step for step, _ in timeline.marks}), "dotted")):
        if places:
            yield styled(hv.VLines(places), color=_GREY, line_dash=dash, line_width=1)
    if names:
        yield styled(hv.Labels(names), text_color=_GREY, text_font_size="10px")
