"""The picture that stands for a view in a saved notebook: its maps, their titles and the legend."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from tugmap.render.coloring import FIRST_CODE, MISSING_CODE, Coloring
from tugmap.render.placement import Placement
from tugmap.render.raster import Rasterizer, to_png
from tugmap.render.scene import Scene

_INK, _SOFT, _RULE = "#1c2026", "#626b77", "#d5d9de"
_PAD, _HEADER, _LEGEND, _LINE = 16, 42, 170, 20
_AGGREGATE_ABOVE = 1_000_000
_font = cache(ImageFont.load_default)


class Exhibit(NamedTuple):
    """One map of a still."""

    title: str
    caption: str
    placement: Placement


def draw_still(scene: Scene, exhibits: Sequence[Exhibit], columns: int | None = None) -> bytes:
    """A PNG of the maps in a grid, on white."""
    columns = columns or math.ceil(len(exhibits) / math.ceil(len(exhibits) / 4))
    side = max(160, min(480, 920 // columns))
    cell_width, cell_height = side + _PAD, side + _HEADER + _PAD
    maps_width = _PAD + columns * cell_width
    size = (maps_width + _LEGEND * (scene.coloring.legend != "none"), math.ceil(len(exhibits) / columns) * cell_height)
    page = Image.new("RGB", (size[0], size[1] + _PAD), "white")
    pen = ImageDraw.Draw(page)
    rasterizer = Rasterizer(scene, "light", aggregate=scene.n > _AGGREGATE_ABOVE)
    for index, (title, caption, placement) in enumerate(exhibits):
        x, y = _PAD + index % columns * cell_width, _PAD + index // columns * cell_height
        if index % columns:  # or the islands of two maps would read as one map
            pen.line((x - _PAD // 2, y, x - _PAD // 2, y + _HEADER + side), _RULE)
        _write(pen, x, y + 8, title, side, 15, _INK)
        _write(pen, x, y + 27, caption, side, 12, _SOFT)
        points = Image.fromarray(rasterizer.draw(placement, placement.box.widened(1), side, side))
        page.paste(points, (x, y + _HEADER), points)
    if scene.coloring.legend != "none":
        _draw_legend(pen, scene.coloring, maps_width + _PAD, size[1])
    return to_png(page, effort=3)


def _draw_legend(pen: ImageDraw.ImageDraw, coloring: Coloring, x: int, bottom: int) -> None:
    table = [tuple(color) for color in coloring.tables["light"].tolist()]
    width, y = _LEGEND - 2 * _PAD, _PAD + _HEADER
    _write(pen, x, _PAD + 8, coloring.title, width, 13, _SOFT)
    if coloring.legend == "number":
        length = min(200, bottom - y - 2 * _LINE)
        for offset in range(length + 1):
            code = FIRST_CODE + round((1 - offset / length) * (len(table) - FIRST_CODE - 1))
            pen.line((x, y + offset, x + 10, y + offset), table[code])
        for share, text in coloring.ticks:
            _write(pen, x + 18, y + round((1 - share) * length), text, width - 18, 12, _INK)
        y += length + _LINE + 6
    room = (bottom - y) // _LINE
    listed = coloring.entries if len(coloring.entries) <= room else coloring.entries[: room - 1]
    for code, label, points in listed:
        pen.rounded_rectangle((x, y - 5, x + 9, y + 4), 2, table[code])
        _write(pen, x + 17, y, label, width - 65, 13, _SOFT if code == MISSING_CODE else _INK)
        pen.text((x + width, y), f"{points:,}", _SOFT, _font(12), "rm")
        y += _LINE
    if len(listed) < len(coloring.entries):
        _write(pen, x, y, f"and {len(coloring.entries) - len(listed):,} more", width, 12, _SOFT)


def _write(pen: ImageDraw.ImageDraw, x: int, y: int, text: str, width: int, size: int, color: str) -> None:
    """Write one line, cut to `width`, whose middle is at height `y`."""
    font = _font(size)
    line = kept = " ".join(text[:200].replace("∞", "inf").split())  # Pillow's own font has no such sign
    while kept and font.getlength(line) > width:
        kept = kept[:-1]
        line = f"{kept}..."
    pen.text((x, y), line, color, font, "lm")
