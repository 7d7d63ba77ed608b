"""Slow work that the browser asks for, kept off the kernel's main thread."""

import threading
from collections import deque
from collections.abc import Callable

from tugmap.runtime.job import Job
from tugmap.view.chore import Chore

Errand = Callable[[Job], object]


class Lane:
    """Runs errands of one kind in turn. One that is overtaken is skipped, or has its job cancelled."""

    def __init__(self, name: str, threads: int | None, on_error: Callable[[Exception], None]) -> None:
        self._threads = threads
        self._queue: deque[tuple[Errand, Job]] = deque()
        self._chore = Chore(name, self._next, on_error)
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None

    @property
    def busy(self) -> bool:
        """Whether an errand is under way or waiting."""
        return bool(self._queue)

    def submit(self, errand: Errand) -> None:
        """Run this in place of what came before."""
        self.cancel()
        self.append(errand)

    def append(self, errand: Errand) -> None:
        """Run this after what came before."""
        with self._lock:
            self._queue.append((errand, Job(self._threads)))
        self._chore.poke()

    def cancel(self) -> None:
        """Ask every errand to stop."""
        with self._lock:
            for _, job in self._queue:
                job.cancelled = True

    def finish(self) -> None:
        """Block until none is left. An errand, such as an export, does not wait for itself."""
        if self.busy and threading.current_thread() is not self._worker:
            self._chore.finish()

    def stop(self) -> None:
        """Cancel all, and take no more."""
        self.cancel()
        self._chore.stop()

    def _next(self) -> None:
        if not self._queue:
            return
        (errand, job), self._worker = self._queue[0], threading.current_thread()
        try:
            job.check()
            errand(job)
        finally:
            with self._lock:
                self._queue.popleft()
            if self._queue:
                self._chore.poke()


class Errands:
    """A lane for each name that is asked for."""

    def __init__(self, threads: int | None, on_error: Callable[[Exception], None]) -> None:
        self._threads, self._on_error = threads, on_error
        self._lanes: dict[str, Lane] = {}

    def __getitem__(self, name: str) -> Lane:
        return self._lanes.setdefault(name, Lane(name, self._threads, self._on_error))

    def finish(self) -> None:
        """Block until every lane is empty."""
        for lane in list(self._lanes.values()):
            lane.finish()

    def stop(self) -> None:
        """Stop every lane."""
        for lane in list(self._lanes.values()):
            lane.stop()
