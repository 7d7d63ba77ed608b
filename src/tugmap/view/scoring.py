"""Keep the recall curve, or a comparison's scores, up to date at a small cost."""

import math
import time
from collections.abc import Callable

from tugmap.metrics.probe import RecallProbe
from tugmap.metrics.sampling import Undefined
from tugmap.metrics.score import score
from tugmap.run.reports import Snapshot
from tugmap.runtime.job import Job
from tugmap.view.board import Board, Panel
from tugmap.view.report import SCORE_NAMES

_SHORTEST_GAP = 0.12
_MOST_CURVE_POINTS = 80
_BACKLOG_POINTS = 2_000_000


class Scorer:
    """Measures moving maps now and then, and each map once more when it comes to rest."""

    def __init__(self, board: Board, on_news: Callable[[], None]) -> None:
        self._board, self._on_news = board, on_news
        self._measure, self._cpu_share = (self._score, 0.08) if board.comparison else (self._extend_curve, 0.009)
        self._job = Job(threads=1)
        self._probe: RecallProbe | None = None
        self._measured: dict[Panel, int] = {}
        self._due = self._cost = self._kept_at = 0.0
        self._backlog: list[Snapshot] = []

    def keep_up(self) -> None:
        """Keep a few of the maps that pass while the probe is being built or compiled, so the curve has no gap."""
        if self._board.comparison or self._measured or time.monotonic() < self._kept_at + 2 * _SHORTEST_GAP:
            return
        self._kept_at = time.monotonic()
        has_room = len(self._backlog) < min(_MOST_CURVE_POINTS, _BACKLOG_POINTS // self._board.dataset.n)
        if has_room and (snapshot := self._board.runs[0].snapshot()):
            self._backlog.append(snapshot)

    def cancel(self) -> None:
        """Stop the measurement in progress."""
        self._job.cancelled = True
        self._job = Job(threads=1)

    def tick(self) -> float | None:
        """Measure what has changed. Returns the seconds until the next tick, or None if there is nothing to do."""
        began = time.thread_time()
        include_moving, changed = time.monotonic() >= self._due, False
        for panel in self._board.panels:
            status = panel.run.status
            if not status.ready or self._measured.get(panel) == status.revision:
                continue
            changed = True
            if status.running and status.iteration == 0:
                continue  # on a first run, the engine's kernels get the compiler first
            if (include_moving or not status.running) and (snapshot := panel.run.snapshot()):
                self._measure(panel, snapshot)
                self._measured[panel] = snapshot.revision
                self._on_news()
        if include_moving and changed:
            # The first measurement also finds the true neighbours; later ones should not wait for that.
            cost = time.thread_time() - began
            self._due, self._cost = time.monotonic() + min(cost, self._cost) / self._cpu_share, cost
        return _SHORTEST_GAP if changed else None

    def _score(self, panel: Panel, snapshot: Snapshot) -> None:
        panel.scores = dict(score(panel.run.cache, snapshot.positions, only=SCORE_NAMES, job=self._job))

    def _extend_curve(self, panel: Panel, snapshot: Snapshot) -> None:
        try:
            self._probe = self._probe or RecallProbe(panel.run.cache, self._job)
        except Undefined:  # such data has no true neighbours, and so no curve
            return
        panel.curve = _extended(panel.curve, snapshot.iteration, self._probe(snapshot.positions))
        missed, self._backlog = self._backlog, []
        for later in missed:
            if later.revision > snapshot.revision:
                panel.curve = _extended(panel.curve, later.iteration, self._probe(later.positions))


def _extended(curve: list[tuple[int, float]], step: int, recall: float) -> list[tuple[int, float]]:
    """The curve up to `step`, which is earlier than its end after a restart, and a point there."""
    curve = [point for point in curve if point[0] < step]
    if len(curve) >= _MOST_CURVE_POINTS:
        curve = curve[::2]
    return [*curve, (step, round(recall, 3))] if math.isfinite(recall) else curve
