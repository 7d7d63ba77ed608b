"""The legend or colour bar beside a figure's maps."""

import math

from tugmap.render.coloring import FIRST_CODE, MISSING_CODE, Coloring
from tugmap.render.palette import Theme
from tugmap.render.pen import Pen

# In font sizes.
_LINE, _INDENT, _GAP, _LONGEST, _BAR = 1.5, 1.3, 1.0, 17, 14
_MOST_LISTED = 500


class Key:
    """Laid out within `width` and `height`. `whole` says whether every entry is listed, and most of them in full."""

    def __init__(self, pen: Pen, coloring: Coloring, theme: Theme, size: float, width: float, height: float) -> None:
        self._pen, self._coloring, self._table, self._size = pen, coloring, coloring.tables[theme], size
        entries = [entry for entry in coloring.entries if entry.points]
        longest = min(_LONGEST * size, width - _INDENT * size)
        self._title = pen.fitted(coloring.title, size, min(width, (_LONGEST + _INDENT) * size))
        self._head = _LINE * size * bool(self._title)
        self._bar = min(_BAR * size, height - 4 * _LINE * size) if coloring.legend == "number" else 0.0
        labels = [pen.fitted(entry.label, size, longest) for entry in entries[:_MOST_LISTED]]
        lengths = [pen.measure(text, size) for text in (*labels, *(tick for _, tick in coloring.ticks))]
        self._column = (_INDENT + _GAP) * size + max(lengths, default=0)
        most_rows = max(1, int((height - self._head - self._bar) / (_LINE * size)))
        most_columns = max(1, int((width + _GAP * size) / self._column))
        room = min(most_rows * most_columns, _MOST_LISTED)
        self._omitted = len(entries) - room + 1 if len(entries) > room else 0
        self._listed = list(zip(entries[: len(entries) - self._omitted], labels, strict=False))
        lines = len(self._listed) + bool(self._omitted)
        columns = max(1, math.ceil(lines / most_rows))
        self._rows = max(1, math.ceil(lines / columns))
        self.whole = not self._omitted
        self.width = max(columns * self._column - _GAP * size, pen.measure(self._title, size))
        if self._omitted:
            self.width = max(self.width, (columns - 1) * self._column + pen.measure(self._more, size))
        self.height = self._head + self._bar + _LINE * size * (self._rows if lines else 0) + size * bool(self._bar)

    @property
    def _more(self) -> str:
        return f"+ {self._omitted:,} more"

    def draw(self, left: float, top: float) -> None:
        """Draw it with its top left corner here."""
        pen, size, line = self._pen, self._size, _LINE * self._size
        pen.write(left, top + line / 2, self._title, size, pen.soft)
        top += self._head
        if self._bar:
            top += size / 2
            pen.image(self._table[: FIRST_CODE - 1 : -1, None], left, top, 0.8 * size, self._bar)
            for share, text in self._coloring.ticks:
                y = top + (1 - share) * self._bar
                pen.axes.plot([left + 0.8 * size, left + 1.05 * size], [y, y], color=pen.soft, linewidth=size / 14)
                pen.write(left + _INDENT * size, y, text, size, pen.ink)
            top += self._bar + size / 2

        def place(index: int) -> tuple[float, float]:
            return left + index // self._rows * self._column, top + (index % self._rows + 0.5) * line

        for index, ((code, _, _), label) in enumerate(self._listed):
            x, y = place(index)
            pen.axes.plot(x + 0.4 * size, y, "o", color=self._table[code] / 255, markersize=0.75 * size, mew=0)
            pen.write(x + _INDENT * size, y, label, size, pen.soft if code == MISSING_CODE else pen.ink)
        if self._omitted:
            pen.write(*place(len(self._listed)), self._more, size, pen.soft)
