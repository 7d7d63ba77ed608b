"""Background work that has a thread only while there is something to do."""

import threading
import time
from collections.abc import Callable

from tugmap.runtime.job import Cancelled

_LINGER_SECONDS = 0.3


class Chore:
    """Calls `work` after each poke. `work` returns the seconds until it wants to be called again, or None when done.

    Pokes during that wait are absorbed, so a run that pokes after every step costs next to nothing.
    """

    def __init__(self, name: str, work: Callable[[], float | None], on_error: Callable[[Exception], None]) -> None:
        self._name, self._work, self._on_error = f"tugmap {name}", work, on_error
        self._changed = threading.Condition()
        self._poked = self._hurried = self._working = self._alive = self._stopped = False

    def poke(self) -> None:
        """Say that there may be work."""
        if self._poked:
            return
        with self._changed:
            self._poked = True
            if not self._alive and not self._stopped:
                self._alive = True
                threading.Thread(target=self._loop, name=self._name, daemon=True).start()
            elif not self._working:
                self._changed.notify_all()

    def hurry(self) -> None:
        """Poke, and cut short the wait that `work` asked for."""
        with self._changed:
            self._hurried = True
            self._changed.notify_all()
            self.poke()

    def finish(self) -> None:
        """Block until `work` has nothing left to do."""
        with self._changed:
            self.hurry()
            self._changed.wait_for(lambda: self._stopped or not (self._poked or self._working))

    def stop(self) -> None:
        """End the thread, and start no other."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _loop(self) -> None:
        delay: float | None = 0.0
        while self._await_turn(delay):
            try:
                delay = self._work()
            except Cancelled:
                delay = None
            except Exception as error:  # a thread's traceback would land in whichever cell ran last, or nowhere
                delay = None
                self._on_error(error)
                time.sleep(_LINGER_SECONDS)  # or it would fail again at every step

    def _await_turn(self, delay: float | None) -> bool:
        with self._changed:
            if delay is None:
                self._working = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._poked or self._stopped, _LINGER_SECONDS)
            else:
                self._changed.wait_for(lambda: self._hurried or self._stopped, delay)
            self._alive = self._working = not self._stopped and (delay is not None or self._poked)
            self._poked = self._hurried = False
            return self._alive
