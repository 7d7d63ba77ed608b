"""A run's recall by step, as it happened on the timeline that the run has now."""

import math
from collections import deque
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from tugmap.run.optimizer import Snapshot
from tugmap.run.run import Run

_PARTS = 40  # of the curve, each of which shows its lowest and its highest point
_MOST_KEPT = 1000


class _Point(NamedTuple):
    step: int
    recall: float
    cause: object


class RecallCurve:
    """Keeps what was measured, so that a rewind or an undo finds it again, and shows what lies on the timeline."""

    def __init__(self, run: Run, recall: Callable[[Snapshot], float]) -> None:
        self._run, self._recall = run, recall
        self._points: deque[_Point] = deque(maxlen=_MOST_KEPT)

    def up_to(self, now: Snapshot) -> list[tuple[int, float]]:
        """The curve that ends in this map. Stretches that passed unseen are measured from the run's checkpoints."""
        timeline, last = self._run.timeline, self._measure(now)
        causes = [timeline.origin, *(command for _, command in timeline.commands)]
        ends = dict(zip(map(id, causes), [*(step for step, _ in timeline.commands), timeline.furthest], strict=True))
        points = [each for each in self._points if each.step <= min(ends.get(id(each.cause), -1), last.step - 1)]

        def part(step: int) -> int:
            return step * _PARTS // max(1, last.step)

        for step in timeline.checkpoints:
            near = any(abs(each.step - step) * _PARTS <= last.step for each in points)
            if step < last.step and not near and (kept := self._run.snapshot(step)) and kept.iteration == step:
                points.append(self._measure(kept))
        known = sorted({each.step: each.recall for each in points if math.isfinite(each.recall)}.items())
        curve = set(known[:1])
        for _, group in groupby(known, lambda point: part(point[0])):
            by_recall = sorted(group, key=lambda point: point[1])
            curve |= {by_recall[0], by_recall[-1]}
        return [*sorted(curve), (last.step, last.recall)] if math.isfinite(last.recall) else sorted(curve)

    def _measure(self, snapshot: Snapshot) -> _Point:
        self._points.append(_Point(snapshot.iteration, round(self._recall(snapshot), 3), snapshot.cause))
        return self._points[-1]
