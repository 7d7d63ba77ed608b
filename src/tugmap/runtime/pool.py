"""A thread pool for kernels that take a millisecond: the caller works too, and idle threads go away."""

import itertools
import os
import threading
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from typing import Any

IDLE_SECONDS = 0.5

_here = threading.local()  # `.callers`: the inboxes of all who wait for the item that this thread is working on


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
    """Up to `threads - 1` helpers beside the calling thread."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._batches: SimpleQueue[_Batch] = SimpleQueue()
        self._lock = threading.Lock()
        self._helpers = 0
        self._process = os.getpid()

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Results in the items' order. The first error stops the rest and is raised here."""
        wanted = min(self.threads, len(items)) - 1
        if wanted <= 0:
            return [function(item) for item in items]
        if self._process != os.getpid():  # threads do not survive a fork
            self._start_afresh()
        with self._lock:
            for _ in range(wanted - self._helpers):
                threading.Thread(target=self._help, name="tugmap-pool", daemon=True).start()
                self._helpers += 1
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

    def _help(self) -> None:
        try:
            while True:
                self._batches.get(timeout=IDLE_SECONDS).work()
        except Empty:
            with self._lock:
                self._helpers -= 1
