"""The keywords that say how a map is shown, declared and checked once for `watch` and `compare`."""

import difflib
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Literal, TypedDict

from tugmap.data.dataset import Example
from tugmap.settings import Settings

Renderer = Literal["auto", "webgl", "datashader"]

# WebGL needs every point in every frame. Past these, a picture is the cheaper thing to send.
WEBGL_ROWS, WEBGL_POINTS = 300_000, 1_000_000
MOST_WEBGL_POINTS = 5_000_000


class ViewOptions(TypedDict, total=False):
    """How the maps are shown."""

    color: Any
    """A column's name, or one value for each row: categories, numbers or hex colours. Or "recall" and the like."""
    palette: Any
    """A mapping from categories to colours, or a list of colours: for the categories in turn, or a number's scale."""
    hover: Any
    """What the tooltip shows: a name, a list of names, n values, a frame of them, or a mapping from labels to those."""
    names: Any
    """What is written on the map: "auto" for the colour's categories, "islands", a column, n values, or None."""
    images: Any
    """The shape of a row as an image, such as (28, 28), or an array of n images. False hides those of signatures."""
    edges: bool
    """False hides the edges of a graph."""
    springs: bool
    """Draw the shortest springs of a spring method, on up to 2,000 rows."""
    renderer: Renderer
    """By default "webgl" up to 300,000 rows and a million points in all panels, and "datashader" beyond."""
    speed: float
    """How fast the run is shown: 1 by default, and `math.inf` for flat out."""
    theme: Literal["auto", "light", "dark"]
    """By default the notebook's."""
    height: int | None
    """The height of a map in pixels. By default it suits the width."""
    show_repulsion: bool
    """Show the effective repulsion, n / (exaggeration Z)."""
    paused: bool
    """Prepare, show the start, and wait for Play."""
    wait: bool
    """Return only when the maps have finished. By default, only under a batch runner and in Colab."""
    show: bool
    """False keeps the view from showing itself, for one that goes into a box of widgets."""


class Keywords(Settings, ViewOptions, total=False):
    """All keywords of `watch` and `compare`."""


def split(X: Any, keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Separate the view's options from the runs' settings. An Example brings its own colours and images."""
    known = list(Keywords.__annotations__)
    for name in keywords.keys() - set(known):
        close = difflib.get_close_matches(name, known, n=1)
        if close and close[0] in ViewOptions.__annotations__:
            raise ValueError(f"There is no setting {name!r}. Did you mean {close[0]!r}?")
    options = {name: value for name, value in keywords.items() if name in ViewOptions.__annotations__}
    if options.get("paused") and options.get("wait"):
        raise ValueError("paused=True and wait=True do not go together: a paused map never finishes.")
    defaults = {"color": "label", "images": X.images} if isinstance(X, Example) else {}
    return defaults | options, {name: value for name, value in keywords.items() if name not in options}


def chosen_renderer(renderer: Any, n: int, panels: int) -> str:
    """The renderer that draws, given the one asked for."""
    if not (isinstance(renderer, str) and renderer in ("auto", "webgl", "datashader")):
        raise ValueError(f"renderer must be 'auto', 'webgl' or 'datashader', not {renderer!r}.")
    if renderer == "webgl" and n * panels > MOST_WEBGL_POINTS:
        raise ValueError(
            f"renderer='webgl' draws up to {MOST_WEBGL_POINTS:,} points, not {n * panels:,}. Use 'datashader'."
        )
    if renderer == "auto":
        return "webgl" if n <= WEBGL_ROWS and n * panels <= WEBGL_POINTS else "datashader"
    return renderer


def checked_speed(speed: Any) -> float:
    """The speed as a float."""
    if not (isinstance(speed, Real) and float(speed) >= 0.01):
        raise ValueError(f"speed must be a number of 0.01 or more, or math.inf for flat out, not {speed!r}.")
    return float(speed)


def checked_theme(theme: Any) -> str:
    """The theme's name."""
    if not (isinstance(theme, str) and theme in ("auto", "light", "dark")):
        raise ValueError(f"theme must be 'auto', 'light' or 'dark', not {theme!r}.")
    return theme


def checked_height(height: Any) -> int | None:
    """The height in pixels."""
    if height is not None and not (isinstance(height, Integral) and 80 <= int(height) <= 2000):
        raise ValueError(f"height must be a whole number of pixels from 80 to 2,000, not {height!r}.")
    return None if height is None else int(height)
