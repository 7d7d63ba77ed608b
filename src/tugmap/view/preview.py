"""The picture that a notebook keeps of a view, for readers without its kernel."""

import io
import time
from collections.abc import Callable

from PIL import Image

from tugmap.export.figure import preview_png
from tugmap.model.captions import preview_caption
from tugmap.model.labels import Labeler
from tugmap.model.view_model import ViewModel
from tugmap.render.raster import to_png
from tugmap.runtime.job import Job

_QUIET_SECONDS = 0.4
_MOVING_SECONDS, _MOVING_CPU_SHARE = 8.0, 0.02  # the usual run is over before then


class StaticPreview:
    """Redraws the picture when the maps have rested for a moment, and now and then while they move.

    `show(png, description)` gets it, with the pictures of the views that were opened under this one.
    """

    def __init__(self, model: ViewModel, watched: Callable[[], bool]) -> None:
        self.show: Callable[[bytes, str], None] | None = None  # None while there is no place for a picture
        self._model, self._watched = model, watched
        self._labelers = [Labeler(model, panel) for panel in model.panels]
        self._own: bytes | None = None
        self._children: dict[object, bytes] = {}
        self._shown: list[bytes] = []
        self._drawn: object = None
        self._seen: object = None
        self._seen_at = self._cost = 0.0
        self._moving_since: float | None = None

    def send_to(self, show: Callable[[bytes, str], None] | None) -> None:
        """Give the picture to a new place from now on, or to none."""
        self.show, self._shown = show, []

    def set_child(self, child: object, png: bytes | None) -> None:
        """Put another view's picture under this one, or with None take it away."""
        self._children = {key: each for key, each in (self._children | {child: png}).items() if each}

    def tick(self, job: Job) -> float | None:
        """Returns the seconds until the next tick, or None if the picture is up to date."""
        model = self._model
        if (show := self.show) is None:
            return None
        wait = self._follow_moving(job) if model.running else self._follow_resting(job)
        if self._own and (pictures := [self._own, *self._children.values()]) != self._shown:
            self._shown, titles = pictures, ", ".join(panel.title for panel in model.panels)
            show(_stacked(pictures), f"A map of {model.dataset.n:,} points: {titles}")
        return wait

    def _follow_moving(self, job: Job) -> float:
        now = time.monotonic()
        if self._moving_since is None or not self._watched():
            self._moving_since = now
        elif now - self._moving_since > max(_MOVING_SECONDS, self._cost / _MOVING_CPU_SHARE):
            self._moving_since, self._drawn = now, None
            self._draw(job)
        return _QUIET_SECONDS

    def _follow_resting(self, job: Job) -> float | None:
        model, self._moving_since = self._model, None
        state = (
            (model.scene, model.encodings.names, model.dataset.metadata.annotations.revision),
            [(panel.run.status.revision, preview_caption(panel)) for panel in model.panels],
        )
        if state == self._drawn:
            return None
        if state != self._seen:
            self._seen, self._seen_at = state, time.monotonic()
        if (wait := self._seen_at + _QUIET_SECONDS - time.monotonic()) > 0:
            return wait
        self._draw(job)
        self._drawn = state
        return None

    def _draw(self, job: Job) -> None:
        model, began = self._model, time.thread_time()
        model.arrange()
        if shown := [each for each in zip(model.panels, self._labelers, strict=True) if each[0].geometry]:
            self._own = preview_png(model.copy([panel for panel, _ in shown]), [each for _, each in shown], job)
        self._cost = time.thread_time() - began


def _stacked(pngs: list[bytes]) -> bytes:
    if len(pngs) == 1:
        return pngs[0]
    images = [Image.open(io.BytesIO(png)) for png in pngs]
    page, top = Image.new("RGB", (max(each.width for each in images), sum(each.height for each in images)), "white"), 0
    for image in images:
        page.paste(image, (0, top))
        top += image.height
    return to_png(page, effort=3)
