"""Colours that the user chose: a palette, or a hex colour for each row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import ImageColor

from tugmap.data.columns import Column, as_text
from tugmap.render import palette
from tugmap.runtime.extras import is_a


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

    def painted(self, source: Column) -> Column:
        """The field, with these colours for its categories. Others keep the colours that they had."""
        if source.kind != "category" or not (self.cycle or self.named.keys() & set(source.levels)):
            return source
        colors = self.cycle or source.colors or palette.as_hex(palette.distinct(len(source.levels))["light"])
        chosen = [self.named.get(level, colors[code % len(colors)]) for code, level in enumerate(source.levels)]
        return replace(source, colors=chosen)


def labelled(colors: Column, candidates: Iterable[Column]) -> Column:
    """Hex colours as the first of some fields whose categories have one colour each, for a legend to name."""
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
            return palette.as_hex([ImageColor.getrgb(color)[:3]])[0]
        if len(color) in (3, 4) and all(0 <= channel <= 1 for channel in color):
            return palette.as_hex([[round(255 * channel) for channel in color[:3]]])[0]
    except (TypeError, ValueError):
        pass
    raise ValueError(f'A colour is a CSS name, "#rrggbb", or red, green and blue from 0 to 1, not {color!r}.')
