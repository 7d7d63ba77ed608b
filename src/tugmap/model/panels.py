"""One map of a view, and the part of it that is in sight."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tugmap.analysis.islands import Islands
from tugmap.model.titles import stated
from tugmap.render.colors import Theme
from tugmap.render.geometry import Box, MapGeometry, RigidTransform
from tugmap.run.optimizer import Snapshot
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats

Message = dict[str, Any]  # for the browser


@dataclass(eq=False)
class Panel:
    """One run, and what is known of its map. Only the ViewModel changes it."""

    name: str  # its title when it was opened, by which programs find it
    run: Run
    owned: bool = True  # by the view, which pauses the run when it goes away
    parts: dict[str, str] = field(default_factory=dict)  # of that title, each under the setting that it states, if any
    repeat: int = 1  # its number among the panels of one title
    snapshot: Snapshot | None = None  # as last arranged
    geometry: MapGeometry | None = None  # of that snapshot: aligned, and so not in the run's own coordinates
    transform: RigidTransform = field(default_factory=RigidTransform)
    curve: list[tuple[int, float]] = field(default_factory=list)  # recall by step
    scores: dict[str, float] = field(default_factory=dict)
    new_points: tuple[Any, int, Floats] | None = None  # rows as given, the revision that they were placed in, and where
    islands: tuple[object, Islands] | None = None  # with what they depend on

    @property
    def title_parts(self) -> list[str]:
        """The parts of its title, with the run's settings as they are now."""
        now = stated(self.run, {name: None for name in self.parts if name in self.run.dials})
        return list((self.parts | now).values()) or [self.name]

    @property
    def title(self) -> str:
        """What is written over the map."""
        return ", ".join(self.title_parts) + (f" ({self.repeat})" if self.repeat > 1 else "")

    def forked(self, **changes: Any) -> "Panel":
        """A panel with a fork of the run, in which these live settings are changed."""
        return Panel(self.name, self.run.fork(**changes), parts=self.parts, repeat=self.repeat)

    def point(self, row: int) -> list[Any]:
        """A row with its place, or None for that if it is hidden. A browser that has the points finds it by the row."""
        place = None if self.geometry is None else self.geometry.positions[row]
        return [row, place.tolist() if place is not None and np.isfinite(place).all() else None]


class PanelViewport(NamedTuple):
    """A panel's size in CSS pixels, and what it shows; no window while the camera follows the map."""

    width: float
    height: float
    window: Box | None = None

    def in_sight(self, geometry: MapGeometry) -> Box:
        """The part of a map that it shows."""
        return self.window or geometry.box.widened(self.width / self.height)


@dataclass(frozen=True)
class Viewport:
    """How the browser is looking at the panels. A busy kernel cannot hear, and draws by the defaults."""

    panels: tuple[PanelViewport, ...]
    ratio: float = 1.0
    theme: Theme = "light"
    highlight: tuple[int, ...] = ()
    navigating: bool = False  # the user is panning or zooming


def shown_positions(snapshot: Snapshot) -> Floats:
    """NaN for the rows that have no place yet."""
    positions, placed = snapshot.positions, snapshot.placed
    return positions if placed is None else np.where(placed[:, None], positions, np.float32("nan"))
