"""Palettes, as (m, 3) uint8 tables for the light and the dark theme, and a column's values as codes into them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import ImageColor

from tugmap.data.columns import Column, as_text
from tugmap.runtime.arrays import Array, Floats
from tugmap.runtime.extras import is_a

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
LUMA = np.array([0.299, 0.587, 0.114]) / 255
MISSING_CODE, DIMMED_CODE, FIRST_CODE = 0, 1, 2
MOST_COLORS = 2**16 - FIRST_CODE
_SHADES = 254


def parse_hex(colors: Iterable[str]) -> Array:
    """Turn "#rrggbb" strings into a table."""
    return np.frombuffer(bytes.fromhex("".join(color[1:7] for color in colors)), np.uint8).reshape(-1, 3)


def as_hex(table: Iterable[Iterable[int]]) -> list[str]:
    """Turn a table into "#rrggbb" strings."""
    return [f"#{bytes(map(int, color)).hex()}" for color in table]


def distinct_colors(count: int) -> Tables:
    """Colours for categories: Okabe-Ito up to 8, then Glasbey's, which repeat after about 240."""
    if count <= len(_OKABE_ITO) + 1:
        hues = _legible(parse_hex(_OKABE_ITO))
        return {theme: np.vstack([hues[theme], parse_hex([INK[theme]])])[:count] for theme in hues}
    return {theme: table[np.arange(count) % len(table)] for theme, table in _glasbey().items()}


def sequential_colors(count: int, scale: Sequence[str] = ()) -> Tables:
    """For numbers: the user's scale, or viridis, whose darkest end the dark theme leaves out."""
    stops = parse_hex(scale or _VIRIDIS.split())

    def between(first: float, last: float) -> Array:
        shares, known = np.linspace(first, last, count), np.linspace(0, 1, len(stops))
        return np.column_stack([np.interp(shares, known, channel) for channel in stops.T]).round().astype(np.uint8)

    if scale:
        return given_colors(as_hex(between(0, 1)))
    return {"light": between(0, 0.97), "dark": _lifted(between(0.14, 1), 0.36)}


def given_colors(colors: Iterable[str]) -> Tables:
    """The user's own colours, unchanged but that near-black ones are lifted off the dark ground."""
    table = parse_hex(colors)
    return {"light": table, "dark": _lifted(table, 0.25)}


@cache
def _glasbey() -> Tables:
    """Glasbey's colours without the greys, which mean missing, and with the neon ones toned down.

    Making them legible brings some close together, so after the first ten each is the one farthest from all before
    it, in whichever theme it is nearer.
    """
    import colorcet

    colors = parse_hex(colorcet.b_glasbey_category10)
    colors = colors[np.ptp(colors, axis=1) > 30].astype(float)
    later, grey = colors[9:], colors[9:].mean(axis=1, keepdims=True)
    colors[9:] = grey + (later - grey) * np.minimum(1, _MOST_CHROMA / np.ptp(later, axis=1, keepdims=True))
    tables = {
        theme: np.insert(table, 9, parse_hex([_TENTH[theme]]), axis=0) for theme, table in _legible(colors).items()
    }
    both = np.stack([np.vstack([table, parse_hex([MISSING[theme]])]) for theme, table in tables.items()]).astype(float)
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
    return (table * LUMA).sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Palette:
    """Colours as "#rrggbb": for categories by name, for categories in turn, or along the scale of numbers."""

    named: dict[str, str] = field(default_factory=dict)
    cycle: tuple[str, ...] = ()
    scale: tuple[str, ...] = ()

    @classmethod
    def of(cls, spec: Any, for_numbers: bool) -> "Palette":
        """What `palette=` asks for: a mapping from categories to colours, a list of colours, or None."""
        if spec is None:
            return cls()
        if isinstance(spec, Mapping) or is_a(spec, "pandas", "Series"):
            return cls(named={as_text(level): _hex(color) for level, color in spec.items()})
        if not isinstance(spec, list | tuple | np.ndarray) or not len(spec):
            raise ValueError(
                'palette must be a list of colours, such as ["grey", "#d55e00"], '
                f"or a mapping from categories to colours, not {spec!r}."
            )
        colors = tuple(map(_hex, spec))
        return cls(scale=colors) if for_numbers else cls(cycle=colors)

    def applied_to(self, source: Column) -> Column:
        """The column, with these colours for its categories. Others keep the colours that they had."""
        if source.kind != "category" or not (self.cycle or self.named.keys() & set(source.levels)):
            return source
        colors = self.cycle or source.colors or as_hex(distinct_colors(len(source.levels))["light"])
        chosen = [self.named.get(level, colors[code % len(colors)]) for code, level in enumerate(source.levels)]
        return replace(source, colors=chosen)


class LegendEntry(NamedTuple):
    """One line of a legend."""

    code: int
    label: str
    points: int


@dataclass(frozen=True, eq=False)
class Coloring:
    """`codes` is (n,) uint16. Each table has a row for missing values, one for dimmed points, and then the colours.

    Bare hex colours have entries, by which the live view picks them out, but no legend that is worth printing.
    """

    codes: Array
    tables: Tables
    legend: Literal["none", "category", "number"] = "none"
    title: str = ""
    entries: list[LegendEntry] = field(default_factory=list)  # for numbers, only the missing ones
    ticks: list[tuple[float, str]] = field(default_factory=list)  # at shares of the colour bar


def plain_coloring(n: int) -> Coloring:
    """One colour for all."""
    colors = {theme: parse_hex([color]) for theme, color in PLAIN.items()}
    return Coloring(np.full(n, FIRST_CODE, np.uint16), _with_greys(colors))


def color_by(source: Column, scale: Sequence[str] = ()) -> Coloring:
    """Distinct colours for categories and text, `scale` or viridis for numbers, and hex colours as they are."""
    if source.kind == "number":
        return _by_number(source.name, source.values, scale)
    categories = source.as_category()
    if len(categories.levels) > MOST_COLORS:
        raise ValueError(
            f"color has {len(categories.levels):,} different values, and a map can show {MOST_COLORS:,}. "
            "To read them point by point, pass them as hover=."
        )
    codes = np.where(categories.values < 0, MISSING_CODE, categories.values + FIRST_CODE).astype(np.uint16)
    own = categories.levels if source.kind == "color" else source.colors
    colors = given_colors(own) if own else distinct_colors(len(categories.levels))
    counts = np.bincount(codes, minlength=FIRST_CODE + len(categories.levels)).tolist()
    entries = [LegendEntry(code, level, counts[code]) for code, level in enumerate(categories.levels, FIRST_CODE)]
    entries = [entry for entry in entries if entry.points]
    legend: Literal["none", "category"] = "none" if source.kind == "color" else "category"
    return Coloring(codes, _with_greys(colors), legend, source.name, entries + _missing(counts[MISSING_CODE]))


def _by_number(title: str, values: Floats, scale: Sequence[str]) -> Coloring:
    present = np.isfinite(values)
    # Halved, so that the width of a range from -1e308 to 1e308 is finite.
    halves = values[present].astype(np.float64) / 2
    low, high = (float(halves.min()), float(halves.max())) if len(halves) else (0.0, 0.0)
    shares = (halves - low) / (high - low) if high > low else np.full(len(halves), 0.5)
    codes = np.full(len(values), MISSING_CODE, np.uint16)
    codes[present] = FIRST_CODE + np.rint(shares * (_SHADES - 1))
    ticks = _ticks(2 * low, 2 * high) if len(halves) else []
    missing = _missing(len(values) - len(halves))
    return Coloring(codes, _with_greys(sequential_colors(_SHADES, scale)), "number", title, missing, ticks)


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Two to six round numbers from `low` to `high`."""
    fifth = high / 5 - low / 5
    if fifth < 1e-300:
        return [(0.5, f"{low:.6g}")]
    decade = 10.0 ** math.floor(math.log10(fifth))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= fifth * (1 - 1e-9))
    digits = max(9, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1)
    values = [count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    grouping = "," if max(abs(low), abs(high)) >= 10_000 else ""  # but not in years
    return [((value / 5 - low / 5) / fifth, f"{value:{grouping}.{digits}g}") for value in values]


def _missing(count: int) -> list[LegendEntry]:
    return [LegendEntry(MISSING_CODE, "missing", count)] if count else []


def _with_greys(colors: Tables) -> Tables:
    return {theme: np.vstack([parse_hex([MISSING[theme], DIMMED[theme]]), table]) for theme, table in colors.items()}


def labelled(colors: Column, candidates: Iterable[Column]) -> Column:
    """Hex colours as the first of some columns whose categories have one colour each, for a legend to name."""
    hues = colors.as_category()
    for labels in candidates:
        if labels.kind != "category" or not np.array_equal(known := labels.values >= 0, hues.values >= 0):
            continue
        hue_of = np.zeros(len(labels.levels), np.intp)
        hue_of[labels.values[known]] = hues.values[known]
        if np.array_equal(hue_of[labels.values[known]], hues.values[known]):
            return replace(labels, colors=[hues.levels[hue] for hue in hue_of])
    return colors


def _hex(color: Any) -> str:
    try:
        if isinstance(color, str):
            return as_hex([ImageColor.getrgb(color)[:3]])[0]
        if len(color) in (3, 4) and all(0 <= channel <= 1 for channel in color):
            return as_hex([[round(255 * channel) for channel in color[:3]]])[0]
    except (TypeError, ValueError):
        pass
    raise ValueError(f'A colour is a CSS name, "#rrggbb", or red, green and blue from 0 to 1, not {color!r}.')
