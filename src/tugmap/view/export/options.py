"""The options of `view.export`, checked before any work is done."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from tugmap.runtime.extras import require
from tugmap.settings import RULES
from tugmap.view.options import checked_theme

_CLIPS = (".gif", ".mp4")
_RANGES = {"dpi": (50, 2400), "font_size": (3, 40), "seconds": (1, 600), "fps": (1, 60), "colors": (8, 256)}


@dataclass(frozen=True)
class Chosen:
    """What the user asked for. None leaves the choice to the writer."""

    suffix: str
    size: Any = None  # (width, height or None), in mm for figures and in pixels for clips
    dpi: float = 300
    font: str | None = None
    font_size: float = 7
    names: bool | None = None
    legend: bool | None = None
    title: str | None = None
    caption: bool = True
    theme: str | None = None
    seconds: float | None = None
    fps: float | None = None
    colors: int = 128
    sweep: Any = None  # (a dial's name, the values that it passes through)
    fields: Any = ()
    animation: bool = True


def checked(options: Mapping[str, Any], suffix: str) -> Chosen:
    """The options in their plain form. Raises ValueError for a bad one, and ImportError for a missing extra."""
    defaults = {field.name: field.default for field in fields(Chosen)}
    for name, value in options.items():
        if value is None and defaults[name] is None:
            continue
        if name in _RANGES:
            _check_range(name, value, *_RANGES[name])
        elif name in ("names", "legend", "caption", "animation") and not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} must be True or False, not {value!r}.")
        elif name in ("title", "font") and not isinstance(value, str):
            raise ValueError(f"{name} must be text, not {value!r}.")
        elif name == "fields" and not isinstance(value, str | list | tuple):
            raise ValueError(f"fields is a list of columns' names or of pandas Series, not a {type(value).__name__}.")
        elif name == "theme":
            checked_theme(value)
    if suffix in _CLIPS:
        require("imageio_ffmpeg", extra="clips")
    if suffix != ".html":
        require("matplotlib", extra="clips" if suffix in _CLIPS else "figures")
    chosen = Chosen(suffix, **options)
    more = [chosen.fields] if isinstance(chosen.fields, str) else chosen.fields
    return replace(chosen, fields=more, size=_size(chosen.size, suffix in _CLIPS), sweep=_sweep(chosen.sweep))


def _check_range(name: str, value: Any, low: float, high: float, unit: str = "") -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) <= high):
        raise ValueError(f"{name} must be a number from {low:,} to {high:,}{unit}, not {value!r}.")


def _size(size: Any, in_pixels: bool) -> tuple[Any, Any]:
    if size is None:
        return None, None
    sides = tuple(size) if isinstance(size, tuple | list) else (size,)
    if len(sides) not in (1, 2):
        raise ValueError(f"size is a width, or (width, height), not {size!r}.")
    for side in sides:
        _check_range("size", side, *((160, 4096, " pixels") if in_pixels else (25, 1200, " mm")))
    return sides[0], sides[1] if len(sides) == 2 else None


def _sweep(sweep: Any) -> tuple[str, list[float]] | None:
    if sweep is None:
        return None
    name, values = next(iter(sweep.items())) if isinstance(sweep, Mapping) and len(sweep) == 1 else (None, ())
    if name is None or np.ndim(values) != 1 or len(values) < 2:
        raise ValueError(
            'sweep takes one dial and two or more values to pass through, as in {"exaggeration": (30, 1)}.'
        )
    dials = [dial for dial, rule in RULES.items() if rule.dial]
    if name not in dials:
        raise ValueError(f"{name!r} is not a dial, so it cannot be swept. These are: {', '.join(dials)}.")
    return name, [RULES[name].check(name, value) for value in values]
