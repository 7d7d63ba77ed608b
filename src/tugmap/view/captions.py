"""What is said of a map in words, in the view and in the files made from it."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from tugmap.methods.closed import GIVEN
from tugmap.run.run import Run
from tugmap.settings import DATA_SETTINGS, Config

EDITED = "edited by hand"
_UNSAID = {"method", "threads", "steps", *DATA_SETTINGS - {"metric"}}


def scores_text(scores: Mapping[str, float]) -> list[str]:
    """The scores that are defined."""
    return [f"{'CPD' if name == 'cpd' else name} {value:.2f}" for name, value in scores.items() if math.isfinite(value)]


def settings_text(run: Run, settings: Config, always: Collection[str] = ()) -> dict[str, str]:
    """By name, the settings that are not the defaults of the run's method, and those of `always`."""
    defaults = settings if run.method is GIVEN else run.method.default_settings()
    return {
        name: f"{name} {_value(value)}"
        for name, value in settings.items()
        if name in always or (name not in _UNSAID and _value(value) != _value(defaults.get(name)))
    }


def paused_text(run: Run) -> list[str]:
    """Where a run has stopped, if that is before its end."""
    status = run.status
    return [] if status.finished else [f"paused at step {status.iteration:,} of {status.steps:,}"]


def parked_text(run: Run) -> list[str]:
    """What the line of points under a map is, for a reader who does not have the view's small print."""
    count = len(run.parked)
    return [f"{count:,} unplaced {'row' if count == 1 else 'rows'} parked under the map"] if count else []


def phase_at(run: Run) -> str:
    """The phase that the run's timeline has for its present step."""
    return next((name for first, name in reversed(run.timeline.phases) if first <= run.iteration), "")


def _value(value: Any) -> str:
    if isinstance(value, float):
        return "∞" if value == math.inf else f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
    if isinstance(value, tuple):
        return ", ".join(map(_value, value))
    return str(value) if value is None or isinstance(value, str | Real) else "given"
