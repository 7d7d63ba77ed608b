"""What the view's menus offer, and what choosing does."""

from typing import Any

from tugmap.data.columns import Column
from tugmap.export.files import FORMATS
from tugmap.model.captions import cut
from tugmap.model.coloring import map_colorings
from tugmap.model.panels import Message
from tugmap.model.view_model import ViewModel
from tugmap.render.scene import graph_of
from tugmap.view.overlays import has_springs
from tugmap.view.traits import ViewTraits

_LISTED = 60
MenuItem = tuple[str, str, Any]  # label, hint, value


class Menus:
    """The "color" menu sets the view's trait of that name; the "names" menu sets `names`, `edges` and `springs`."""

    def __init__(self, view: ViewTraits, model: ViewModel) -> None:
        self._view, self._model = view, model
        # Values from Python have no name by which to get them back, so an item's value is [their place here].
        self._given: list[tuple[str, Any]] = []

    def items_for(self, menu: str, query: str) -> Message:
        """The items that hold `query`: exact matches first, then those that start with it."""
        items = {"color": self._colors, "names": self._names, "export": _formats}[menu]()
        if wanted := query.strip().casefold():
            items = [item for item in items if wanted in item[0].casefold()]
            items.sort(key=lambda item: (item[0].casefold() != wanted, not item[0].casefold().startswith(wanted)))
        listed = [
            {"label": cut(label, 80), "hint": hint, "value": value, "chosen": self._is_chosen(menu, value)}
            for label, hint, value in items[:_LISTED]
        ]
        return {"items": listed, "omitted": len(items) - len(listed)}

    def choose(self, menu: str, value: Any) -> None:
        """Act on an item's value."""
        if isinstance(value, dict):
            setattr(self._view, value["toggle"], not getattr(self._view, value["toggle"]))
        else:
            self._given_items(menu)
            setattr(self._view, menu, self._given[value[0]][1] if isinstance(value, list) else value)

    def _given_items(self, menu: str) -> list[MenuItem]:
        """The menus offer whatever values were given as color, names or hover."""
        model, view = self._model, self._view
        hovered = [
            each for label, each in (model.encodings.hover or {}).items() if label not in model.dataset.metadata.columns
        ]
        offered = [("color", view.color), ("names", view.names), *(("hover", each) for each in hovered)]
        for keyword, values in offered:
            if not isinstance(values, str | int | None) and not any(values is known for _, known in self._given):
                self._given.append((keyword, values))
        places: dict[str, int] = {}
        for place, (keyword, values) in enumerate(self._given):
            if (menu, keyword) == ("names", "color") and values is not view.names:
                continue  # "by colour" says the same
            label = str(getattr(values, "name", "") or f"{keyword}, as given")
            if label not in places or not self._is_chosen(menu, [places[label]]):  # the newest, unless one is in use
                places[label] = place
        return [(label, "", [place]) for label, place in places.items()]

    def _is_chosen(self, menu: str, value: Any) -> bool:
        if menu == "export":
            return False
        if isinstance(value, dict):
            return bool(getattr(self._view, value["toggle"]))
        current = getattr(self._view, menu)
        if isinstance(value, list):
            return current is self._given[value[0]][1]
        return isinstance(current, str | None) and current == value

    def _colors(self) -> list[MenuItem]:
        metadata = self._model.dataset.metadata
        names = metadata.names()
        annotated = [each.name for each in [metadata.annotated()] if each]
        mapped = set(self._model.dataset.feature_names or ())
        leading = dict.fromkeys(
            [*annotated, *[name for name in metadata.columns if name not in mapped][: _LISTED // 2]]
        )
        return [
            ("none", "", None),
            *self._given_items("color"),
            *((name, "", name) for name in leading),
            *((title, "of the map", title) for title in map_colorings(self._model) if title not in names),
            *((name, "", name) for name in names if name not in leading),
        ]

    def _names(self) -> list[MenuItem]:
        columns = self._model.dataset.metadata.columns
        worded = [
            name
            for name, column in columns.items()
            if (column.kind in ("category", "text") if isinstance(column, Column) else column.dtype.kind in "OUST")
        ]
        toggles: list[MenuItem] = []
        if graph_of(self._model.dataset) is not None:
            toggles.append(("edges", "of the graph", {"toggle": "edges"}))
        if any(map(has_springs, self._model.runs)):
            toggles.append(("springs", "stretched or squeezed", {"toggle": "springs"}))
        return [
            ("no names", "", None),
            ("by colour", "", "auto"),
            ("islands", "found and named", "islands"),
            *toggles,
            *self._given_items("names"),
            *((name, "column", name) for name in worded),
        ]


def _formats() -> list[MenuItem]:
    return [(suffix, "", suffix) for suffix in FORMATS]
