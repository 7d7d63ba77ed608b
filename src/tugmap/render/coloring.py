"""A field as colours: one code for each point, and one table that the points and the legend both read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from tugmap.data.columns import Column
from tugmap.render import palette
from tugmap.render.palette import Tables
from tugmap.runtime.arrays import Array, Floats

MISSING_CODE, DIMMED_CODE, FIRST_CODE = 0, 1, 2
MOST_COLORS = 2**16 - FIRST_CODE
_SHADES = 254


class Entry(NamedTuple):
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
    entries: list[Entry] = field(default_factory=list)  # for numbers, only the missing ones
    ticks: list[tuple[float, str]] = field(default_factory=list)  # at shares of the colour bar


def plain_coloring(n: int) -> Coloring:
    """One colour for all."""
    colors = {theme: palette.parse([color]) for theme, color in palette.PLAIN.items()}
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
    colors = palette.as_given(own) if own else palette.distinct(len(categories.levels))
    counts = np.bincount(codes, minlength=FIRST_CODE + len(categories.levels)).tolist()
    entries = [Entry(code, level, counts[code]) for code, level in enumerate(categories.levels, FIRST_CODE)]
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
    return Coloring(codes, _with_greys(palette.sequential(_SHADES, scale)), "number", title, missing, ticks)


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


def _missing(count: int) -> list[Entry]:
    return [Entry(MISSING_CODE, "missing", count)] if count else []


def _with_greys(colors: Tables) -> Tables:
    return {
        theme: np.vstack([palette.parse([palette.MISSING[theme], palette.DIMMED[theme]]), table])
        for theme, table in colors.items()
    }
