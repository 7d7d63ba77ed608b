"""Pictures of a map made in Python, whose size does not depend on the number of points."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from tugmap.render.coloring import FIRST_CODE
from tugmap.render.palette import Theme
from tugmap.render.placement import Box, Placement
from tugmap.render.scene import Scene
from tugmap.render.shading import shade, shade_edges
from tugmap.runtime.arrays import Array, Floats


class Rasterizer:
    """Draws maps in the colours of one scene.

    With `aggregate`, datashader first sums the points of each pixel, so that the cost of shading follows the pixels.
    Without it every point is stamped, which spares a small picture the seconds that datashader takes to start.
    """

    def __init__(self, scene: Scene, theme: Theme, highlight: Sequence[int] = (), *, aggregate: bool) -> None:
        self._scene, self._theme = scene, theme
        self._to_discs = _aggregated if aggregate else _one_each
        codes = scene.shown_codes(highlight)
        channels = np.ascontiguousarray(scene.coloring.tables[theme].T)
        grey = codes < FIRST_CODE
        groups: list[Array | slice] = [np.flatnonzero(grey), np.flatnonzero(~grey)] if grey.any() else [slice(None)]
        self._layers = [(rows, channels.take(_one_if_alike(codes[rows]), axis=1)) for rows in groups]

    def draw(self, placement: Placement, window: Box, width: int, height: int, ratio: float = 1.0) -> Array:
        """An RGBA image of the part of the map in `window`, with `ratio` of its pixels to a CSS pixel."""
        radius = max(placement.radius * width / window.width, self._scene.least_radius * min(width, height))
        radius = min(radius, self._scene.greatest_radius * ratio)
        layers = [
            self._to_discs(_take(placement.positions, rows), colors, window, width, height)
            for rows, colors in self._layers
            if colors.size
        ]
        edges = shade_edges(self._scene, self._theme, placement.positions, window, width, height, ratio)
        return shade(layers, width, height, radius, self._scene.opacity, edges)


def to_png(image: Image.Image, effort: int) -> bytes:
    """Encode an image. `effort` runs from 1, the fastest, to 9, the smallest."""
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=effort)
    return file.getvalue()


def _take(positions: Floats, rows: Array | slice) -> Floats:
    return positions[rows] if isinstance(rows, slice) else positions.take(rows, axis=0)  # much faster than indexing


def _one_if_alike(codes: Array) -> Array:
    """Points of one colour, as the dimmed ones are, need only be counted."""
    return codes[:1] if len(codes) and codes.min() == codes.max() else codes


def _one_each(positions: Floats, colors: Array, window: Box, width: int, height: int) -> Floats:
    x = (positions[:, 0] - np.float64(window.left)) * (width / window.width)
    y = (np.float64(window.top) - positions[:, 1]) * (height / window.height)
    return _discs(x, y, np.ones(len(x)), *colors)


def _aggregated(positions: Floats, colors: Array, window: Box, width: int, height: int) -> Floats:
    import datashader
    import pandas as pd

    varied = dict(zip("rgb", colors, strict=True)) if colors.shape[1] > 1 else {}
    columns = {"x": positions[:, 0], "y": positions[:, 1], **varied}
    canvas = datashader.Canvas(width, height, (window.left, window.right), (window.bottom, window.top))
    totals = datashader.summary(points=datashader.count(), **{channel: datashader.sum(channel) for channel in varied})
    pixels = canvas.points(pd.DataFrame(columns, copy=False), "x", "y", totals)
    filled = np.flatnonzero(pixels["points"].values)
    points = pixels["points"].values.take(filled)
    row, column = np.divmod(filled, width)
    means = [pixels[channel].values.take(filled) / points for channel in varied] or colors
    return _discs(column + 0.5, height - 0.5 - row, points, *means)


def _discs(*columns: Array) -> Floats:
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)
