"""Rows as small images."""

import math
from base64 import b64encode
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from PIL import Image

from tugmap.analysis.features import Features
from tugmap.data.chaos import chaos_image, word_length
from tugmap.data.dataset import Dataset
from tugmap.render.colors import INK, Theme, parse_hex
from tugmap.render.raster import to_png
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.space.matrices import dense

_LONGEST_SIDE = 128


@dataclass(frozen=True, eq=False)
class RowImages:
    """An image for each row: (height, width) of ink, or (height, width, 3) of colours."""

    amounts: Features
    shape: tuple[int, ...]
    chaos: bool = False

    @classmethod
    def of(cls, dataset: Dataset, spec: Any) -> "RowImages | None":
        """From the shape of a row, or n images. None finds signatures' chaos-game images, and False gives none."""
        if spec is None and (k := word_length(dataset.feature_names)):
            return cls(Features.of(dataset), (2**k, 2**k), chaos=True)
        if spec is None or spec is False:
            return None
        is_shape = isinstance(spec, tuple | list) and all(isinstance(side, Integral) for side in spec)
        images = np.empty(0) if is_shape else np.asarray(spec)
        shape = tuple(map(int, spec)) if is_shape else images.shape[1:]
        fits = is_shape or (images.shape[:1] == (dataset.n,) and images.dtype.kind in "biuf")
        if not (fits and len(shape) >= 2 and shape[2:] in ((), (3,)) and min(shape) > 0):
            raise ValueError(
                "images takes the shape of a row, (height, width) or (height, width, 3), "
                f"or an array of {dataset.n:,} such images."
            )
        amounts = Features.of(dataset) if is_shape else Features(images, None)
        if is_shape and math.prod(shape) != (width := amounts.matrix.shape[1]):
            raise ValueError(f"images={shape} needs rows of {math.prod(shape):,} values, but these have {width:,}.")
        return cls(amounts, shape)

    def take(self, rows: Ints) -> Floats:
        """(m, *shape), in the data's own units."""
        amounts = self.amounts
        values = dense(amounts.matrix[rows]).astype(np.float32) * amounts.scale + amounts.offset
        return chaos_image(values, amounts.names) if self.chaos else np.reshape(values, (len(rows), *self.shape))


def tinted(images: Floats, colors: Array, longest: int) -> Array:
    """(m, height, width, 4) RGBA, each stretched to its full range, and no side longer than `longest`.

    Images of ink get their row of `colors`, and are clear where they are least.
    """
    images = np.nan_to_num(images, posinf=0, neginf=0)
    axes = tuple(range(1, images.ndim))
    low, span = images.min(axes, keepdims=True), np.ptp(images, axes, keepdims=True)
    levels = np.rint((images - low) / np.where(span > 0, span, 1) * 255).astype(np.uint8)
    if (factor := math.ceil(max(levels.shape[1:3]) / longest)) > 1:
        levels = np.stack([np.asarray(Image.fromarray(level).reduce(factor)) for level in levels])
    tiles = np.full((*levels.shape[:3], 4), 255, np.uint8)
    if levels.ndim == 4:
        tiles[..., :3] = levels
    else:
        tiles[..., :3], tiles[..., 3] = colors[:, None, None], levels
    return tiles


def atlas(tiles: Array, columns: int) -> Image.Image:
    """Tiles in rows of `columns`, as one image."""
    count, height, width, _ = tiles.shape
    padded = np.pad(tiles, ((0, -count % columns), (0, 0), (0, 0), (0, 0)))
    grid = padded.reshape(-1, columns, height, width, 4).swapaxes(1, 2)
    return Image.fromarray(grid.reshape(-1, columns * width, 4))


def image_url(image: Floats, theme: Theme) -> str:
    """One image, in the theme's ink, as a data URL."""
    tile = tinted(image[None], parse_hex([INK[theme]]), _LONGEST_SIDE)
    return "data:image/png;base64," + b64encode(to_png(atlas(tile, 1), effort=1)).decode()
