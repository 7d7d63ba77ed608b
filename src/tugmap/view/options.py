"""The keywords that say how a map is shown, declared and checked once for `watch` and `compare`."""

import difflib
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Annotated, Any, Literal, TypedDict

import numpy as np

from tugmap.data.dataset import Example
from tugmap.methods.registry import Settings, all_settings
from tugmap.model.encodings import check_theme
from tugmap.model.messages import MOST_WEBGL_POINTS
from tugmap.settings import Setting, declared

Renderer = Literal["auto", "webgl", "datashader"]
# WebGL needs every point in every frame. Past these, a picture is the cheaper thing to send.
WEBGL_ROWS, WEBGL_POINTS = 300_000, 1_000_000


def _check_renderer(name: str, value: Any) -> str:
    if not (isinstance(value, str) and value in ("auto", "webgl", "datashader")):
        raise ValueError(f"{name} must be 'auto', 'webgl' or 'datashader', not {value!r}.")
    return value


def _check_speed(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and float(value) >= 0.01):
        raise ValueError(f"{name} must be a number of 0.01 or more, or math.inf for flat out, not {value!r}.")
    return float(value)


def _check_height(name: str, value: Any) -> int | None:
    if value is not None and not (isinstance(value, Integral) and 80 <= int(value) <= 2000):
        raise ValueError(f"{name} must be a whole number of pixels from 80 to 2,000, not {value!r}.")
    return None if value is None else int(value)


def _check_edges(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f'{name} must be True or False. To map a graph, pass its edges as X, with metric="graph".')
    return bool(value)


class ViewOptions(TypedDict, total=False):
    """How the maps are shown."""

    color: Annotated[
        Any,
        Setting(
            "A column's name, or a value for each row: categories, numbers or hex colours. Or 'recall' and the like."
        ),
    ]
    palette: Annotated[
        Any,
        Setting(
            "A mapping from categories to colours, or a list of colours: for categories in turn, or a number's scale."
        ),
    ]
    hover: Annotated[
        Any,
        Setting(
            "What the tooltip shows: a name, a list of names, n values, a frame, or a mapping from labels to those."
        ),
    ]
    names: Annotated[
        Any,
        Setting(
            "The labels on the map: 'auto' for the colour's categories, 'islands', a column, n values, or None.", "auto"
        ),
    ]
    images: Annotated[
        Any, Setting("The shape of a row as an image, such as (28, 28), or n images. False hides those of signatures.")
    ]
    edges: Annotated[bool, Setting("False hides the edges of a graph.", True, _check_edges)]
    springs: Annotated[bool, Setting("Draw the shortest springs of a spring method, on up to 2,000 rows.", False)]
    renderer: Annotated[
        Renderer,
        Setting(
            "'auto' is 'webgl' up to 300,000 rows and a million points in all panels, then 'datashader'.",
            "auto",
            _check_renderer,
        ),
    ]
    speed: Annotated[float, Setting("How fast the run is shown; math.inf is flat out.", 1.0, _check_speed)]
    theme: Annotated[Literal["auto", "light", "dark"], Setting("'auto' follows the notebook.", "auto", check_theme)]
    height: Annotated[
        int | None, Setting("The height of a map in pixels. By default it suits the width.", None, _check_height)
    ]
    show_repulsion: Annotated[bool, Setting("Show the effective repulsion, n / (exaggeration Z).", False)]
    paused: Annotated[bool, Setting("Prepare, show the start, and wait for Play.", False)]
    wait: Annotated[
        bool | None,
        Setting("Return only when the maps have finished. By default, only under a batch runner and in Colab."),
    ]
    show: Annotated[
        bool, Setting("False keeps the view from showing itself, for one that goes into a box of widgets.", True)
    ]


VIEW_SETTINGS = declared(ViewOptions)


class Keywords(Settings, ViewOptions, total=False):
    """All keywords of `watch` and `compare`."""


def split_keywords(X: Any, keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Separate the view's options from the runs' settings. An Example brings its own colours and images."""
    known = [*all_settings(), *VIEW_SETTINGS]
    for name in keywords.keys() - set(known):
        close = difflib.get_close_matches(name, known, n=1)
        if close and close[0] in VIEW_SETTINGS:
            raise ValueError(f"There is no setting {name!r}. Did you mean {close[0]!r}?")
    options = {name: value for name, value in keywords.items() if name in VIEW_SETTINGS}
    if options.get("paused") and options.get("wait"):
        raise ValueError("paused=True and wait=True do not go together: a paused map never finishes.")
    defaults = {"color": "label", "images": X.images} if isinstance(X, Example) else {}
    return defaults | options, {name: value for name, value in keywords.items() if name not in options}


def chosen_renderer(renderer: str, n: int, panels: int) -> str:
    """The renderer that draws, given the one asked for."""
    if renderer == "webgl" and n * panels > MOST_WEBGL_POINTS:
        raise ValueError(
            f"renderer='webgl' draws up to {MOST_WEBGL_POINTS:,} points, not {n * panels:,}. Use 'datashader'."
        )
    if renderer == "auto":
        return "webgl" if n <= WEBGL_ROWS and n * panels <= WEBGL_POINTS else "datashader"
    return renderer
