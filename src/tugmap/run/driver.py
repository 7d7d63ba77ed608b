"""Preparing and stepping, on the caller's thread or in the background."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, Self

from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method
from tugmap.run.commands import Command
from tugmap.run.optimizer import Optimizer, SavedState, Snapshot, Status
from tugmap.run.transition import merging
from tugmap.run.worker import FairLock, Worker
from tugmap.runtime.compiled import compilations
from tugmap.runtime.job import Job
from tugmap.settings import Config


class Bookmark(NamedTuple):
    """A run at one moment, to go back to."""

    past: SavedState
    playing: bool


class Driver:
    """The part of a Run that deals with threads. Reading never waits; whatever changes the optimizer takes the lock."""

    def __init__(self, cache: DatasetCache, method: Method, settings: Config, past: SavedState | None = None) -> None:
        self.cache, self.method = cache, method
        self.pace: Callable[[Status], float | None] | None = None
        """Asked after each background step how many seconds to rest. It never changes the result."""
        self._settings, self._past = settings, past
        self._optimizer: Optimizer | None = None
        self._worker: Worker | None = None
        self._playing = False  # the clock was started and not paused, so a command wakes it
        self._revision = 0
        self._lock, self._control = FairLock(), threading.RLock()
        self._watchers: list[Callable[[], None]] = []
        self.before_change: list[Callable[[Any, Command | None], None]] = []
        """Each is called with the run and a command that it is about to get, or None before a restart."""

    @property
    def settings(self) -> Config:
        """The settings as they are now."""
        return self._optimizer.state.settings if self._optimizer else self._settings

    @property
    def status(self) -> Status:
        """The phase, progress and any error."""
        known, worker = self._known, self._worker
        running, error = worker is not None and not worker.over, worker.error if worker else None
        name, progress = (worker.job.phase, worker.job.progress) if worker and running else ("waiting", 0.0)
        if known is None:
            status = Status(name, progress, running=running, error=error)
        else:
            state, ready, finished = known.state, False, False
            steps = max(state.end, known.history.furthest)
            if isinstance(known, Optimizer):
                phase, ready, finished = known.phase(state), True, known.finished(state)
                name = phase.name if phase and not finished else "finished"
                progress = state.step / steps if steps else 1.0
            status = Status(
                name, progress, state.step, steps, ready, running, finished, error, state.edited, self._revision
            )
            status = replace(status, commands=state.commands, merging=merging(state))
        return replace(status, phase="compiling") if running and compilations.active else status

    def snapshot(self, step: int | None = None) -> Snapshot | None:
        """The map now, or at the last checkpoint up to `step`. None while it is being prepared."""
        return Snapshot.of(self._optimizer, self._revision, step) if self._optimizer else None

    def subscribe(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Have `callback()` called, from any thread, after each change. Returns the function that ends this."""
        self._watchers = [*self._watchers, callback]
        return lambda: setattr(self, "_watchers", [other for other in self._watchers if other is not callback])

    def step(self, count: int = 1) -> Self:
        """Take `count` steps on this thread, even past the run's end."""
        _check_count(count)
        self.pause()
        job = self._job()
        optimizer = self._prepared(job)
        for _ in range(count if self.method.iterative else 0):
            with self._locked():
                optimizer.step(job)
        return self

    def start(self, steps: int | None = None) -> Self:
        """Run in the background: to the end, or for `steps` steps beyond any number that it is still taking."""
        if steps is not None:
            _check_count(steps)
        with self._control:
            if self._worker is None:
                under_way = False
            elif steps is None:
                under_way = self._playing and not self._worker.over
            else:
                under_way = self._worker.extend(steps * self.method.iterative)
            if not under_way:
                self.pause()
                self._playing = steps is None
                self._worker = Worker(self._job(), steps and steps * self.method.iterative, self._work, self._notify)
                self._worker.begin()
        self._notify()
        return self

    def pause(self) -> Self:
        """Stop the background work, in any phase. The map stays as it is."""
        with self._control:
            self._playing = False
            if self._worker and not self._worker.over:
                self._worker.stop()
                self._lock.let_pass(0.2)
        self._notify()
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Return when the background work ends or is paused, or after `timeout` seconds. Raise the work's error.

        An interrupt pauses the run.
        """
        try:
            while (worker := self._latest_worker()) and not worker.over:
                worker.join(0.1 if timeout is None else timeout)  # short waits let an interrupt through everywhere
                if timeout is not None:
                    break
        except KeyboardInterrupt:
            self.pause()
            raise
        if worker and worker.error:
            raise worker.error
        return self

    def bookmark(self) -> Bookmark:
        """The map, the settings and the timeline as they are, for `restore`. It shares their arrays."""
        self._prepared()
        past = self._present()
        assert past is not None
        return Bookmark(past, self._playing)

    def restore(self, bookmark: Bookmark) -> Self:
        """Be as at one of this run's bookmarks, and play on if it was playing."""
        past = bookmark.past
        self._replace(replace(self._prepared(), state=past.state, history=past.history.copy()), bookmark.playing)
        return self

    @property
    def _known(self) -> Optimizer | SavedState | None:
        """The optimizer, or what a loaded run has until it is prepared."""
        past = self._past  # first, since preparing clears it
        return self._optimizer or past

    def _latest_worker(self) -> Worker | None:
        with self._control:  # another thread may be between stopping one and starting the next
            return self._worker

    def _replace(self, optimizer: Optimizer, playing: bool) -> None:
        with self._control:
            self.pause()
            with self._locked():
                self._optimizer, self._worker = optimizer, None
            if playing:
                self.start()

    def _work(self, worker: Worker) -> None:
        optimizer = self._prepared(worker.job)
        while True:
            with self._locked():
                worker.job.check()
                # Under the lock, so that the next command knows whether to start another worker.
                if not worker.goes_on(optimizer.finished(optimizer.state)):
                    return
                optimizer.step(worker.job)
            if (pace := self.pace) and (seconds := pace(self.status)):
                worker.sleep(seconds)

    def _job(self) -> Job:
        notify = weakref.WeakMethod(self._notify)  # no cycle, so that a dropped run frees its arrays at once
        return Job(self._settings.threads, lambda: (notify() or (lambda: None))())

    def _prepared(self, job: Job | None = None) -> Optimizer:
        if self._optimizer is None:
            # A paused preparation may still be winding down; the cache lets only one thread do each piece of work.
            plan = self.method.plan(self.cache, self._settings, job or self._job())
            with self._locked():
                if self._optimizer is None:
                    optimizer = Optimizer.begin(self.cache, self.method, plan, self._settings)
                    if self._past:
                        optimizer.resume(*self._past)
                    self._optimizer, self._past = optimizer, None
        return self._optimizer

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._lock.take():
            before = self._optimizer.state if self._optimizer else None
            yield
            self._revision += self._optimizer is not None and self._optimizer.state is not before
        self._notify()

    def _announce(self, command: Command | None) -> None:
        for listener in [*self.before_change]:
            listener(self, command)

    def _wake(self) -> None:
        with self._control:
            if self._playing and self._worker:
                self._worker.rouse()
            if self._playing:
                self.start()

    def _notify(self) -> None:
        for watcher in self._watchers:
            watcher()

    def _present(self) -> SavedState | None:
        """The state, a copy of the history and the order of rows, which belong together."""
        with self._lock.take():
            optimizer = self._optimizer
            return (
                SavedState(optimizer.state, optimizer.history.copy(), optimizer.row_order) if optimizer else self._past
            )

    def __getstate__(self) -> tuple[Any, ...]:
        past = self._present()
        return self.cache, self.method.name, past.state.settings if past else self._settings, past


def _check_count(count: int) -> None:
    if not isinstance(count, Integral) or count < 0:
        raise ValueError(f"The number of steps must be a whole number of 0 or more, not {count!r}.")
