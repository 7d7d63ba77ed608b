"""Change the colours and the selection, from any thread."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from tugmap.data.columns import Column
from tugmap.render.coloring import color_by, plain_coloring
from tugmap.render.own_colors import Palette, labelled
from tugmap.render.scene import Scene
from tugmap.runtime.job import Job
from tugmap.runtime.messages import unknown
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
        self._source: tuple[Column | None, bool] = None, False  # as `_show` got it
        self._measured: str | None = None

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
        board, fields = self._board, self._board.dataset.metadata
        with self._lock:
            if found := find_measure(board, spec):
                self._measured = found[1].name
                self._follow(lambda job: self._measure(*found, job))
                self._on_change()
                return
            field = None if spec is None else fields.resolve(spec)
            annotated = isinstance(spec, str) and (names := fields.annotated()) is not None and names.name == spec
            self._show(field, derived=annotated)
            self._follow(self._annotations if annotated else None)
            self._measured = None

    def use_palette(self, spec: Any) -> None:
        """Take what `palette=` takes. A list that is given while a number is shown is the scale for numbers."""
        with self._lock:
            field = None if self._measured else self._board.color
            numeric = self._measured not in (None, "island") or (field is not None and field.kind == "number")
            palette = Palette.of(spec, numeric)
            if palette.named and field is not None and not palette.named.keys() & set(field.levels):
                raise unknown("category", next(iter(palette.named)), field.levels)
            self._board.palette = palette
            self._show(*self._source)

    def label_hex_colors(self) -> None:
        """Look again for what hex colours stand for."""
        with self._lock:
            if self._source[0] is not None and self._source[0].kind == "color":
                self._show(*self._source)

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

    def _show(self, field: Column | None, derived: bool) -> None:
        source = field, derived
        if field is not None:
            field = self._board.palette.painted(labelled(field, self._labels()) if field.kind == "color" else field)
        coloring = (
            plain_coloring(self._board.dataset.n) if field is None else color_by(field, self._board.palette.scale)
        )
        self._board.color, self._source = field, source
        if not derived and (field is None or field.kind == "category"):
            self._board.labels = field
        self.restyle(coloring=coloring)

    def _labels(self) -> Iterator[Column]:
        board, fields = self._board, self._board.dataset.metadata
        yield from (each for each in (board.names, *(board.hover or {}).values()) if isinstance(each, Column))
        yield from map(fields.resolve, fields.columns)

    def _renew(self, key: object, take: Callable[[], Column | None], job: Job) -> bool:
        if key == self._taken:
            return False
        field = take()
        with self._lock:
            job.check()
            self._taken = key
            self._show(field, derived=True)
        return True

    def _annotations(self, job: Job) -> None:
        fields = self._board.dataset.metadata
        self._renew(fields.annotations.revision, fields.annotated, job)

    def _measure(self, title: str, measure: Measure, job: Job) -> float | None:
        board, status = self._board, measure.panel.run.status
        if not status.ready or (status.running and not measure.live):
            return None
        key = status.revision, board.dataset.metadata.annotations.revision
        renewed = self._renew(key, lambda: replace(measure.take(board, job), name=title), job)
        return _LIVE_SECONDS + _LIVE_SECONDS_A_ROW * board.dataset.n if renewed and status.running else None
