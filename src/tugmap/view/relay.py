"""Carry messages from background threads to the kernel's own, for a host that shows no others."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

_POLL_SECONDS = 0.05


class Relay:
    """Runs errands on the main thread, in order: while a cell waits, or else when the kernel is next idle."""

    def __init__(self, when_idle: Callable[[Callable[[], None]], None]) -> None:
        self._thread, self._when_idle = threading.main_thread(), when_idle
        self._errands: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def post(self, errand: Callable[[], None]) -> None:
        """Run `errand` after those that were posted before it: at once, if this is the kernel's thread."""
        self._errands.put(errand)
        if threading.current_thread() is self._thread:
            self._drain()
        else:
            self._when_idle(self._drain)

    def serve(self, busy: Callable[[], bool]) -> None:
        """Run errands as they come for as long as `busy()`, and then those that are left."""
        if threading.current_thread() is not self._thread:
            return
        while busy():
            with suppress(Empty):
                self._errands.get(timeout=_POLL_SECONDS)()
        self._drain()

    def _drain(self) -> None:
        while not self._errands.empty():
            self._errands.get()()
