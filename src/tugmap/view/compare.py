"""`tm.compare`."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from tugmap.graph.cache import open_caches
from tugmap.methods.closed_form import GIVEN
from tugmap.methods.registry import all_settings, find_method
from tugmap.model.encodings import color_specs
from tugmap.model.panels import Panel
from tugmap.model.titles import stated
from tugmap.model.view_model import ViewModel
from tugmap.run.run import Run
from tugmap.settings import DATA_SETTINGS, reject_unknown, with_keywords
from tugmap.view.options import VIEW_SETTINGS, Keywords, split_keywords
from tugmap.view.widget import View, open_view

MOST_PANELS = 24
Entry = dict[str, Any] | Run


@with_keywords(VIEW_SETTINGS | all_settings())
def compare(
    X: Any,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    **keywords: Unpack[Keywords],
) -> View:
    """Show several maps of X side by side, linked, aligned to the first, and scored.

    A setting goes to every panel whose method takes it.

    Parameters
    ----------
    X : array, data frame, path, AnnData, texts, distances or graph
        The data, with a row for each point; or a Run.
    methods : list, or mapping from titles, optional
        Each entry is a method's name, a dict of settings, a Run on the same data, or an (n, 2) map made elsewhere.
    sweep : mapping from settings to lists of values, optional
        A panel for each value. Two settings, or one and `methods`, make a grid.
    {keywords}

    Returns
    -------
    View
        One widget with all the panels. ``view.runs`` has their runs by title.

    Examples
    --------
    >>> X, labels = tm.datasets.digits()
    >>> view = tm.compare(X, ["pca", "tsne", "umap"], color=labels)
    >>> view = tm.compare(X, sweep={"exaggeration": [1, 4, 30]})
    """
    options, shared = split_keywords(X, keywords)
    if methods is None and sweep is None:
        raise ValueError('Say what to compare: a list such as ["pca", "tsne"], named entries, or sweep={...}.')
    entries, swept = _entries(methods), _sweep({} if sweep is None else sweep, shared)
    count = len(entries) * math.prod(map(len, swept.values()))
    if count > MOST_PANELS:
        raise ValueError(f"A comparison has up to {MOST_PANELS} panels, and this one would have {count:,}.")

    grid = [
        (title, entry, dict(zip(swept, values, strict=True)))
        for (title, entry), values in itertools.product(entries, itertools.product(*swept.values()))
    ]
    # A swept value goes before an entry's own, or that entry's panels would all be the same.
    new = [
        ({name: entry[name] for name in entry if name not in varied}, shared | varied)
        for _, entry, varied in grid
        if not isinstance(entry, Run)
    ]
    used = {"method", *DATA_SETTINGS}.union(*(_takes(own, common) for own, common in new))
    reject_unknown([*shared, *swept], used, "This comparison")
    calls = [{name: common[name] for name in common if name in _takes(own, common)} | own for own, common in new]
    runs = (Run(cache, **settings) for cache, settings in open_caches(X, calls, color_specs(options)))
    panels = []
    for title, entry, varied in grid:
        run = entry if isinstance(entry, Run) else next(runs)
        asked = {name: value for name, value in varied.items() if name not in DATA_SETTINGS - {"metric"}}
        if not isinstance(entry, Run):
            asked = varied if title else {name: entry[name] for name in entry if name not in varied} | varied
        parts = stated(run, asked)
        if methods is not None or "method" in varied or not parts:
            parts = {"": title or run.method.label, **parts}
        panels.append(Panel(", ".join(parts.values()), run, owned=run is not entry, parts=parts))
    _check_rows(panels)
    _number_repeats(panels)

    is_grid = sum(len(axis) > 1 for axis in (entries, *swept.values())) > 1
    columns = len(list(swept.values())[-1]) if is_grid else None
    return open_view(ViewModel(panels, comparison=True, columns=columns), **options)


def _takes(own: Mapping[str, Any], shared: Mapping[str, Any]) -> frozenset[str]:
    """The settings that an entry's method takes."""
    if "layout" in own:
        return GIVEN.uses - {"method"}
    return find_method(own.get("method", shared.get("method"))).uses


def _entries(methods: Any) -> list[tuple[str | None, Entry]]:
    if methods is None:
        return [(None, {})]
    if not isinstance(methods, Mapping | list | tuple) or not methods:
        raise ValueError('methods must be a list such as ["pca", "tsne"], or a mapping from titles to entries.')
    named = methods.items() if isinstance(methods, Mapping) else [(None, entry) for entry in methods]
    return [(None if title is None else str(title), _entry(entry)) for title, entry in named]


def _entry(entry: Any) -> Entry:
    if isinstance(entry, str):
        return {"method": entry}
    if isinstance(entry, Mapping):
        return dict(entry)
    if entry is None:
        raise ValueError("An entry is a method's name, a dict of settings, a Run or an (n, 2) map, not None.")
    return entry if isinstance(entry, Run) else {"layout": entry}


def _sweep(sweep: Any, shared: Mapping[str, Any]) -> dict[str, list[Any]]:
    if not isinstance(sweep, Mapping) or len(sweep) > 2:
        raise ValueError('sweep takes one or two settings with their values, as in {"exaggeration": [1, 4, 30]}.')
    for name, values in sweep.items():
        if name in shared:
            raise ValueError(f"{name} is swept, so it cannot also be given as a keyword.")
        if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
            raise ValueError(f"sweep[{name!r}] must be a list of one or more values, not {values!r}.")
    return {name: list(values) for name, values in sweep.items()}


def _check_rows(panels: list[Panel]) -> None:
    first = panels[0]
    for panel in panels:
        if panel.run.dataset.n != first.run.dataset.n:
            raise ValueError(
                f"All panels must show the same rows, but {first.title!r} has {first.run.dataset.n:,} "
                f"and {panel.title!r} has {panel.run.dataset.n:,}."
            )


def _number_repeats(panels: list[Panel]) -> None:
    names = [panel.name for panel in panels]
    for index, panel in enumerate(panels):
        panel.repeat += names[:index].count(names[index])
        panel.name = panel.title
