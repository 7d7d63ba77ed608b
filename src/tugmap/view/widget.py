"""The widget that `watch` and `compare` return."""

import uuid
from functools import partial
from pathlib import Path
from typing import Any, Self

import anywidget
import traitlets

from tugmap.run.run import Run
from tugmap.view import adornments, desk, options, report
from tugmap.view.board import Board
from tugmap.view.commands import Commands
from tugmap.view.dials import Dials
from tugmap.view.frames import Message
from tugmap.view.notebook import Notebook
from tugmap.view.offshoots import Nested, Opening
from tugmap.view.presenter import Presenter
from tugmap.view.stream import Wire
from tugmap.view.traits import FIRST_VALUES, Traits
from tugmap.view.verbs import Verbs

_STATIC = Path(__file__).parent / "static"


class View(Verbs, Traits, anywidget.AnyWidget):
    """Live maps of one data set. These traits can be read, assigned, observed and linked:

    color, palette, hover, names, images, edges, springs, renderer, speed, theme, show_repulsion: as in `watch`.
    selection: the selected rows' positions, sorted. Assign positions, a mask or None.
    exaggeration, dof, axes...: each live setting of the runs, unless the panels differ in it.
    """

    _esm = (_STATIC / "view.js").read_text(encoding="utf-8")
    _css = (_STATIC / "view.css").read_text(encoding="utf-8")

    _name = traitlets.Unicode().tag(sync=True)
    _setup = traitlets.Dict().tag(sync=True)
    _paint = traitlets.Dict().tag(sync=True)
    _selected = traitlets.Dict().tag(sync=True)
    _report = traitlets.Dict().tag(sync=True)
    _offshoots = traitlets.Dict().tag(sync=True)

    def __init__(
        self, board: Board, *, height: int | None = None, show: bool = True, paused: bool = False, **traits: Any
    ) -> None:
        self._board, self._dials, self._notebook = board, Dials(board.runs), Notebook()
        self._shown_during: str | None = None
        self._presenter = Presenter(board, self._notebook, Wire(self), self._current_report)
        self._desk = desk.Desk(board, self._presenter, Wire(self), lambda rows: self.set_trait("selection", rows))
        self._nested = Nested(Wire(self), partial(self._open, show=False))
        self.add_traits(
            **self._dials.traits(),
            **{name: traitlets.Dict().tag(sync=True) for name in (*adornments.TRAITS, *desk.TRAITS)},
            **{f"_frame_{index}": traitlets.Dict().tag(sync=True) for index in range(len(board.panels))},
        )
        try:
            self._setup = report.setup(board, self._dials, options.checked_height(height))
            self._name = uuid.uuid4().hex
            for name, value in (FIRST_VALUES | traits).items():
                setattr(self, name, value)
        except Exception:
            self._presenter.close()
            raise
        self._report = {"serial": 0, **self._current_report()}
        super().__init__()
        commands = Commands(self, board, self._presenter, self._desk, self._nested)
        self.on_msg(lambda _view, message, _buffers: commands.handle(message))
        self._notebook.follow(self._presenter.leave, self._after_cell)
        self._presenter.begin()
        if show and self._notebook.present:
            self._ipython_display_()
            self._shown_during = self._notebook.request_id
        for run in board.runs:
            run.start(steps=0 if paused else None)

    @property
    def run(self) -> Run:
        """The run that is shown. A comparison has `runs`."""
        if len(self._board.runs) > 1:
            raise AttributeError(f"A comparison has several runs. Use view.runs[name], with one of {list(self.runs)}.")
        return self._board.runs[0]

    @property
    def runs(self) -> dict[str, Run]:
        """Each panel's run, by its title."""
        return {panel.title: panel.run for panel in self._board.panels}

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """The scores that a comparison shows, by panel. They are final once `wait()` has returned."""
        return {panel.title: dict(panel.scores) for panel in self._board.panels if panel.scores}

    @property
    def opened(self) -> "list[View]":
        """The forks and sub-maps that were opened by button, which show under this view."""
        return self._nested.views

    def play(self) -> None:
        """Run on; or, if the maps have finished, from the start."""
        self._board.play()

    def pause(self) -> None:
        """Stop every panel where it is."""
        self._board.pause()

    def wait(self) -> Self:
        """Block until the maps rest and the notebook has their picture. Raises the error of a run that failed.

        An interrupt pauses all panels and keeps their layouts.
        """
        try:
            self._presenter.errands.finish()
            self._notebook.keep_delivering(lambda: self._board.running)
            for run in self._board.runs:
                run.wait()
            self._presenter.finish()
            self._notebook.keep_delivering(lambda: False)
        except KeyboardInterrupt:
            self._board.pause()
            raise
        return self

    def close(self) -> None:
        """Remove the view, and pause the runs that it made. They stay usable."""
        if self.comm is not None:
            for offshoot in self.opened:
                offshoot.close()
            self._presenter.close()
            self._notebook.unfollow()
            self.layout.close()  # a widget of its own, which ipywidgets leaves open
        super().close()

    def __repr__(self) -> str:
        return f"<tugmap view of {self._board.dataset.n:,} points: {', '.join(self.runs)}>"

    def _ipython_display_(self) -> None:
        shown_during, self._shown_during = self._shown_during, None
        if shown_during is not None and shown_during == self._notebook.request_id:
            return  # the view has just shown itself, and is now its cell's value as well
        if self.comm is None or (bundle := self._repr_mimebundle_()) is None:
            raise RuntimeError("This view was closed. tm.watch(view.run) opens its map again.")
        self._notebook.show(self, *bundle)
        self._presenter.audience.expect()
        self._presenter.keepsake.forget()
        self._presenter.refresh()

    def _send(self, msg: Message, buffers: Any = None) -> None:
        self._notebook.deliver(partial(super()._send, msg, buffers))  # ipywidgets sends all through here

    def _after_cell(self, rerun: bool) -> None:
        if rerun and not self._notebook.names(self) and not self._presenter.audience.present:
            self.close()  # ipywidgets would otherwise keep the view, and its data, for ever
        elif not self._notebook.attended and not self._board.running:
            self._presenter.finish()  # a batch runner may save the notebook as soon as this cell ends
        elif not self._board.running:
            self._presenter.refresh()  # the cell may have annotated the data behind the view's back

    def _current_report(self) -> Message:
        self._dials.echo(self)
        values = {name: value for name, value in self._dials.values().items() if name in self._dials.offered}
        return report.report(self._board, values | {"speed": self.speed}, self._presenter.error, self._notebook.in_cell)

    def _open(self, opening: Opening, show: bool = True, paused: bool = False) -> "View":
        view = View(opening[0], height=self._setup["height"], show=show, paused=paused, **opening[1])
        if not show:
            view._notebook.in_cell = self._notebook.in_cell  # a thread sees the last cell's request, though it is over
            view._presenter.audience.expect()
        return view


def open_view(board: Board, *, wait: bool | None = None, **chosen: Any) -> View:
    """Show a board as the `ViewOptions` say, and set its runs going."""
    view = View(board, **chosen)
    if wait is None:
        wait = view._notebook.needs_waiting and chosen.get("show", True) and not chosen.get("paused")
    return view.wait() if wait else view
