"""How the data is shown in all panels, and how the keywords that say so are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tugmap.data.columns import Column
from tugmap.data.metadata import Metadata
from tugmap.render.colors import Palette
from tugmap.render.images import RowImages
from tugmap.render.scene import Scene
from tugmap.runtime.arrays import Ints
from tugmap.runtime.extras import is_a

_MOST_HOVERED = 12


@dataclass(frozen=True, eq=False)
class Encodings:
    """It never changes, so any thread can read one, and keeping one keeps the view's look."""

    scene: Scene  # the colours, the selection and the edges, as they are drawn
    color: Column | None = None  # what the scene is coloured by
    color_is_derived: bool = False  # from a map or the annotations, which it follows a moment later
    palette: Palette = field(default_factory=Palette)
    classes: Column | None = None  # the data's categories that it was coloured by last
    hover: dict[str, Column] | None = None  # by label; None for the data's own choice
    names: Column | str | None = None  # the labels on the maps: a column, "auto", "islands" or "annotation"
    given: Mapping[str, Column] = field(default_factory=dict)  # all values that were ever given to be shown, by name
    whole: tuple[Metadata, Ints] | None = None  # of a sub-map: the data that it is part of, and its rows there
    images: RowImages | None = None
    springs: bool = False
    theme: str = "auto"

    @property
    def text_columns(self) -> list[Column]:
        """The columns of `names` and `hover`."""
        return [each for each in (self.names, *(self.hover or {}).values()) if isinstance(each, Column)]


def check_theme(name: str, value: Any) -> str:
    """The name of a theme."""
    if not (isinstance(value, str) and value in ("auto", "light", "dark")):
        raise ValueError(f"{name} must be 'auto', 'light' or 'dark', not {value!r}.")
    return value


def color_specs(options: Mapping[str, Any]) -> list[Any]:
    """What a view is coloured by. A column of classes among these is no feature; nothing else shown changes a map."""
    return [options.get("color")]


def hover_specs(hover: Any, rows: int) -> dict[str, Any]:
    """Names or values by label, from a name, n values, a list of names, a frame, or a mapping to names or values."""
    specs = _specs(hover, rows)
    if len(specs) > _MOST_HOVERED:
        raise ValueError(
            f"hover takes up to {_MOST_HOVERED} fields, or one value for each of the {rows:,} rows, "
            f"but got {len(specs):,}."
        )
    return specs


def _specs(hover: Any, rows: int) -> dict[str, Any]:
    if isinstance(hover, Mapping) or is_a(hover, "pandas", "DataFrame"):
        return {str(label): spec for label, spec in hover.items()}
    if isinstance(hover, list | tuple) and len(hover) != rows and all(isinstance(name, str) for name in hover):
        return {name: name for name in hover}
    return {"": hover}


def same_values(one: Column | None, other: Column | None) -> bool:
    """Whether two columns hold the same values, whatever they are called."""
    if one is None or other is None or one.values is other.values:
        return (one is None) == (other is None)
    alike = (one.kind, one.levels) == (other.kind, other.levels)
    return alike and np.array_equal(one.values, other.values, equal_nan=one.kind == "number")
