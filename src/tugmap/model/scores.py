"""Keep the recall curve, or a comparison's scores, up to date at a small cost."""

import math
import time
from collections.abc import Callable

from tugmap.metrics.api import score
from tugmap.metrics.reference import RecallProbe, Undefined
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.run.optimizer import Snapshot
from tugmap.runtime.job import Job

SCORE_NAMES = ["recall", "cpd"]
_SHORTEST_GAP = 0.12
_MOST_CURVE_POINTS = 80
_BACKLOG_POINTS = 2_000_000


class ScoreUpdater:
    """Measures moving maps now and then, and each map once more when it comes to rest."""

    def __init__(self, model: ViewModel, on_news: Callable[[], None]) -> None:
        self._model, self._on_news = model, on_news
        self._measure, self._cpu_share = (self._score, 0.08) if model.comparison else (self._extend_curve, 0.009)
        self._probe: RecallProbe | None = None
        self._measured: dict[Panel, int] = {}
        self._due = self._cost = self._kept_at = 0.0
        self._backlog: list[Snapshot] = []

    def keep_up(self) -> None:
        """Keep a few of the maps that pass while the probe is being built or compiled, so the curve has no gap."""
        if self._model.comparison or self._measured or time.monotonic() < self._kept_at + 2 * _SHORTEST_GAP:
            return
        self._kept_at = time.monotonic()
        has_room = len(self._backlog) < min(_MOST_CURVE_POINTS, _BACKLOG_POINTS // self._model.dataset.n)
        if has_room and (snapshot := self._model.runs[0].snapshot()):
            self._backlog.append(snapshot)

    def tick(self, job: Job) -> float | None:
        """Measure what has changed. Returns the seconds until the next tick, or None if there is nothing to do."""
        began = time.thread_time()
        include_moving, changed = time.monotonic() >= self._due, False
        for panel in self._model.panels:
            status = panel.run.status
            if not status.ready or self._measured.get(panel) == status.revision:
                continue
            changed = True
            if status.running and status.iteration == 0:
                continue  # on a first run, the engine's kernels get the compiler first
            if (include_moving or not status.running) and (snapshot := panel.run.snapshot()):
                self._measure(panel, snapshot, job)
                self._measured[panel] = snapshot.revision
                self._on_news()
        if include_moving and changed:
            # The first measurement also finds the true neighbours; later ones should not wait for that.
            cost = time.thread_time() - began
            self._due, self._cost = time.monotonic() + min(cost, self._cost) / self._cpu_share, cost
        return _SHORTEST_GAP if changed else None

    def _score(self, panel: Panel, snapshot: Snapshot, job: Job) -> None:
        scores = (
            score(panel.run.cache, snapshot.positions, only=SCORE_NAMES, job=job) if snapshot.placed is None else {}
        )
        self._model.set_scores(panel, dict(scores))

    def _extend_curve(self, panel: Panel, snapshot: Snapshot, job: Job) -> None:
        try:
            self._probe = self._probe or RecallProbe(panel.run.cache, job)
        except Undefined:  # such data has no true neighbours, and so no curve
            return
        curve = _extended(panel.curve, snapshot.iteration, self._recall(snapshot))
        missed, self._backlog = self._backlog, []
        for later in missed:
            if later.revision > snapshot.revision:
                curve = _extended(curve, later.iteration, self._recall(later))
        self._model.set_curve(panel, curve)

    def _recall(self, snapshot: Snapshot) -> float:
        return self._probe(snapshot.positions) if self._probe and snapshot.placed is None else math.nan


def _extended(curve: list[tuple[int, float]], step: int, recall: float) -> list[tuple[int, float]]:
    """The curve up to `step`, which is earlier than its end after a restart, and a point there."""
    curve = [point for point in curve if point[0] < step]
    if len(curve) >= _MOST_CURVE_POINTS:
        curve = curve[::2]
    return [*curve, (step, round(recall, 3))] if math.isfinite(recall) else curve
