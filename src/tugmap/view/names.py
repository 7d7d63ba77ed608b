"""The names on a map: of annotations, of clusters or islands, and of single points."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tugmap.analysis.islands import Islands
from tugmap.data.columns import Column
from tugmap.render.anchors import Anchor, Anchors
from tugmap.render.coloring import FIRST_CODE
from tugmap.render.picking import rows_within, thinned
from tugmap.render.placement import Placement, sample_rows
from tugmap.render.strongholds import with_strongholds
from tugmap.runtime.arrays import Ints
from tugmap.runtime.job import Job
from tugmap.view.board import Board, Panel
from tugmap.view.frames import Look, Message
from tugmap.view.images import image_url
from tugmap.view.text import cut

_LONGEST = 32
_MOST_POINT_NAMES, _POINT_SPACING = 600, 8  # pixels


def checked_names(board: Board, spec: Any) -> Column | str | None:
    """What `names=` asks for: "auto", "islands", a field, or None for no names."""
    if spec is None or spec is False:
        return None
    if isinstance(spec, str) and spec in ("auto", "islands"):
        return spec
    return board.dataset.metadata.resolve(spec)


class Namer:
    """Chooses one panel's names and the rows that they sit on. The browser leaves out those that would overlap."""

    def __init__(self, board: Board, panel: Panel) -> None:
        self._board, self._panel = board, panel
        self._anchors: WeakKeyDictionary[Column, Anchors] = WeakKeyDictionary()
        self._resting: WeakKeyDictionary[Placement, WeakKeyDictionary[Column, list[Anchor]]] = WeakKeyDictionary()
        self._annotated: tuple[int, Column | None] = (-1, None)
        self._islands: tuple[Islands, Column] | None = None
        self._means: dict[tuple[object, ...], str] = {}

    def names(self, look: Look, index: int, job: Job) -> list[Message]:
        """Most important first."""
        board = self._board
        if board.names is None or self._panel.placement is None:
            return []
        if board.names == "islands" and not self._panel.run.status.running:
            found = board.islands(self._panel, job)
            if self._islands is None or self._islands[0] is not found:
                self._islands, self._means = (found, found.as_field()), {}
        annotations, chosen = self._of_categories("annotation", look), self._field("chosen")
        if chosen is None or chosen.kind == "color":
            return annotations
        if chosen.kind != "category":
            return annotations + self._of_points(chosen, look, index)
        names = self._of_categories("chosen", look)
        taken = {name["text"] for name in names}
        return [name for name in annotations if name["text"] not in taken] + names

    def rows(self, group: str, level: int) -> Ints:
        """The rows that a name stands for."""
        field = self._field(group)
        return np.empty(0, np.intp) if field is None else np.flatnonzero(field.values == level)

    def _field(self, group: str) -> Column | None:
        board, fields = self._board, self._board.dataset.metadata
        if group == "annotation":
            if self._annotated[0] != fields.annotations.revision:
                self._annotated = fields.annotations.revision, fields.annotated()
            return self._annotated[1]
        if board.names == "islands":
            return self._islands[1] if self._islands else None
        if isinstance(board.names, Column):
            return board.names
        return board.labels if board.color is not None and board.color.kind == "number" else board.color

    def _of_categories(self, group: str, look: Look) -> list[Message]:
        board, field, placement = self._board, self._field(group), self._panel.placement
        if field is None or placement is None:
            return []
        only_gathered = group == "chosen" and board.names == "auto"
        pictured = group == "chosen" and board.names == "islands"
        anchors = self._placed(field, placement, repeated=not pictured)
        colored = board.color is not None and field.values is board.color.values  # a palette makes a new field
        return [
            self._name(field.levels[anchor.level], anchor.row, anchor.radius)
            | {
                "select": [group, anchor.level],
                "code": FIRST_CODE + anchor.level if colored else None,
                "picture": self._mean_image(field, anchor.level, look) if pictured else None,
            }
            for anchor in anchors
            if anchor.gathered or not only_gathered
        ]

    def _placed(self, field: Column, placement: Placement, repeated: bool) -> list[Anchor]:
        """A resting map's anchors are kept, since every move of the camera asks for them."""
        if field not in self._anchors:
            self._anchors[field] = Anchors(field)
        if self._panel.run.status.running:
            return self._anchors[field].find(placement.positions, moving=True)
        kept = self._resting.setdefault(placement, WeakKeyDictionary())
        if field not in kept:
            anchors = self._anchors[field].find(placement.positions)
            kept[field] = with_strongholds(field, placement.positions, anchors) if repeated else anchors
        return kept[field]

    def _of_points(self, field: Column, look: Look, index: int) -> list[Message]:
        assert self._panel.placement is not None
        positions = self._panel.placement.positions
        window = look.window(index, self._panel.placement)
        rows = thinned(
            positions, rows_within(positions, window), _POINT_SPACING * window.width / look.viewports[index].width
        )
        texts = ((field.text(row), row) for row in rows[:_MOST_POINT_NAMES].tolist())
        return [self._name(text, row, 0.0) for text, row in texts if text]

    def _name(self, text: str, row: int, radius: float) -> Message:
        line = cut(" ".join(text[: 4 * _LONGEST].split()), _LONGEST)
        name = {"text": line, "spot": self._panel.spot(row), "radius": radius}
        return name | {"select": None, "code": None, "picture": None}

    def _mean_image(self, field: Column, level: int, look: Look) -> str | None:
        if (pictures := self._board.pictures) is None:
            return None
        if (key := (level, pictures, look.theme)) not in self._means:
            rows = np.flatnonzero(field.values == level)
            self._means[key] = image_url(pictures.take(rows[sample_rows(len(rows))]).mean(axis=0), look.theme)
        return self._means[key]
