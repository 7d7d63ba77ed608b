"""The picture that stands for a view in a saved notebook: its maps with their names and pins, and the legend."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tugmap.render.coloring import FIRST_CODE, MISSING_CODE, Coloring
from tugmap.render.lettering import Tag, lay_out
from tugmap.render.placement import Placement
from tugmap.render.raster import Rasterizer, to_png
from tugmap.render.scene import Scene
from tugmap.runtime.arrays import Floats

_INK, _SOFT, _RULE = "#1c2026", "#626b77", "#d5d9de"
_PAD, _HEADER, _LINE, _COUNT = 16, 42, 20, 65
_NARROWEST_LEGEND, _WIDEST_LEGEND = 170, 280
_AGGREGATE_ABOVE = 1_000_000
_MANY_NAMES = 20
_font = cache(ImageFont.load_default)


class Exhibit(NamedTuple):
    """One map of a still."""

    title: str
    caption: str
    placement: Placement
    tags: Sequence[Tag] = ()
    pins: Sequence[int] = ()  # rows


def draw_still(scene: Scene, exhibits: Sequence[Exhibit], columns: int | None = None) -> bytes:
    """A PNG of the maps in a grid, on white."""
    columns = columns or math.ceil(len(exhibits) / math.ceil(len(exhibits) / 4))
    side = max(160, min(480, 920 // columns))
    cell_width, cell_height = side + _PAD, side + _HEADER + _PAD
    maps_width = _PAD + columns * cell_width
    longest = max((entry.label[:40] for entry in scene.coloring.entries), key=len, default="")
    legend = int(np.clip(_font(13).getlength(longest) + _COUNT + 2 * _PAD, _NARROWEST_LEGEND, _WIDEST_LEGEND))
    size = (maps_width + legend * (scene.coloring.legend != "none"), math.ceil(len(exhibits) / columns) * cell_height)
    page = Image.new("RGB", (size[0], size[1] + _PAD), "white")
    pen = ImageDraw.Draw(page)
    rasterizer = Rasterizer(scene, "light", aggregate=scene.n > _AGGREGATE_ABOVE)
    for index, exhibit in enumerate(exhibits):
        x, y = _PAD + index % columns * cell_width, _PAD + index // columns * cell_height
        if index % columns:  # or the islands of two maps would read as one map
            pen.line((x - _PAD // 2, y, x - _PAD // 2, y + _HEADER + side), _RULE)
        _write(pen, x, y + 8, exhibit.title, side, 15, _INK)
        _write(pen, x, y + 27, exhibit.caption, side, 12, _SOFT)
        page.paste(_draw_map(rasterizer, scene.coloring, exhibit, side), (x, y + _HEADER))
    if scene.coloring.legend != "none":
        _draw_legend(pen, scene.coloring, maps_width + _PAD, legend - 2 * _PAD, size[1])
    return to_png(page, effort=3)


def _draw_map(rasterizer: Rasterizer, coloring: Coloring, exhibit: Exhibit, side: int) -> Image.Image:
    placement, window = exhibit.placement, exhibit.placement.box.widened(1)
    points = Image.fromarray(rasterizer.draw(placement, window, side, side))
    picture = Image.new("RGB", points.size, "white")
    picture.paste(points, mask=points)
    pen = ImageDraw.Draw(picture)

    def places(rows: Sequence[int]) -> Floats:
        return (placement.positions[list(rows)] - np.array([window.left, window.top])) * (1, -1) * side / window.width

    for x, y in places(exhibit.pins):
        pen.line((x, y, x + 3, y - 9), _INK)
        pen.ellipse((x, y - 12, x + 6, y - 6), _INK, "white")
    if tags := exhibit.tags:
        size = 13 if len(tags) <= _MANY_NAMES else 10
        widths = np.array([_font(size).getlength(tag.text) for tag in tags])
        anchors = places([tag.row for tag in tags])
        for index, anchor, centre, end in lay_out(tags, anchors, widths, size, np.asarray(points), points.size):
            text, code = tags[index].text, tags[index].code
            color = _INK if code is None else tuple((coloring.tables["light"][code] // 2).tolist())
            if end is not None:
                pen.line((*anchor, *end), _SOFT)
            pen.text(tuple(centre), text, color, _font(size), "mm", stroke_width=2, stroke_fill="white")
    return picture


def _draw_legend(pen: ImageDraw.ImageDraw, coloring: Coloring, x: int, width: int, bottom: int) -> None:
    table = [tuple(color) for color in coloring.tables["light"].tolist()]
    y = _PAD + _HEADER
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
    listed = coloring.entries
    if len(listed) > room:
        listed = sorted(listed, key=lambda entry: -entry.points)[: room - 1]
    for code, label, points in listed:
        pen.rounded_rectangle((x, y - 5, x + 9, y + 4), 2, table[code])
        _write(pen, x + 17, y, label, width - _COUNT, 13, _SOFT if code == MISSING_CODE else _INK)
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
