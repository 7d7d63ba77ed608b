"""Keep a picture of the map in the notebook, for readers without a kernel."""

import math
import time

from tugmap.render.lettering import Tag
from tugmap.render.placement import Placement
from tugmap.render.still import Exhibit, draw_still
from tugmap.runtime.job import Job
from tugmap.view.board import Board, Panel
from tugmap.view.captions import EDITED, parked_text, paused_text, scores_text
from tugmap.view.frames import Look, Viewport
from tugmap.view.marks import shown_pins
from tugmap.view.names import Namer
from tugmap.view.notebook import Notebook

_QUIET_SECONDS = 0.4
_WHOLE_MAP, _MOST_NAMES = Viewport(200, 200), 40  # so small that the names of single points are far apart


class Keepsake:
    """Redraws the saved picture whenever the maps have come to rest and stayed so for a moment."""

    def __init__(self, board: Board, notebook: Notebook) -> None:
        self._board, self._notebook = board, notebook
        self._namers = [Namer(board, panel) for panel in board.panels]
        self._drawn: object = None
        self._seen: object = None
        self._seen_at = 0.0

    def forget(self) -> None:
        """Draw again, for a new output."""
        self._drawn = None

    def tick(self) -> float | None:
        """Returns the seconds until the next tick, or None if the picture is up to date."""
        board = self._board
        if not self._notebook.wants_stills:
            return None
        if board.running:
            return _QUIET_SECONDS
        state = (
            (board.scene, board.names, board.dataset.metadata.annotations.revision),
            [(panel.run.status.revision, _caption(panel)) for panel in board.panels],
        )
        if state == self._drawn:
            return None
        if state != self._seen:
            self._seen, self._seen_at = state, time.monotonic()
        if (wait := self._seen_at + _QUIET_SECONDS - time.monotonic()) > 0:
            return wait
        board.arrange()
        exhibits = [self._exhibit(index, p.placement) for index, p in enumerate(board.panels) if p.placement]
        if exhibits:
            description = f"A map of {board.dataset.n:,} points: {', '.join(panel.title for panel in board.panels)}"
            self._notebook.show_still(draw_still(board.scene, exhibits, board.columns), description)
        self._drawn = state
        return None

    def _exhibit(self, index: int, placement: Placement) -> Exhibit:
        panel, box = self._board.panels[index], placement.box
        look = Look((_WHOLE_MAP,) * len(self._board.panels))
        tags = [
            Tag(name["text"], name["spot"][0], math.pi * name["radius"] ** 2 / (box.width * box.height), name["code"])
            for name in self._namers[index].names(look, index, Job(panel.run.settings.threads))
            if name["spot"][1] is not None
        ]
        return Exhibit(panel.title, _caption(panel), placement, tags[:_MOST_NAMES], shown_pins(self._board, panel))


def _caption(panel: Panel) -> str:
    run, scores = panel.run, panel.scores or ({"recall": panel.curve[-1][1]} if panel.curve else {})
    return ",  ".join([*scores_text(scores), *paused_text(run), *[EDITED] * run.status.edited, *parked_text(run)])
