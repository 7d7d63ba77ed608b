"""The page behind figures and clips: maps in a grid, their headings, and a legend or names on the clusters."""

import math
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np
from matplotlib.artist import Artist

from tugmap.render.coloring import Coloring
from tugmap.render.key import Key
from tugmap.render.lettering import Lettering
from tugmap.render.naming import write_names
from tugmap.render.palette import Theme
from tugmap.render.pen import Frame, Pen
from tugmap.render.placement import Box
from tugmap.runtime.arrays import Array, Floats

_LINE = 1.45  # in font sizes
_KEY_SHARE = 0.3  # of the width
_MOST_LISTED = 30  # in the legend of a single map; more colours than this cannot be told apart
_CAPTION_LINES = 4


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
    note: str = ""  # under all panels
    columns: int | None = None
    screen: bool = False  # wider margins, and an even height
    live_captions: bool = False  # keeps a line free over each map


class Heading(NamedTuple):
    """The words at one map. `warning` is never cut."""

    title: str
    caption: str = ""
    warning: str = ""


class Sheet:
    """Lays the page out for maps with these `boxes`, and draws all but the maps. Use it within `drawing()`.

    `names_colors` says whether the colours should be named on the maps.
    """

    def __init__(self, design: Design, coloring: Coloring, headings: Sequence[Heading], boxes: Sequence[Box]) -> None:
        self.design, self._coloring = design, coloring
        pen = self.pen = Pen(design.dpi, design.theme)
        size, count = design.font_size, len(headings)
        line, margin, gap = _LINE * size, size * (1.1 if design.screen else 0.4), 1.2 * size
        columns = design.columns or (2 if count == 4 and not design.screen else math.ceil(count / math.ceil(count / 4)))
        rows = math.ceil(count / columns)
        top, foot = margin + 1.6 * line * bool(design.title), margin + line * bool(design.note)
        squarest = (0.85, 1) if design.screen else (0.5, 1.2)
        shape = float(np.clip(np.median([box.height / box.width for box in boxes]), *squarest))
        titled = any(heading.title or heading.warning for heading in headings)

        def cell(key_width: float) -> tuple[float, float, float, list[list[str]]]:
            """A map's width and height, the height of its heading, and the lines of all captions."""
            width = (design.width - 2 * margin - key_width + gap) / columns - gap
            captions = [pen.wrapped(heading.caption, size, width, _CAPTION_LINES) for heading in headings]
            head = line * (titled + max(design.live_captions, *map(len, captions)))
            given = design.height and (design.height - top - foot + gap) / rows - gap - head
            return width, width * shape if given is None else given, head, captions

        _, height, head, _ = cell(_KEY_SHARE * design.width)
        key = self._choose_key(rows * (height + head + gap) - gap, count)
        width, height, head, captions = cell(key.width + gap if key else 0)
        if min(width, height) < 2 * size:
            raise ValueError("There is no room for the maps at this size. Give a larger size, or smaller text.")
        bottom = top + rows * (head + height + gap) - gap
        pen.resize(design.width, 2 * round((bottom + foot) / 2) if design.screen else bottom + foot)
        across = design.width - 2 * margin
        if design.title:
            title = pen.fitted(design.title, 1.3 * size, across, bold=True)
            pen.write(margin, margin + line / 2, title, 1.3 * size, pen.ink, bold=True)
        pen.write(margin, bottom + line / 2, pen.fitted(design.note, size, across), size, pen.soft)
        if key:
            key.draw(design.width - margin - key.width, max(top, (top + head + bottom - key.height) / 2))
        self.frames, self.line = list[Frame](), line
        for index, (heading, caption) in enumerate(zip(headings, captions, strict=True)):
            left, y = margin + index % columns * (width + gap), top + index // columns * (head + height + gap)
            self._head(heading, left, y + line / 2, width)
            for at, text in enumerate(caption, titled):
                pen.write(left, y + (at + 0.5) * line, text, size, pen.soft)
            self.frames.append(self._frame(left, y + head, width, height))
            if count > 1:
                rule = y + head + 0.15 * size
                pen.line((left, rule), (left + width, rule), pen.soft, size / 16, alpha=0.4)

    def show(self, frame: Frame, points: Array) -> None:
        """Put an RGBA picture of a map in its frame."""
        self.pen.image(points, *frame[:4])

    def name(self, frame: Frame, names: Lettering, positions: Floats, window: Box, points: Array) -> list[Artist]:
        """Write names on a map whose picture is `points`, and shows the part in `window`."""
        if not names.tags:
            return []
        places = positions[[tag.row for tag in names.tags]] - (window.left, window.top)
        places *= np.array([1, -1]) * frame.width / window.width
        table, size = self._coloring.tables[self.design.theme], self.design.font_size
        return write_names(self.pen, frame, names, places, points, table, size, alone=len(self.frames) == 1)

    def save(self, file: IO[bytes], format: str) -> None:
        """Write the page as "png", "svg" or "pdf". It holds no date, so the same map gives the same file."""
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        self.pen.figure.savefig(file, format=format, metadata=undated)

    def _choose_key(self, height: float, panels: int) -> Key | None:
        design, coloring = self.design, self._coloring
        self.names_colors = bool(design.names) and coloring.legend == "category"
        if coloring.legend == "none":
            return None
        key = Key(self.pen, coloring, design.theme, design.font_size, _KEY_SHARE * design.width, height)
        if coloring.legend == "category":
            crowded = not key.whole or (panels == 1 and len(coloring.entries) > _MOST_LISTED)
            self.names_colors = (crowded or design.legend is False) if design.names is None else bool(design.names)
        if design.legend and design.names is None:
            self.names_colors = False
        return key if design.legend or (design.legend is None and not self.names_colors) else None

    def _head(self, heading: Heading, left: float, y: float, width: float) -> None:
        pen, size = self.pen, self.design.font_size
        if heading.warning:
            small = size * min(1, 0.6 * width / pen.measure(heading.warning, size))
            pen.write(left + width, y, heading.warning, small, pen.alert, ha="right")
            width -= pen.measure(heading.warning, small) + size / 2
        pen.write(left, y, pen.fitted(heading.title, 1.15 * size, width, bold=True), 1.15 * size, pen.ink, bold=True)

    def _frame(self, *lengths: float) -> Frame:
        """On whole pixels, so that a picture is not resampled."""
        left, top, width, height = (round(length * self.design.dpi / 72) for length in lengths)
        x, y, across, down = (pixels * 72 / self.design.dpi for pixels in (left, top, width, height))
        return Frame(x, y, across, down, (width, height))
