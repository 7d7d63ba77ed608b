"""The thread that steps a run in the background, and the lock that it shares with the others."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tugmap.runtime.job import Cancelled, Job


class FairLock:
    """A lock that is handed over: a plain one would go straight back to the thread that steps in a loop."""

    def __init__(self) -> None:
        self._queue, self._held = threading.Lock(), threading.Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._queue:
            self._held.acquire()
        try:
            yield
        finally:
            self._held.release()

    def let_pass(self, seconds: float) -> None:
        """Wait for the turn that is now being taken to end, but no longer than this."""
        if self._held.acquire(timeout=seconds):
            self._held.release()


class Worker:
    """One stretch of background work, from `start` until it finishes, fails or is stopped."""

    def __init__(
        self, job: Job, steps: int | None, work: Callable[["Worker"], None], ended: Callable[[], None]
    ) -> None:
        self.job = job
        self._steps, self._counting = steps, threading.Lock()  # the steps left; None for all to the run's end
        self.error: BaseException | None = None
        self.over = False
        self._roused, self._ended = threading.Event(), threading.Event()
        # A daemon, so that it never holds up the interpreter's exit or a kernel restart.
        self._thread = threading.Thread(target=self._run, args=(work, ended), name="tugmap-run", daemon=True)

    def begin(self) -> None:
        self._thread.start()

    def extend(self, steps: int) -> bool:
        """Add to the steps that it was asked for. False if it is over, or was asked for no number."""
        with self._counting:
            if self.over or self._steps is None:
                return False
            self._steps += steps
            return True

    def goes_on(self, finished: bool) -> bool:
        """Whether to take another step, which is then counted. If not, it is over."""
        with self._counting:
            if finished if self._steps is None else self._steps == 0:
                self.over = True
            elif self._steps is not None:
                self._steps -= 1
            return not self.over

    def stop(self) -> None:
        """Ask the work to stop, and count it as over from now."""
        self.over = self.job.cancelled = True
        self.rouse()
        self._ended.set()

    def rouse(self) -> None:
        """Cut its rest short."""
        self._roused.set()

    def sleep(self, seconds: float) -> None:
        """Rest, unless roused or stopped."""
        self.job.check()
        self._roused.wait(seconds)
        self._roused.clear()
        self.job.check()

    def join(self, seconds: float) -> None:
        """Return once it is over, or after this long."""
        self._ended.wait(seconds)

    def _run(self, work: Callable[["Worker"], None], ended: Callable[[], None]) -> None:
        try:
            work(self)
        except Cancelled:
            pass
        except BaseException as error:
            self.error = error
        self.over = True
        self._ended.set()
        ended()
