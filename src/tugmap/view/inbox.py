"""Hear the browser while a cell runs.

ipykernel 7 reads its socket on a thread of its own, and queues each message for the main thread. A view's messages
are noted on the way, and during a cell they are carried out at once instead. A subshell would hear them too, but it
takes over the output of the cell's threads, and tells the notebook that the kernel is idle.
"""

import threading
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from tugmap.model.panels import Message
from tugmap.view.hosts import Host
from tugmap.view.workers import BackgroundWorker

# The last viewer's goodbye pauses the runs, which must not cut short a cell that waits for them.
_AFTER_CELLS = ("goodbye",)


class Inbox:
    """One view's messages, carried out one at a time and in order: on the kernel's thread, unless a cell has that."""

    def __init__(
        self, host: Host, comm_id: str, handle: Callable[[Message], None], on_error: Callable[[Exception], None]
    ) -> None:
        self._host, self._comm_id, self._handle = host, comm_id, handle
        self._unread: deque[Message] = deque()
        self._unacknowledged: deque[Callable[[], None]] = deque()
        self._reading = threading.RLock()
        self._worker = BackgroundWorker("messages", on_error, None, lambda _job: self._read())
        if host.hears_during_cells:
            _router(host.kernel).inboxes[comm_id] = self

    def receive(self, message: Message) -> None:
        """Take a message as the kernel delivers it. It is here already, if the router saw it."""
        if not self._host.hears_during_cells or message["type"] in _AFTER_CELLS:
            self._unread.append(message)
        self._read()

    def intercept(self, message: Message, acknowledge: Callable[[], None]) -> bool:
        """Take a message from the router. True if the kernel is to leave it; `acknowledge` then follows the cell."""
        if message.get("type") in _AFTER_CELLS:
            return False
        self._unread.append(message)
        if in_cell := self._host.in_cell:
            self._unacknowledged.append(acknowledge)
            self._worker.wake()
        return in_cell

    def cell_started(self) -> None:
        """Carry out the messages that the kernel has queued behind this cell."""
        if self._unread:
            self._worker.wake()

    def cell_ended(self) -> None:
        """Report the kernel idle after each message that it never got, since a front end keeps them until then."""
        while self._unacknowledged:
            self._unacknowledged.popleft()()

    def close(self) -> None:
        """Take no more."""
        self._worker.stop()
        self.cell_ended()
        if self._host.hears_during_cells:
            _router(self._host.kernel).inboxes.pop(self._comm_id, None)

    def _read(self) -> None:
        with self._reading:
            while self._unread:
                self._handle(self._unread.popleft())


class _Router:
    """Sees each message of a kernel's shell channel before the kernel does."""

    def __init__(self, kernel: Any) -> None:
        self.inboxes: dict[str, Inbox] = {}
        self._kernel = kernel
        kernel.shell_channel_thread.io_loop.add_callback(kernel.shell_stream.on_recv, self._route, copy=False)

    async def _route(self, frames: list[Any]) -> None:
        try:
            taken = self._offer(frames)
        except (ValueError, TypeError, LookupError, AttributeError):  # malformed, which the kernel reports
            taken = False
        if not taken:
            await self._kernel.shell_channel_thread_main(frames)

    def _offer(self, frames: list[Any]) -> bool:
        kernel, session = self._kernel, self._kernel.session
        # This checks the signature. Without the content, it does not count the message as seen.
        message = session.deserialize(session.feed_identities(frames, copy=False)[1], content=False, copy=False)
        if message["msg_type"] != "comm_msg":
            return False
        content = session.unpack(message["content"])
        inbox, data = self.inboxes.get(content["comm_id"]), content["data"]
        idle = partial(session.send, kernel.iopub_socket, "status", {"execution_state": "idle"}, message["header"])
        acknowledge = partial(kernel.io_loop.add_callback, idle)
        return inbox is not None and data["method"] == "custom" and inbox.intercept(data["content"], acknowledge)


_router = cache(_Router)
