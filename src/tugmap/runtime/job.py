"""What a long computation needs from its caller: threads, a way to be stopped, and a place to report progress."""

import itertools
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tugmap.runtime.pool import Pool

Item = TypeVar("Item")
Result = TypeVar("Result")

_CACHED_ROWS = 64_000  # whose few arrays stay in the cache from one kernel to the next


class Cancelled(Exception):
    """The job was asked to stop."""


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Job:
    """Runs work on `threads` threads. Results never depend on how many there are."""

    def __init__(self, threads: int | None = None, on_progress: Callable[[], None] = lambda: None) -> None:
        self.threads = threads or usable_cores()
        self.phase = "waiting"
        self.progress = 0.0
        self.cancelled = False
        self._on_progress = on_progress
        self._pool = Pool(self.threads)

    def check(self) -> None:
        """Raise Cancelled if the job was asked to stop."""
        if self.cancelled:
            raise Cancelled

    def stage(self, phase: str) -> None:
        """Name what is being done now."""
        self.phase = phase
        self.advance(0.0)

    def advance(self, fraction: float) -> None:
        """Say how much of the stage is done, and stop if asked to."""
        self.check()
        self.progress = fraction
        self._on_progress()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], report: bool = False) -> list[Result]:
        """Apply a function in parallel; the results are in the items' order."""
        work = list(items)
        done = itertools.count(1)

        def checked(item: Item) -> Result:
            self.check()
            result = function(item)
            if report:
                self.advance(next(done) / len(work))
            return result

        return self._pool.map(checked, work)

    def together(self, *tasks: Callable[[], Any]) -> list[Any]:
        """The results of different tasks, run side by side."""
        return self.map(lambda task: task(), tasks)

    def over_rows(
        self, n: int, function: Callable[[range], Result], block: int = 4096, report: bool = False
    ) -> list[Result]:
        """Apply a function to fixed blocks of rows, so that partial sums are the same on any number of threads."""
        return self.map(function, (range(first, min(first + block, n)) for first in range(0, n, block)), report)

    def share_rows(self, n: int, function: Callable[[range], object], least: int = 2048) -> None:
        """Split rows evenly over the threads, `least` or more each: for work whose rows do not affect one another.

        Parts start at multiples of eight, for kernels that take eight rows at a time.
        """
        parts = max(1, min(self.threads, n // least))
        parts *= 1 + n // (parts * _CACHED_ROWS)
        self.over_rows(n, function, block=8 * max(1, -(-n // (8 * parts))))
