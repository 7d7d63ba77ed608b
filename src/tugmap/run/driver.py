"""Preparing and stepping, on the caller's thread or in the background."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method
from tugmap.run.clock import Shift, Turns
from tugmap.run.course import Course, Past
from tugmap.run.reports import Snapshot, Status
from tugmap.runtime.compiled import compilations
from tugmap.runtime.job import Job
from tugmap.settings import Config


class Driver:
    """The part of a Run that deals with threads. Reading never waits; whatever changes the course takes a turn."""

    def __init__(self, cache: DatasetCache, method: Method, settings: Config, past: Past | None = None) -> None:
        self.cache, self.method = cache, method
        self.pace: Callable[[Status], float | None] | None = None
        """Asked after each background step how many seconds to rest. It never changes the result."""
        self._settings, self._past = settings, past
        self._course: Course | None = None
        self._shift: Shift | None = None
        self._playing = False  # the clock was started and not paused, so a command wakes it
        self._revision = 0
        self._turns, self._control = Turns(), threading.RLock()
        self._watchers: list[Callable[[], None]] = []

    @property
    def settings(self) -> Config:
        """The settings as they are now."""
        return self._course.state.settings if self._course else self._settings

    @property
    def status(self) -> Status:
        """The phase, progress and any error."""
        known, shift = self._known, self._shift
        running, error = shift is not None and not shift.over, shift.error if shift else None
        name, progress = (shift.job.phase, shift.job.progress) if shift and running else ("waiting", 0.0)
        if known is None:
            status = Status(name, progress, running=running, error=error)
        else:
            state, ready, finished = known.state, False, False
            steps = max(state.end, known.history.furthest)
            if isinstance(known, Course):
                phase, ready, finished = known.phase(state), True, known.finished(state)
                name = phase.name if phase and not finished else "finished"
                progress = state.step / steps if steps else 1.0
            status = Status(
                name, progress, state.step, steps, ready, running, finished, error, state.edited, self._revision
            )
        return replace(status, phase="compiling") if running and compilations.active else status

    def snapshot(self) -> Snapshot | None:
        """The map now, or None while it is being prepared."""
        return Snapshot.of(self._course, self._revision) if self._course else None

    def subscribe(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Have `callback()` called, from any thread, after each change. Returns the function that ends this."""
        self._watchers = [*self._watchers, callback]
        return lambda: setattr(self, "_watchers", [other for other in self._watchers if other is not callback])

    def step(self, count: int = 1) -> Self:
        """Take `count` steps on this thread, even past the run's end."""
        _check_count(count)
        self.pause()
        job = self._job()
        course = self._prepared(job)
        for _ in range(count if self.method.iterative else 0):
            with self._turn():
                course.step(job)
        return self

    def start(self, steps: int | None = None) -> Self:
        """Run in the background: to the end, or for `steps` steps."""
        if steps is not None:
            _check_count(steps)
        with self._control:
            if steps is not None or not self._playing or not self._shift or self._shift.over:
                self.pause()
                self._playing = steps is None
                self._shift = Shift(self._job(), lambda shift: self._work(shift, steps), self._notify)
                self._shift.begin()
        self._notify()
        return self

    def pause(self) -> Self:
        """Stop the background work, in any phase. The map stays as it is."""
        with self._control:
            self._playing = False
            if self._shift and not self._shift.over:
                self._shift.stop()
                self._turns.let_pass(0.2)
        self._notify()
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Return when the background work ends or is paused, or after `timeout` seconds. Raise the work's error.

        An interrupt pauses the run.
        """
        try:
            while (shift := self._shift) and not shift.over:
                shift.join(0.1 if timeout is None else timeout)  # short waits let an interrupt through everywhere
                if timeout is not None:
                    break
        except KeyboardInterrupt:
            self.pause()
            raise
        if shift and shift.error:
            raise shift.error
        return self

    @property
    def _known(self) -> Course | Past | None:
        """The course, or what a loaded run has until it is prepared."""
        past = self._past  # first, since preparing clears it
        return self._course or past

    def _work(self, shift: Shift, steps: int | None) -> None:
        course, taken = self._prepared(shift.job), 0
        while True:
            with self._turn():
                shift.job.check()
                if course.finished(course.state) if steps is None else taken == steps * self.method.iterative:
                    shift.over = True  # within the turn, so that the next command knows to start another shift
                    return
                course.step(shift.job)
            taken += 1
            if (pace := self.pace) and (seconds := pace(self.status)):
                shift.sleep(seconds)

    def _job(self) -> Job:
        notify = weakref.WeakMethod(self._notify)  # no cycle, so that a dropped run frees its arrays at once
        return Job(self._settings.threads, lambda: (notify() or (lambda: None))())

    def _prepared(self, job: Job | None = None) -> Course:
        if self._course is None:
            # A paused preparation may still be winding down; the cache lets only one thread do each piece of work.
            plan = self.method.plan(self.cache, self._settings, job or self._job())
            with self._turn():
                if self._course is None:
                    course = Course.begin(self.cache, self.method, plan, self._settings)
                    if self._past:
                        course.resume(*self._past)
                    self._course, self._past = course, None
        return self._course

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._turns.take():
            before = self._course.state if self._course else None
            yield
            self._revision += self._course is not None and self._course.state is not before
        self._notify()

    def _wake(self) -> None:
        with self._control:
            if self._playing:
                self.start()

    def _notify(self) -> None:
        for watcher in self._watchers:
            watcher()

    def _present(self) -> Past | None:
        """The state, a copy of the history and the order of rows, which belong together."""
        with self._turns.take():
            course = self._course
            return Past(course.state, course.history.copy(), course.arrangement) if course else self._past

    def __getstate__(self) -> tuple[Any, ...]:
        past = self._present()
        return self.cache, self.method.name, past.state.settings if past else self._settings, past


def _check_count(count: int) -> None:
    if not isinstance(count, Integral) or count < 0:
        raise ValueError(f"The number of steps must be a whole number of 0 or more, not {count!r}.")
