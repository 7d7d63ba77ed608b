"""What a view shows, with no widget in it: panels side by side in one scene."""

import threading
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from tugmap.analysis.islands import Islands, islands
from tugmap.data.columns import Column
from tugmap.io.text import TextEncoder
from tugmap.render.alignment import Turn, best_turn
from tugmap.render.coloring import plain_coloring
from tugmap.render.edges import graph_of
from tugmap.render.own_colors import Palette
from tugmap.render.pictures import Pictures
from tugmap.render.placement import Placement, place
from tugmap.render.scene import Scene
from tugmap.run.reports import Snapshot
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job
from tugmap.runtime.messages import unknown


@dataclass(eq=False)
class Panel:
    """One run, and what is known of its map. A view pauses the runs that it `owns` when it goes away."""

    title: str
    run: Run
    owned: bool = True
    snapshot: Snapshot | None = None  # as last arranged
    placement: Placement | None = None  # of that snapshot: turned, and so not the run's own coordinates
    turn: Turn = field(default_factory=Turn)
    curve: list[tuple[int, float]] = field(default_factory=list)  # recall by step
    scores: dict[str, float] = field(default_factory=dict)
    newcomers: tuple[Any, int, Floats] | None = None  # rows as given, the revision that they were placed in, and where
    islands: tuple[object, Islands] | None = None  # with what they depend on

    def spot(self, row: int) -> list[Any]:
        """A row with its place, or None for that if it is hidden. A browser that has the points finds it by the row."""
        place = None if self.placement is None else self.placement.positions[row]
        return [row, place.tolist() if place is not None and np.isfinite(place).all() else None]


class Board:
    """The panels of a view. Each is turned to face the same way as the first, and fitted on its own."""

    def __init__(
        self,
        panels: list[Panel],
        *,
        comparison: bool = False,
        columns: int | None = None,
        palette: Palette | None = None,
    ) -> None:
        self.panels, self.comparison, self.columns = panels, comparison, columns
        self.runs = [panel.run for panel in panels]
        self.dataset = self.runs[0].dataset
        self.scene = Scene(plain_coloring(self.dataset.n), graph=graph_of(self.dataset))
        self.color: Column | None = None  # what the scene is coloured by
        self.palette = palette or Palette()
        self.hover: dict[str, Column] | None = None  # by label; None for the data's own choice
        self.labels: Column | None = None  # the data's categories that it was coloured by last
        self.names: Column | str | None = None  # what is written on the maps
        self.pictures: Pictures | None = None
        self.springs = False
        self.held: Panel | None = None  # in which points are being dragged
        self._arranging = threading.Lock()

    @property
    def running(self) -> bool:
        """Whether any run is at work in the background."""
        return any(run.status.running for run in self.runs)

    @property
    def island_labels(self) -> Column | None:
        """What names islands: the categories that are written on the map, or the labels. Texts have their own words."""
        if isinstance(self.names, Column) and self.names.kind == "category":
            return self.names
        return None if isinstance(self.dataset.encoder, TextEncoder) else self.labels

    @property
    def given_labels(self) -> Column | None:
        """The labels, if they were given as values and so are not among the data's columns."""
        return None if self.labels is None or self.labels.name in self.dataset.metadata.columns else self.labels

    def panel(self, title: str | None) -> Panel:
        """The panel of this title, or the first."""
        for panel in self.panels:
            if title in (None, panel.title):
                return panel
        raise unknown("panel", str(title), [panel.title for panel in self.panels])

    def islands(self, panel: Panel, job: Job | None = None) -> Islands:
        """A panel's islands as they are now."""
        labels, known = self.island_labels, panel.islands
        key = panel.run.status.revision, self.dataset.metadata.annotations.revision, labels
        if known is None or known[0] != key:
            known = panel.islands = key, islands(panel.run, labels=labels, job=job)
        return known[1]

    def arrange(self) -> None:
        """Bring the panels' placements up to date. One that has not changed stays the same object."""
        with self._arranging:
            moving, reference = self.running, None
            for panel in self.panels:
                before = panel.snapshot
                if before is None or before.revision != panel.run.status.revision:
                    panel.snapshot = panel.run.snapshot()
                if panel.snapshot is None:
                    continue
                positions = shown_positions(panel.snapshot)
                if reference is None:
                    reference, turn = positions, Turn()
                elif panel is self.held:
                    turn = panel.turn  # or the map would turn away under the pointer
                else:
                    turn = best_turn(positions, reference, panel.turn if moving and before else None)
                if panel.snapshot is not before or turn != panel.turn:
                    panel.placement, panel.turn = place(turn.apply(positions)), turn

    def play(self) -> None:
        """Run on; or, if all have finished, from the start."""
        if all(run.status.finished for run in self.runs):
            self.restart()
        for run in self.runs:
            run.start()

    def pause(self) -> None:
        """Stop where they are."""
        for run in self.runs:
            run.pause()

    def step(self, steps: int) -> None:
        """Take a few steps in the background, or go back a few, and pause there."""
        for run in self.runs:
            if steps >= 0:
                run.start(steps=steps)
            elif run.status.ready:
                run.rewind(max(run.timeline.earliest, run.iteration + steps))

    def rewind(self, step: int) -> None:
        """Pause, and go to a step, or as near to it as each run has been."""
        if not isinstance(step, Integral) or step < 0:
            raise ValueError(f"A step is a whole number of 0 or more, not {step!r}.")
        self.pause()
        for run in self.runs:
            if run.method.iterative and run.status.ready:
                past = run.timeline
                run.rewind(min(max(int(step), past.earliest), past.furthest))

    def restart(self) -> None:
        """Go back to step 0. Runs that were paused half way stay paused."""
        for run in self.runs:
            if run.method.iterative:
                finished = run.status.finished
                run.restart()
                if finished:
                    run.start()

    def abandon(self) -> None:
        """Pause the runs that were made for this board."""
        for panel in self.panels:
            if panel.owned:
                panel.run.pause()


def shown_positions(snapshot: Snapshot) -> Floats:
    """NaN for the rows that have no place yet."""
    positions, placed = snapshot.positions, snapshot.placed
    return positions if placed is None else np.where(placed[:, None], positions, np.float32("nan"))
