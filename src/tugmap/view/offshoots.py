"""New boards from old: a fork of the runs, or a map of some rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tugmap.analysis.remap import remap
from tugmap.data.columns import Column
from tugmap.runtime.arrays import Ints
from tugmap.settings import reject_unknown
from tugmap.view.board import Board, Panel
from tugmap.view.measures import find_measure
from tugmap.view.stream import Wire

if TYPE_CHECKING:
    from tugmap.view.widget import View

_INHERITED = ("renderer", "speed", "theme", "edges")
Opening = tuple[Board, dict[str, Any]]  # a board, and the keywords of its view


class Nested:
    """A button has no cell to display in, so the views that it opens are shown inside its own view's output."""

    def __init__(self, wire: Wire, open_view: Callable[..., View]) -> None:
        self._wire, self._open_view = wire, open_view
        self._views: dict[str, View] = {}

    @property
    def views(self) -> list[View]:
        """Those that are still open."""
        return [view for view in self._views.values() if view.comm is not None]

    def open(self, opening: Opening, paused: bool = False) -> None:
        """Show one more."""
        self._show([*self.views, self._open_view(opening, paused=paused)])

    def close(self, reference: str) -> None:
        """Close one, by the name that the browser has for it."""
        if closing := self._views.get(reference):
            self._show([view for view in self.views if view is not closing])
            closing.close()

    def _show(self, views: list[View]) -> None:
        self._views = {f"anywidget:{view.model_id}": view for view in views}
        self._wire.store("_offshoots", {"value": list(self._views)})


def forked(view: Any, board: Board, **changes: Any) -> Opening:
    """Every panel again, from the step where it is, and with these live settings changed."""
    reject_unknown(changes, {name for run in board.runs for name in run.dials}, "A fork of this view")
    panels = [
        Panel(
            panel.title if board.comparison else f"{panel.title}, forked at step {panel.run.iteration:,}",
            panel.run.fork(**{name: value for name, value in changes.items() if name in panel.run.dials}),
        )
        for panel in board.panels
    ]
    kept = {name: getattr(view, name) for name in (*_INHERITED, "color", "hover", "names", "images", "springs")}
    return Board(panels, comparison=board.comparison, columns=board.columns, palette=board.palette), kept


def remapped(view: Any, board: Board, panel: Panel, rows: Ints, **settings: Any) -> Opening:
    """Some rows by one panel's method, looking as they do here."""
    run = remap(panel.run, rows, **settings)
    kept = {name: getattr(view, name) for name in _INHERITED}
    if measure := find_measure(board, view.color):
        kept["color"] = measure[1].name if measure[1].panel.run.method is run.method else None
    elif isinstance(view.color, str) and view.color in run.dataset.metadata.names():
        kept["color"] = view.color
    else:
        kept["color"] = board.color and board.color.take(rows)
    kept["names"] = board.names.take(rows) if isinstance(board.names, Column) else board.names
    kept["hover"] = board.hover and {label: field.take(rows) for label, field in board.hover.items()}
    own_images = board.pictures is not None and board.pictures.amounts.matrix.ndim > 2
    kept["images"] = board.pictures.amounts.matrix[rows] if board.pictures and own_images else view.images
    return Board([Panel(f"{run.method.label} of {len(rows):,} rows", run)], palette=board.palette), kept
