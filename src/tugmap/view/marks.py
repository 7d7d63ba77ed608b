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
    pinned = panel.run.pinned if status.edited and panel.placement and board.held is not panel else np.empty(0, int)
    return {
        "pins": [panel.spot(row) for row in _spaced(panel, pinned)],
        "pinned": len(pinned),
        "newcomers": new,
        "placed": count,
    }


def _spaced(panel: Panel, rows: Ints) -> list[int]:
    """A pin for every point of a cluster would hide it."""
    if panel.placement is None:
        return []
    positions, box = panel.placement.positions, panel.placement.box
    shown = rows[np.isfinite(positions[rows, 0])]
    return list(map(int, thinned(positions, shown, max(box.width, box.height) / _PINS_ACROSS)))
