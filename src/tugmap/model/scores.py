"""Keep the recall curve, or a comparison's scores, up to date at a small cost."""

import math
import time
from collections.abc import Callable

from tugmap.metrics.api import score
from tugmap.metrics.reference import RecallProbe, Undefined
from tugmap.model.curve import RecallCurve
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.run.optimizer import Snapshot
from tugmap.runtime.job import Job

SCORE_NAMES = ["recall", "cpd"]
_SHORTEST_GAP = 0.12


class ScoreUpdater:
    """Measures moving maps now and then, and each map once more when it comes to rest."""

    def __init__(self, model: ViewModel, on_news: Callable[[], None]) -> None:
        self._model, self._on_news = model, on_news
        self._measure, self._cpu_share = (self._score, 0.08) if model.comparison else (self._extend_curve, 0.009)
        self._probe: RecallProbe | None = None
        self._measured: dict[Panel, int] = {}
        self._due = self._cost = 0.0
        self._curve = RecallCurve(model.runs[0], self._recall)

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
        self._model.set_curve(panel, self._curve.up_to(snapshot))

    def _recall(self, snapshot: Snapshot) -> float:
        return self._probe(snapshot.positions) if self._probe and snapshot.placed is None else math.nan
