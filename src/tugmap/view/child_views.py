"""Views that are opened from a view: a fork of its runs, or a map of some of its rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ipywidgets import Widget

from tugmap.analysis.selection import remap
from tugmap.data.columns import Column
from tugmap.model.fields import Fields
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.runtime.arrays import Ints
from tugmap.settings import reject_unknown
from tugmap.view.streaming import Comm
from tugmap.view.traits import ViewTraits

_INHERITED = ("renderer", "speed", "theme", "edges")
ViewSpec = tuple[ViewModel, dict[str, Any]]  # a model, and the keywords of its view


class ChildViews:
    """A button has no cell to display in, so the views that it opens are shown inside its own view's output."""

    def __init__(self, comm: Comm, open_view: Callable[..., Widget]) -> None:
        self._comm, self._open_view = comm, open_view
        self._views: dict[str, Widget] = {}

    @property
    def views(self) -> list[Widget]:
        """Those that are still open."""
        return [view for view in self._views.values() if view.comm is not None]

    def open(self, spec: ViewSpec, paused: bool = False) -> None:
        """Show one more."""
        self._show([*self.views, self._open_view(spec, paused=paused)])

    def close(self, reference: str) -> None:
        """Close one, by the name that the browser has for it."""
        if closing := self._views.get(reference):
            self._show([view for view in self.views if view is not closing])
            closing.close()

    def _show(self, views: list[Widget]) -> None:
        self._views = {f"anywidget:{view.model_id}": view for view in views}
        self._comm.store("_child_views", {"value": list(self._views)})


def forked(view: ViewTraits, model: ViewModel, **changes: Any) -> ViewSpec:
    """Every panel again, from the step where it is, and with these live settings changed."""
    reject_unknown(changes, {name for run in model.runs for name in run.dials}, "A fork of this view")
    panels = [
        panel.forked(**{name: value for name, value in changes.items() if name in panel.run.dials})
        for panel in model.panels
    ]
    if not model.comparison:
        panels = [replace(panel, name=f"{panel.name}, forked at step {model.runs[0].iteration:,}") for panel in panels]
    kept = {name: getattr(view, name) for name in (*_INHERITED, "color", "hover", "names", "images", "springs")}
    known = {name: getattr(model.encodings, name) for name in ("palette", "classes", "given", "whole")}
    return ViewModel(panels, comparison=model.comparison, columns=model.columns, **known), kept


def remapped(view: ViewTraits, model: ViewModel, panel: Panel, rows: Ints, **settings: Any) -> ViewSpec:
    """Some rows by one panel's method, looking as they do here."""
    run, encodings = remap(panel.run, rows, **settings), model.encodings
    kept = {name: getattr(view, name) for name in _INHERITED}
    fields = Fields(model)
    field = fields.find(view.color)
    if field and field.kind == "map":
        measure = fields.measure(field)
        kept["color"] = f"map:{measure.name}" if measure.panel.run.method is run.method else None
    else:
        by_name = field and panel.run.dataset is model.dataset
        kept["color"] = view.color if by_name else encodings.color and encodings.color.take(rows)
    kept["names"] = encodings.names.take(rows) if isinstance(encodings.names, Column) else encodings.names
    kept["hover"] = encodings.hover and {label: column.take(rows) for label, column in encodings.hover.items()}
    images = encodings.images
    kept["images"] = images.amounts.matrix[rows] if images and images.amounts.matrix.ndim > 2 else view.images
    whole, places = encodings.whole or (panel.run.dataset.metadata, None)
    return ViewModel(
        [Panel(f"{run.method.label} of {len(rows):,} rows", run)],
        palette=encodings.palette,
        classes=encodings.classes and encodings.classes.take(rows),
        given={name: column.take(rows) for name, column in encodings.given.items()},
        whole=(whole, rows if places is None else places[rows]),
    ), kept
