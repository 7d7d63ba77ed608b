"""What the view's menus offer, and what choosing does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tugmap.data.field import Field
from tugmap.view.board import Board
from tugmap.view.frames import Message
from tugmap.view.measures import measures
from tugmap.view.springs import has_springs
from tugmap.view.text import cut

if TYPE_CHECKING:
    from tugmap.view.widget import View

_LISTED = 60
_GIVEN = ["given"]  # no name is a list

Item = tuple[str, str, Any]  # label, hint, value


class Menus:
    """The "color" menu sets the view's trait of that name; the "names" menu sets `names` and `springs`."""

    def __init__(self, view: View, board: Board) -> None:
        self._view, self._board = view, board
        self._given: dict[str, Any] = {}  # values from Python have no name by which to get them back

    def choices(self, menu: str, query: str) -> Message:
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
            self._view.springs = value["springs"]
        else:
            self._keep_given(menu)
            setattr(self._view, menu, self._given[menu] if value == _GIVEN else value)

    def _keep_given(self, menu: str) -> None:
        if not isinstance(current := getattr(self._view, menu), str | bool | None):
            self._given[menu] = current

    def _given_item(self, menu: str) -> list[Item]:
        self._keep_given(menu)
        return [(str(getattr(self._given[menu], "name", "") or "as given"), "", _GIVEN)] if menu in self._given else []

    def _is_chosen(self, menu: str, value: Any) -> bool:
        if isinstance(value, dict) or menu == "export":
            return menu != "export" and self._view.springs
        current = getattr(self._view, menu)
        return bool(value == (current if isinstance(current, str | bool | None) else _GIVEN))

    def _colors(self) -> list[Item]:
        fields = self._board.dataset.fields
        names = fields.names()
        annotated = [each.name for each in [fields.annotated()] if each]
        leading = dict.fromkeys([*annotated, *list(fields.columns)[: _LISTED // 2]])
        return [
            ("none", "", None),
            *self._given_item("color"),
            *((name, "", name) for name in leading),
            *((title, "of the map", title) for title in measures(self._board) if title not in names),
            *((name, "", name) for name in names if name not in leading),
        ]

    def _names(self) -> list[Item]:
        columns = self._board.dataset.fields.columns
        worded = [
            name
            for name, column in columns.items()
            if (column.kind in ("category", "text") if isinstance(column, Field) else column.dtype.kind in "OUST")
        ]
        springs: Item = ("springs", "stretched or squeezed", {"springs": not self._view.springs})
        return [
            ("no names", "", None),
            ("by colour", "", "auto"),
            ("islands", "found and named", "islands"),
            *[springs] * any(map(has_springs, self._board.runs)),
            *self._given_item("names"),
            *((name, "column", name) for name in worded),
        ]


def _formats() -> list[Item]:
    from tugmap.view.export.files import FORMATS

    return [(suffix, "", suffix) for suffix in FORMATS]
