"""The legend or colour bar beside a figure's maps."""

from tugmap.render.coloring import FIRST_CODE, MISSING_CODE, Coloring
from tugmap.render.palette import Theme
from tugmap.render.pen import Pen

# In font sizes.
_LINE, _WRAPPED_LINE, _INDENT, _GAP, _LONGEST, _BAR = 1.5, 1.15, 1.3, 1.0, 20, 14
_MOST_LISTED, _MOST_LINES = 500, 4


class Key:
    """Laid out within `width` and `height`; long labels are wrapped. `whole` says whether every entry is listed."""

    def __init__(self, pen: Pen, coloring: Coloring, theme: Theme, size: float, width: float, height: float) -> None:
        self._pen, self._coloring, self._table, self._size = pen, coloring, coloring.tables[theme], size
        entries = [entry for entry in coloring.entries if entry.points]
        longest = min(_LONGEST * size, width - _INDENT * size)
        self._title = pen.wrapped(coloring.title, size, longest + _INDENT * size, _MOST_LINES)
        self._head = self._height_of(self._title)
        self._bar = min(_BAR * size, height - 4 * _LINE * size) if coloring.legend == "number" else 0.0
        self._top = self._head + self._bar + size * bool(self._bar)
        labels = [pen.wrapped(entry.label, size, longest, _MOST_LINES) or [""] for entry in entries[:_MOST_LISTED]]
        texts = [*(line for label in labels for line in label), *(tick for _, tick in coloring.ticks)]
        self._column = (_INDENT + _GAP) * size + max((pen.measure(text, size) for text in texts), default=0)
        places = self._stack(labels, height - self._top, max(1, int((width + _GAP * size) / self._column)))
        self.whole = len(places) == len(entries)
        codes: list[int | None] = [entry.code for entry in entries]
        if not self.whole:
            last = len(places) - 1
            labels[last], codes[last] = [f"+ {len(entries) - last:,} more"], None
        self._listed = list(zip(places, codes, labels, strict=False))
        rights = [x + self._indent(code) + pen.measure(line, size) for (x, _), code, ls in self._listed for line in ls]
        self.width = max(self._column - _GAP * size, *rights, *(pen.measure(line, size) for line in self._title), 0)
        self.height = self._top + max((y + self._height_of(label) for (_, y), _, label in self._listed), default=0)

    def draw(self, left: float, top: float) -> None:
        """Draw it with its top left corner here."""
        pen, size = self._pen, self._size
        self._write(left, top, self._title, pen.soft)
        if self._bar:
            start = top + self._head + size / 2
            pen.image(self._table[: FIRST_CODE - 1 : -1, None], left, start, 0.8 * size, self._bar)
            for share, text in self._coloring.ticks:
                y = start + (1 - share) * self._bar
                pen.line((left + 0.8 * size, y), (left + 1.05 * size, y), pen.soft, size / 14)
                pen.write(left + _INDENT * size, y, text, size, pen.ink)
        for (across, down), code, label in self._listed:
            x, y = left + across, top + self._top + down
            if code is not None:
                pen.dot((x + 0.4 * size, y + _LINE * size / 2), self._table[code] / 255, 0.75 * size)
            self._write(x + self._indent(code), y, label, pen.soft if code in (None, MISSING_CODE) else pen.ink)

    def _stack(self, labels: list[list[str]], height: float, most_columns: int) -> list[tuple[float, float]]:
        """The top left corners of the labels that fit, in columns of about equal length."""
        heights = [self._height_of(label) for label in labels]
        columns = min(most_columns, int(sum(heights) // max(height - max(heights, default=0), 1)) + 1)
        even = sum(heights) / (1 if sum(heights) <= height else columns)
        places, column, y = list[tuple[float, float]](), 0, 0.0
        for each in heights:
            if y and (y + each > height + 1e-6 or y >= even - 1e-6):
                column, y = column + 1, 0.0
            if column == most_columns:
                break
            places.append((column * self._column, y))
            y += each
        return places

    def _indent(self, code: int | None) -> float:
        return 0 if code is None else _INDENT * self._size

    def _height_of(self, lines: list[str]) -> float:
        return (_LINE + _WRAPPED_LINE * (len(lines) - 1)) * self._size if lines else 0.0

    def _write(self, x: float, top: float, lines: list[str], color: str) -> None:
        for index, line in enumerate(lines):
            self._pen.write(x, top + (_LINE / 2 + index * _WRAPPED_LINE) * self._size, line, self._size, color)
