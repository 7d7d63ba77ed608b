"""The page behind figures and clips: maps in a grid, their headings, and a legend or names on the clusters."""

import math
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patheffects import Stroke
from PIL import Image

from tugmap.render.coloring import Coloring
from tugmap.render.key import Key
from tugmap.render.lettering import Lettering, find_room
from tugmap.render.palette import Theme
from tugmap.render.pen import Pen, drawing
from tugmap.render.placement import Box
from tugmap.runtime.arrays import Array, Floats

__all__ = ["Design", "Heading", "Sheet", "drawing"]

_LINE = 1.45  # in font sizes
_KEY_SHARE = 0.3  # of the width
_MOST_LISTED = 30  # in the legend of a single map; more colours than this cannot be told apart
_MANY_NAMES, _FEW_LETTERS = 40, 40
_CELLS_A_NAME = 4  # the height of a name on the grid that names are placed on


class Design(NamedTuple):
    """Lengths are in points. With no `height`, it suits the maps. `names` and `legend` are chosen to fit if None."""

    width: float
    height: float | None
    dpi: float
    font_size: float
    theme: Theme
    names: bool | None = None
    legend: bool | None = None
    title: str | None = None  # over all panels
    columns: int | None = None
    screen: bool = False  # wider margins, and an even height


class Heading(NamedTuple):
    """The words at one map. `warning` is never cut."""

    title: str
    caption: str = ""
    warning: str = ""


class Frame(NamedTuple):
    """Where one map goes, in points, and its size in pixels."""

    left: float
    top: float
    width: float
    height: float
    pixels: tuple[int, int]


class Sheet:
    """Lays the page out for maps with these `boxes`, and draws all but the maps. Use it within `drawing()`.

    `names_colors` says whether the colours should be named on the maps.
    """

    def __init__(self, design: Design, coloring: Coloring, headings: Sequence[Heading], boxes: Sequence[Box]) -> None:
        self._design, self._coloring = design, coloring
        pen = self._pen = Pen(design.dpi, design.theme)
        size, count = design.font_size, len(headings)
        line, margin, gap = _LINE * size, size * (1.1 if design.screen else 0.4), 1.2 * size
        columns = design.columns or (2 if count == 4 and not design.screen else math.ceil(count / math.ceil(count / 4)))
        rows = math.ceil(count / columns)
        top = margin + 1.6 * line * bool(design.title)
        titled = any(heading.title or heading.warning for heading in headings)
        head = line * (titled + any(heading.caption for heading in headings))
        shape = np.clip(
            np.median([box.height / box.width for box in boxes]), *((0.85, 1) if design.screen else (0.5, 1.2))
        )

        def cell(key_width: float) -> tuple[float, float]:
            width = (design.width - 2 * margin - key_width + gap) / columns - gap
            given = design.height and (design.height - top - margin + gap) / rows - gap - head
            return width, float(width * shape) if given is None else given

        key = self._choose_key(rows * (cell(_KEY_SHARE * design.width)[1] + head + gap) - gap, count)
        width, height = cell(key.width + gap if key else 0)
        if min(width, height) < 2 * size:
            raise ValueError("There is no room for the maps at this size. Give a larger size, or smaller text.")
        page_height = design.height or top + rows * (head + height + gap) - gap + margin
        pen.resize(design.width, 2 * math.ceil(page_height / 2) if design.screen else page_height)
        if design.title:
            title = pen.fitted(design.title, 1.3 * size, design.width - 2 * margin, bold=True)
            pen.write(margin, margin + line / 2, title, 1.3 * size, pen.ink, bold=True)
        if key:
            key.draw(design.width - margin - key.width, max(top, (top + head + page_height - margin - key.height) / 2))
        self.frames, self._captions = [], []
        for index, heading in enumerate(headings):
            left, y = margin + index % columns * (width + gap), top + index // columns * (head + height + gap)
            self._head(heading, left, y + line / 2, width)
            caption = pen.fitted(heading.caption, size, width)
            self._captions.append(pen.write(left, y + head - line / 2, caption, size, pen.soft))
            self.frames.append(self._frame(left, y + head, width, height))
            if count > 1:
                pen.rule(left, y + head + 0.15 * size, width, size / 16)

    def show(self, frame: Frame, points: Array) -> None:
        """Put an RGBA picture of a map in its frame."""
        self._pen.image(points, *frame[:4])

    def name(self, frame: Frame, names: Lettering, positions: Floats, window: Box, points: Array) -> list[Artist]:
        """Write names on a map whose picture is `points`, and say how many found no room."""
        pen, table, (tags, wanted) = self._pen, self._coloring.tables[self._design.theme], names
        if not tags:
            return []
        bold = len(tags) <= _MANY_NAMES
        roomy = len(self.frames) == 1 and sum(len(tag.text) for tag in tags) <= _FEW_LETTERS
        size = self._design.font_size * (1.5 if roomy else 1 if bold else 0.72)
        lines = [pen.fitted(tag.text, size, min(16 * size, frame.width / 2), bold) for tag in tags]
        widths = np.array([pen.measure(line, size, bold) + 0.5 * size for line in lines])
        places = (
            (positions[[tag.row for tag in tags]] - (window.left, window.top)) * (1, -1) * frame.width / window.width
        )
        cell, shares = 1.2 * size / _CELLS_A_NAME, np.array([tag.share for tag in tags])
        grid = math.ceil(frame.width / cell), math.ceil(frame.height / cell)
        ink = np.asarray(Image.fromarray(points[..., 3]).resize(grid, Image.Resampling.BOX)) / 255
        corner, drawn = np.array(frame[:2]), list[Artist]()
        centres = corner + cell * find_room(places / cell, shares, widths / cell, _CELLS_A_NAME, ink[:-1, :-1] ** 0.5)
        placed = np.flatnonzero(np.isfinite(centres[:, 0]))
        for index in placed:
            code, place, centre = tags[index].code, corner + places[index], centres[index]
            color = pen.ink if roomy or code is None else pen.legible(table[code])
            reach = np.array([widths[index] / 2 - 0.15 * size, 0.45 * size])
            end = np.clip(place, centre - reach, centre + reach)
            if math.dist(place, end) > 0.5 * size:
                drawn += pen.axes.plot(*np.transpose([place, end]), color=color, linewidth=size / 20, alpha=0.8)
            x, y = centre
            # An outlined text is drawn as paths, so the real text goes over it.
            for effects in ([Stroke(linewidth=0.36 * size, foreground=pen.ground, alpha=0.9)], []):
                drawn.append(pen.write(x, y, lines[index], size, color, bold, ha="center", path_effects=effects))
        if wanted > len(placed):
            note, small = f"{wanted - len(placed):,} of {wanted:,} names did not fit", 0.72 * self._design.font_size
            x, y = corner + frame[2:4]
            ground = {"color": pen.ground, "pad": 1}
            drawn.append(pen.write(x, y - small / 2, note, small, pen.soft, ha="right", bbox=ground))
        return drawn

    def save(self, file: IO[bytes], format: str) -> None:
        """Write the page as "png", "svg" or "pdf". It holds no date, so the same map gives the same file."""
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        self._pen.figure.savefig(file, format=format, metadata=undated)

    def pixels(self) -> Array:
        """The page as an RGB image."""
        self._pen.canvas.draw()
        return np.array(self._pen.canvas.buffer_rgba())[..., :3]

    def letter(self, picture: Array, captions: Sequence[str], names: Sequence[Artist]) -> Array:
        """Draw captions, and what `name` returned, on an RGB picture of the page. Nothing else is drawn again."""
        pen = self._pen
        canvas = np.asarray(pen.canvas.buffer_rgba())
        canvas[..., :3] = picture
        for text, caption, frame in zip(self._captions, captions, self.frames, strict=True):
            text.set_text(pen.fitted(caption, self._design.font_size, frame.width))
            pen.axes.draw_artist(text)
        for artist in sorted(names, key=Artist.get_zorder):
            pen.axes.draw_artist(artist)
            artist.remove()
        return canvas[..., :3].copy()

    def _choose_key(self, height: float, panels: int) -> Key | None:
        design, coloring = self._design, self._coloring
        self.names_colors = bool(design.names) and coloring.legend == "category"
        if coloring.legend == "none":
            return None
        key = Key(self._pen, coloring, design.theme, design.font_size, _KEY_SHARE * design.width, height)
        if coloring.legend == "category":
            crowded = not key.whole or (panels == 1 and len(coloring.entries) > _MOST_LISTED)
            self.names_colors = (crowded or design.legend is False) if design.names is None else bool(design.names)
        if design.legend and design.names is None:
            self.names_colors = False
        return key if design.legend or (design.legend is None and not self.names_colors) else None

    def _head(self, heading: Heading, left: float, y: float, width: float) -> None:
        pen, size = self._pen, self._design.font_size
        if heading.warning:
            small = size * min(1, 0.6 * width / pen.measure(heading.warning, size))
            pen.write(left + width, y, heading.warning, small, pen.alert, ha="right")
            width -= pen.measure(heading.warning, small) + size / 2
        pen.write(left, y, pen.fitted(heading.title, 1.15 * size, width, bold=True), 1.15 * size, pen.ink, bold=True)

    def _frame(self, *lengths: float) -> Frame:
        """On whole pixels, so that a picture is not resampled."""
        left, top, width, height = (round(length * self._design.dpi / 72) for length in lengths)
        x, y, across, down = (pixels * 72 / self._design.dpi for pixels in (left, top, width, height))
        return Frame(x, y, across, down, (width, height))
