"""The widget that `watch` and `compare` return."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack, cast

import traitlets

from tugmap.analysis.check import Evidence
from tugmap.analysis.explain import Explanation
from tugmap.analysis.export import to_anndata, to_frame
from tugmap.analysis.find import Matches
from tugmap.analysis.islands import Islands
from tugmap.analysis.neighbors import Neighborhood
from tugmap.analysis.selection import chosen_rows
from tugmap.export.files import export
from tugmap.export.options import ExportOptions
from tugmap.methods.registry import LiveSettings, Settings
from tugmap.model import messages
from tugmap.model.dials import SharedSettings
from tugmap.model.fields import Fields
from tugmap.model.panels import Message, Panel
from tugmap.model.view_model import ViewModel
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.settings import declared, with_keywords
from tugmap.view.child_views import ChildViews, ViewSpec, forked, remapped
from tugmap.view.handlers import Handlers
from tugmap.view.hosts import Host
from tugmap.view.notebook import NotebookWidget
from tugmap.view.options import VIEW_SETTINGS
from tugmap.view.overlays import OVERLAY_TRAITS
from tugmap.view.presenter import Presenter
from tugmap.view.side_panel import SidePanel, buttons
from tugmap.view.streaming import Comm
from tugmap.view.traits import FIRST_VALUES, LiveSetting, ViewTraits, why_unassignable

_STATIC = Path(__file__).parent / "static"
_STORED = ("_encoding", "_selected", "_side_panel", "_zoom_target", "_child_views", *OVERLAY_TRAITS)


class View(ViewTraits, NotebookWidget):
    """Live maps of one data set, as `watch` and `compare` return them.

    These traits can be read, assigned, observed and linked:

    color, palette, hover, names, images, edges, springs, renderer, speed, theme, show_repulsion: as in `watch`.
    selection: the selected rows' positions, sorted. Assign positions, a mask or None.
    exaggeration, dof, axes...: each live setting of the runs, unless the panels differ in it.

    In its methods, `rows` is the selection by default, and `panel`, a title, is a comparison's first. Questions wait
    for a map that is still forming, so that Run All gets the same answers as a patient user.
    """

    _esm = (_STATIC / "view.js").read_text(encoding="utf-8")
    _css = (_STATIC / "view.css").read_text(encoding="utf-8")

    _name = traitlets.Unicode().tag(sync=True)
    _setup = traitlets.Dict().tag(sync=True)
    _report = traitlets.Dict().tag(sync=True)

    def __init__(
        self, model: ViewModel, *, height: int | None = None, show: bool = True, paused: bool = False, **traits: Any
    ) -> None:
        self._model, self._settings, self._host, comm = model, SharedSettings(model.runs), Host(), Comm(self)
        self._presenter = Presenter(model, self._host, comm, self._current_report)
        self._answers = SidePanel(
            model, self._presenter.tasks["side panel"], comm, partial(self.set_trait, "selection")
        )
        self._children = ChildViews(comm, partial(self._open, show=False))
        self._live = {
            name: LiveSetting(self._settings, model.history, value) for name, value in self._settings.values().items()
        }
        frames = [f"_frame_{index}" for index in range(len(model.panels))]
        self.add_traits(**self._live, **{name: traitlets.Dict().tag(sync=True) for name in (*_STORED, *frames)})
        try:
            height = VIEW_SETTINGS["height"].check("height", height)
            self._setup = messages.setup(model, self._settings.declarations, height) | {"analyses": buttons()}
            self._name = self._host.name
            for name, value in (FIRST_VALUES | traits).items():
                setattr(self, name, value)
        except Exception:
            self._presenter.close()
            raise
        self._report = {"serial": 0, **self._current_report()}
        super().__init__()
        self._connect(Handlers(self, comm, self._answers, self._children, self.export).handle, show)
        for run in model.runs:
            run.start(steps=0 if paused else None)

    @property
    def run(self) -> Run:
        """The run that is shown. A comparison has `runs`."""
        if len(self._model.runs) > 1:
            raise AttributeError(f"A comparison has several runs. Use view.runs[name], with one of {list(self.runs)}.")
        return self._model.runs[0]

    @property
    def runs(self) -> dict[str, Run]:
        """Each panel's run, by the title that it was opened with."""
        return {panel.name: panel.run for panel in self._model.panels}

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """The scores that a comparison shows, by panel. They are final once `wait()` has returned."""
        return {panel.name: dict(panel.scores) for panel in self._model.panels if panel.scores}

    @property
    def opened(self) -> "list[View]":
        """The forks and sub-maps that were opened by button, which show under this view."""
        return self._children.views

    def play(self) -> None:
        """Run on; or, if the maps have finished, replay their timelines, with every change and hand edit."""
        self._model.play()

    def pause(self) -> None:
        """Stop every panel where it is."""
        self._model.pause()

    def rewind(self, step: int) -> None:
        """Pause, and take every panel to a step, or as near to it as its timeline goes."""
        self._model.rewind(step)

    def undo(self) -> bool:
        """Take back the last selection, naming, hand edit, dial or restart. Returns False if there is none."""
        return self._after_history(self._model.history.undo())

    def redo(self) -> bool:
        """Take back the last `undo`. Returns False if there is none, as after any new change."""
        return self._after_history(self._model.history.redo())

    def wait(self) -> Self:
        """Block until the maps rest and the notebook has their picture. Raises the error of a run that failed.

        An interrupt pauses all panels and keeps their layouts.
        """
        try:
            self._presenter.wait_for_tasks()
            self._host.keep_delivering(lambda: self._model.running)
            for run in self._model.runs:
                run.wait()
            self._wait_for_picture()
            self._host.keep_delivering(lambda: False)
        except KeyboardInterrupt:
            self._model.pause()
            raise
        return self

    def close(self) -> None:
        """Remove the view, and pause the runs that it made. They stay usable."""
        if self.comm is not None:
            for child in self.opened:
                child.close()
            self._disconnect()
            self.layout.close()  # a widget of its own, which ipywidgets leaves open
        super().close()

    def find(self, query: str, *, within: Any = None) -> Matches:
        """Select the rows whose ids, labels or texts hold every word of `query`, and zoom to them."""
        return cast(Matches, self._answers.show("find", self._settled(None), query=query, within=within))

    def neighbors(self, row: int | str, k: int = 10, *, panel: str | None = None) -> Neighborhood:
        """A row's nearest in the data and on the map, side by side. It opens the side panel."""
        return cast(Neighborhood, self._answers.show("read", self._settled(panel), row=row, k=k))

    def check(self, rows: Any = None, *, panel: str | None = None, **options: Any) -> Evidence:
        """How well the data supports these rows as an island. The options are those of `analysis.check.check`."""
        return cast(Evidence, self._answers.show("check", self._settled(panel), rows=self._rows(rows), **options))

    def explain(self, rows: Any = None, *, panel: str | None = None, **options: Any) -> Explanation:
        """What sets these rows apart, as effect sizes. The options are those of `analysis.explain.explain`."""
        return cast(Explanation, self._answers.show("explain", self._settled(panel), rows=self._rows(rows), **options))

    def annotate(self, name: str | None, rows: Any = None) -> None:
        """Name rows; None takes their name away. Names belong to the data set, and show on the map."""
        self._model.annotate(self._rows(rows), name)

    def islands(self, *, panel: str | None = None) -> Islands:
        """The map's islands, with their automatic names. `view.names = "islands"` shows them."""
        return self._model.islands(self._settled(panel))

    def remap(self, rows: Any = None, *, panel: str | None = None, **settings: Unpack[Settings]) -> "View":
        """Open some rows as a map of their own, which keeps their ids, colours and annotations."""
        return self._open(remapped(self, self._model, self._model.panel(panel), self._rows(rows), **settings))

    def fork(self, **changes: Unpack[LiveSettings]) -> "View":
        """Open a second view that runs on from this step, with these live settings changed."""
        return self._open(forked(self, self._model, **changes))

    def place(self, new: Any, *, panel: str | None = None) -> Floats | None:
        """Mark where new rows fall, and return their positions in the run's coordinates. None removes the marks."""
        places = self._model.place(self._model.panel(panel), new)
        self._presenter.refresh()
        return places

    def to_frame(self, labels: Any = None, *, panel: str | None = None, scores: bool = True) -> Any:
        """A pandas frame of coordinates, labels, annotations and per-point scores, under the input's index."""
        run = self._model.panel(panel).run
        return to_frame(run.finish(), Fields(self._model).labels(labels), scores=scores)

    def to_anndata(self, adata: Any, key: str | None = None, *, panel: str | None = None, scores: bool = True) -> Any:
        """Write the map, its scores and the annotations into an AnnData, as scanpy would, and return it."""
        return to_anndata(self._model.panel(panel).run, adata, key, scores=scores)

    @with_keywords(declared(ExportOptions))
    def export(self, path: str | PathLike[str], **options: Unpack[ExportOptions]) -> Path:
        """Write the maps to a file once they rest: a figure, a clip or an offline page. The runs stay as they are.

        Parameters
        ----------
        path : str or path
            Its suffix chooses: .png, .svg or .pdf for a figure, .gif or .mp4 for a clip, and .html for a page.
        {keywords}

        Returns
        -------
        pathlib.Path
            The file. Until it is whole, an old one stays as it was.

        Examples
        --------
        >>> view = tm.watch(tm.datasets.digits())
        >>> path = view.export("map.pdf", size=89, title="Digits")
        """
        return export(self._model, path, options, self.wait)

    def __setattr__(self, name: str, value: Any) -> None:
        declared_as = getattr(type(self), name, None)  # a trait, a property, or a method, which traitlets may swap
        if not (name.startswith("_") or hasattr(declared_as, "__set__") or (declared_as and callable(value))):
            raise AttributeError(why_unassignable(name, self._model.runs, self._live))
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<tugmap view of {self._model.dataset.n:,} points: {', '.join(self.runs)}>"

    def _wait_for_picture(self) -> None:
        for child in self.opened:
            if not child._model.running:
                child._wait_for_picture()
        self._presenter.wait()

    def _after_history(self, moved: bool) -> bool:
        self._follow_settings()
        self._presenter.refresh()
        return moved

    def _follow_settings(self) -> dict[str, Any]:
        values = self._settings.values()
        for name, value in values.items():
            self._live[name].follow(self, value)
        return values

    def _current_report(self) -> Message:
        values = self._follow_settings()
        dials = {name: value for name, value in values.items() if self._settings.declarations[name].dial}
        return messages.report(self._model, dials | {"speed": self.speed}, self._presenter.error)

    def _rows(self, rows: Any) -> Ints:
        return chosen_rows(self._model.runs[0], self.selection if rows is None else rows)

    def _settled(self, title: str | None) -> Panel:
        panel = self._model.panel(title)
        panel.run.wait()
        return panel

    def _open(self, spec: ViewSpec, show: bool = True, paused: bool = False) -> "View":
        view = View(spec[0], height=self._setup["height"], show=show, paused=paused, **spec[1])
        if not show:
            view._show_under(self)
        return view


def open_view(model: ViewModel, *, wait: bool | None = None, **options: Any) -> View:
    """Show a model as the `ViewOptions` say, and set its runs going."""
    view = View(model, **options)
    if wait is None:
        wait = view._host.needs_waiting and options.get("show", True) and not options.get("paused")
    return view.wait() if wait else view
