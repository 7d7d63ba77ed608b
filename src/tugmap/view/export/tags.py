"""The names that a figure or a clip writes on a map: those of the view, and of the colours if no legend has them."""

from dataclasses import replace

import numpy as np

from tugmap.data.field import Field
from tugmap.render.anchors import Anchor, Anchors
from tugmap.render.coloring import FIRST_CODE
from tugmap.render.lettering import Lettering, Tag
from tugmap.runtime.arrays import Floats
from tugmap.view.board import Board, Panel
from tugmap.view.export.options import Chosen

_MOST_TAGS = 300


def names_by_color(board: Board, chosen: Chosen) -> bool | None:
    """Whether the colours are named on the map; None leaves it to the room. Other names of the view's come first."""
    return chosen.names if board.names in (None, "auto") or _names_its_colors(board) else False


def lettering(board: Board, panel: Panel, chosen: Chosen, by_color: bool) -> Lettering:
    """Annotations, and then the other names, the largest group first."""
    if chosen.names is False or panel.placement is None:
        return Lettering([], 0)
    if by_color:
        named = board.color
    elif board.names == "islands":
        named = board.islands(panel).as_field()
    else:
        named = board.names if isinstance(board.names, Field) else None
    tags: dict[str, Tag] = {}
    wanted: set[str] = set()
    for field in filter(None, (board.dataset.fields.annotated(), named)):
        colored = (field is named and by_color) or (field is board.names and _names_its_colors(board))
        categories = field.as_category()
        wanted.update(categories.levels[level] for level in np.unique(categories.values) if level >= 0)
        for level, row, size, _ in _anchors(categories, panel.placement.positions):
            text, code = categories.levels[level], FIRST_CODE + level if colored else None
            tags.setdefault(text, Tag(text, row, size / board.dataset.n, code))
    return Lettering(list(tags.values())[:_MOST_TAGS], len(wanted))


def _names_its_colors(board: Board) -> bool:
    names, color = board.names, board.color
    if not (isinstance(names, Field) and color is not None and names.kind == color.kind == "category"):
        return False
    return names.levels == color.levels and np.array_equal(names.values, color.values)


def _anchors(field: Field, positions: Floats) -> list[Anchor]:
    """Paper has room for more names than `Anchors` follows at once."""
    found: list[Anchor] = []
    while len(found) < _MOST_TAGS and (field.values >= 0).any() and (more := Anchors(field).find(positions)):
        found += more
        field = replace(field, values=np.where(np.isin(field.values, [each.level for each in more]), -1, field.values))
    return found
