"""Pictures of a map made in Python, whose size does not depend on the number of points.

The browser blends translucent discs in a shuffled order. This gives the average of that over all orders: the mean
colour of the discs on a pixel, as opaque as they are together. So the two look alike.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from tugmap.render.colors import FIRST_CODE, MISSING_CODE, Theme
from tugmap.render.geometry import Box, MapGeometry
from tugmap.render.scene import Scene
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import kernel

_BANDS = 255


@dataclass(frozen=True)
class Points:
    """Points with their colours, (3, n), or (3, 1) if all are alike."""

    x: Floats
    y: Floats
    colors: Array

    @classmethod
    def of(cls, positions: Floats, colors: Array) -> "Points":
        """From (n, 2) positions."""
        return cls(positions[:, 0], positions[:, 1], colors)

    def part(self, rows: slice) -> "Points":
        """A run of the points, uncopied."""
        return Points(self.x[rows], self.y[rows], self.colors[:, rows] if self.colors.shape[1] > 1 else self.colors)

    def discs(self, window: Box, width: int, height: int) -> tuple[Array, ...]:
        """Each filled pixel's x and y from the top left, its number of points, and their mean colour, by datashader."""
        import datashader
        import pandas as pd

        varied = dict(zip("rgb", self.colors, strict=True)) if self.colors.shape[1] != 1 else {}
        canvas = datashader.Canvas(width, height, (window.left, window.right), (window.bottom, window.top))
        totals = datashader.summary(points=datashader.count(), **{name: datashader.sum(name) for name in varied})
        pixels = canvas.points(pd.DataFrame({"x": self.x, "y": self.y, **varied}, copy=False), "x", "y", totals)
        filled = np.flatnonzero(pixels["points"].values)
        points = pixels["points"].values.take(filled)
        row, column = np.divmod(filled, width)
        means = [pixels[name].values.take(filled) / points for name in varied] or self.colors
        return column + 0.5, height - 0.5 - row, points, *means


class BandedPoints:
    """Points sorted into horizontal bands. Their sums then stay in the cache, and bands out of sight cost nothing."""

    def __init__(self, points: Points, box: Box) -> None:
        self._box = box
        bands = self._band(points.y)
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(bands, minlength=_BANDS + 1))])
        order = np.argsort(bands, kind="stable")
        colors = points.colors.take(order, axis=1) if points.colors.shape[1] > 1 else points.colors
        self._points = Points(points.x.take(order), points.y.take(order), colors)

    def discs(self, window: Box, width: int, height: int) -> tuple[Array, ...]:
        """As `Points.discs`."""
        low, high = self._band(np.array([window.bottom, window.top], np.float32)).tolist()
        return self._points.part(slice(self._starts[low], self._starts[high + 1])).discs(window, width, height)

    def _band(self, y: Floats) -> Ints:
        """Hidden points, which are NaN, go in the last."""
        return np.fmin((y - self._box.bottom) * (_BANDS / self._box.height), _BANDS).clip(0).astype(np.uint8)


class Rasterizer:
    """Draws maps in the colours of one scene.

    With `aggregate`, datashader first sums the points of each pixel, so that the cost of shading follows the pixels.
    Without it every point is stamped, which spares a small picture the seconds that datashader takes to start.
    """

    def __init__(self, scene: Scene, theme: Theme, highlight: Sequence[int] = (), *, aggregate: bool) -> None:
        self._scene, self._theme, self._aggregate = scene, theme, aggregate
        self._bands: WeakKeyDictionary[MapGeometry, list[BandedPoints] | None] = WeakKeyDictionary()
        codes = scene.shown_codes(highlight)
        channels = np.ascontiguousarray(scene.coloring.tables[theme].T)
        grey = codes < FIRST_CODE
        groups: list[Array | slice] = [np.flatnonzero(grey), np.flatnonzero(~grey)] if grey.any() else [slice(None)]
        self._layers = [(rows, channels.take(_one_if_alike(codes[rows]), axis=1)) for rows in groups]

    def draw(self, geometry: MapGeometry, window: Box, width: int, height: int, ratio: float = 1.0) -> Array:
        """An RGBA image of the part of the map in `window`, with `ratio` of its pixels to a CSS pixel."""
        radius = max(geometry.radius * width / window.width, self._scene.min_radius * min(width, height))
        radius = min(radius, self._scene.max_radius * ratio)
        layers = [
            np.stack(np.broadcast_arrays(*discs(window, width, height)), axis=1, dtype=np.float32)
            for discs in self._sources(geometry)
        ]
        edges = shade_edges(self._scene, self._theme, geometry.positions, window, width, height, ratio)
        return shade(layers, width, height, radius, self._scene.opacity, edges)

    def _sources(self, geometry: MapGeometry) -> list[Callable[[Box, int, int], tuple[Array, ...]]]:
        layers = (Points.of(_take(geometry.positions, rows), colors) for rows, colors in self._layers if colors.size)
        if not self._aggregate:
            return [partial(_one_each, points) for points in layers]
        if geometry not in self._bands:
            self._bands[geometry] = None
            return [points.discs for points in layers]
        # A map that is drawn twice is at rest, and being explored.
        bands = self._bands[geometry] = self._bands[geometry] or [
            BandedPoints(points, geometry.box) for points in layers
        ]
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


def _one_each(points: Points, window: Box, width: int, height: int) -> tuple[Array, ...]:
    x, y = window.to_pixels(points.x, points.y, width, height)
    return x, y, np.ones(len(x)), *points.colors


def shade(
    layers: list[Floats], width: int, height: int, radius: float, opacity: float, under: Array | None = None
) -> Array:
    """An (height, width, 4) uint8 RGBA image of layers of discs, the first lowest.

    A layer is (m, 6) float32: x and y in pixels from the top left, how many points lie there, and their mean colour.
    They are drawn onto the image `under`, if there is one.
    """
    image = np.zeros((height, width, 4), np.uint8) if under is None else under
    for discs in layers:
        sums = np.zeros((height, width, 4), np.float32)
        _stamp(discs, float(radius), opacity, sums)
        _cover(sums, image)
    return image


def shade_edges(
    scene: Scene, theme: Theme, positions: Floats, window: Box, width: int, height: int, ratio: float
) -> Array | None:
    """An RGBA image of the scene's edges, if it has any. They are as dark as lines of `ratio` pixels would be."""
    if scene.edges is None:
        return None
    pairs = positions[scene.edges.pairs]
    ends = np.stack(window.to_pixels(pairs[..., 0], pairs[..., 1], width, height), axis=-1)
    cover = np.zeros((height, width), np.float32)
    _trace(ends[np.isfinite(ends).all(axis=(1, 2))], cover)
    image = np.empty((height, width, 4), np.uint8)
    image[..., :3] = scene.coloring.tables[theme][MISSING_CODE]
    image[..., 3] = np.rint(255 * (1 - (1 - scene.edges.opacity) ** (ratio * cover)))
    return image


@kernel
def _trace(ends: Floats, cover: Floats) -> None:
    """Add up how much of each pixel the lines cover: walk the longer axis, and share each step between two pixels."""
    for line in range(len(ends)):
        along = int(abs(ends[line, 1, 1] - ends[line, 0, 1]) > abs(ends[line, 1, 0] - ends[line, 0, 0]))
        start, stop = ends[line, 0, along], ends[line, 1, along]
        if start == stop:
            continue
        slope = (ends[line, 1, 1 - along] - ends[line, 0, 1 - along]) / (stop - start)
        for step in range(max(0, round(min(start, stop))), min(cover.shape[1 - along], round(max(start, stop)))):
            across = ends[line, 0, 1 - along] + slope * (step + 0.5 - start) - 0.5
            lower = int(np.floor(across))
            for side in range(max(0, lower), min(cover.shape[along], lower + 2)):
                row, column = (step, side) if along else (side, step)
                cover[row, column] += 1 - abs(side - across)


@kernel
def _stamp(discs: Floats, radius: float, opacity: float, sums: Floats) -> None:
    """Add up each pixel's optical depth, -log(1 - alpha), and its colours weighted by that."""
    height, width = sums.shape[:2]
    edge = radius + 0.5
    for i in range(len(discs)):
        x, y = discs[i, 0], discs[i, 1]
        if not (-edge < x < width + edge and -edge < y < height + edge):
            continue
        for row in range(max(0, int(y - radius)), min(height, int(y + radius) + 1)):
            for column in range(max(0, int(x - radius)), min(width, int(x + radius) + 1)):
                covered = min(edge - np.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2), 1.0, 2 * radius)
                if covered > 0:
                    alpha = opacity * covered
                    # Within 2% of -log(1 - alpha) up to alpha 0.75, at a fraction of the cost.
                    depth = discs[i, 2] * alpha * (6 - alpha) / (6 - 4.1 * alpha)
                    sums[row, column, 3] += depth
                    for channel in range(3):
                        sums[row, column, channel] += depth * discs[i, 3 + channel]


@kernel
def _cover(sums: Floats, image: Array) -> None:
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            depth = sums[row, column, 3]
            if depth > 0:
                over = 1 - np.exp(-np.float64(depth))
                under = image[row, column, 3] / 255 * (1 - over)
                for channel in range(3):
                    blend = over * sums[row, column, channel] / depth + under * image[row, column, channel]
                    image[row, column, channel] = min(255, int(blend / max(over + under, 1e-12) + 0.5))
                image[row, column, 3] = int(255 * (over + under) + 0.5)
