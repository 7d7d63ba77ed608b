"""Pictures of a map made in Python, whose size does not depend on the number of points."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from tugmap.render.aggregation import Bands, Cloud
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
        self._scene, self._theme, self._aggregate = scene, theme, aggregate
        self._bands: WeakKeyDictionary[Placement, list[Bands] | None] = WeakKeyDictionary()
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
            np.stack(np.broadcast_arrays(*discs(window, width, height)), axis=1, dtype=np.float32)
            for discs in self._sources(placement)
        ]
        edges = shade_edges(self._scene, self._theme, placement.positions, window, width, height, ratio)
        return shade(layers, width, height, radius, self._scene.opacity, edges)

    def _sources(self, placement: Placement) -> list[Callable[[Box, int, int], tuple[Array, ...]]]:
        clouds = (Cloud.of(_take(placement.positions, rows), colors) for rows, colors in self._layers if colors.size)
        if not self._aggregate:
            return [partial(_one_each, cloud) for cloud in clouds]
        if placement not in self._bands:
            self._bands[placement] = None
            return [cloud.discs for cloud in clouds]
        # A map that is drawn twice is at rest, and being explored.
        bands = self._bands[placement] = self._bands[placement] or [Bands(cloud, placement.box) for cloud in clouds]
        return [banded.discs for banded in bands]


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


def _one_each(cloud: Cloud, window: Box, width: int, height: int) -> tuple[Array, ...]:
    x = (cloud.x - np.float64(window.left)) * (width / window.width)
    y = (np.float64(window.top) - cloud.y) * (height / window.height)
    return x, y, np.ones(len(x)), *cloud.colors
