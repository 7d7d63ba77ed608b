"""The one owner of what a view shows."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any
from weakref import WeakSet

import numpy as np

from tugmap.analysis.islands import Islands, islands
from tugmap.analysis.selection import annotate, check_name, chosen_rows
from tugmap.data.columns import Column
from tugmap.io.text import text_columns
from tugmap.model.encodings import Encodings
from tugmap.model.panels import Panel, PanelViewport, Viewport, shown_positions
from tugmap.model.titles import GridTitle, grid_titles
from tugmap.model.undo import UndoHistory, annotation_memento, run_memento
from tugmap.render.colors import plain_coloring
from tugmap.render.geometry import MapGeometry, RigidTransform, align_to, geometry_of, thinned
from tugmap.render.scene import Scene, graph_of
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.job import Job
from tugmap.runtime.messages import unknown

_PINS_ACROSS = 24
_models: WeakSet["ViewModel"] = WeakSet()
_models_lock = threading.Lock()


class ViewModel:
    """Panels of one data set, each aligned to the first, and the encodings that they share.

    Any thread may read it. All changes go through its methods, which replace values and never change one in place.
    `on_change` is called after each change of the encodings or the annotations, never by two threads at once.
    """

    def __init__(
        self, panels: list[Panel], *, comparison: bool = False, columns: int | None = None, **encodings: Any
    ) -> None:
        self.panels, self.comparison, self.columns = panels, comparison, columns
        self.runs = [panel.run for panel in panels]
        self.dataset = self.runs[0].dataset
        if "scene" not in encodings:
            encodings["scene"] = Scene(plain_coloring(self.dataset.n), graph=graph_of(self.dataset))
        self.encodings = Encodings(**encodings)
        self.viewport = Viewport((PanelViewport(360, 330) if comparison else PanelViewport(760, 560),) * len(panels))
        self.held: Panel | None = None  # in which points are being dragged
        self.history = UndoHistory()
        self.on_change: Callable[[], None] = lambda: None
        self._lock, self._arranging = threading.RLock(), threading.Lock()
        with _models_lock:
            _models.add(self)

    def copy(self, panels: list[Panel] | None = None, viewport: Viewport | None = None, **changes: Any) -> "ViewModel":
        """A model that looks like this one but for `changes`, of these panels or others. Nothing listens to it.

        Without a `viewport` it shows the whole maps, with nothing picked in the legend.
        """
        encodings = vars(self.encodings) | changes
        copy = ViewModel(panels or self.panels, comparison=self.comparison, columns=self.columns, **encodings)
        copy.viewport = viewport or copy.viewport
        return copy

    @property
    def scene(self) -> Scene:
        """The colours, the selection and the edges."""
        return self.encodings.scene

    @property
    def geometries(self) -> list[MapGeometry]:
        """The maps of the panels that have one yet, as last arranged."""
        return [panel.geometry for panel in self.panels if panel.geometry]

    @property
    def grid_titles(self) -> list[GridTitle] | None:
        """For a grid of two settings, each panel's title in three parts."""
        whole = self.columns and len(self.panels) > self.columns and len(self.panels) % self.columns == 0
        return grid_titles([panel.title_parts for panel in self.panels], self.columns or 1) if whole else None

    @property
    def running(self) -> bool:
        """Whether any run is at work in the background."""
        return any(run.status.running for run in self.runs)

    @property
    def island_classes(self) -> Column | None:
        """What names islands: the categories that are written on the map, or the classes. Texts have their words."""
        names = self.encodings.names
        if isinstance(names, Column) and names.kind == "category":
            return names
        return None if text_columns(self.dataset) else self.encodings.classes

    @property
    def shows_islands(self) -> bool:
        """Whether the islands' names are on the maps or in the legend."""
        encodings, color = self.encodings, self.encodings.color
        in_legend = encodings.color_is_derived and color is not None and color.name.startswith("island")
        return in_legend or encodings.names == "islands"

    def panel(self, title: str | None) -> Panel:
        """The panel of this title, as it was at first or as it is now; or the first panel."""
        found = {panel.title: panel for panel in self.panels} | {panel.name: panel for panel in self.panels}
        if title is not None and title not in found:
            raise unknown("panel", str(title), list(found))
        return self.panels[0] if title is None else found[title]

    def pinned(self, panel: Panel) -> Ints:
        """A panel's pinned rows. Rows that are being dragged are pinned too, but only for the while."""
        return panel.run.pinned if panel.run.status.edited and self.held is not panel else np.empty(0, np.intp)

    def shown_pins(self, panel: Panel) -> list[int]:
        """Some of the pinned rows. A pin for every point of a cluster would hide it."""
        if (geometry := panel.geometry) is None:
            return []
        rows, spacing = self.pinned(panel), max(geometry.box.width, geometry.box.height) / _PINS_ACROSS
        return list(map(int, thinned(geometry.positions, rows[np.isfinite(geometry.positions[rows, 0])], spacing)))

    def update(self, **changes: Any) -> None:
        """Replace some of the encodings, or of their scene's parts."""
        of_scene = {name: changes.pop(name) for name in changes.keys() & Scene.__dataclass_fields__.keys()}
        with self._lock:
            before = self.encodings
            scene = replace(before.scene, **of_scene) if of_scene else before.scene
            if scene.coloring is not before.scene.coloring:  # as the legend forgets its pick
                self.viewport = replace(self.viewport, highlight=())
            self.encodings = replace(before, scene=scene, **changes)
            self.on_change()

    def select(self, mask: Array | None) -> None:
        """Choose rows, and dim the rest. Every change of the selection comes through here."""
        self.update(selected=mask if mask is not None and mask.any() else None, dims_rest=True)

    def annotate(self, rows: Any, name: str | None) -> None:
        """Name rows, in every view of this data and of its parts."""
        rows, name = chosen_rows(self.runs[0], rows), check_name(name)
        # Panels that read the data differently each have a data set, and so names, of their own.
        with self.history.together():
            for run in {run.dataset.metadata.annotations.store: run for run in self.runs}.values():
                capture = partial(annotation_memento, run.dataset, rows, self._show_names)
                self.history.record("the naming", object(), capture)
                annotate(run, rows, name)
        self._show_names()

    def _show_names(self) -> None:
        with _models_lock:
            models = list(_models)
        stores = {run.dataset.metadata.annotations.store for run in self.runs}
        for model in models:
            if model.dataset.metadata.annotations.store in stores:
                model.update()

    def set_viewport(self, viewport: Viewport) -> None:
        """Note what the browser has in sight."""
        self.viewport = viewport

    def set_held(self, panel: Panel | None) -> None:
        """Note the panel in which points are being dragged."""
        self.held = panel

    def set_scores(self, panel: Panel, scores: dict[str, float]) -> None:
        """Note the scores of a comparison's panel."""
        panel.scores = scores

    def set_curve(self, panel: Panel, curve: list[tuple[int, float]]) -> None:
        """Note a panel's recall by step."""
        panel.curve = curve

    def place(self, panel: Panel, new: Any) -> Floats | None:
        """Place new rows in a panel's map, and keep them to be shown. None takes them away."""
        panel.new_points = None
        if new is None:
            return None
        places = panel.run.place(new)
        panel.new_points = new, panel.run.status.revision, places
        return places

    def new_places(self, panel: Panel) -> Floats | None:
        """Where a panel's new rows are. They are hidden while the map moves, and placed again when it rests."""
        status, known = panel.run.status, panel.new_points
        if known is None or status.running:
            return None
        given, revision, places = known
        if revision != status.revision:
            places = panel.run.place(given)
            with self._lock:
                if panel.new_points is known:
                    panel.new_points = given, panel.run.status.revision, places
        return places

    def islands(self, panel: Panel, job: Job | None = None) -> Islands:
        """A panel's islands as they are now."""
        classes, known = self.island_classes, panel.islands
        key = panel.run.status.revision, self.dataset.metadata.annotations.revision, classes
        if known is None or known[0] != key:
            known = panel.islands = key, islands(panel.run, labels=classes, job=job)
        return known[1]

    def arrange(self) -> None:
        """Bring the panels' geometry up to date. One that has not changed stays the same object."""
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
                    reference, transform = positions, RigidTransform()
                elif panel is self.held:
                    transform = panel.transform  # or the map would turn away under the pointer
                else:
                    transform = align_to(positions, reference, panel.transform if moving and before else None)
                if panel.snapshot is not before or transform != panel.transform:
                    panel.geometry, panel.transform = geometry_of(transform.apply(positions)), transform

    def play(self) -> None:
        """Run on; or, if all have finished, replay their timelines, which end in the same maps."""
        if all(run.status.finished for run in self.runs):
            with self.history.together():  # a run that was saved on another machine may end elsewhere
                for run in self.runs:
                    if run.method.iterative:
                        self.history.record("the replay", run, partial(run_memento, run))
            self.rewind(0)
        for run in self.runs:
            run.start()

    def pause(self) -> None:
        """Stop where they are."""
        for run in self.runs:
            run.pause()

    def pause_owned(self) -> None:
        """Pause the runs that were made for this view."""
        for panel in self.panels:
            if panel.owned:
                panel.run.pause()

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
        with self.history.together():
            for run in self.runs:
                if run.method.iterative:
                    finished = run.status.finished
                    run.restart()
                    if finished:
                        run.start()
