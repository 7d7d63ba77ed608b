"""Discs and lines to pixels.

The browser blends translucent discs in a shuffled order. This gives the average of that over all orders: the mean
colour of the discs on a pixel, as opaque as they are together. So the two look alike.
"""

import numpy as np

from tugmap.render.coloring import MISSING_CODE
from tugmap.render.palette import Theme
from tugmap.render.placement import Box
from tugmap.render.scene import Scene
from tugmap.runtime.arrays import Array, Floats
from tugmap.runtime.compiled import kernel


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
    scale = np.array([width / window.width, -height / window.height])
    ends = (positions[scene.edges.pairs] - np.array([window.left, window.top])) * scale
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
