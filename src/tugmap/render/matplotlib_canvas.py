"""The canvas of exported figures and clips. Text is never read as mathtext or TeX."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font_names
from matplotlib.patheffects import Stroke

from tugmap.render.canvas import Align, Backing, Canvas
from tugmap.render.colors import Theme
from tugmap.runtime.arrays import Array

# Journals ask for Arial, which Liberation Sans matches in size. The later fonts supply the letters that these lack.
_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
_STYLE = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide in pixels as in a PDF
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "tugmap",
    "image.composite_image": False,
}


@contextmanager
def default_style(font: str | None = None) -> Iterator[None]:
    """Set the user's matplotlib style aside, which could crop the page or send labels to TeX."""
    if font:
        try:
            findfont(FontProperties(family=[font]), fallback_to_default=False)
        except ValueError:
            raise ValueError(f"matplotlib finds no font called {font!r} on this machine.") from None
    families = [*filter(None, [font]), *filter(get_font_names().__contains__, _FONTS), "sans-serif"]
    with matplotlib.style.context(["default", _STYLE, {"font.family": families}]):
        yield


class MatplotlibCanvas(Canvas):
    """Vector formats keep text as text, and an image at its own resolution. Use it within `default_style()`."""

    def __init__(self, dpi: float, theme: Theme) -> None:
        super().__init__(dpi, theme)
        self._figure = Figure(figsize=(1, 1), dpi=dpi, facecolor=self.ground)
        self._agg = FigureCanvasAgg(self._figure)
        self._axes = self._figure.add_axes((0, 0, 1, 1), autoscale_on=False)
        self._axes.set_axis_off()

    def resize(self, width: float, height: float) -> None:
        self._figure.set_size_inches(width / 72 + 1e-9, height / 72 + 1e-9)  # matplotlib rounds its pixels down
        self._axes.set(xlim=(0, width), ylim=(height, 0))

    def write(
        self,
        x: float,
        y: float,
        line: str,
        size: float,
        color: Any,
        bold: bool = False,
        align: Align = "left",
        backing: Backing = None,
    ) -> None:
        style: dict[str, Any] = {"size": size, "color": color, "weight": "bold" if bold else "normal", "ha": align}
        if backing == "halo":  # an outlined text is drawn as paths, so the real text goes over it
            halo = Stroke(linewidth=0.3 * size, foreground=self.ground, alpha=0.9)
            self._axes.text(x, y + 0.34 * size, line, path_effects=[halo], **style)
        elif backing == "box":
            style["bbox"] = {"color": self.ground, "pad": 1}
        self._axes.text(x, y + 0.34 * size, line, **style)

    def line(self, start: Any, end: Any, color: Any, thickness: float, alpha: float = 1) -> None:
        self._axes.plot(*np.transpose([start, end]), color=color, alpha=alpha, linewidth=thickness)

    def dot(self, centre: Any, color: Any, diameter: float) -> None:
        self._axes.plot(*centre, "o", color=color, markersize=diameter, markeredgewidth=0)

    def image(self, pixels: Array, left: float, top: float, width: float, height: float) -> None:
        extent = (left, left + width, top + height, top)
        self._axes.imshow(pixels, extent=extent, aspect="auto", interpolation="none")

    def save(self, file: IO[bytes], format: str) -> None:
        """Write the page as "png", "svg" or "pdf". It holds no date, so the same map gives the same file."""
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        self._figure.savefig(file, format=format, metadata=undated)

    def render(self) -> Array:
        """Draw the page, and return matplotlib's own RGBA buffer."""
        self._agg.draw()
        return np.asarray(self._agg.buffer_rgba())

    @contextmanager
    def onto_buffer(self) -> Iterator[None]:
        """What is drawn within goes onto that buffer as it is now, and is not kept on the page."""
        before = set(self._axes.get_children())
        yield
        for artist in sorted((each for each in self._axes.get_children() if each not in before), key=Artist.get_zorder):
            self._axes.draw_artist(artist)
            artist.remove()

    def font_file(self) -> str:
        """The path of the font that it writes in."""
        return str(findfont(FontProperties()))

    def _measure(self, line: str, size: float, bold: bool = False) -> float:
        font = FontProperties(size=size, weight="bold" if bold else "normal")
        width = self._agg.get_renderer().get_text_width_height_descent(line, font, ismath=False)[0]
        return float(width * 72 / self.dpi)
