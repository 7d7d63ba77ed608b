"""What a figure is drawn on, in points from its top left. Pillow's canvas serves where matplotlib, an extra, cannot."""

import re
import unicodedata
from abc import ABC, abstractmethod
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tugmap.render.colors import LUMA, Theme, parse_hex
from tugmap.runtime.arrays import Array

_GROUND = {"light": "#ffffff", "dark": "#14161a"}
_INK = {"light": "#1c2026", "dark": "#e8eaed"}
_SOFT = {"light": "#626b77", "dark": "#9aa3ae"}
_ALERT = {"light": "#b45309", "dark": "#f5b556"}
_PIECE = re.compile(r"[^ ._/:;,|-]*[ ._/:;,|-]?")
_LEAST_CONTRAST = 0.72
# Pillow's own font has no accents and no Greek.
_pillow_font = cache(partial(ImageFont.truetype, str(Path(__file__).parent / "fonts" / "DejaVuSans.ttf")))
Align = Literal["left", "center", "right"]
Backing = Literal["halo", "box"] | None  # in the colour of the ground


class Rect(NamedTuple):
    """Where one map goes, in points, and its size in pixels."""

    left: float
    top: float
    width: float
    height: float
    pixels: tuple[int, int]


class Canvas(ABC):
    """A page whose size is set after its text has been measured. A colour is "#rrggbb", or RGB from 0 to 1."""

    def __init__(self, dpi: float, theme: Theme) -> None:
        self.dpi, self.theme = dpi, theme
        self.ground, self.ink, self.soft, self.alert = (colors[theme] for colors in (_GROUND, _INK, _SOFT, _ALERT))
        self.measure = lru_cache(4096)(self._measure)

    @abstractmethod
    def resize(self, width: float, height: float) -> None:
        """Set the page's size, before anything is drawn."""

    @abstractmethod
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
        """Write a line whose small letters are centred on height `y`."""

    @abstractmethod
    def line(self, start: Any, end: Any, color: Any, thickness: float, alpha: float = 1) -> None:
        """Draw a line between two (x, y)."""

    @abstractmethod
    def dot(self, centre: Any, color: Any, diameter: float) -> None:
        """Draw a disc at an (x, y)."""

    @abstractmethod
    def image(self, pixels: Array, left: float, top: float, width: float, height: float) -> None:
        """Place an RGB or RGBA image."""

    @abstractmethod
    def _measure(self, line: str, size: float, bold: bool = False) -> float:
        """The width of a line."""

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

    def legible(self, color: Array) -> Array:
        """An RGB colour from 0 to 255, mixed with ink until small text in it stands out from the ground."""
        ground, ink = parse_hex([self.ground, self.ink]).astype(float)
        contrast = float(abs(color - ground) @ LUMA / (abs(ink - ground) @ LUMA))
        share = max(0.15, 1 - (1 - _LEAST_CONTRAST) / max(1 - contrast, 1e-3))
        return np.asarray((color + share * (ink - color)) / 255)


class PillowCanvas(Canvas):
    """An image on which a point is a pixel, in one font of one weight."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(72, theme)
        self.resize(1, 1)

    def resize(self, width: float, height: float) -> None:
        self.page = Image.new("RGB", (round(width), round(height)), self.ground)
        self._draw = ImageDraw.Draw(self.page, "RGBA")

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
        at, anchor = (round(x), round(y + 0.34 * size)), {"left": "ls", "center": "ms", "right": "rs"}[align]
        halo = 2 if backing else 0
        font = _pillow_font(round(size))
        self._draw.text(at, line, _rgba(color), font, anchor, stroke_width=halo, stroke_fill=self.ground)

    def line(self, start: Any, end: Any, color: Any, thickness: float, alpha: float = 1) -> None:
        self._draw.line((*start, *end), _rgba(color, alpha * min(1, thickness)), max(1, round(thickness)))

    def dot(self, centre: Any, color: Any, diameter: float) -> None:
        side = max(2, round(diameter))
        disc = Image.new("L", (4 * side, 4 * side))  # Pillow's ellipses have no antialiasing
        ImageDraw.Draw(disc).ellipse((0, 0, 4 * side - 1, 4 * side - 1), 255)
        self.page.paste(_rgba(color)[:3], (round(centre[0] - side / 2), round(centre[1] - side / 2)), disc.reduce(4))

    def image(self, pixels: Array, left: float, top: float, width: float, height: float) -> None:
        size = max(1, round(width)), max(1, round(height))
        picture = Image.fromarray(np.ascontiguousarray(pixels)).convert("RGBA").resize(size)
        self.page.paste(picture, (round(left), round(top)), picture)

    def _measure(self, line: str, size: float, bold: bool = False) -> float:
        return _pillow_font(round(size)).getlength(line)


def _rgba(color: Any, alpha: float = 1) -> tuple[int, ...]:
    channels = parse_hex([color])[0] / 255 if isinstance(color, str) else color
    return tuple(round(255 * float(channel)) for channel in (*channels, alpha))


def _printable(text: str) -> str:
    return "".join(c for c in " ".join(text[:400].split()) if unicodedata.category(c) not in ("Cc", "Cs", "Cn"))
