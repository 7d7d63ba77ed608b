"""Messages from the browser that get an answer. js/src/protocol.ts and live.ts declare them."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tugmap.analysis.neighbors import neighbors
from tugmap.render.picking import nearest_row
from tugmap.runtime.job import Job
from tugmap.view.board import Board
from tugmap.view.frames import Message
from tugmap.view.hand import Hand
from tugmap.view.hover import describe, ties
from tugmap.view.menus import Menus
from tugmap.view.presenter import Presenter

if TYPE_CHECKING:
    from tugmap.view.widget import View

_SLOW = {"ties", "export"}


class Questions:
    """One method for each type of question, which returns the answer. Slow ones run in the background, with a job."""

    def __init__(self, view: View, board: Board, presenter: Presenter, hand: Hand, menus: Menus) -> None:
        self._view, self._board, self._presenter, self._hand, self._menus = view, board, presenter, hand, menus

    def answer(self, kind: str, id: str, **fields: Any) -> None:
        """Send the answer, at once or later."""
        method = getattr(self, f"_on_{kind}")
        if kind in _SLOW:
            self._presenter.errands[kind].append(lambda job: self._reply(id, lambda: method(job, **fields)))
        else:
            self._reply(id, lambda: method(**fields))

    def _reply(self, id: str, work: Callable[[], Any]) -> None:
        info = None
        try:
            info = work()
        finally:  # the browser asks nothing more of this kind until it has an answer
            buffers = [info.pop("data")] if isinstance(info, dict) and "data" in info else []
            self._view.send({"type": "answer", "id": id, "info": info}, buffers)

    def _on_describe(self, row: int | None) -> Message | None:
        return None if row is None else describe(self._board, row, self._presenter.stream.look.theme)

    def _on_pick(self, panel: int, at: tuple[float, float], reach: float) -> Message | None:
        placement = self._board.panels[panel].placement
        return self._on_describe(None if placement is None else nearest_row(placement.positions, *at, reach))

    def _on_ties(self, job: Job, panel: int, row: int) -> Message | None:
        run, placement = self._board.runs[panel], self._board.panels[panel].placement
        if placement is None or row in run.parked:
            return None
        return ties(self._board, neighbors(run, row, positions=placement.positions, job=job), panel)

    def _on_grab(self, panel: int, row: int, selection: bool) -> list[list[float]]:
        self._presenter.fail(None)
        offsets: list[list[float]] = self._hand.grab(self._board.panels[panel], row, selection).tolist()
        return offsets

    def _on_drag(self, to: tuple[float, float]) -> None:
        self._hand.move(to)

    def _on_choices(self, menu: str, query: str) -> Message:
        return self._menus.choices(menu, query)

    def _on_export(self, job: Job, suffix: str) -> Message:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "map").with_suffix(f".{suffix.lstrip('.')}")
            self._view.export(path)
            return {"name": path.name, "data": path.read_bytes()}
