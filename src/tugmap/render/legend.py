"""The legend or colour bar beside a figure's maps."""

from tugmap.render.canvas import Canvas
from tugmap.render.colors import DIMMED_CODE, FIRST_CODE, MISSING_CODE, Coloring

# In font sizes.
_LINE, _WRAPPED_LINE, _INDENT, _GAP, _LONGEST, _BAR = 1.5, 1.15, 1.3, 1.0, 20, 14
_MOST_LISTED, _MOST_LINES = 500, 4


class Legend:
    """Laid out within `width` and `height`; long labels are wrapped. `whole` says whether every entry is listed.

    With `counts`, each entry ends in its number of points. If some codes are `picked`, the others are grey.
    """

    def __init__(
        self,
        canvas: Canvas,
        coloring: Coloring,
        size: float,
        width: float,
        height: float,
        counts: bool = False,
        picked: tuple[int, ...] = (),
    ) -> None:
        self._canvas, self._coloring, self._table, self._size = canvas, coloring, coloring.tables[canvas.theme], size
        self._picked, entries = picked, coloring.entries
        self._counts = {entry.code: f"{entry.points:,}" for entry in entries[:_MOST_LISTED] if counts}
        count_width = max((canvas.measure(text, size) + _GAP * size for text in self._counts.values()), default=0)
        longest = min(_LONGEST * size, width - _INDENT * size - count_width)
        self._title = canvas.wrapped(coloring.title, size, longest + _INDENT * size, _MOST_LINES)
        self._head = self._height_of(self._title)
        self._bar = min(_BAR * size, height - 4 * _LINE * size) if coloring.legend == "number" else 0.0
        self._top = self._head + (self._bar + size if self._bar else 0)
        labels = [canvas.wrapped(entry.label, size, longest, _MOST_LINES) or [""] for entry in entries[:_MOST_LISTED]]
        texts = [*(line for label in labels for line in label), *(tick for _, tick in coloring.ticks)]
        self._column = (
            (_INDENT + _GAP) * size + count_width + max((canvas.measure(text, size) for text in texts), default=0)
        )
        places = self._stack(labels, height - self._top, max(1, int((width + _GAP * size) / self._column)))
        self.whole = len(places) == len(entries)
        codes: list[int | None] = [entry.code for entry in entries]
        if not self.whole:
            last = len(places) - 1
            labels[last], codes[last] = [f"+ {len(entries) - last:,} more"], None
        self._listed = list(zip(places, codes, labels, strict=False))
        rights = [
            x + self._indent(code) + canvas.measure(line, size) for (x, _), code, ls in self._listed for line in ls
        ]
        if self._counts:
            rights += [x + self._column - _GAP * size for x, _ in places]
        self.width = max(self._column - _GAP * size, *rights, *(canvas.measure(line, size) for line in self._title), 0)
        self.height = self._top + max((y + self._height_of(label) for (_, y), _, label in self._listed), default=0)

    def draw(self, left: float, top: float) -> None:
        """Draw it with its top left corner here."""
        canvas, size = self._canvas, self._size
        self._write(left, top, self._title, canvas.soft)
        if self._bar:
            start = top + self._head + size / 2
            canvas.image(self._table[: FIRST_CODE - 1 : -1, None], left, start, 0.8 * size, self._bar)
            for share, text in self._coloring.ticks:
                y = start + (1 - share) * self._bar
                canvas.line((left + 0.8 * size, y), (left + 1.05 * size, y), canvas.soft, size / 14)
                canvas.write(left + _INDENT * size, y, text, size, canvas.ink)
        for (across, down), code, label in self._listed:
            x, y = left + across, top + self._top + down
            if code in self._counts:
                right = x + self._column - _GAP * size
                canvas.write(right, y + _LINE * size / 2, self._counts[code], size, canvas.soft, align="right")
            lit = not self._picked or code in self._picked
            if code is not None:
                color = self._table[code if lit else DIMMED_CODE] / 255
                canvas.dot((x + 0.4 * size, y + _LINE * size / 2), color, 0.75 * size)
            plain = lit and code not in (None, MISSING_CODE)
            self._write(x + self._indent(code), y, label, canvas.ink if plain else canvas.soft)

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
            self._canvas.write(x, top + (_LINE / 2 + index * _WRAPPED_LINE) * self._size, line, self._size, color)
