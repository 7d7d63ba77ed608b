"""Dragging points while the forces run."""

from typing import NamedTuple

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.view.board import Board, Panel

_MOST_GHOSTS = 1500


class _Grip(NamedTuple):
    panel: Panel
    rows: Ints
    loose: Ints  # those that were not pinned before
    to_middle: Floats  # from the row under the pointer, as the panel is turned


class Hand:
    """Holds rows of one panel by pinning them at each place that the pointer reaches."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._grip: _Grip | None = None
        self._moved = False

    def grab(self, panel: Panel, row: int, selection: bool) -> Floats:
        """Take hold of a row, or of the selection by that row. Returns some of the rows' offsets from it."""
        self.drop()
        if panel.placement is None:
            return np.empty((0, 2))
        positions, selected = panel.placement.positions, self._board.scene.selected
        rows = np.flatnonzero(selected) if selection and selected is not None else np.array([row])
        rows = rows[~np.isin(rows, panel.run.parked)] if len(rows) > 1 else rows
        offsets = positions[rows] - positions[row]
        shown = np.isfinite(offsets[:, 0])
        rows, offsets = rows[shown], offsets[shown]
        if len(rows):
            loose = rows[~np.isin(rows, panel.run.pinned)]
            self._grip, self._moved = _Grip(panel, rows, loose, offsets.mean(axis=0)), False
            self._board.held = panel
        return offsets[:: 1 + len(offsets) // _MOST_GHOSTS]

    def move(self, to: tuple[float, float]) -> None:
        """Carry the row that was grabbed to a place in the panel."""
        if (grip := self._grip) is None:
            return
        run = grip.panel.run
        if not self._moved:
            run.pause()  # cuts short a rest that was granted at the usual pace
        run.pin(grip.rows, grip.panel.turn.undo(np.array([to]) + grip.to_middle)[0])
        self._moved = True
        run.start()

    def drop(self, pin: bool = False) -> None:
        """Let go. Rows that were pinned stay so, and with `pin` the others too."""
        grip, self._grip, self._board.held = self._grip, None, None
        if grip is not None and self._moved and not pin and len(grip.loose):
            grip.panel.run.unpin(grip.loose)
