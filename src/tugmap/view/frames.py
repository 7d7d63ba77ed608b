"""Maps and colours in the form in which the browser gets them. js/src/protocol.ts declares the shapes."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from tugmap.render.coloring import DIMMED_CODE, MISSING_CODE, Coloring
from tugmap.render.palette import Theme
from tugmap.render.placement import Box, Placement
from tugmap.render.raster import Rasterizer, to_png
from tugmap.render.scene import Scene
from tugmap.view.text import cut

Message = dict[str, Any]

_MOST_ENTRIES = 500
# Rasters are sharp on dense screens at rest, cheaper while the map moves, and cheapest while the camera does.
_RESTING_PIXELS, _MOVING_PIXELS, _ROAMING_PIXELS = 2_500_000, 700_000, 220_000


class Viewport(NamedTuple):
    """A panel's size in CSS pixels, and what it shows; no window while the camera follows the map."""

    width: float
    height: float
    window: Box | None = None


@dataclass(frozen=True)
class Look:
    """How the browser is looking at the panels. A busy kernel cannot hear, and draws by the defaults."""

    viewports: tuple[Viewport, ...]
    ratio: float = 1.0
    theme: Theme = "light"
    highlight: tuple[int, ...] = ()
    roaming: bool = False  # the user is panning or zooming

    def window(self, panel: int, placement: Placement) -> Box:
        """The part of a panel's map that is in sight."""
        width, height, window = self.viewports[panel]
        return window or placement.box.widened(width / height)


class PointEncoder:
    """Sends positions, for WebGL to draw: four bytes a point while they move, and full precision at rest."""

    name = "webgl"
    cpu_share = 0.03

    def depends_on(self, scene: Scene, look: Look) -> object:
        """What, besides the placement, makes a frame stale."""
        return None

    def encode(self, placement: Placement, scene: Scene, look: Look, panel: int, resting: bool) -> Message:
        """One panel's frame."""
        box = placement.box
        shares = np.empty(placement.positions.shape, np.float32 if resting else np.uint16)
        whole, rounding = (1, 0) if resting else (0xFFFF, 0.5)
        # Plain NumPy, so that the first frame never waits for a compiler. The box's margin frees 0 to mean hidden.
        for axis, length in enumerate((box.width, box.height)):
            values = np.subtract(placement.positions[:, axis], box[axis] - rounding * length / whole, dtype=np.float64)
            values *= whole / length
            values[np.isnan(values)] = 0
            shares[:, axis] = values
        return {"format": shares.dtype.name, "radius": placement.radius, "data": shares.tobytes()}


class RasterEncoder:
    """Sends pictures of what each panel has in sight, aggregated by datashader."""

    name = "datashader"
    cpu_share = 0.25

    def __init__(self) -> None:
        self._colors: tuple[object, Rasterizer] | None = None

    def depends_on(self, scene: Scene, look: Look) -> object:
        """What, besides the placement, makes a frame stale."""
        return scene, look

    def encode(self, placement: Placement, scene: Scene, look: Look, panel: int, resting: bool) -> Message:
        """One panel's frame."""
        key = (scene, look.theme, look.highlight)
        if self._colors is None or self._colors[0] != key:
            self._colors = key, Rasterizer(scene, look.theme, look.highlight, aggregate=True)
        width, height, _ = look.viewports[panel]
        area = sum(viewport.width * viewport.height for viewport in look.viewports)
        most = _ROAMING_PIXELS if look.roaming else _RESTING_PIXELS if resting else _MOVING_PIXELS
        ratio = min(look.ratio, math.sqrt(most / area))
        window = look.window(panel, placement)
        size = max(1, round(width * ratio)), max(1, round(height * ratio))
        pixels = self._colors[1].draw(placement, window, *size, ratio)
        return {"format": "png", "window": list(window), "data": to_png(Image.fromarray(pixels), effort=1)}


Encoder = PointEncoder | RasterEncoder


def paint(scene: Scene, encoder: Encoder) -> Message:
    """The colours and sizes of the points, and the legend."""
    coloring = scene.coloring
    return {
        "renderer": encoder.name,
        "legend": _legend(coloring),
        "tables": {theme: table.tobytes() for theme, table in coloring.tables.items()},
        "codes": coloring.codes.tobytes() if isinstance(encoder, PointEncoder) else None,
        "missingCode": MISSING_CODE,
        "dimmedCode": DIMMED_CODE,
        "opacity": scene.opacity,
        "leastRadius": scene.least_radius,
        "greatestRadius": scene.greatest_radius,
    }


def selected(scene: Scene, encoder: Encoder) -> Message:
    """The selection."""
    if scene.selected is None:
        return {"count": 0, "bits": None, "dims": False}
    bits = np.packbits(scene.selected, bitorder="little").tobytes() if isinstance(encoder, PointEncoder) else None
    return {"count": int(np.count_nonzero(scene.selected)), "bits": bits, "dims": scene.dims}


def _legend(coloring: Coloring) -> Message:
    entries = coloring.entries
    listed = entries if len(entries) <= _MOST_ENTRIES else sorted(entries, key=lambda entry: -entry.points)
    return {
        "kind": coloring.legend,
        "title": cut(coloring.title),
        "entries": [{"code": code, "label": cut(label), "count": n} for code, label, n in listed[:_MOST_ENTRIES]],
        "omitted": len(listed[_MOST_ENTRIES:]),
        "ticks": coloring.ticks,
    }
