"""The options of `view.export`, declared, checked and documented once."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, TypedDict

import numpy as np

from tugmap.model.dials import live_settings
from tugmap.model.encodings import check_theme
from tugmap.model.view_model import ViewModel
from tugmap.settings import Check, Config, Setting, declared

VIDEOS = (".gif", ".mp4")


def _within(low: float, high: float, unit: str = "") -> Check:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) <= high):
            raise ValueError(f"{name} must be a number from {low:,} to {high:,}{unit}, not {value!r}.")
        return value

    return check


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be text, not {value!r}.")
    return value


def _columns(name: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, str | list | tuple):
        raise ValueError(f"{name} is a list of columns' names or of pandas Series, not a {type(value).__name__}.")
    return [value] if isinstance(value, str) else value


class ExportOptions(TypedDict, total=False):
    """What `view.export` takes. None leaves the choice to the format."""

    size: Annotated[
        float | tuple[float, float] | None,
        Setting("The width, or (width, height): in mm for a figure, and in pixels for a clip."),
    ]
    dpi: Annotated[float, Setting("Figures: the resolution of the points, and of a PNG.", 300, _within(50, 2400))]
    font: Annotated[
        str | None, Setting("Figures and clips: an installed font's name. Arial, if there is none.", None, _text)
    ]
    font_size: Annotated[float, Setting("Figures: the size of the text, in points.", 7, _within(3, 40))]
    names: Annotated[
        bool | None,
        Setting(
            "Figures and clips: True names all colours on the map, and False nothing. By default, as in the view.",
            None,
            _flag,
        ),
    ]
    legend: Annotated[
        bool | None, Setting("Figures and clips: draw the legend or colour bar. By default, if it fits.", None, _flag)
    ]
    title: Annotated[
        str | None, Setting('A heading. A single map has its method by default; "" leaves it out.', None, _text)
    ]
    caption: Annotated[bool, Setting("Figures and clips: give the scores and the settings.", True, _flag)]
    theme: Annotated[
        str | None,
        Setting(
            "'light', 'dark' or 'auto'. A page has the view's by default, and the others are light.", None, check_theme
        ),
    ]
    whole: Annotated[bool, Setting("Figures and pages: show the whole map, however the view is zoomed.", False, _flag)]
    seconds: Annotated[float, Setting("Clips: the length.", 10, _within(1, 600))]
    fps: Annotated[
        float | None, Setting("Clips: frames a second; 12.5 for a GIF and 30 for an MP4.", None, _within(1, 60))
    ]
    colors: Annotated[int, Setting("GIFs: the size of the palette. Fewer make a smaller file.", 128, _within(8, 256))]
    sweep: Annotated[
        Mapping[str, Sequence[float]] | None,
        Setting('Clips: turn a dial through some values, as in {"exaggeration": (30, 1)}, in place of the replay.'),
    ]
    fields: Annotated[Sequence[Any], Setting("Pages: more columns to hover, search and colour by.", (), _columns)]
    animation: Annotated[bool, Setting("Pages: False keeps only the last map, for a much smaller file.", True, _flag)]


def check_options(model: ViewModel, given: Mapping[str, Any], suffix: str) -> Config:
    """All options in their plain form, and `suffix`. `size` is (width, height), and `sweep` (a dial, its values)."""
    values: dict[str, Any] = {"suffix": suffix}
    for name, setting in declared(ExportOptions).items():
        value = given.get(name, setting.default)
        if value is None and name == "seconds":
            value = setting.default
        values[name] = None if value is None and setting.default is None else setting.check(name, value)
    return Config(values | {"size": _size(values["size"], suffix in VIDEOS), "sweep": _sweep(model, values["sweep"])})


def _size(size: Any, in_pixels: bool) -> tuple[Any, Any]:
    if size is None:
        return None, None
    sides = tuple(size) if isinstance(size, tuple | list) else (size,)
    if len(sides) not in (1, 2):
        raise ValueError(f"size is a width, or (width, height), not {size!r}.")
    for side in sides:
        (_within(160, 4096, " pixels") if in_pixels else _within(25, 1200, " mm"))("size", side)
    return sides[0], sides[1] if len(sides) == 2 else None


def _sweep(model: ViewModel, sweep: Any) -> tuple[str, list[float]] | None:
    if sweep is None:
        return None
    name, values = next(iter(sweep.items())) if isinstance(sweep, Mapping) and len(sweep) == 1 else (None, ())
    if name is None or np.ndim(values) != 1 or len(values) < 2:
        raise ValueError(
            'sweep takes one dial and two or more values to pass through, as in {"exaggeration": (30, 1)}.'
        )
    dials = {dial: setting for run in model.runs for dial, setting in live_settings(run).items() if setting.dial}
    if name not in dials:
        raise ValueError(f"No map here has the dial {name!r}. They have: {', '.join(dials) or 'none'}.")
    return name, [dials[name].check(name, value) for value in values]
