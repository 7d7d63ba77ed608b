"""What a long computation needs from its caller: threads, a way to be stopped, and a place to report progress."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from tugmap.runtime.limits import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_CACHED_ROWS = 64_000  # whose few arrays stay in the cache from one kernel to the next
IDLE_SECONDS = 0.5

_here = threading.local()  # `.callers`: the inboxes of all who wait for the item that this thread is working on
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


class Cancelled(Exception):
    """The job was asked to stop."""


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


class _Batch:
    """Items that any number of threads claim one at a time."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.function, self.items, self.size = function, items, len(items)
        self.results: list[Any] = [None] * len(items)
        self.error: BaseException | None = None
        self.claims = iter(range(len(items)))
        self.ended = itertools.count(1)
        # Batches that its items start, which its caller helps with instead of waiting; then None, at its end.
        self.inbox: SimpleQueue[_Batch | None] = SimpleQueue()
        self.callers = (*getattr(_here, "callers", ()), self.inbox)

    def work(self) -> None:
        outer, _here.callers = getattr(_here, "callers", ()), self.callers
        for index in self.claims:
            try:
                if self.error is None:
                    self.results[index] = self.function(self.items[index])
            except BaseException as error:
                self.error = error
            if next(self.ended) == self.size:
                self.inbox.put(None)
        _here.callers = outer


class Pool:
    """For kernels of a millisecond: the caller works beside `threads - 1` workers, which leave when idle."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._batches: SimpleQueue[_Batch] = SimpleQueue()
        self._lock = threading.Lock()
        self._workers = 0
        self._process = os.getpid()

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Results in the items' order. The first error stops the rest and is raised here."""
        wanted = min(self.threads, len(items)) - 1
        if wanted <= 0:
            return [function(item) for item in items]
        if self._process != os.getpid():  # threads do not survive a fork
            self._start_afresh()
        with self._lock:
            for _ in range(wanted - self._workers):
                threading.Thread(target=self._serve, name="tugmap-pool", daemon=True).start()
                self._workers += 1
        batch = _Batch(function, items)
        for _ in range(wanted):
            self._batches.put(batch)
        for inbox in batch.callers[:-1]:
            inbox.put(batch)
        batch.work()
        while nested := batch.inbox.get():
            nested.work()
        results = batch.results
        del batch.function, batch.items, batch.results  # the batch may lie in an inbox for long
        if batch.error is not None:
            raise batch.error
        return results

    def _serve(self) -> None:
        try:
            while True:
                self._batches.get(timeout=IDLE_SECONDS).work()
        except Empty:
            with self._lock:
                self._workers -= 1


@cache
def _blas_controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Limit BLAS to one thread, since its thread count can change the last bits.

    The limit is process-wide, so the last of several users lifts it.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_blas_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()
