"""The canvas of exported figures and clips. Text is never read as mathtext or TeX."""

import warnings
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font_names
from matplotlib.patheffects import Stroke
from matplotlib.textpath import text_to_path

from tugmap.render.canvas import Align, Backing, Canvas
from tugmap.render.colors import Theme
from tugmap.render.matplotlib_page import Page, paint
from tugmap.runtime.arrays import Array
from tugmap.runtime.child import in_child
from tugmap.runtime.job import Job

# Journals ask for Arial, which Liberation Sans matches in size. The later fonts supply the letters that these lack.
_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")


class MatplotlibCanvas(Canvas):
    """Collects what is drawn, for a child process to paint. So it neither heeds nor changes the user's rcParams."""

    def __init__(self, dpi: float, theme: Theme, font: str | None = None) -> None:
        super().__init__(dpi, theme)
        fonts = [*filter(None, [font]), *filter(get_font_names().__contains__, _FONTS)]
        self._page = Page((72, 72), dpi, self.ground, fonts, [])
        try:
            findfont(FontProperties(family=fonts[:1]), fallback_to_default=False)
        except ValueError:
            raise ValueError(f"matplotlib finds no font called {font!r} on this machine.") from None

    def resize(self, width: float, height: float) -> None:
        self._page = self._page._replace(size=(width, height))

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
            self._call("text", x, y + 0.34 * size, line, path_effects=[halo], **style)
        elif backing == "box":
            style["bbox"] = {"color": self.ground, "pad": 1}
        self._call("text", x, y + 0.34 * size, line, **style)

    def line(self, start: Any, end: Any, color: Any, thickness: float, alpha: float = 1) -> None:
        self._call("plot", *np.transpose([start, end]), color=color, alpha=alpha, linewidth=thickness)

    def dot(self, centre: Any, color: Any, diameter: float) -> None:
        self._call("plot", *centre, "o", color=color, markersize=diameter, markeredgewidth=0)

    def image(self, pixels: Array, left: float, top: float, width: float, height: float) -> None:
        extent = (left, left + width, top + height, top)
        self._call("imshow", pixels, extent=extent, aspect="auto", interpolation="none")

    def paint(self, format: str) -> bytes:
        """The page as a "png", "svg" or "pdf" file. The last two keep text as text, and images at their resolution."""
        data, warned = in_child("Painting the figure", Job(1), paint, self._page, format)
        for message in warned:
            warnings.warn(message, stacklevel=2)
        return data

    def take_layer(self) -> Array:
        """What has been drawn, as RGBA pixels. The page is then empty and transparent, for a layer to go over that."""
        pixels = np.frombuffer(self.paint("rgba"), np.uint8)
        self._page = self._page._replace(ground="none", calls=[])
        return pixels.reshape(-1, round(self._page.size[0] * self.dpi / 72), 4).copy()

    def font_file(self) -> str:
        """The path of the font that it writes in."""
        return str(findfont(self._font(10)))

    def _call(self, name: str, *arguments: Any, **keywords: Any) -> None:
        self._page.calls.append((name, arguments, keywords))

    def _font(self, size: float, bold: bool = False) -> FontProperties:
        weight = "bold" if bold else "normal"
        return FontProperties(
            family=self._page.fonts, style="normal", variant="normal", stretch="normal", weight=weight, size=size
        )

    def _measure(self, line: str, size: float, bold: bool = False) -> float:
        return float(text_to_path.get_text_width_height_descent(line, self._font(size, bold), ismath=False)[0])
