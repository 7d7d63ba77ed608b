"""How fast frames go to the browser, and how a watched run is slowed for the eye. Neither changes a result."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tugmap.run.optimizer import Status
from tugmap.run.run import Run
from tugmap.view.hosts import Host

_STALLED_SECONDS = 2.0
_WINDOW = 2  # confirmations that may be outstanding
# A confirmation costs the kernel more than a frame does, so small frames share one.
_CONFIRM_FRAMES, _CONFIRM_BYTES = 3, 1_000_000
_SLOW_ROUND_TRIP = 0.15  # past which they do not, or they would queue on the line ahead of a dial's effect
_BLIND_BYTES_PER_SECOND, _BLIND_PATIENCE_BYTES = 8e6, 48e6
_RUN_SECONDS = 2.6
_STEP_SECONDS = (0.005, 0.03)
# Most of the motion comes in the first steps of a phase or after a command, so these take longer.
_OPENING_SECONDS, _OPENING_STEPS = 0.04, 22
_MERGING_SECONDS = 0.025  # a step of the move to a new setting's map, which has an easing of its own
_FRAME_SECONDS, _LONGEST_WAIT = 0.06, 0.25


class FlowControl:
    """Frames are dropped, never queued: an idle kernel sends more only when earlier ones were drawn.

    A busy kernel that hears no confirmations sends blind. Silence may also be a closed tab, for which the server keeps
    every message, so the blind rate halves with each 33 MB that goes unconfirmed.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._viewers: set[str] = set()
        self._expected = host.interactive  # a browser has not said hello yet, but should
        self._awaited: list[tuple[int, float]] = []  # serial and time of each confirmation asked for
        self._frames_since_asking = self._bytes_since_asking = self._unconfirmed_bytes = 0
        self._round_trip = math.inf

    def expect(self) -> None:
        """The view is being displayed once more."""
        self._expected = self._host.interactive

    def join(self, viewer: str) -> None:
        """A browser has shown the view."""
        self._viewers.add(viewer)
        self._expected = False
        self.confirm(math.inf)

    def leave(self, viewer: str) -> bool:
        """A browser has removed the view. Says whether it was the last."""
        self._viewers.discard(viewer)
        return not self._viewers

    def forget_viewers(self) -> None:
        """Count on nobody, until a browser says hello again."""
        self._viewers.clear()
        self._expected = False

    def confirm(self, serial: float) -> None:
        """The frames up to `serial` are on a screen."""
        for asked, at in self._awaited:
            if asked == serial:  # a slow one counts at once, and is forgotten slowly
                seconds = time.monotonic() - at
                self._round_trip = max(seconds, 0.8 * min(self._round_trip, _STALLED_SECONDS))
        self._awaited = [asked for asked in self._awaited if asked[0] > serial]
        self._unconfirmed_bytes = 0

    @property
    def connected(self) -> bool:
        """Whether a browser has the view, or is about to."""
        waited = time.monotonic() - self._host.idle_since
        on_its_way = self._host.busy or waited < self._host.arrival_seconds
        return bool(self._viewers) or (self._expected and on_its_way)

    @property
    def connecting(self) -> bool:
        """Whether a browser is known to be still setting the view up."""
        return self.connected and not self._viewers and not self._host.in_cell

    @property
    def ready(self) -> bool:
        """Whether to send a moving frame now."""
        return self.connected and (self._blind or len(self._awaited) < _WINDOW)

    @property
    def watching(self) -> bool:
        """Whether frames are being drawn, as far as can be known."""
        awaited = self._awaited
        stalled = bool(awaited) and time.monotonic() - awaited[0][1] > _STALLED_SECONDS
        return self.connected and (self._blind or not stalled)

    @property
    def _blind(self) -> bool:
        return self._host.busy and not (self._host.hears_during_cells and self._viewers)

    def sent(self, serial: int, size: int) -> bool:
        """Count a message of moving frames, and say whether it should ask to be confirmed."""
        self._unconfirmed_bytes += size
        self._bytes_since_asking += size
        self._frames_since_asking += 1
        shared = 1 if self._round_trip > _SLOW_ROUND_TRIP else _CONFIRM_FRAMES
        due = self._frames_since_asking >= shared or self._bytes_since_asking >= _CONFIRM_BYTES
        if not due or len(self._awaited) >= _WINDOW:
            return False
        self._frames_since_asking = self._bytes_since_asking = 0
        self._awaited = [*self._awaited, (serial, time.monotonic())]
        return True

    def stored(self, size: int) -> None:
        """Count resting frames, which are sent whoever is looking."""
        self._unconfirmed_bytes += size

    def rest_after(self, size: int) -> float:
        """The seconds to leave after sending `size` bytes."""
        if not (self._host.in_cell and self._blind):
            return 0.0
        return size / _BLIND_BYTES_PER_SECOND * math.exp(min(7, self._unconfirmed_bytes / _BLIND_PATIENCE_BYTES))


@dataclass
class _Progress:
    """How far one run has been shown."""

    due: float = 0.0
    phase: tuple[str, int] = "", 0  # and the commands before it
    phase_began: int = 0
    steps: int = 0
    first_step: int = 0  # the step at which a dial last added steps

    def share(self, status: Status) -> float:
        return max(0, status.iteration - self.first_step) / max(1, status.steps - self.first_step)


class Pacer:
    """Paces runs while they are watched, and holds back those that get ahead of the others."""

    def __init__(self, runs: list[Run], flow: FlowControl, held: Callable[[], object] = bool) -> None:
        self.speed = 1.0
        self._flow, self._held = flow, held  # whether points are being dragged
        # A step after a rest starts with cold caches, so large maps rest less often and for longer.
        self._shortest_wait = min(_FRAME_SECONDS, 1e-6 * runs[0].dataset.n)
        self._progress = [(run, _Progress()) for run in runs if run.method.iterative]
        self._paces = [(run, partial(self._wait, progress)) for run, progress in self._progress]
        for run, pace in self._paces:
            run.pace = pace

    def release(self) -> None:
        """Leave the runs to their own speed."""
        for run, pace in self._paces:
            if run.pace is pace:
                run.pace = None

    def _wait(self, progress: _Progress, status: Status) -> float | None:
        step = status.iteration
        if (phase := (status.phase, status.commands)) != progress.phase or step < progress.phase_began:
            progress.phase, progress.phase_began = phase, step
        if status.steps != progress.steps or step < progress.first_step:
            progress.steps, progress.first_step = status.steps, step
        if self._held():
            return self._wait_while_held(progress)
        if self.speed == math.inf or not self._flow.watching:
            return None
        if self._flow.connecting:
            return _LONGEST_WAIT
        usual = min(max(_RUN_SECONDS / max(1, status.steps), _STEP_SECONDS[0]), _STEP_SECONDS[1])
        lingering = _OPENING_SECONDS * math.exp((progress.phase_began - step) / _OPENING_STEPS)
        seconds = (_MERGING_SECONDS if status.merging else usual + lingering) / self.speed
        now = time.monotonic()
        # The time that the step itself took counts towards its share.
        progress.due = min(max(progress.due + seconds, now), now + seconds + self._shortest_wait)
        wait = max(progress.due - now, self._lead(progress.share(status)))
        return wait if wait >= self._shortest_wait else None

    def _wait_while_held(self, progress: _Progress) -> float | None:
        """Only steps that are too quick to see are slowed, or a drag on a small map would log thousands a second."""
        now = time.monotonic()
        progress.due = min(max(progress.due + _STEP_SECONDS[0], now), now + _STEP_SECONDS[0])
        return progress.due - now or None

    def _lead(self, share: float) -> float:
        if len(self._progress) == 1:
            return 0.0
        statuses = [(run.status, progress) for run, progress in self._progress]
        slowest = min((progress.share(status) for status, progress in statuses if status.running), default=share)
        return min(_LONGEST_WAIT, 4 * (share - slowest - 0.01))
