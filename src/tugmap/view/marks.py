"""Points that stand out on a map: pinned ones, and new ones that were placed in it."""

from typing import Any

import numpy as np

from tugmap.render.picking import thinned
from tugmap.runtime.arrays import Floats, Ints
from tugmap.view.board import Board, Panel
from tugmap.view.frames import Message

_PINS_ACROSS, _MOST_NEW = 24, 50_000


def place(panel: Panel, new: Any) -> Floats:
    """Place new rows in a panel's map, and keep them to be shown."""
    places = panel.run.place(new)
    panel.newcomers = new, panel.run.status.revision, places
    return places


def marks(board: Board, panel: Panel) -> Message:
    """New rows are hidden while the map moves, and placed again when it rests."""
    status, new, count = panel.run.status, None, 0
    if panel.newcomers is not None and not status.running:
        given, revision, places = panel.newcomers
        places = places if revision == status.revision else place(panel, given)
        new, count = panel.turn.apply(places[:: 1 + len(places) // _MOST_NEW]).astype(np.float32).tobytes(), len(places)
    return {
        "pins": [panel.spot(row) for row in shown_pins(board, panel)],
        "pinned": len(_pinned(board, panel)),
        "newcomers": new,
        "placed": count,
    }


def shown_pins(board: Board, panel: Panel) -> list[int]:
    """Some of the pinned rows. A pin for every point of a cluster would hide it."""
    if panel.placement is None:
        return []
    positions, box, rows = panel.placement.positions, panel.placement.box, _pinned(board, panel)
    shown = rows[np.isfinite(positions[rows, 0])]
    return list(map(int, thinned(positions, shown, max(box.width, box.height) / _PINS_ACROSS)))


def _pinned(board: Board, panel: Panel) -> Ints:
    """Rows that are being dragged are pinned too, but only for the while."""
    return panel.run.pinned if panel.run.status.edited and board.held is not panel else np.empty(0, np.intp)
