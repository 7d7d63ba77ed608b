"""Colourings that come from a map and not from the data, such as recall."""

from typing import NamedTuple

import numpy as np

from tugmap.analysis.colorings import coloring, coloring_names
from tugmap.data.columns import Column
from tugmap.runtime.job import Job
from tugmap.view.board import Board, Panel

_TEMPERATURE = "temperature"


class Measure(NamedTuple):
    """A value for each point of one panel's map."""

    panel: Panel
    name: str

    @property
    def live(self) -> bool:
        """Whether the run gives it at every step. The others are taken when the map rests."""
        return self.name == _TEMPERATURE

    def take(self, board: Board, job: Job) -> Column:
        """Its values now. The run must be ready."""
        run = self.panel.run
        if self.name == "island":
            return board.islands(self.panel, job).as_field()
        if not self.live:
            return coloring(run, self.name, job)
        snapshot = run.snapshot()
        assert snapshot is not None
        values = snapshot.point_values.get(self.name, np.full(run.dataset.n, np.nan))
        shown = True if snapshot.placed is None else snapshot.placed
        return Column(self.name, "number", np.where(shown, values * run.plan.unit, np.nan))


def measures(board: Board) -> dict[str, Measure]:
    """By title: "recall", or in a comparison "recall in UMAP"."""
    found = [
        Measure(panel, name)
        for panel in board.panels
        for name in [*coloring_names(panel.run), *[_TEMPERATURE] * (_TEMPERATURE in panel.run.dials)]
    ]
    return {f"{each.name} in {each.panel.title}" if board.comparison else each.name: each for each in found}


def find_measure(board: Board, spec: object) -> tuple[str, Measure] | None:
    """The measure that `color` names, if any. The data's own names win, and a bare name means the first panel's."""
    if not isinstance(spec, str):
        return None
    found = next((item for item in measures(board).items() if spec in (item[0], item[1].name)), None)
    return None if found is None or spec in board.dataset.metadata.names() else found
