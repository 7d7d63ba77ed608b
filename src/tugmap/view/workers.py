"""Work that is kept off the kernel's main thread."""

import threading
import time
from collections import deque
from collections.abc import Callable

from tugmap.runtime.job import Cancelled, Job

_LINGER_SECONDS = 0.3
Task = Callable[[Job], object]
Tick = Callable[[Job], float | None]


class BackgroundWorker:
    """Runs the tasks that it is given in turn, and calls `tick` when woken. It has a thread only while it has work.

    `tick` returns the seconds until it wants to be called again, or None when done. Wakes during that wait are
    absorbed, so a run that wakes it after every step costs next to nothing.
    """

    def __init__(
        self, name: str, on_error: Callable[[Exception], None], threads: int | None, tick: Tick | None = None
    ) -> None:
        self._name, self._on_error, self._threads, self._tick = f"tugmap {name}", on_error, threads, tick
        self._changed = threading.Condition()
        self._tasks: deque[tuple[Task, Job]] = deque()
        self._tick_job = Job(threads)
        self._thread: threading.Thread | None = None
        self._woken = self._urgent = self._working = self._stopped = False

    @property
    def busy(self) -> bool:
        """Whether a task is under way or waiting."""
        return bool(self._tasks)

    def submit(self, task: Task, replace: bool = False) -> None:
        """Run this after what came before, or with `replace` in its place."""
        with self._changed:
            if replace:
                self.cancel()
            self._tasks.append((task, Job(self._threads)))
            self.wake()

    def wake(self) -> None:
        """Say that there may be work."""
        if self._woken:
            return
        with self._changed:
            self._woken = True
            if self._thread is None and not self._stopped:
                self._thread = threading.Thread(target=self._loop, name=self._name, daemon=True)
                self._thread.start()
            elif not self._working:
                self._changed.notify_all()

    def wake_now(self) -> None:
        """Wake it, and cut short the wait that `tick` asked for."""
        with self._changed:
            self._urgent = True
            self._changed.notify_all()
            self.wake()

    def cancel(self) -> None:
        """Ask the tick in progress and every task to stop."""
        with self._changed:
            for job in (self._tick_job, *(job for _, job in self._tasks)):
                job.cancelled = True
            self._tick_job = Job(self._threads)

    def wait(self) -> None:
        """Block until nothing is left to do. A task, such as an export, does not wait for itself."""
        with self._changed:
            if (self._tick or self._tasks) and threading.current_thread() is not self._thread:
                self.wake_now()
                self._changed.wait_for(lambda: self._stopped or not (self._woken or self._working))

    def stop(self) -> None:
        """Cancel all, end the thread, and start no other."""
        with self._changed:
            self._stopped = True
            self.cancel()
            self._changed.notify_all()

    def _loop(self) -> None:
        delay: float | None = 0.0
        while self._await_work(delay):
            try:
                delay = self._work()
            except Cancelled:
                delay = None
            except Exception as error:  # a thread's traceback would land in whichever cell ran last, or nowhere
                delay = None
                self._on_error(error)
                time.sleep(_LINGER_SECONDS)  # or it would fail again at every step

    def _work(self) -> float | None:
        if self._tasks:
            task, job = self._tasks[0]
            try:
                job.check()
                task(job)
            finally:
                with self._changed:
                    self._tasks.popleft()
                    self._woken |= bool(self._tasks)
        return self._tick(self._tick_job) if self._tick else None

    def _await_work(self, delay: float | None) -> bool:
        with self._changed:
            if delay is None:
                self._working = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._woken or self._stopped, _LINGER_SECONDS)
            else:
                self._changed.wait_for(lambda: self._urgent or self._stopped, delay)
            self._working = not self._stopped and (delay is not None or self._woken)
            self._woken = self._urgent = False
            if not self._working:
                self._thread = None
            return self._working
