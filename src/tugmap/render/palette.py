"""Colours, as (m, 3) uint8 tables for the light and the dark theme."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

import numpy as np

from tugmap.runtime.arrays import Array

Theme = Literal["light", "dark"]
Tables = dict[Theme, Array]

INK: dict[Theme, str] = {"light": "#1c2026", "dark": "#f4f4f4"}
PLAIN: dict[Theme, str] = {"light": "#3567b0", "dark": "#86b3f5"}
MISSING: dict[Theme, str] = {"light": "#a9aeb6", "dark": "#626973"}
DIMMED: dict[Theme, str] = {"light": "#d3d7dc", "dark": "#393e46"}

# Okabe and Ito's colours, the faint yellow last. Their black becomes white on a dark ground.
_OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
# In place of the grey among Glasbey's first ten.
_TENTH: dict[Theme, str] = {"light": "#25346b", "dark": "#c9d0ff"}
_VIRIDIS = "#440154 #482475 #414487 #355f8d #2a788e #21918c #22a884 #44bf70 #7ad151 #bddf26 #fde725"
_MOST_CHROMA = 125
_LUMA = np.array([0.299, 0.587, 0.114]) / 255


def parse(colors: Iterable[str]) -> Array:
    """Turn "#rrggbb" strings into a table."""
    return np.frombuffer(bytes.fromhex("".join(color[1:7] for color in colors)), np.uint8).reshape(-1, 3)


def as_hex(table: Iterable[Iterable[int]]) -> list[str]:
    """Turn a table into "#rrggbb" strings."""
    return [f"#{bytes(map(int, color)).hex()}" for color in table]


def distinct(count: int) -> Tables:
    """Colours for categories: Okabe-Ito up to 8, then Glasbey's, which repeat after about 240."""
    if count <= len(_OKABE_ITO) + 1:
        hues = _legible(parse(_OKABE_ITO))
        return {theme: np.vstack([hues[theme], parse([INK[theme]])])[:count] for theme in hues}
    return {theme: table[np.arange(count) % len(table)] for theme, table in _glasbey().items()}


def sequential(count: int, scale: Sequence[str] = ()) -> Tables:
    """For numbers: the user's scale, or viridis, whose darkest end the dark theme leaves out."""
    stops = parse(scale or _VIRIDIS.split())

    def between(first: float, last: float) -> Array:
        shares, known = np.linspace(first, last, count), np.linspace(0, 1, len(stops))
        return np.column_stack([np.interp(shares, known, channel) for channel in stops.T]).round().astype(np.uint8)

    if scale:
        return as_given(as_hex(between(0, 1)))
    return {"light": between(0, 0.97), "dark": _lifted(between(0.14, 1), 0.36)}


def as_given(colors: Iterable[str]) -> Tables:
    """The user's own colours, unchanged but that near-black ones are lifted off the dark ground."""
    table = parse(colors)
    return {"light": table, "dark": _lifted(table, 0.25)}


@cache
def _glasbey() -> Tables:
    """Glasbey's colours without the greys, which mean missing, and with the neon ones toned down.

    Making them legible brings some close together, so after the first ten each is the one farthest from all before
    it, in whichever theme it is nearer.
    """
    import colorcet

    colors = parse(colorcet.b_glasbey_category10)
    colors = colors[np.ptp(colors, axis=1) > 30].astype(float)
    later, grey = colors[9:], colors[9:].mean(axis=1, keepdims=True)
    colors[9:] = grey + (later - grey) * np.minimum(1, _MOST_CHROMA / np.ptp(later, axis=1, keepdims=True))
    tables = {theme: np.insert(table, 9, parse([_TENTH[theme]]), axis=0) for theme, table in _legible(colors).items()}
    both = np.stack([np.vstack([table, parse([MISSING[theme]])]) for theme, table in tables.items()]).astype(float)
    apart = ((both[:, :, None] - both[:, None, :-1]) ** 2 * (2, 4, 3)).sum(axis=3).min(axis=0)
    order, nearest = list(range(10)), apart[[*range(10), -1]].min(axis=0)
    while nearest.max() > 0:
        order.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, apart[order[-1]])
    return {theme: table[order] for theme, table in tables.items()}


def _legible(table: Array) -> Tables:
    darkened = table * np.minimum(1, 0.76 / _luma(table))
    return {"light": darkened.round().astype(np.uint8), "dark": _lifted(table, 0.48)}


def _lifted(table: Array, least_luma: float) -> Array:
    luma = _luma(table)
    whiteness = np.maximum(0, least_luma - luma) / np.maximum(1 - luma, 1e-3)
    return (table + (255 - table) * whiteness).round().astype(np.uint8)


def _luma(table: Array) -> Array:
    return (table * _LUMA).sum(axis=1, keepdims=True)
