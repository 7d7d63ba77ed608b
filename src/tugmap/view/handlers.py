"""What the kernel does with each message from the browser. js/src/model/protocol.ts declares them."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tugmap.analysis.neighbors import neighbors
from tugmap.model.panels import Message, PanelViewport, Viewport
from tugmap.model.selection import DragController, lassoed
from tugmap.model.tooltips import describe, neighbor_links
from tugmap.render.colors import Theme
from tugmap.render.geometry import Box, nearest_row
from tugmap.runtime.job import Job
from tugmap.view.child_views import ChildViews, forked, remapped
from tugmap.view.menus import Menus
from tugmap.view.side_panel import SidePanel
from tugmap.view.streaming import Comm
from tugmap.view.traits import ViewTraits

_TURN_SECONDS = 1.0  # moves of a dial that are closer than this are undone as one
_OF_SIDE_PANEL = ("find", "read", "analyze", "close_side_panel")  # which sends its own news


class Handlers:
    """A method for each type of message, which takes its other fields.

    `_on_` methods carry out a command. `_answer_` methods return the answer to a request, which has an `id`; those
    with a worker of their name in `Presenter.tasks` are slow, and run there with a job.
    """

    def __init__(
        self,
        view: ViewTraits,
        comm: Comm,
        side_panel: SidePanel,
        children: ChildViews,
        export: Callable[..., object],
    ) -> None:
        self._view, self._comm, self._side_panel, self._children, self._export = (
            view,
            comm,
            side_panel,
            children,
            export,
        )
        self._model, self._presenter, self._tasks = view._model, view._presenter, view._presenter.tasks
        self._drag, self._menus = DragController(self._model), Menus(view, self._model)

    def handle(self, message: Message) -> None:
        """Carry out a message. What goes wrong is shown in the view, since a comm's traceback is shown nowhere."""
        fields = dict(message)
        kind, request = fields.pop("type"), fields.pop("id", None)
        # These say nothing new about the maps, so they neither wake the workers nor clear an error.
        quiet = kind == "drawn" or request is not None
        if not quiet and kind not in ("hello", "viewport", "drop"):
            self._presenter.fail(None)
        try:
            if request is None:
                getattr(self, f"_on_{kind}")(**fields)
            elif kind in self._tasks:
                self._tasks[kind].submit(lambda job: self._reply(kind, request, job=job, **fields))
            else:
                self._reply(kind, request, **fields)
        except Exception as error:
            self._presenter.fail(error)
        if not quiet and kind not in _OF_SIDE_PANEL:
            self._presenter.refresh()

    def _reply(self, kind: str, request: str, /, **fields: Any) -> None:
        info = None
        try:
            info = getattr(self, f"_answer_{kind}")(**fields)
        finally:  # the browser asks nothing more of this kind until it has an answer
            buffers = [info.pop("data")] if isinstance(info, dict) and "data" in info else []
            self._comm.send({"type": "answer", "id": request, "info": info}, buffers)

    def _after(self, kind: str, action: Callable[[], object]) -> None:
        """Act now, or behind the tasks of this kind that are under way."""
        if (worker := self._tasks[kind]).busy:
            worker.submit(lambda _job: action())
            worker.submit(lambda _job: self._presenter.refresh())
        else:
            action()

    def _on_hello(self, viewer: str) -> None:
        self._drag.drop()  # a page that was reloaded in the middle of a drag never lets go
        self._presenter.flow.join(viewer)
        self._presenter.stream.resend()

    def _on_goodbye(self, viewer: str) -> None:
        self._drag.drop()
        if self._presenter.flow.leave(viewer):
            self._presenter.leave()

    def _on_drawn(self, serial: int) -> None:
        self._presenter.flow.confirm(serial)

    def _on_no_webgl(self) -> None:
        if self._view.renderer == "webgl":
            raise RuntimeError('This browser has no WebGL 2. Use renderer="auto" or "datashader".')
        self._view.renderer = "datashader"

    def _on_viewport(
        self, panels: list[Message], ratio: float, theme: Theme, highlight: list[int], navigating: bool
    ) -> None:
        seen = tuple(PanelViewport(p["width"], p["height"], p["window"] and Box(*p["window"])) for p in panels)
        self._model.set_viewport(Viewport(seen, ratio, theme, tuple(highlight), navigating))

    def _on_play(self) -> None:
        self._after("timeline", self._model.play)

    def _on_undo(self) -> None:
        self._drag.drop()
        self._after("annotate", self._model.history.undo)

    def _on_redo(self) -> None:
        self._drag.drop()
        self._after("annotate", self._model.history.redo)

    def _on_pause(self) -> None:
        self._model.pause()

    def _on_restart(self) -> None:
        self._model.restart()

    def _on_step(self, steps: int) -> None:
        self._model.step(steps)

    def _on_rewind(self, step: int) -> None:
        self._tasks["timeline"].submit(lambda _job: self._model.rewind(step), replace=True)

    def _on_fork(self) -> None:
        self._tasks["timeline"].submit(lambda _job: self._children.open(forked(self._view, self._model), paused=True))

    def _on_dial(self, name: str, value: float | None) -> None:
        with self._model.history.together(name, _TURN_SECONDS):
            self._view.set_trait(name, math.inf if value is None else value)

    def _on_axes(self, panel: int, axes: tuple[int, int]) -> None:
        self._model.runs[panel].set(axes=axes)

    def _on_deselect(self) -> None:
        if len(self._view.selection):
            self._view.selection = None

    def _on_select(self, panel: int, outline: list[list[float]], mode: Literal["replace", "add", "subtract"]) -> None:
        if (geometry := self._model.panels[panel].geometry) is not None:
            self._view.selection = lassoed(self._model, geometry, np.array(outline, np.float64), mode)

    def _on_select_label(self, panel: int, label: tuple[str, int]) -> None:
        self._view.selection = self._presenter.overlays.labelers[panel].rows(*label)

    def _on_drop(self, to: tuple[float, float] | None, pin: bool) -> None:
        try:
            if to is not None:
                self._drag.move(to)
        finally:
            self._drag.drop(pin)

    def _on_pin(self, panel: int) -> None:
        self._model.runs[panel].pin(np.setdiff1d(self._view.selection, self._model.runs[panel].parked))

    def _on_unpin(self, panel: int, row: int | None) -> None:
        self._model.runs[panel].unpin(row)

    def _on_clear_new_points(self, panel: int) -> None:
        self._model.place(self._model.panels[panel], None)

    def _on_choose(self, menu: Literal["color", "names"], value: Any) -> None:
        self._menus.choose(menu, value)

    def _on_show_feature(self, name: str) -> None:
        self._menus.choose("color", name)
        self._model.update(dims_rest=False)  # it is the rest that the selection is being compared with

    def _on_find(self, query: str) -> None:
        self._side_panel.show_later("find", self._model.panels[0], query=query)

    def _on_read(self, panel: int, row: int) -> None:
        self._side_panel.show_later("read", self._model.panels[panel], row=row)

    def _on_analyze(self, name: str, panel: int) -> None:
        self._side_panel.show_later(name, self._model.panels[panel], rows=self._view.selection)

    def _on_close_side_panel(self) -> None:
        self._side_panel.close()

    def _on_annotate(self, name: str | None) -> None:
        rows = self._view.selection
        if name is None or name.strip():
            self._tasks["annotate"].submit(lambda _job: self._model.annotate(rows, name))

    def _on_remap(self, panel: int) -> None:
        view, model, rows = self._view, self._model, self._view.selection
        self._tasks["remap"].submit(lambda _job: self._children.open(remapped(view, model, model.panels[panel], rows)))

    def _on_close_child_view(self, ref: str) -> None:
        self._children.close(ref)

    def _answer_ping(self) -> None:
        """Shows that the kernel hears."""

    def _answer_describe(self, row: int | None) -> Message | None:
        return None if row is None else describe(self._model, row)

    def _answer_pick(self, panel: int, at: tuple[float, float], reach: float) -> Message | None:
        geometry = self._model.panels[panel].geometry
        return self._answer_describe(None if geometry is None else nearest_row(geometry.positions, *at, reach))

    def _answer_neighbors(self, job: Job, panel: int, row: int) -> Message | None:
        run, geometry = self._model.runs[panel], self._model.panels[panel].geometry
        if geometry is None or row in run.parked:
            return None
        return neighbor_links(self._model, neighbors(run, row, positions=geometry.positions, job=job), panel)

    def _answer_grab(self, panel: int, row: int, selection: bool) -> list[list[float]]:
        self._presenter.fail(None)
        offsets: list[list[float]] = self._drag.grab(self._model.panels[panel], row, selection).tolist()
        return offsets

    def _answer_drag(self, to: tuple[float, float]) -> None:
        self._drag.move(to)

    def _answer_choices(self, menu: str, query: str) -> Message:
        return self._menus.items_for(menu, query)

    def _answer_export(self, job: Job, suffix: str, whole: bool, fields: list[str]) -> Message:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "map").with_suffix(f".{suffix.lstrip('.')}")
            self._export(path, **({"whole": True} if whole else {}), **({"fields": fields} if fields else {}))
            return {"name": path.name, "data": path.read_bytes()}
