"""Sum the points of each pixel with datashader, so that the cost of shading follows the pixels."""

from dataclasses import dataclass

import numpy as np

from tugmap.render.placement import Box
from tugmap.runtime.arrays import Array, Floats, Ints

_BANDS = 255


@dataclass(frozen=True)
class Cloud:
    """Points with their colours, (3, n), or (3, 1) if all are alike."""

    x: Floats
    y: Floats
    colors: Array

    @classmethod
    def of(cls, positions: Floats, colors: Array) -> "Cloud":
        """From (n, 2) positions."""
        return cls(positions[:, 0], positions[:, 1], colors)

    def part(self, rows: slice) -> "Cloud":
        """A run of the points, uncopied."""
        return Cloud(self.x[rows], self.y[rows], self.colors[:, rows] if self.colors.shape[1] > 1 else self.colors)

    def discs(self, window: Box, width: int, height: int) -> tuple[Array, ...]:
        """Each filled pixel's x and y from the top left, its number of points, and their mean red, green and blue."""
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


class Bands:
    """A cloud sorted into horizontal bands. Its sums then stay in the cache, and bands out of sight cost nothing."""

    def __init__(self, cloud: Cloud, box: Box) -> None:
        self._box = box
        bands = self._band(cloud.y)
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(bands, minlength=_BANDS + 1))])
        order = np.argsort(bands, kind="stable")
        colors = cloud.colors.take(order, axis=1) if cloud.colors.shape[1] > 1 else cloud.colors
        self._cloud = Cloud(cloud.x.take(order), cloud.y.take(order), colors)

    def discs(self, window: Box, width: int, height: int) -> tuple[Array, ...]:
        """As the cloud's."""
        low, high = self._band(np.array([window.bottom, window.top], np.float32)).tolist()
        return self._cloud.part(slice(self._starts[low], self._starts[high + 1])).discs(window, width, height)

    def _band(self, y: Floats) -> Ints:
        """Hidden points, which are NaN, go in the last."""
        return np.fmin((y - self._box.bottom) * (_BANDS / self._box.height), _BANDS).clip(0).astype(np.uint8)
