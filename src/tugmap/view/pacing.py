"""Slow a watched run down, so that the eye can follow. Pacing never changes a result."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tugmap.run.reports import Status
from tugmap.run.run import Run
from tugmap.view.audience import Audience

_RUN_SECONDS = 2.6
_STEP_SECONDS = (0.005, 0.03)
# Most of the motion comes in the first steps of a phase, so these take longer.
_OPENING_SECONDS, _OPENING_STEPS = 0.04, 22
_FRAME_SECONDS, _LONGEST_WAIT = 0.06, 0.25


@dataclass
class _Stride:
    """Where one run is in its show."""

    due: float = 0.0
    phase: str = ""
    phase_began: int = 0
    steps: int = 0
    stretch_began: int = 0  # the step at which a dial last added steps

    def share(self, status: Status) -> float:
        return max(0, status.iteration - self.stretch_began) / max(1, status.steps - self.stretch_began)


class Pacer:
    """Paces runs while an audience watches, and holds back those that get ahead of the others."""

    def __init__(self, runs: list[Run], audience: Audience, held: Callable[[], object] = bool) -> None:
        self.speed = 1.0
        self._audience, self._held = audience, held  # whether points are being dragged
        # A step after a rest starts with cold caches, so large maps rest less often and for longer.
        self._shortest_wait = min(_FRAME_SECONDS, 1e-6 * runs[0].dataset.n)
        self._strides = [(run, _Stride()) for run in runs if run.method.iterative]
        self._paces = [(run, partial(self._wait, stride)) for run, stride in self._strides]
        for run, pace in self._paces:
            run.pace = pace

    def release(self) -> None:
        """Leave the runs to their own speed."""
        for run, pace in self._paces:
            if run.pace is pace:
                run.pace = None

    def _wait(self, stride: _Stride, status: Status) -> float | None:
        step = status.iteration
        if status.phase != stride.phase or step < stride.phase_began:
            stride.phase, stride.phase_began = status.phase, step
        if status.steps != stride.steps or step < stride.stretch_began:
            stride.steps, stride.stretch_began = status.steps, step
        if self._held():
            return self._wait_while_held(stride)
        if self.speed == math.inf or not self._audience.watching:
            return None
        if self._audience.arriving:
            return _LONGEST_WAIT
        usual = min(max(_RUN_SECONDS / max(1, status.steps), _STEP_SECONDS[0]), _STEP_SECONDS[1])
        seconds = (usual + _OPENING_SECONDS * math.exp((stride.phase_began - step) / _OPENING_STEPS)) / self.speed
        now = time.monotonic()
        # The time that the step itself took counts towards its share.
        stride.due = min(max(stride.due + seconds, now), now + seconds + self._shortest_wait)
        wait = max(stride.due - now, self._lead(stride.share(status)))
        return wait if wait >= self._shortest_wait else None

    def _wait_while_held(self, stride: _Stride) -> float | None:
        """Only steps that are too quick to see are slowed, or a drag on a small map would log thousands a second."""
        now = time.monotonic()
        stride.due = min(max(stride.due + _STEP_SECONDS[0], now), now + _STEP_SECONDS[0])
        return stride.due - now or None

    def _lead(self, share: float) -> float:
        if len(self._strides) == 1:
            return 0.0
        statuses = [(run.status, stride) for run, stride in self._strides]
        slowest = min((stride.share(status) for status, stride in statuses if status.running), default=share)
        return min(_LONGEST_WAIT, 4 * (share - slowest - 0.01))
