"""Change the colours and the selection, from any thread."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tugmap.data.field import Field
from tugmap.render.coloring import color_by, plain_coloring
from tugmap.render.scene import Scene
from tugmap.runtime.job import Job
from tugmap.view import frames
from tugmap.view.board import Board
from tugmap.view.measures import Measure, find_measure
from tugmap.view.stream import Stream, Wire

_LIVE_SECONDS, _LIVE_SECONDS_A_ROW = 0.12, 5e-6
_RESTLESS_SECONDS = 0.2


def edges(scene: Scene) -> frames.Message:
    """A graph's edges, which go to the browser with the selection since they depend on it."""
    shown = scene.edges
    return {"edges": shown and {"pairs": shown.pairs.tobytes(), "opacity": shown.opacity}}


class Styler:
    """Owns the board's scene. Colours that depend on the map, or on the annotations, are kept up to date by `tick`."""

    def __init__(self, board: Board, stream: Stream, wire: Wire, on_change: Callable[[], None]) -> None:
        self._board, self._stream, self._wire, self._on_change = board, stream, wire, on_change
        self._lock = threading.RLock()
        self._refresh: Callable[[Job], float | None] | None = None
        self._job = Job(1)
        self._taken: object = None

    def restyle(self, **changes: Any) -> None:
        """Change parts of the scene, and send it. With no changes, send it to a new renderer."""
        with self._lock:
            scene = self._board.scene = replace(self._board.scene, **changes)
            if "coloring" in changes or not changes:
                self._wire.store("_paint", frames.paint(scene, self._stream.encoder))
            if "coloring" not in changes:
                self._wire.store("_selected", frames.selected(scene, self._stream.encoder) | edges(scene))
        self._on_change()

    def color(self, spec: Any) -> None:
        """Colour by what `color=` takes."""
        board, fields = self._board, self._board.dataset.fields
        with self._lock:
            if found := find_measure(board, spec):
                self._follow(lambda job: self._measure(*found, job))
                self._on_change()
                return
            field = None if spec is None else fields.resolve(spec)
            annotated = isinstance(spec, str) and (names := fields.annotated()) is not None and names.name == spec
            self._show(field, derived=annotated)
            self._follow(self._annotations if annotated else None)

    def tick(self) -> float | None:
        """Returns the seconds until the next tick, or None if the colours are up to date."""
        with self._lock:
            refresh, job = self._refresh, self._job
        wait = refresh(job) if refresh else None
        # Waiting absorbs the pokes of a moving map, which would otherwise wake the thread at every step.
        return _RESTLESS_SECONDS if wait is None and self._board.running else wait

    def cancel(self) -> None:
        """Stop the measurement in progress."""
        self._follow(self._refresh)

    def _follow(self, refresh: Callable[[Job], float | None] | None) -> None:
        self._job.cancelled = True
        self._refresh, self._job, self._taken = refresh, Job(self._board.runs[0].settings.threads), None

    def _show(self, field: Field | None, derived: bool) -> None:
        coloring = plain_coloring(self._board.dataset.n) if field is None else color_by(field)
        self._board.color = field
        if not derived and (field is None or field.kind == "category"):
            self._board.labels = field
        self.restyle(coloring=coloring)

    def _renew(self, key: object, take: Callable[[], Field | None], job: Job) -> bool:
        if key == self._taken:
            return False
        field = take()
        with self._lock:
            job.check()
            self._taken = key
            self._show(field, derived=True)
        return True

    def _annotations(self, job: Job) -> None:
        fields = self._board.dataset.fields
        self._renew(fields.annotations.revision, fields.annotated, job)

    def _measure(self, title: str, measure: Measure, job: Job) -> float | None:
        board, status = self._board, measure.panel.run.status
        if not status.ready or (status.running and not measure.live):
            return None
        key = status.revision, board.dataset.fields.annotations.revision
        renewed = self._renew(key, lambda: replace(measure.take(board, job), name=title), job)
        return _LIVE_SECONDS + _LIVE_SECONDS_A_ROW * board.dataset.n if renewed and status.running else None
