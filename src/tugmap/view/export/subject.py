"""What is exported: a copy of the view that holds still, and that can be replayed without touching the user's runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tugmap.metrics.score import score
from tugmap.render.palette import Theme
from tugmap.render.placement import Placement
from tugmap.view.board import Board, Panel
from tugmap.view.captions import parked_text, scores_text
from tugmap.view.export.options import Chosen
from tugmap.view.report import SCORE_NAMES

if TYPE_CHECKING:
    from tugmap.view.widget import View


@dataclass(frozen=True, eq=False)
class Subject:
    """A board of forked runs, arranged. `theme` may be "auto"."""

    board: Board
    theme: str

    @classmethod
    def of(cls, view: View, chosen: Chosen) -> Subject:
        """The view as it is now."""
        live = view._board
        panels = [Panel(p.title, p.run.fork(), curve=p.curve, scores=p.scores) for p in live.panels]
        board = Board(panels, comparison=live.comparison, columns=live.columns, palette=live.palette)
        board.scene, board.color, board.hover = live.scene, live.color, live.hover
        board.names, board.labels = live.names, live.labels
        board.arrange()
        return cls(board, chosen.theme or (view.theme if chosen.suffix == ".html" else "light"))

    @property
    def ground(self) -> Theme:
        """The theme of a file that cannot follow its reader's."""
        return "dark" if self.theme == "dark" else "light"

    @property
    def placements(self) -> list[Placement]:
        """Each panel's map."""
        return [panel.placement for panel in self.board.panels if panel.placement]

    @property
    def notes(self) -> list[str]:
        """What a reader must know of all panels."""
        scene, notes = self.board.scene, parked_text(self.board.runs[0])
        if scene.graph is not None and scene.edges and (drawn := len(scene.edges.pairs)) < scene.graph.nnz // 2:
            notes.append(f"{drawn:,} of {scene.graph.nnz // 2:,} edges drawn")
        return notes


def scored(panel: Panel) -> list[str]:
    """A map's scores. A comparison has them already."""
    return scores_text(panel.scores or score(panel.run, panel.run.positions, only=SCORE_NAMES))


def untitled(panel: Panel, settings: dict[str, str]) -> list[str]:
    """The settings that a panel's title does not give."""
    return [text for text in settings.values() if text not in panel.title.split(", ")]
