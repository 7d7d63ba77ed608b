"""What is exported: a copy of the view that holds still, and that can be replayed without touching the user's runs."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from tugmap.methods.closed import GIVEN
from tugmap.render.palette import Theme
from tugmap.render.placement import Placement
from tugmap.run.run import Run
from tugmap.settings import DATA_SETTINGS
from tugmap.view.board import Board, Panel
from tugmap.view.export.options import Chosen

if TYPE_CHECKING:
    from tugmap.view.widget import View

EDITED = "edited by hand"
_UNSAID = {"method", "threads", "steps", *DATA_SETTINGS - {"metric"}}


@dataclass(frozen=True, eq=False)
class Subject:
    """A board of forked runs, arranged. `theme` may be "auto"."""

    board: Board
    theme: str

    @classmethod
    def of(cls, view: View, chosen: Chosen) -> Subject:
        """The view as it is now."""
        live = view._board
        panels = [Panel(p.title, p.run.fork(), curve=p.curve, scores=p.scores) for p in live.panels]
        board = Board(panels, comparison=live.comparison, columns=live.columns)
        board.scene, board.color, board.hover = live.scene, live.color, live.hover
        board.names, board.labels = live.names, live.labels
        board.arrange()
        return cls(board, chosen.theme or (view.theme if chosen.suffix == ".html" else "light"))

    @property
    def ground(self) -> Theme:
        """The theme of a file that cannot follow its reader's."""
        return "dark" if self.theme == "dark" else "light"

    @property
    def placements(self) -> list[Placement]:
        """Each panel's map."""
        return [panel.placement for panel in self.board.panels if panel.placement]


def settings_text(panel: Panel, always: Collection[str] = ()) -> list[str]:
    """The settings that are not the method's defaults, unless the panel's title has them, and those of `always`."""
    run = panel.run
    defaults = run.settings if run.method is GIVEN else run.method.default_settings()
    said = {
        f"{name} {_value(value)}": name
        for name, value in run.settings.items()
        if name in always or (name not in _UNSAID and _value(value) != _value(defaults.get(name)))
    }
    return [text for text in said if text not in panel.title.split(", ")]


def scores_text(panel: Panel) -> list[str]:
    """A comparison's scores."""
    scores = {name: value for name, value in panel.scores.items() if math.isfinite(value)}
    return [f"{'CPD' if name == 'cpd' else name} {value:.2f}" for name, value in scores.items()]


def parked_text(panel: Panel) -> list[str]:
    """What the line of points under a map is, for a reader who does not have the view's small print."""
    count = len(panel.run.parked)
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
