"""A run's settings in words, and the titles and headings that are made of them."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from tugmap.methods.closed_form import GIVEN
from tugmap.run.run import Run
from tugmap.settings import DATA_SETTINGS, Config

TITLE_DIGITS = 6  # so that a sweep's near values differ
_UNSAID = {"method", "threads", "steps"}


class GridTitle(NamedTuple):
    """A panel's title in a grid: what its whole row has, what its whole column has, and the rest."""

    row: str
    column: str
    own: str


def axis_noun(run: Run) -> str:
    """What one of the columns is called, of a method that can show any two of its own."""
    return "eigenvector" if run.method.name == "eigenmaps" else "component"


def setting_text(run: Run, name: str, value: Any, digits: int = 3) -> str:
    """As "exaggeration 4". People count axes from 1."""
    if name == "axes":
        return ", ".join(f"{'PC' if run.method.name == 'pca' else axis_noun(run)} {axis + 1}" for axis in value)
    return f"{name} {_value(value, digits)}"


def settings_text(run: Run, settings: Config, always: Collection[str] = ()) -> dict[str, str]:
    """By name, the metric unless it is Euclidean, the settings that are not the method's defaults, and `always`."""
    defaults = settings if run.method is GIVEN else run.method.default_settings()
    unsaid = _UNSAID | {"affinity"} if settings.get("perplexity") else _UNSAID
    said = {
        name: setting_text(run, name, value)
        for name, value in settings.items()
        if name not in DATA_SETTINGS
        and (name in always or (name not in unsaid and _value(value) != _value(defaults.get(name))))
    }
    if run.dataset.kind == "features" and run.dataset.metric != "euclidean":
        said["metric"] = setting_text(run, "metric", run.dataset.metric)
    return said


def stated(run: Run, asked: Mapping[str, Any]) -> dict[str, str]:
    """By name, the values that a run really has of the settings that it was `asked` for."""
    actual = {**run.settings, **{name: asked[name] for name in DATA_SETTINGS & asked.keys()}}
    actual["metric"] = run.dataset.metric
    names = (name for name in asked if name in run.method.uses and name != "method")
    return {name: setting_text(run, name, actual[name], TITLE_DIGITS) for name in names}


def grid_titles(titles: Sequence[Sequence[str]], columns: int) -> list[GridTitle]:
    """Share out the parts of a grid's titles. A heading says only what is true of every panel that it stands for."""
    shared = []
    for index, parts in enumerate(titles):
        first = index - index % columns
        row = [part for part in parts if all(part in other for other in titles[first : first + columns])]
        rest = [part for part in parts if part not in row]
        column = [part for part in rest if all(part in other for other in titles[index % columns :: columns])]
        shared.append(GridTitle(*map(", ".join, (row, column, [part for part in rest if part not in column]))))
    return shared


def _value(value: Any, digits: int = 3) -> str:
    if isinstance(value, float):
        return "∞" if value == math.inf else f"{value:.{digits}g}" if value < 10**digits else f"{value:,.0f}"
    if isinstance(value, tuple | list):
        return ", ".join(_value(each, digits) for each in value)
    return str(value) if value is None or isinstance(value, str | Real) else "given"
