"""What a view needs to know of its host: an IPython kernel, or marimo. Outside these, nothing here does anything."""

import math
import os
import sys
import threading
import time
import uuid
from base64 import b64encode
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from IPython import get_ipython
from IPython.display import DisplayHandle, display

# The kernel is as good as busy between the queued cells of Run All.
_GAP_SECONDS = 0.5
_POLL_SECONDS, _RERUN_POLL_SECONDS = 0.05, 0.5
# How long a browser may take to show a new view. Voila runs all cells first, and only then starts its page.
_ARRIVAL_SECONDS, _VOILA_ARRIVAL_SECONDS = 3.0, 15.0
# What follows the picture. A live view hides both. Without one, this hides JupyterLab's "model not found".
_SAVED = "A saved picture. Run the cell for the live one."
_SAVED_HTML = f"""<div class="tugmap-saved" style="font-size: 12px; opacity: 0.7">{_SAVED}</div><style>
.jp-OutputArea-child:has(+ * + * .tugmap-saved):has(> .jupyter-widgets):not(:has(> .jp-OutputArea-output > *)),
.jp-OutputArea-child:not(:has(img)) + .jp-OutputArea-child:has(.tugmap-saved) {{ display: none }}
</style>"""
_MOST_NOTES = 8  # in a cell: JupyterLab shows only 50 outputs, and the views themselves come first
_noted_in: deque[str | None] = deque(maxlen=_MOST_NOTES + 1)  # the cells that showed the latest views


def reads_on_a_thread(kernel: object) -> bool:
    """ipykernel 7 reads the browser's messages on a thread of its own, from which an Inbox can take them."""
    return bool(getattr(kernel, "shell_channel_thread", None)) and hasattr(kernel, "shell_channel_thread_main")


class Host:
    """Follows the running of cells, from the one that made the view onwards."""

    def __init__(self) -> None:
        self.name = uuid.uuid4().hex  # by which a browser finds the view's outputs
        shell = get_ipython()
        self._shell = shell if hasattr(shell, "kernel") else None
        marimo = sys.modules.get("marimo")
        self._marimo = marimo if marimo is not None and marimo.running_in_notebook() else None
        # Colab shows nothing that a background thread sends.
        colab = self._shell is not None and "google.colab" in sys.modules
        self._queue = MainThreadQueue(shell.kernel.io_loop.add_callback) if colab else None
        self.kernel = self._shell and self._shell.kernel
        self.hears_during_cells = reads_on_a_thread(self.kernel)
        request = self._request()
        self._cell = request.get("metadata", {}).get("cellId")
        self.in_cell = request.get("header", {}).get("msg_type") == "execute_request"
        self._rerun = False
        self._unfollowed = threading.Event()
        self._hooks: dict[str, Callable[[Any], None]] = {}
        self._previews: list[DisplayHandle] = []
        self.idle_since = time.monotonic() if self.present else -math.inf
        voila = self._shell is not None and "VOILA_REQUEST_URL" in os.environ
        self.arrival_seconds = _VOILA_ARRIVAL_SECONDS if voila else _ARRIVAL_SECONDS
        # Batch runners such as nbconvert accept no input; nobody is watching them.
        takes_input = bool(request) and request.get("content", {}).get("allow_stdin", True)
        self.interactive = takes_input or voila or self._marimo is not None

    @property
    def present(self) -> bool:
        """Whether there is a kernel to show things in."""
        return self._shell is not None or self._marimo is not None

    @property
    def needs_waiting(self) -> bool:
        """Whether a new view should hold its cell until the maps rest, to be seen moving or to be saved in a batch."""
        return self._queue is not None or (self.in_cell and not self.interactive)

    @property
    def busy(self) -> bool:
        """Whether a cell is running, or the next is likely to."""
        return self.in_cell or time.monotonic() - self.idle_since < _GAP_SECONDS

    @property
    def waiting(self) -> bool:
        """Whether the browser's messages wait for a cell to end."""
        return self.in_cell and not self.hears_during_cells

    @property
    def request_id(self) -> str | None:
        """Names the cell execution, or the widget event, that the kernel is handling."""
        return self._request().get("header", {}).get("msg_id")

    def follow(
        self, before_cell: Callable[[], None], on_rerun: Callable[[], None], after_cell: Callable[[bool], None]
    ) -> None:
        """Call `on_rerun` when the view's cell starts again, and the others around every cell.

        `after_cell` is told whether the view's cell has been rerun.
        """
        if (marimo := self._marimo) is not None:

            def await_rerun() -> None:  # marimo tells only its own threads that their cell has gone
                while not self._unfollowed.wait(_RERUN_POLL_SECONDS):
                    if marimo.current_thread().should_exit:
                        on_rerun()
                        return after_cell(True)

            marimo.Thread(target=await_rerun, name="tugmap cell", daemon=True).start()
        if self._shell is None:
            return

        def before(info: Any) -> None:
            self.in_cell = True
            before_cell()
            if self._cell is not None and info.cell_id == self._cell and not self._rerun:
                self._rerun = True
                self._previews.clear()
                on_rerun()

        def after(_: Any) -> None:
            self.in_cell, self.idle_since = False, time.monotonic()
            after_cell(self._rerun)

        self._hooks = {"pre_run_cell": before, "post_run_cell": after}
        for event, hook in self._hooks.items():
            self._shell.events.register(event, hook)

    def unfollow(self) -> None:
        """Stop following cells."""
        self._unfollowed.set()
        while self._shell is not None and self._hooks:
            self._shell.events.unregister(*self._hooks.popitem())

    def has_variable_for(self, value: object) -> bool:
        """Whether one of the user's variables holds `value`."""
        variables = {} if self._shell is None else self._shell.user_ns
        return any(held is value and not name.startswith("_") for name, held in variables.items())

    def deliver(self, send: Callable[[], None]) -> None:
        """Call `send`, on a thread whose messages the host shows."""
        if self._queue is None:
            send()
        else:
            self._queue.post(send)

    def keep_delivering(self, busy: Callable[[], bool]) -> None:
        """Spend a cell's wait, for as long as `busy()`, in the way that keeps frames going to this host."""
        if self._queue is not None:
            self._queue.serve(busy)
        elif self._marimo is not None:  # it has no events to say that a cell is running, and confirms nothing then
            self.in_cell = True
            try:
                while busy():
                    time.sleep(_POLL_SECONDS)
            finally:
                self.in_cell, self.idle_since = False, time.monotonic()

    def show(self, widget: object, bundle: dict[str, Any], metadata: dict[str, Any]) -> bool:
        """Display a widget, and after it an empty output for its picture, if it can. Says whether it did the latter.

        The picture needs an output of its own: a trusted notebook without a kernel prefers the dead widget to it.
        """
        if self._marimo is not None:
            self._marimo.output.append(widget)
            return False
        display(bundle, metadata=metadata, raw=True)
        if self._shell is not None:
            self._previews.append(display({}, metadata={"tugmap": self.name}, raw=True, display_id=True))
            _noted_in.append(self.request_id)
            if _noted_in.count(self.request_id) <= _MOST_NOTES:
                display({"text/html": _SAVED_HTML, "text/plain": _SAVED}, raw=True)
        return self._shell is not None

    def show_preview(self, png: bytes, description: str) -> dict[str, str]:
        """Put a picture into the outputs that `show` left for it, and return their data."""
        bundle = {"image/png": b64encode(png).decode(), "text/plain": description}
        for handle in list(self._previews):
            self.deliver(partial(handle.update, bundle, metadata={"tugmap": self.name}, raw=True))
        return bundle

    def _request(self) -> dict[str, Any]:
        return {} if self._shell is None else self._shell.get_parent() or {}


class MainThreadQueue:
    """For a host that shows only the main thread's messages. Runs tasks there: while a cell waits, or when idle."""

    def __init__(self, when_idle: Callable[[Callable[[], None]], None]) -> None:
        self._thread, self._when_idle = threading.main_thread(), when_idle
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def post(self, task: Callable[[], None]) -> None:
        """Run `task` after those that were posted before it: at once, if this is the kernel's thread."""
        self._tasks.put(task)
        if threading.current_thread() is self._thread:
            self._drain()
        else:
            self._when_idle(self._drain)

    def serve(self, busy: Callable[[], bool]) -> None:
        """Run tasks as they come for as long as `busy()`, and then those that are left."""
        if threading.current_thread() is not self._thread:
            return
        while busy():
            with suppress(Empty):
                self._tasks.get(timeout=_POLL_SECONDS)()
        self._drain()

    def _drain(self) -> None:
        while not self._tasks.empty():
            self._tasks.get()()
