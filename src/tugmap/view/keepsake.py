"""Keep a picture of the map in the notebook, for readers without a kernel."""

import math
import time

from tugmap.render.still import Exhibit, draw_still
from tugmap.view.board import Board, Panel
from tugmap.view.notebook import Notebook

_QUIET_SECONDS = 0.4


class Keepsake:
    """Redraws the saved picture whenever the maps have come to rest and stayed so for a moment."""

    def __init__(self, board: Board, notebook: Notebook) -> None:
        self._board, self._notebook = board, notebook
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
        state = (board.scene, [(panel.run.status.revision, _caption(panel)) for panel in board.panels])
        if state == self._drawn:
            return None
        if state != self._seen:
            self._seen, self._seen_at = state, time.monotonic()
        if (wait := self._seen_at + _QUIET_SECONDS - time.monotonic()) > 0:
            return wait
        board.arrange()
        exhibits = [Exhibit(p.title, _caption(p), p.placement) for p in board.panels if p.placement is not None]
        if exhibits:
            description = f"A map of {board.dataset.n:,} points: {', '.join(panel.title for panel in board.panels)}"
            self._notebook.show_still(draw_still(board.scene, exhibits, board.columns), description)
        self._drawn = state
        return None


def _caption(panel: Panel) -> str:
    status = panel.run.status
    scores = panel.scores or ({"recall": panel.curve[-1][1]} if panel.curve else {})
    parts = [
        f"{'CPD' if name == 'cpd' else name} {value:.2f}" for name, value in scores.items() if math.isfinite(value)
    ]
    if not status.finished:
        parts.append(f"paused at step {status.iteration:,} of {status.steps:,}")
    if status.edited:
        parts.append("edited by hand")
    return ",  ".join(parts)
