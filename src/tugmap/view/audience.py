"""Whether anyone is looking, and how much they can take."""

import math
import time

from tugmap.view.notebook import Notebook

_STALLED_SECONDS = 2.0
_WINDOW = 2  # confirmations that may be outstanding
# A confirmation costs the kernel more than a frame does, so small frames share one.
_CONFIRM_FRAMES, _CONFIRM_BYTES = 3, 1_000_000
_BLIND_BYTES_PER_SECOND, _BLIND_PATIENCE_BYTES = 8e6, 48e6


class Audience:
    """Frames are dropped, never queued: an idle kernel sends more only when earlier ones were drawn.

    A busy kernel reads no confirmations and sends blind. Silence may also be a closed tab, for which the server keeps
    every message, so the blind rate halves with each 33 MB that goes unconfirmed.
    """

    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._viewers: set[str] = set()
        self._expected = notebook.attended  # a browser has not said hello yet, but should
        self._awaited: list[tuple[int, float]] = []  # serial and time of each confirmation asked for
        self._frames_since_asking = self._bytes_since_asking = self._unconfirmed_bytes = 0

    def expect(self) -> None:
        """The view is being displayed once more."""
        self._expected = self._notebook.attended

    def join(self, viewer: str) -> None:
        """A browser has shown the view."""
        self._viewers.add(viewer)
        self._expected = False
        self.confirm(math.inf)

    def leave(self, viewer: str) -> bool:
        """A browser has removed the view. Says whether it was the last."""
        self._viewers.discard(viewer)
        return not self._viewers

    def dismiss(self) -> None:
        """Count on nobody, until a browser says hello again."""
        self._viewers.clear()
        self._expected = False

    def confirm(self, serial: float) -> None:
        """The frames up to `serial` are on a screen."""
        self._awaited = [asked for asked in self._awaited if asked[0] > serial]
        self._unconfirmed_bytes = 0

    @property
    def present(self) -> bool:
        """Whether a browser has the view, or is about to."""
        waited = time.monotonic() - self._notebook.idle_since
        on_its_way = self._notebook.busy or waited < self._notebook.arrival_seconds
        return bool(self._viewers) or (self._expected and on_its_way)

    @property
    def arriving(self) -> bool:
        """Whether a browser is known to be still setting the view up."""
        return self.present and not self._viewers and not self._notebook.in_cell

    @property
    def ready(self) -> bool:
        """Whether to send a moving frame now."""
        return self.present and (self._notebook.busy or len(self._awaited) < _WINDOW)

    @property
    def watching(self) -> bool:
        """Whether frames are being drawn, as far as can be known."""
        awaited = self._awaited
        stalled = bool(awaited) and time.monotonic() - awaited[0][1] > _STALLED_SECONDS
        return self.present and (self._notebook.busy or not stalled)

    def sent(self, serial: int, size: int) -> bool:
        """Count a message of moving frames, and say whether it should ask to be confirmed."""
        self._unconfirmed_bytes += size
        self._bytes_since_asking += size
        self._frames_since_asking += 1
        due = self._frames_since_asking >= _CONFIRM_FRAMES or self._bytes_since_asking >= _CONFIRM_BYTES
        if not due or len(self._awaited) >= _WINDOW:
            return False
        self._frames_since_asking = self._bytes_since_asking = 0
        self._awaited = [*self._awaited, (serial, time.monotonic())]
        return True

    def stored(self, size: int) -> None:
        """Count resting frames, which are sent whoever is looking."""
        self._unconfirmed_bytes += size

    def rest_after(self, size: int) -> float:
        """The seconds to leave after sending `size` bytes."""
        if not self._notebook.in_cell:
            return 0.0
        return size / _BLIND_BYTES_PER_SECOND * math.exp(min(7, self._unconfirmed_bytes / _BLIND_PATIENCE_BYTES))
