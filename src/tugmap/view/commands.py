"""What the kernel does with each message from the browser. js/src/protocol.ts declares them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from tugmap.render.palette import Theme
from tugmap.render.picking import nearest_row, rows_inside
from tugmap.render.placement import Box
from tugmap.view.board import Board
from tugmap.view.frames import Look, Message, Viewport
from tugmap.view.hover import describe
from tugmap.view.presenter import Presenter

if TYPE_CHECKING:
    from tugmap.view.widget import View

# These say nothing new about the maps, so they neither wake the chores nor clear an error.
_QUIET = {"drawn", "describe", "pick"}


class Commands:
    """One method for each type of message, taking the message's other fields."""

    def __init__(self, view: View, board: Board, presenter: Presenter) -> None:
        self._view, self._board, self._presenter = view, board, presenter

    def handle(self, message: Message) -> None:
        """Carry out a message. What goes wrong is shown in the view, since a comm's traceback is shown nowhere."""
        fields = dict(message)
        kind = fields.pop("type")
        if kind not in _QUIET and kind not in ("hello", "look"):
            self._presenter.fail(None)
        try:
            getattr(self, f"_on_{kind}")(**fields)
        except Exception as error:
            self._presenter.fail(error)
        if kind not in _QUIET:
            self._presenter.refresh()

    def _on_hello(self, viewer: str) -> None:
        self._presenter.audience.join(viewer)
        self._presenter.stream.resend()

    def _on_goodbye(self, viewer: str) -> None:
        if self._presenter.audience.leave(viewer):
            self._presenter.leave()

    def _on_drawn(self, serial: int) -> None:
        self._presenter.audience.confirm(serial)

    def _on_no_webgl(self) -> None:
        if self._view.renderer == "webgl":
            raise RuntimeError('This browser has no WebGL 2. Use renderer="auto" or "datashader".')
        self._view.renderer = "datashader"

    def _on_look(self, viewports: list[Message], ratio: float, theme: Theme, highlight: list[int]) -> None:
        seen = tuple(Viewport(v["width"], v["height"], v["window"] and Box(*v["window"])) for v in viewports)
        self._presenter.stream.look = Look(seen, ratio, theme, tuple(highlight))

    def _on_play(self) -> None:
        self._board.play()

    def _on_pause(self) -> None:
        self._board.pause()

    def _on_restart(self) -> None:
        self._board.restart()

    def _on_step(self, steps: int) -> None:
        self._board.step(steps)

    def _on_dial(self, name: str, value: float | None) -> None:
        self._view.set_trait(name, math.inf if value is None else value)

    def _on_axes(self, panel: int, axes: tuple[int, int]) -> None:
        self._board.runs[panel].set(axes=axes)

    def _on_deselect(self) -> None:
        if len(self._view.selection):
            self._view.selection = None

    def _on_select(self, panel: int, outline: list[list[float]], mode: Literal["replace", "add", "subtract"]) -> None:
        placement, before = self._board.panels[panel].placement, self._board.scene.selected
        if placement is None:
            return
        inside = rows_inside(placement.positions, np.array(outline, np.float64))
        if mode == "replace" or before is None:
            self._view.selection = None if mode == "subtract" else inside
        else:
            self._view.selection = before | inside if mode == "add" else before & ~inside

    def _on_describe(self, id: str, row: int | None) -> None:
        info: Any = None
        try:
            info = None if row is None else describe(self._board, row)
        finally:  # the browser asks nothing more until it has an answer
            self._view.send({"type": "answer", "id": id, "info": info})

    def _on_pick(self, id: str, panel: int, at: tuple[float, float], reach: float) -> None:
        placement = self._board.panels[panel].placement
        self._on_describe(id, None if placement is None else nearest_row(placement.positions, *at, reach))
