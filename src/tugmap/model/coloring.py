"""Colour a model by a column of the data, by the annotations, or by a value of the map itself, such as recall."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tugmap.data.columns import Column
from tugmap.model.fields import Fields, Measure
from tugmap.model.view_model import ViewModel
from tugmap.render.colors import Palette, color_by, labelled, plain_coloring
from tugmap.runtime.job import Job
from tugmap.runtime.messages import unknown

_LIVE_SECONDS, _LIVE_SECONDS_A_ROW = 0.12, 5e-6
_RESTLESS_SECONDS = 0.2


class ColorUpdater:
    """Sets a model's colours, from any thread. `tick` renews those that depend on the map or on the annotations."""

    def __init__(self, model: ViewModel) -> None:
        self._model = model
        self._lock = threading.RLock()
        self._refresh: Callable[[Job], float | None] | None = None
        self._job = Job(1)
        self._taken: object = None
        self._source: tuple[Column | None, bool] = None, False  # as `_show` got it
        self._of_map: str | None = None

    def set_color(self, spec: Any) -> None:
        """Colour by what `color=` takes."""
        fields = Fields(self._model)
        with self._lock:
            field = fields.find(spec)
            if field and field.kind == "map":
                measure = fields.measure(field)
                self._of_map = measure.name
                self._follow(lambda job: self._renew_from_map(measure, job))
                self._model.update()  # which wakes whoever calls `tick`
                return
            column = None if spec is None else fields.column(field or spec)
            annotated = field is not None and field.kind == "annotation"
            self._show(column, derived=annotated)
            if column is not None and field is None:
                fields.keep("color", column)
            self._follow(self._renew_annotations if annotated else None)
            self._of_map = None

    def set_palette(self, spec: Any) -> None:
        """Take what `palette=` takes. A list that is given while a number is shown is the scale for numbers."""
        with self._lock:
            column = None if self._of_map else self._model.encodings.color
            numeric = self._of_map not in (None, "island") or (column is not None and column.kind == "number")
            palette = Palette.of(spec, numeric)
            if palette.named and column is not None and not palette.named.keys() & set(column.levels):
                raise unknown("category", next(iter(palette.named)), column.levels)
            self._show(*self._source, palette)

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
        # Waiting absorbs the news of a moving map, which would otherwise wake the thread at every step.
        return _RESTLESS_SECONDS if wait is None and self._model.running else wait

    def cancel(self) -> None:
        """Stop the measurement in progress."""
        self._follow(self._refresh)

    def _follow(self, refresh: Callable[[Job], float | None] | None) -> None:
        self._job.cancelled = True
        self._refresh, self._job, self._taken = refresh, Job(self._model.runs[0].settings.threads), None

    def _show(self, column: Column | None, derived: bool, palette: Palette | None = None) -> None:
        model, source = self._model, (column, derived)
        palette, metadata = palette or model.encodings.palette, model.dataset.metadata
        if column is not None and column.kind == "color":
            column = labelled(
                column, itertools.chain(model.encodings.text_columns, map(metadata.resolve, metadata.columns))
            )
        column = None if column is None else palette.applied_to(column)
        shown = plain_coloring(model.dataset.n) if column is None else color_by(column, palette.scale)
        are_classes = not derived and (column is None or column.kind == "category")
        self._source = source
        model.update(
            coloring=shown,
            color=column,
            color_is_derived=derived,
            palette=palette,
            classes=column if are_classes else model.encodings.classes,
        )

    def _renew(self, key: object, take: Callable[[], Column | None], job: Job) -> bool:
        if key == self._taken:
            return False
        column = take()
        with self._lock:
            job.check()
            self._taken = key
            self._show(column, derived=True)
        return True

    def _renew_annotations(self, job: Job) -> None:
        metadata = self._model.dataset.metadata
        self._renew(metadata.annotations.revision, lambda: Fields(self._model).column(metadata.annotation_name), job)

    def _renew_from_map(self, source: Measure, job: Job) -> float | None:
        model, status = self._model, source.panel.run.status
        if not status.ready or (status.running and not source.live):
            return None
        key = status.revision, model.dataset.metadata.annotations.revision
        renewed = self._renew(key, lambda: replace(source.take(model, job), name=source.title(model)), job)
        return _LIVE_SECONDS + _LIVE_SECONDS_A_ROW * model.dataset.n if renewed and status.running else None
