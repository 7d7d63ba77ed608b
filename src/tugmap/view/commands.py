"""What the kernel does with each message from the browser. js/src/protocol.ts and live.ts declare them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from tugmap.render.palette import Theme
from tugmap.render.picking import rows_inside
from tugmap.render.placement import Box
from tugmap.view import offshoots
from tugmap.view.board import Board
from tugmap.view.desk import Desk
from tugmap.view.frames import Look, Message, Viewport
from tugmap.view.hand import Hand
from tugmap.view.menus import Menus
from tugmap.view.presenter import Presenter
from tugmap.view.questions import Questions
from tugmap.view.sheets import sheet

if TYPE_CHECKING:
    from tugmap.view.widget import View


class Commands:
    """One method for each type of message, taking the message's other fields."""

    def __init__(self, view: View, board: Board, presenter: Presenter, desk: Desk, nested: offshoots.Nested) -> None:
        self._view, self._board, self._presenter, self._desk = view, board, presenter, desk
        self._hand, self._menus, self._nested = Hand(board), Menus(view, board), nested
        self._questions = Questions(view, board, presenter, self._hand, self._menus)

    def handle(self, message: Message) -> None:
        """Carry out a message. What goes wrong is shown in the view, since a comm's traceback is shown nowhere."""
        fields = dict(message)
        kind = fields.pop("type")
        # These say nothing new about the maps, so they neither wake the chores nor clear an error.
        quiet = kind == "drawn" or "id" in fields
        if not quiet and kind not in ("hello", "look", "drop"):
            self._presenter.fail(None)
        try:
            if "id" in fields:
                self._questions.answer(kind, **fields)
            else:
                getattr(self, f"_on_{kind}")(**fields)
        except Exception as error:
            self._presenter.fail(error)
        if not quiet:
            self._presenter.refresh()

    def _on_hello(self, viewer: str) -> None:
        self._hand.drop()  # a page that was reloaded in the middle of a drag never lets go
        self._presenter.audience.join(viewer)
        self._presenter.stream.resend()

    def _on_goodbye(self, viewer: str) -> None:
        self._hand.drop()
        if self._presenter.audience.leave(viewer):
            self._presenter.leave()

    def _on_drawn(self, serial: int) -> None:
        self._presenter.audience.confirm(serial)

    def _on_no_webgl(self) -> None:
        if self._view.renderer == "webgl":
            raise RuntimeError('This browser has no WebGL 2. Use renderer="auto" or "datashader".')
        self._view.renderer = "datashader"

    def _on_look(
        self, viewports: list[Message], ratio: float, theme: Theme, highlight: list[int], roaming: bool
    ) -> None:
        seen = tuple(Viewport(v["width"], v["height"], v["window"] and Box(*v["window"])) for v in viewports)
        self._presenter.stream.look = Look(seen, ratio, theme, tuple(highlight), roaming)

    def _on_play(self) -> None:
        if (scrubbing := self._presenter.errands["timeline"]).busy:
            scrubbing.append(lambda _job: self._board.play())
        else:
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

    def _on_select_name(self, panel: int, name: tuple[str, int]) -> None:
        self._view.selection = self._presenter.adornments.namers[panel].rows(*name)

    def _on_rewind(self, step: int) -> None:
        self._presenter.errands["timeline"].submit(lambda _job: self._board.rewind(step))

    def _on_fork(self) -> None:
        self._presenter.errands["timeline"].append(
            lambda _job: self._nested.open(offshoots.forked(self._view, self._board), paused=True)
        )

    def _on_drop(self, to: tuple[float, float] | None, pin: bool) -> None:
        try:
            if to is not None:
                self._hand.move(to)
        finally:
            self._hand.drop(pin)

    def _on_pin(self, panel: int) -> None:
        self._board.runs[panel].pin(np.setdiff1d(self._view.selection, self._board.runs[panel].parked))

    def _on_unpin(self, panel: int, row: int | None) -> None:
        self._board.runs[panel].unpin(row)

    def _on_unplace(self, panel: int) -> None:
        self._board.panels[panel].newcomers = None

    def _on_choose(self, menu: Literal["color", "names"], value: Any) -> None:
        self._menus.choose(menu, value)

    def _on_show_feature(self, name: str) -> None:
        self._menus.choose("color", name)
        self._presenter.styler.restyle(dims=False)  # it is the rest that the selection is being compared with

    def _on_find(self, query: str) -> None:
        self._desk.later(lambda job: self._desk.find(query, job))

    def _on_read(self, panel: int, row: int) -> None:
        self._desk.later(lambda job: self._desk.read(self._board.panels[panel], row, job))

    def _on_check(self, panel: int) -> None:
        rows, meanwhile = self._view.selection, sheet("Check", ["Mapping noise, and the data from other starts…"])
        self._desk.later(lambda job: self._desk.check(self._board.panels[panel], rows, job), meanwhile)

    def _on_explain(self, panel: int) -> None:
        rows, meanwhile = self._view.selection, sheet("Explain", ["Comparing…"])
        self._desk.later(lambda job: self._desk.explain(self._board.panels[panel], rows, job), meanwhile)

    def _on_annotate(self, name: str) -> None:
        rows = self._view.selection
        self._presenter.errands["annotate"].append(lambda _job: self._desk.annotate(rows, name.strip() or None))

    def _on_remap(self, panel: int) -> None:
        view, board, rows = self._view, self._board, self._view.selection
        self._presenter.errands["remap"].append(
            lambda _job: self._nested.open(offshoots.remapped(view, board, board.panels[panel], rows))
        )

    def _on_dismiss(self) -> None:
        self._desk.dismiss()

    def _on_close_offshoot(self, ref: str) -> None:
        self._nested.close(ref)
