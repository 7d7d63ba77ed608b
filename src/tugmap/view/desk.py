"""Put questions to the maps, and show the answers in the side panel."""

import itertools
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import numpy as np

from tugmap.analysis.annotate import annotate
from tugmap.analysis.check import Evidence, check
from tugmap.analysis.explain import Explanation, explain
from tugmap.analysis.find import Matches, find
from tugmap.analysis.neighbors import Neighborhood, neighbors
from tugmap.data.columns import Column
from tugmap.render.placement import bounds
from tugmap.runtime.arrays import Ints
from tugmap.runtime.job import Cancelled, Job
from tugmap.view import sheets, text
from tugmap.view.board import Board, Panel
from tugmap.view.frames import Message
from tugmap.view.hover import describe, picture_of, row_title, short_text, ties
from tugmap.view.presenter import Presenter
from tugmap.view.stream import Wire

TRAITS = ("_sheet", "_flight")

_desks: WeakSet["Desk"] = WeakSet()


class Desk:
    """Each method works on the caller's thread, on the map as it is now. `later` moves one to the background."""

    def __init__(self, board: Board, presenter: Presenter, wire: Wire, select: Callable[[Ints], None]) -> None:
        self._board, self._presenter, self._wire, self._select = board, presenter, wire, select
        self._flights = itertools.count()
        _desks.add(self)

    def later(self, work: Callable[[Job], object], meanwhile: Message | None = None) -> None:
        """Do this in place of the question before. An error becomes the answer."""

        def errand(job: Job) -> None:
            try:
                if meanwhile:
                    self._show(meanwhile | {"working": True}, job)
                work(job)
            except Cancelled:
                raise
            except Exception as error:
                reason = str(error) if isinstance(error, ValueError) else text.explain(error)
                self._show(sheets.sheet(meanwhile["title"] if meanwhile else "", [reason or ""], failed=True), job)

        self._presenter.errands["desk"].submit(errand)

    def dismiss(self) -> None:
        """Close the side panel, and stop work on its answer."""
        self._presenter.errands["desk"].cancel()
        self._show(None, None)

    def find(self, query: str, job: Job | None = None, **options: Any) -> Matches:
        """Select the matches and fly to them. What the view colours, names and hovers by is searched too."""
        board = self._board
        shown = [board.color, board.names, *(board.hover or {}).values()]
        also = [each for each in shown if isinstance(each, Column) and each.kind in ("category", "text")]
        # Not under `job`: the next keystroke cancels that, and would need the same folded texts.
        matches = find(board.runs[0], query, also=also, **options)
        if query.strip():
            self._show(self._dressed(sheets.of_matches(matches)), job)
            self._select(matches.rows)
            self._fly(matches.rows[: matches.exact or None])
        else:
            self._show(None, job)
        return matches

    def read(self, panel: Panel, row: int, job: Job | None = None, **options: Any) -> Neighborhood:
        """Show a row in full, with its neighbours."""
        board = self._board
        found, index = neighbors(panel.run, row, job=job, **options), board.panels.index(panel)
        board.arrange()
        info = describe(board, found.row, self._presenter.stream.look.theme, longest=20_000)
        shown = sheets.of_neighborhood(found, info | {"ties": ties(board, found, index)}, index)
        self._show(self._dressed(shown), job)
        return found

    def check(self, panel: Panel, rows: Any, job: Job | None = None, **options: Any) -> Evidence:
        """Weigh the evidence for a group of rows."""
        evidence = check(panel.run, rows, job=job, **{"labels": self._board.island_labels, **options})
        self._show(sheets.of_evidence(evidence), job)
        return evidence

    def explain(self, panel: Panel, rows: Any, job: Job | None = None, **options: Any) -> Explanation:
        """Say what sets rows apart."""
        explanation = explain(panel.run, rows, job=job, **{"labels": self._board.island_labels, **options})
        self._show(sheets.of_explanation(explanation), job)
        return explanation

    def annotate(self, rows: Any, name: str | None) -> None:
        """Name rows, in every view of this data and of its parts."""
        annotate(self._board.runs[0], rows, name)
        ledger = self._board.dataset.metadata.annotations.store
        for desk in list(_desks):
            if desk._board.dataset.metadata.annotations.store is ledger:
                desk._presenter.refresh()

    def _dressed(self, sheet: Message) -> Message:
        """Rows are listed as this view shows them: by its fields, and with their images."""
        for line in (line for listing in sheet["lists"] for line in listing["lines"]):
            row = line["command"]["row"]
            line["text"] = short_text(self._board, row)
            if "match" in line:  # the rows of one category would all read alike
                title = row_title(self._board.dataset, row)
                line["figure"] = "" if title in line["text"] else text.cut(title, 16)
            line["picture"] = picture_of(self._board, row, self._presenter.stream.look.theme)
        return sheet

    def _fly(self, rows: Ints) -> None:
        self._board.arrange()
        placements = [panel.placement for panel in self._board.panels]
        boxes = [bounds(each, np.asarray(rows)) if each else None for each in placements]
        self._wire.store("_flight", {"value": {"serial": next(self._flights), "boxes": boxes}})

    def _show(self, sheet: Message | None, job: Job | None) -> None:
        if job is not None:
            job.check()
        self._wire.store("_sheet", {"value": sheet})
