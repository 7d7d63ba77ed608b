"""What a view can be asked. The work is in tugmap.analysis; the desk also shows each answer in the side panel."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from tugmap.analysis.check import Evidence
from tugmap.analysis.explain import Explanation
from tugmap.analysis.export import to_anndata, to_frame
from tugmap.analysis.find import Matches
from tugmap.analysis.islands import Islands
from tugmap.analysis.neighbors import Neighborhood
from tugmap.analysis.rows import chosen_rows
from tugmap.runtime.arrays import Floats, Ints
from tugmap.settings import LiveSettings, Settings
from tugmap.view import marks, offshoots
from tugmap.view.board import Board, Panel
from tugmap.view.desk import Desk
from tugmap.view.presenter import Presenter

if TYPE_CHECKING:
    from tugmap.view.widget import View


class Verbs:
    """Part of View. `rows` is the selection by default, and `panel`, a title, is a comparison's first.

    Questions wait for a map that is still forming, so that Run All gets the same answers as a patient user.
    """

    _board: Board
    _desk: Desk
    _presenter: Presenter
    selection: Any

    def find(self, query: str, *, within: Any = None) -> Matches:
        """Select the rows whose ids, labels or texts hold every word of `query`, and fly to them."""
        self._settled(None)
        return self._desk.find(query, within=within)

    def neighbors(self, row: int, k: int = 10, *, panel: str | None = None) -> Neighborhood:
        """A row's nearest in the data and on the map, side by side. It opens the reading pane."""
        return self._desk.read(self._settled(panel), row, k=k)

    def check(self, rows: Any = None, *, panel: str | None = None, **options: Any) -> Evidence:
        """How well the data supports these rows as an island. The options are those of `analysis.check.check`."""
        return self._desk.check(self._settled(panel), self._rows(rows), **options)

    def explain(self, rows: Any = None, *, panel: str | None = None, **options: Any) -> Explanation:
        """What sets these rows apart, as effect sizes. The options are those of `analysis.explain.explain`."""
        return self._desk.explain(self._settled(panel), self._rows(rows), **options)

    def annotate(self, name: str | None, rows: Any = None) -> None:
        """Name rows; None takes their name away. Names belong to the data set, and show on the map."""
        self._desk.annotate(self._rows(rows), name)

    def islands(self, *, panel: str | None = None) -> Islands:
        """The map's islands, with their automatic names. `view.names = "islands"` shows them."""
        return self._board.islands(self._settled(panel))

    def remap(self, rows: Any = None, *, panel: str | None = None, **settings: Unpack[Settings]) -> View:
        """Open some rows as a map of their own, which keeps their ids, colours and annotations."""
        return self._open(offshoots.remapped(self, self._board, self._board.panel(panel), self._rows(rows), **settings))

    def rewind(self, step: int) -> None:
        """Pause, and take every panel to a step, or as near to it as its timeline goes."""
        self._board.rewind(step)

    def fork(self, **changes: Unpack[LiveSettings]) -> View:
        """Open a second view that runs on from this step, with these live settings changed."""
        return self._open(offshoots.forked(self, self._board, **changes))

    def place(self, new: Any, *, panel: str | None = None) -> Floats | None:
        """Mark where new rows fall, and return their positions in the run's coordinates. None removes the marks."""
        chosen = self._board.panel(panel)
        chosen.newcomers = None
        places = None if new is None else marks.place(chosen, new)
        self._presenter.refresh()
        return places

    def to_frame(self, labels: Any = None, *, panel: str | None = None, scores: bool = True) -> Any:
        """A pandas frame of coordinates, labels, annotations and per-point scores, under the input's index."""
        labels = self._board.given_labels if labels is None else labels
        return to_frame(self._board.panel(panel).run, labels, scores=scores)

    def to_anndata(self, adata: Any, key: str | None = None, *, panel: str | None = None, scores: bool = True) -> Any:
        """Write the map, its scores and the annotations into an AnnData, as scanpy would, and return it."""
        return to_anndata(self._board.panel(panel).run, adata, key, scores=scores)

    def export(self, path: str | PathLike[str], **options: Any) -> Any:
        """Write a page, a figure or a clip, as the suffix says. See docs/export.md."""
        from tugmap.view.export.files import export

        return export(self, path, **options)  # type: ignore[arg-type]

    def _rows(self, rows: Any) -> Ints:
        return chosen_rows(self._board.runs[0], self.selection if rows is None else rows)

    def _settled(self, title: str | None) -> Panel:
        panel = self._board.panel(title)
        panel.run.wait()
        return panel

    def _open(self, opening: offshoots.Opening) -> View:
        raise NotImplementedError
