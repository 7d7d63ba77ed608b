"""The page behind figures, clips and the saved picture: maps in a grid, their headings, and a legend or labels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tugmap.render.canvas import Align, Canvas, Rect
from tugmap.render.colors import Coloring
from tugmap.render.geometry import Box, MapGeometry
from tugmap.render.labels import Labels, draw_labels
from tugmap.render.legend import Legend
from tugmap.runtime.arrays import Array, Floats

_LINE, _TITLE = 1.45, 1.15  # in font sizes
_LEGEND_SHARE = 0.3  # of the width
_MOST_LISTED = 30  # in the legend of a single map; more colours than this cannot be told apart
_CAPTION_LINES = 4


class FigureSpec(NamedTuple):
    """Lengths are in points. With no `height`, it suits the maps. `names` and `legend` are chosen to fit if None."""

    width: float
    height: float | None
    font_size: float
    names: bool | None = None
    legend: bool | None = None
    title: str | None = None  # over all panels
    note: str = ""  # under all panels
    columns: int | None = None
    screen: bool = False  # wider margins, and an even height
    live_captions: bool = False  # keeps a line free over each map
    counts: bool = False  # in the legend
    picked: tuple[int, ...] = ()  # the colour codes that are lit; none for all


class Heading(NamedTuple):
    """The words at one map. `warning` is never cut. In a grid, `row` and `column` are written once for all."""

    title: str
    caption: str = ""
    warning: str = ""
    row: str = ""
    column: str = ""


class Figure:
    """Lays the page out for maps with these `boxes`, and draws all but the maps.

    `labels_colors` says whether the colours should be named on the maps.
    """

    def __init__(
        self, canvas: Canvas, spec: FigureSpec, coloring: Coloring, headings: Sequence[Heading], boxes: Sequence[Box]
    ) -> None:
        self.canvas, self.spec, self._coloring = canvas, spec, coloring
        size, count = spec.font_size, len(headings)
        line, margin, gap = _LINE * size, size * (1.1 if spec.screen else 0.4), 1.2 * size
        columns = spec.columns or (2 if count == 4 and not spec.screen else grid_columns(count))
        rows = math.ceil(count / columns)
        top, foot = margin + (1.6 * line if spec.title else 0), margin + (line if spec.note else 0)
        over_columns = 1.2 * line if any(heading.column for heading in headings) else 0
        over_row = line if any(heading.row for heading in headings) else 0
        top += over_columns
        squarest = (0.85, 1) if spec.screen else (0.5, 1.2)
        shape = float(np.clip(np.median([box.height / box.width for box in boxes]), *squarest))
        titled = any(heading.title or heading.warning for heading in headings)

        def cell(legend_width: float) -> tuple[float, float, float, list[list[str]]]:
            """A map's width and height, the height of its heading, and the lines of all captions."""
            width = (spec.width - 2 * margin - legend_width + gap) / columns - gap
            captions = [canvas.wrapped(heading.caption, size, width, _CAPTION_LINES) for heading in headings]
            head = over_row + line * (titled + max(spec.live_captions, *map(len, captions)))
            given = spec.height and (spec.height - top - foot + gap) / rows - gap - head
            return width, width * shape if given is None else given, head, captions

        _, height, head, _ = cell(_LEGEND_SHARE * spec.width)
        legend = self._choose_legend(rows * (height + head + gap) - gap, count)
        width, height, head, captions = cell(legend.width + gap if legend else 0)
        if min(width, height) < 2 * size:
            raise ValueError("There is no room for the maps at this size. Give a larger size, or smaller text.")
        bottom = top + rows * (head + height + gap) - gap
        canvas.resize(spec.width, 2 * round((bottom + foot) / 2) if spec.screen else bottom + foot)
        across = spec.width - 2 * margin
        if spec.title:
            title = canvas.fitted(spec.title, 1.3 * size, across, bold=True)
            canvas.write(margin, margin + line / 2, title, 1.3 * size, canvas.ink, bold=True)
        canvas.write(margin, bottom + line / 2, canvas.fitted(spec.note, size, across), size, canvas.soft)
        if legend:
            legend.draw(spec.width - margin - legend.width, max(top, (top + head + bottom - legend.height) / 2))
        self.rects, self.line = list[Rect](), line
        for index, (heading, caption) in enumerate(zip(headings, captions, strict=True)):
            left, y = margin + index % columns * (width + gap), top + index // columns * (head + height + gap)
            if index < columns:
                self._title(heading.column, left + width / 2, y - over_columns + line / 2, width, "center")
            if index % columns == 0 and heading.row:
                self._row_heading(heading.row, left, y + line / 2, columns * (width + gap) - gap)
            self._head(heading, left, y + over_row + line / 2, width)
            for at, text in enumerate(caption, titled):
                canvas.write(left, y + over_row + (at + 0.5) * line, text, size, canvas.soft)
            self.rects.append(self._rect(left, y + head, width, height))
            if count > 1:
                rule = y + head + 0.15 * size
                canvas.line((left, rule), (left + width, rule), canvas.soft, size / 16, alpha=0.4)

    def draw_points(self, rect: Rect, points: Array) -> None:
        """Put an RGBA picture of a map in its place."""
        self.canvas.image(points, *rect[:4])

    def draw_labels(self, rect: Rect, labels: Labels, geometry: MapGeometry, points: Array) -> None:
        """Label a map whose picture is `points`."""
        if labels.labels:
            anchors = _within(rect, geometry, [label.row for label in labels.labels])
            table, alone = self._coloring.tables[self.canvas.theme], len(self.rects) == 1
            draw_labels(self.canvas, rect, labels, anchors, points, table, self.spec.font_size, alone)

    def draw_pins(self, rect: Rect, rows: list[int], geometry: MapGeometry) -> None:
        """Stick a pin into each of some rows."""
        canvas, size = self.canvas, self.spec.font_size
        for point in _within(rect, geometry, rows) + rect[:2]:
            head = point + size * np.array([0.25, -0.75])
            canvas.line(point, head, canvas.ink, size / 12)
            canvas.dot(head, canvas.ground, 0.65 * size)
            canvas.dot(head, canvas.ink, 0.5 * size)

    def _choose_legend(self, height: float, panels: int) -> Legend | None:
        spec, coloring = self.spec, self._coloring
        self.labels_colors = bool(spec.names) and coloring.legend == "category"
        if coloring.legend == "none":
            return None
        legend = Legend(
            self.canvas, coloring, spec.font_size, _LEGEND_SHARE * spec.width, height, spec.counts, spec.picked
        )
        if coloring.legend == "category":
            crowded = not legend.whole or (panels == 1 and len(coloring.entries) > _MOST_LISTED)
            self.labels_colors = (crowded or spec.legend is False) if spec.names is None else bool(spec.names)
        if spec.legend and spec.names is None:
            self.labels_colors = False
        return legend if spec.legend or (spec.legend is None and not self.labels_colors) else None

    def _head(self, heading: Heading, left: float, y: float, width: float) -> None:
        canvas, size = self.canvas, self.spec.font_size
        if heading.warning:
            small = size * min(1, 0.6 * width / canvas.measure(heading.warning, size))
            canvas.write(left + width, y, heading.warning, small, canvas.alert, align="right")
            width -= canvas.measure(heading.warning, small) + size / 2
        self._title(heading.title, left, y, width)

    def _row_heading(self, text: str, left: float, y: float, width: float) -> None:
        canvas, size = self.canvas, self.spec.font_size
        self._title(text, left, y, width)
        start = min(width, canvas.measure(text, _TITLE * size, bold=True) + size / 2)
        canvas.line((left + start, y), (left + width, y), canvas.ink, size / 12)

    def _title(self, text: str, x: float, y: float, width: float, align: Align = "left") -> None:
        canvas, size = self.canvas, _TITLE * self.spec.font_size
        canvas.write(x, y, canvas.fitted(text, size, width, bold=True), size, canvas.ink, bold=True, align=align)

    def _rect(self, *lengths: float) -> Rect:
        """On whole pixels, so that a picture is not resampled."""
        left, top, width, height = (round(length * self.canvas.dpi / 72) for length in lengths)
        x, y, across, down = (pixels * 72 / self.canvas.dpi for pixels in (left, top, width, height))
        return Rect(x, y, across, down, (width, height))


def grid_columns(panels: int) -> int:
    """Up to four, in rows of about equal length."""
    return math.ceil(panels / math.ceil(panels / 4))


def window_for(rect: Rect, geometry: MapGeometry) -> Box:
    """The part of a map that a figure shows: all of it, at equal scales."""
    return geometry.box.widened(rect.width / rect.height)


def _within(rect: Rect, geometry: MapGeometry, rows: list[int]) -> Floats:
    x, y = geometry.positions[rows].T
    return np.column_stack(window_for(rect, geometry).to_pixels(x, y, rect.width, rect.height))
