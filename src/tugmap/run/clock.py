"""The background thread of a run."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tugmap.runtime.job import Cancelled, Job


class Turns:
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


class Shift:
    """One stretch of background work, from `start` until it finishes, fails or is stopped."""

    def __init__(self, job: Job, work: Callable[["Shift"], None], ended: Callable[[], None]) -> None:
        self.job = job
        self.error: BaseException | None = None
        self.over = False
        self._stopped, self._ended = threading.Event(), threading.Event()
        # A daemon, so that it never holds up the interpreter's exit or a kernel restart.
        self._thread = threading.Thread(target=self._run, args=(work, ended), name="tugmap-run", daemon=True)

    def begin(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Ask the work to stop, and count it as over from now."""
        self.over = self.job.cancelled = True
        self._stopped.set()
        self._ended.set()

    def sleep(self, seconds: float) -> None:
        """Rest, unless stopped."""
        self._stopped.wait(seconds)
        self.job.check()

    def join(self, seconds: float) -> None:
        """Return once it is over, or after this long."""
        self._ended.wait(seconds)

    def _run(self, work: Callable[["Shift"], None], ended: Callable[[], None]) -> None:
        try:
            work(self)
        except Cancelled:
            pass
        except BaseException as error:
            self.error = error
        self.over = True
        self._ended.set()
        ended()
