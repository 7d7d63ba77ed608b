"""Draw on a matplotlib figure in points, from its top left. Text is never read as mathtext or TeX."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font_names
from matplotlib.lines import Line2D
from matplotlib.text import Text

from tugmap.render.palette import Theme, parse
from tugmap.runtime.arrays import Array

_GROUND = {"light": "#ffffff", "dark": "#14161a"}
_INK = {"light": "#1c2026", "dark": "#e8eaed"}
_SOFT = {"light": "#626b77", "dark": "#9aa3ae"}
_ALERT = {"light": "#b45309", "dark": "#f5b556"}
_LUMA, _LEAST_CONTRAST = (0.299, 0.587, 0.114), 0.72
# Journals ask for Arial, which Liberation Sans matches in size. The later fonts supply the letters that these lack.
_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
_PIECE = re.compile(r"[^ ._/:;,|-]*[ ._/:;,|-]?")
_STYLE = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide in pixels as in a PDF
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "tugmap",
    "image.composite_image": False,
}


@contextmanager
def drawing(font: str | None = None) -> Iterator[None]:
    """Set the user's matplotlib style aside, which could crop the page or send labels to TeX."""
    if font:
        try:
            findfont(FontProperties(family=[font]), fallback_to_default=False)
        except ValueError:
            raise ValueError(f"matplotlib finds no font called {font!r} on this machine.") from None
    families = [*filter(None, [font]), *filter(get_font_names().__contains__, _FONTS), "sans-serif"]
    with matplotlib.style.context(["default", _STYLE, {"font.family": families}]):
        yield


class Frame(NamedTuple):
    """Where one map goes, in points, and its size in pixels."""

    left: float
    top: float
    width: float
    height: float
    pixels: tuple[int, int]


class Pen:
    """A figure whose size may be set after its text has been measured."""

    def __init__(self, dpi: float, theme: Theme) -> None:
        self.ground, self.ink, self.soft, self.alert = (colors[theme] for colors in (_GROUND, _INK, _SOFT, _ALERT))
        self.figure = Figure(figsize=(1, 1), dpi=dpi, facecolor=self.ground)
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes = self.figure.add_axes((0, 0, 1, 1), autoscale_on=False)
        self.axes.set_axis_off()
        self.measure = lru_cache(4096)(self._measure)

    def resize(self, width: float, height: float) -> None:
        """Set the page's size."""
        self.figure.set_size_inches(width / 72 + 1e-9, height / 72 + 1e-9)  # matplotlib rounds its pixels down
        self.axes.set(xlim=(0, width), ylim=(height, 0))

    def fitted(self, text: str, size: float, width: float, bold: bool = False) -> str:
        """One line of printable characters, cut to `width`."""
        line = kept = _printable(text)
        while kept and (length := self.measure(line, size, bold)) > width:
            kept = kept[: min(len(kept) - 1, int(len(kept) * width / length) + 1)].rstrip()
            line = f"{kept}…"
        return line

    def wrapped(self, text: str, size: float, width: float, most: int) -> list[str]:
        """Up to `most` lines within `width`, broken at spaces and punctuation where the text has them."""
        rest, lines = _printable(text), list[str]()
        while len(lines) < most - 1 and len(rest) > 1 and self.measure(rest, size) > width:
            room = max(1, len(self.fitted(rest, size, width)) - 1)
            end = max((piece.end() for piece in _PIECE.finditer(rest) if piece.end() <= room + 1), default=room)
            lines.append(rest[:end].rstrip(" ·"))
            rest = rest[end:].lstrip(" ·")
        return [*lines, self.fitted(rest, size, width)] if rest else lines

    def write(self, x: float, y: float, line: str, size: float, color: Any, bold: bool = False, **style: Any) -> Text:
        """Write a line whose small letters are centred on height `y`."""
        weight = "bold" if bold else "normal"
        return self.axes.text(x, y + 0.34 * size, line, size=size, color=color, weight=weight, **style)

    def legible(self, color: Array) -> Array:
        """An RGB colour from 0 to 255, mixed with ink until small text in it stands out from the ground."""
        ground, ink = parse([self.ground, self.ink]).astype(float)
        contrast = float(abs(color - ground) @ _LUMA / (abs(ink - ground) @ _LUMA))
        share = max(0.15, 1 - (1 - _LEAST_CONTRAST) / max(1 - contrast, 1e-3))
        return np.asarray((color + share * (ink - color)) / 255)

    def line(self, start: Any, end: Any, color: Any, thickness: float, alpha: float = 1) -> Line2D:
        """Draw a line between two (x, y)."""
        return self.axes.plot(*np.transpose([start, end]), color=color, alpha=alpha, linewidth=thickness)[0]

    def dot(self, centre: Any, color: Any, diameter: float) -> Line2D:
        """Draw a disc at an (x, y)."""
        return self.axes.plot(*centre, "o", color=color, markersize=diameter, markeredgewidth=0)[0]

    def image(self, pixels: Array, left: float, top: float, width: float, height: float) -> None:
        """Place an image, which vector formats keep at its own resolution."""
        extent = (left, left + width, top + height, top)
        self.axes.imshow(pixels, extent=extent, aspect="auto", interpolation="none")

    def _measure(self, line: str, size: float, bold: bool = False) -> float:
        font = FontProperties(size=size, weight="bold" if bold else "normal")
        width = self.canvas.get_renderer().get_text_width_height_descent(line, font, ismath=False)[0]
        return float(width * 72 / self.figure.dpi)


def _printable(text: str) -> str:
    return "".join(c for c in " ".join(text[:400].split()) if unicodedata.category(c) not in ("Cc", "Cs", "Cn"))
