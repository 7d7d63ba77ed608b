"""The names that a figure or a clip writes on a map: those of the view, and of the colours if no legend has them."""

from dataclasses import replace

import numpy as np

from tugmap.data.columns import Column
from tugmap.render.anchors import Anchor, Anchors
from tugmap.render.coloring import FIRST_CODE
from tugmap.render.lettering import Lettering, Tag
from tugmap.render.picking import thinned
from tugmap.render.placement import Placement
from tugmap.render.strongholds import with_strongholds
from tugmap.runtime.arrays import Floats, Ints
from tugmap.view.board import Board, Panel
from tugmap.view.export.options import Chosen

_MOST_TAGS = 300


def names_by_color(board: Board, chosen: Chosen) -> bool | None:
    """Whether the colours are named on the map; None leaves it to the room. Other names of the view's come first."""
    if isinstance(board.names, Column) and same_field(board.names, board.color):
        return chosen.names is not False
    return chosen.names if board.names in (None, "auto") else False


def lettering(board: Board, panel: Panel, chosen: Chosen, by_color: bool) -> Lettering:
    """Annotations, and then the other names, the largest group first."""
    if chosen.names is False or panel.placement is None:
        return Lettering([], 0)
    if by_color:
        named = board.color
    elif board.names == "islands":
        named = board.islands(panel).as_field()
    else:
        named = board.names if isinstance(board.names, Column) else None
    tags, wanted = [], 0
    annotated = board.dataset.metadata.annotated()
    # A map that is coloured by its annotations names them once.
    for field in filter(None, (None if same_field(annotated, named) else annotated, named)):
        found = _of_groups if field.kind == "category" or by_color else _of_points
        more, count = found(field.as_category(), panel.placement)
        colored = field is named and same_field(field, board.color)
        tags += [tag if colored else tag._replace(code=None) for tag in more]
        wanted += count
    return Lettering(tags[:_MOST_TAGS], wanted)


def _of_groups(field: Column, placement: Placement) -> Lettering:
    positions, tags = placement.positions, []
    anchors = _anchors(field, positions)
    for index, (level, row, size, *_) in enumerate(with_strongholds(field, positions, anchors)):
        again = index >= len(anchors)
        middle = row if again else _thickest(positions, np.flatnonzero(field.values == level), row)
        tags.append(Tag(field.levels[level], middle, size / len(positions), FIRST_CODE + level, again))
    return Lettering(tags, len(np.unique(field.values[field.values >= 0])))


def _of_points(field: Column, placement: Placement) -> Lettering:
    """Where points crowd, only some are named."""
    rows = np.flatnonzero((field.values >= 0) & np.isfinite(placement.positions[:, 0]))
    spaced = rows
    for across in (80, 40, 20, 12):
        if len(spaced) > _MOST_TAGS / 2:
            spaced = thinned(placement.positions, rows, max(placement.box.width, placement.box.height) / across)
    return Lettering([Tag(field.text(row), row, 0, None) for row in spaced.tolist()], len(rows))


def same_field(one: Column | None, other: Column | None) -> bool:
    """Whether two fields hold the same values, whatever they are called."""
    if one is None or other is None or one is other:
        return one is other
    alike = (one.kind, one.levels) == (other.kind, other.levels)
    return alike and np.array_equal(one.values, other.values, equal_nan=one.kind == "number")


def _thickest(positions: Floats, members: Ints, row: int) -> int:
    """An anchor is chosen from a few rows, for speed. This moves it to where the members around it lie thickest."""
    points = positions.view(np.complex64)[:, 0]
    apart = np.abs(points[members] - points[row])
    around = members[apart <= 2.5 * np.nanquantile(apart, 1 / 3)]
    around = around[:: 1 + len(around) // 300]
    gaps = np.sort(np.abs(points[around, None] - points[around]))
    return int(around[gaps[:, : 2 + len(around) // 2].sum(axis=1).argmin()])


def _anchors(field: Column, positions: Floats) -> list[Anchor]:
    """Paper has room for more names than `Anchors` follows at once."""
    found: list[Anchor] = []
    while len(found) < _MOST_TAGS and (field.values >= 0).any() and (more := Anchors(field).find(positions)):
        found += more
        field = replace(field, values=np.where(np.isin(field.values, [each.level for each in more]), -1, field.values))
    return found
