"""What the view's menus offer, and what choosing does."""

from typing import Any

from tugmap.analysis.features import unmapped_columns
from tugmap.data.columns import Column
from tugmap.export.files import FORMATS
from tugmap.export.html import shared_columns
from tugmap.export.options import VIDEOS
from tugmap.model.captions import cut
from tugmap.model.encodings import same_values
from tugmap.model.fields import Field, Fields, Kind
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
        self._view, self._model, self._fields = view, model, Fields(model)

    def items_for(self, menu: str, query: str) -> Message:
        """The items that hold `query`: exact matches first, then those that start with it."""
        menus = {"color": self._colors, "names": self._names, "export": self._formats, "fields": self._shareable}
        items = menus[menu]()
        if wanted := query.strip().casefold():
            items = [item for item in items if wanted in item[0].casefold()]
            items.sort(key=lambda item: (item[0].casefold() != wanted, not item[0].casefold().startswith(wanted)))
        listed = [
            {
                "label": cut(label, 80),
                "hint": hint,
                "value": self._fields.spec(value) if isinstance(value, Field) else value,
                "chosen": self._is_chosen(menu, value),
            }
            for label, hint, value in items[:_LISTED]
        ]
        return {"items": listed, "omitted": len(items) - len(listed)}

    def choose(self, menu: str, value: Any) -> None:
        """Act on an item's value."""
        if isinstance(value, dict):
            setattr(self._view, value["toggle"], not getattr(self._view, value["toggle"]))
        else:
            setattr(self._view, menu, value)

    def _is_chosen(self, menu: str, value: Any) -> bool:
        if menu not in ("color", "names"):
            return menu == "fields" and value is None
        if isinstance(value, dict):
            return bool(getattr(self._view, value["toggle"]))
        current = getattr(self._view, menu)
        if isinstance(current, str | None):
            return bool(current == (self._fields.spec(value) if isinstance(value, Field) else value))
        shown, is_given = getattr(self._model.encodings, menu), isinstance(value, Field) and value.kind == "given"
        return is_given and isinstance(shown, Column) and same_values(shown, self._fields.column(value))

    def _items(self, kind: Kind, hint: str = "", names: list[str] | None = None) -> list[MenuItem]:
        return [(name, hint, Field(kind, name)) for name in (self._fields.names(kind) if names is None else names)]

    def _colors(self) -> list[MenuItem]:
        dataset = self._model.dataset
        leading = unmapped_columns(dataset)[: _LISTED // 2]
        return [
            ("none", "", None),
            *self._items("given"),
            *(self._items("annotation") if dataset.metadata.annotated() else []),
            *self._items("column", names=leading),
            *self._items("map", "of the map"),
            *self._items("column", names=[name for name in dataset.metadata.columns if name not in leading]),
            *self._items("feature", self._fields.feature_noun),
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
            *self._items("given"),
            *((name, "column", f"column:{name}" if name in ("auto", "islands") else name) for name in worded),
        ]

    def _formats(self) -> list[MenuItem]:
        zoomed = any(seen.window for seen in self._model.viewport.panels)
        stills = [suffix for suffix in FORMATS if zoomed and suffix not in VIDEOS]
        return [
            *((each, "as zoomed" if each in stills else "", {"suffix": each, "whole": False}) for each in FORMATS),
            *((each, "whole map", {"suffix": each, "whole": True}) for each in stills),
        ]

    def _shareable(self) -> list[MenuItem]:
        """What a page holds in any case, which has no value, and then what it can hold besides."""
        dataset, islands = self._model.dataset, self._model.encodings.names == "islands"
        # Finding the islands of a map that moves would hold up the kernel.
        shared = shared_columns(self._model.copy(names=None) if islands else self._model)
        shown = dict.fromkeys([*(label or "as given" for label, _ in shared), *(["island"] if islands else [])])
        given = self._model.encodings.given
        others = [name for name in given if not any(same_values(given[name], each) for _, each in shared)]
        columns = dict.fromkeys([*unmapped_columns(dataset), *dataset.metadata.columns])
        return [
            *((label, "shown", None) for label in shown),
            *self._items("given", names=others),
            *self._items("column", names=[name for name in columns if name not in dict(shared)]),
        ]
