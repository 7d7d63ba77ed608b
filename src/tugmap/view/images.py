"""Rows' images on their way to the browser: one for a tooltip, or thumbnails for all that is in sight."""

import math
from base64 import b64encode

import numpy as np

from tugmap.render import palette
from tugmap.render.picking import rows_within, thinned
from tugmap.render.pictures import atlas, inked
from tugmap.render.raster import to_png
from tugmap.runtime.arrays import Floats
from tugmap.view.board import Board
from tugmap.view.frames import Look, Message

_LONGEST_SIDE = 128
_THUMBNAIL = 32  # pixels on the screen
_LEAST_ZOOM, _MOST_IN_SIGHT = 2.0, 4000


def image_url(image: Floats, theme: palette.Theme) -> str:
    """One image, in the theme's ink, as a data URL."""
    tile = inked(image[None], palette.parse([palette.INK[theme]]), _LONGEST_SIDE)
    return "data:image/png;base64," + b64encode(to_png(atlas(tile, 1), effort=1)).decode()


def thumbnails(board: Board, look: Look, index: int) -> Message | None:
    """The images of well-spaced rows in a panel, in their points' colours, once it is zoomed in on few enough."""
    panel, (width, _, window) = board.panels[index], look.viewports[index]
    placement, scene = panel.placement, board.scene
    if board.pictures is None or placement is None or window is None:
        return None
    if max(placement.box.width / window.width, placement.box.height / window.height) < _LEAST_ZOOM:
        return None
    rows = rows_within(placement.positions, window)
    if not 0 < len(rows) <= _MOST_IN_SIGHT:
        return None
    rows = thinned(placement.positions, rows, _THUMBNAIL / 2 * window.width / width)
    colors = scene.coloring.tables[look.theme][scene.shown_codes(look.highlight, rows)]
    tiles = np.concatenate(
        [
            inked(board.pictures.take(rows[first : first + 64]), colors[first : first + 64], 2 * _THUMBNAIL)
            for first in range(0, len(rows), 64)
        ]
    )
    columns = math.isqrt(len(rows))
    return {
        "spots": [panel.spot(row) for row in rows.tolist()],
        "atlas": to_png(atlas(tiles, columns), effort=1),
        "columns": columns,
        "tile": [tiles.shape[2], tiles.shape[1]],
        "size": _THUMBNAIL,
    }
