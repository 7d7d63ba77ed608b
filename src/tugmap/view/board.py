"""What a view shows, with no widget in it: panels side by side in one scene."""

import threading
from dataclasses import dataclass, field

import numpy as np

from tugmap.data.field import Field
from tugmap.render.alignment import Turn, best_turn
from tugmap.render.coloring import plain_coloring
from tugmap.render.placement import Placement, place
from tugmap.render.scene import Scene
from tugmap.run.reports import Snapshot
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats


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


class Board:
    """The panels of a view. Each is turned to face the same way as the first, and fitted on its own."""

    def __init__(self, panels: list[Panel], *, comparison: bool = False, columns: int | None = None) -> None:
        self.panels, self.comparison, self.columns = panels, comparison, columns
        self.runs = [panel.run for panel in panels]
        self.dataset = self.runs[0].dataset
        self.scene = Scene(plain_coloring(self.dataset.n))
        self.color: Field | None = None  # what the scene is coloured by
        self.hover: dict[str, Field] | None = None  # by label; None for the data's own choice
        self._arranging = threading.Lock()

    @property
    def running(self) -> bool:
        """Whether any run is at work in the background."""
        return any(run.status.running for run in self.runs)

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
                positions = _shown(panel.snapshot)
                if reference is None:
                    reference, turn = positions, Turn()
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


def _shown(snapshot: Snapshot) -> Floats:
    positions, placed = snapshot.positions, snapshot.placed
    return positions if placed is None else np.where(placed[:, None], positions, np.float32("nan"))
