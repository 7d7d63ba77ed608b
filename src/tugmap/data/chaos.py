"""The words of a genomic signature, and its chaos-game image."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Floats, Ints

LETTERS = "ACGT"
LONGEST_WORD = 8
_WORD_LENGTHS = {4**k: k for k in range(1, LONGEST_WORD + 1)}


def words(k: int) -> list[str]:
    """All 4^k words in alphabetical order, which is the order of a signature's columns."""
    return ["".join(letters) for letters in product(LETTERS, repeat=k)]


def word_length(columns: Collection[Any] | None) -> int | None:
    """k if the columns are exactly the words of k letters, in any order; otherwise None."""
    if columns is None or len(columns) not in _WORD_LENGTHS:
        return None
    k = _WORD_LENGTHS[len(columns)]
    return k if _pixels(k).keys() == set(columns) else None


def chaos_image(signature: Any, columns: Collection[Any] | None = None) -> Floats:
    """Frequencies of shape (..., 4^k) as images of shape (..., 2^k, 2^k), top row first.

    C is top left, G top right, A bottom left and T bottom right, and a word's last letter picks its quadrant.
    `columns` names the words. By default they are a DataFrame's columns or a Series' index, or else alphabetical.
    """
    values = np.asarray(signature)
    width = values.shape[-1] if values.ndim else 0
    if width not in _WORD_LENGTHS:
        raise ValueError(f"A signature has 4^k values, for k from 1 to {LONGEST_WORD}; this has {width:,}.")
    k = _WORD_LENGTHS[width]
    if columns is None:
        columns = signature.keys() if hasattr(signature, "keys") else getattr(signature, "columns", _pixels(k))
    if word_length(columns) != k:
        raise ValueError(f"The columns must be the {width:,} words of {k} letters from A, C, G and T.")
    image = np.empty(values.shape, np.result_type(values.dtype, np.float32))
    image[..., _pixel_numbers(columns, k)] = values
    return image.reshape(*values.shape[:-1], 2**k, 2**k)


def chaos_words(k: int) -> list[list[str]]:
    """The word at each pixel of the image, top row first."""
    pixels = _pixels(k)
    return np.reshape(sorted(pixels, key=pixels.__getitem__), (2**k, 2**k)).tolist()


def _pixel_numbers(columns: Collection[str], k: int) -> Ints:
    return np.fromiter(map(_pixels(k).__getitem__, columns), np.intp, 4**k)


@cache
def _pixels(k: int) -> dict[str, int]:
    """Each word's place in the flattened image. Its t-th letter is bit t of the row and of the column."""
    to_row, to_column = str.maketrans(LETTERS, "1001"), str.maketrans(LETTERS, "0011")
    return {word: int(word[::-1].translate(to_row) + word[::-1].translate(to_column), 2) for word in words(k)}
