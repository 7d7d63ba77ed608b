"""Send the browser the newest frames, as often as the audience and a budget of CPU time allow."""

import itertools
import time
from collections.abc import Callable
from typing import NamedTuple

from ipywidgets import Widget

from tugmap.view.audience import Audience
from tugmap.view.board import Board
from tugmap.view.frames import Encoder, Look, Message, PointEncoder, Viewport

_SHORTEST_GAP = 1 / 30
_HELD_GAP, _HELD_CPU_SHARE = 0.008, 0.4  # while points are dragged, quick frames matter more than cheap ones
_REPORT_EVERY = 0.5  # even unchanged, for a view that opens while the kernel is busy
_SOCKET_SECONDS = 0.001  # what a message costs on other threads, with its share of a confirmation


class Wire:
    """The two ways to a browser, both safe on a background thread."""

    def __init__(self, widget: Widget) -> None:
        self._widget = widget

    def send(self, content: Message, buffers: list[bytes]) -> None:
        """Reach the views that are open now. Buffers leave later and uncopied, hence bytes and not arrays."""
        self._widget.send(content, buffers)

    def store(self, name: str, content: Message) -> None:
        """Reach later views too, through a dictionary trait. Assigning it would notify observers on this thread."""
        getattr(self._widget, name).update(content)
        self._widget.send_state(name)


class _Sent(NamedTuple):
    key: object
    resting: bool


class Stream:
    """Turns the board into messages. Moving frames are sent and may be dropped; resting ones are stored."""

    def __init__(self, board: Board, audience: Audience, wire: Wire, report: Callable[[], Message]) -> None:
        self._board, self._audience, self._wire, self._report = board, audience, wire, report
        self.encoder: Encoder = PointEncoder()
        self.look = Look((Viewport(360, 330) if board.comparison else Viewport(760, 560),) * len(board.panels))
        self._serials = itertools.count(1)
        self._sent: dict[int, _Sent] = {}
        self._stored: dict[int, int] = {}  # the revision of each panel's stored frame
        self._last_report: Message = {}
        self._stored_report: Message = {}
        self._reported_at = 0.0
        self._cost = 0.0
        self._ready = 0

    def resend(self) -> None:
        """Send moving frames afresh: a new viewer has missed them."""
        self._sent = {index: sent for index, sent in list(self._sent.items()) if sent.resting}

    def tick(self) -> float | None:
        """Send what has changed. Returns the seconds until the next tick, or None if all is at rest and sent."""
        began, began_cpu = time.monotonic(), time.thread_time()
        # Read before the positions: a run that stops in between must not leave an older frame as its last.
        running = [run.status.running for run in self._board.runs]
        serial = next(self._serials)
        ready = sum(run.status.ready for run in self._board.runs)
        # A first frame may take seconds, when datashader has to start, so the news goes ahead of it.
        announcing, self._ready = ready > self._ready, ready
        frames = [] if announcing else self._frames(serial, running)
        moving = [frame for frame in frames if not frame["resting"]]
        size = sum(len(frame["data"]) for frame in frames)
        for frame in frames:
            if frame["resting"]:
                self._audience.stored(len(frame["data"]))
                self._wire.store(f"_frame_{frame['panel']}", frame)

        report = self._report()
        if any(running):
            self._send(serial, report, moving)
        elif report != self._stored_report or self._last_report != report:
            self._wire.store("_report", {"serial": serial, **report})
            self._last_report = self._stored_report = report
        elif not (frames or announcing):
            return None

        if announcing:
            return 0.0
        if not frames:
            return _HELD_GAP if self._board.held else 0.05 if self._audience.ready else 0.1
        # One slow tick, such as the first, which compiles, should not hold up the next.
        cost = time.thread_time() - began_cpu + _SOCKET_SECONDS
        share = _HELD_CPU_SHARE if self._board.held else self.encoder.cpu_share
        gap, self._cost = min(cost, self._cost) / share, cost
        gap = max(
            2 * _HELD_GAP if self._board.held else _SHORTEST_GAP,
            gap if moving else 0.0,
            self._audience.rest_after(size),
        )
        return max(0.0, began + gap - time.monotonic())

    def _frames(self, serial: int, running: list[bool]) -> list[Message]:
        """The frames that are new, and that are either at rest or welcome."""
        board, encoder, look, scene = self._board, self.encoder, self.look, self._board.scene
        # A stopped panel that only turns along with the others counts as moving, until they have stopped too.
        resting = [
            not any(running) or (not moves and run.status.ready and self._stored.get(index) != run.status.revision)
            for index, (run, moves) in enumerate(zip(board.runs, running, strict=True))
        ]
        welcome = self._audience.ready
        if not (welcome or any(resting)):
            return []
        board.arrange()
        frames = []
        for index, panel in enumerate(board.panels):
            placement, snapshot = panel.placement, panel.snapshot
            key = (placement, encoder, encoder.depends_on(scene, look))
            is_new = self._sent.get(index) not in (_Sent(key, True), _Sent(key, resting[index]))
            if placement and snapshot and is_new and (resting[index] or welcome):
                header = {"serial": serial, "panel": index, "resting": resting[index], "box": list(placement.box)}
                frames.append(header | encoder.encode(placement, scene, look, index, resting[index]))
                self._sent[index] = _Sent(key, resting[index])
                if resting[index]:
                    self._stored[index] = snapshot.revision
        return frames

    def _send(self, serial: int, report: Message, frames: list[Message]) -> None:
        now = time.monotonic()
        news = report != self._last_report and self._audience.ready
        if not self._audience.present or not (frames or news or now - self._reported_at > _REPORT_EVERY):
            return
        buffers = [frame.pop("data") for frame in frames]
        confirm = bool(frames) and self._audience.sent(serial, sum(map(len, buffers)))
        content = {"type": "update", "report": {"serial": serial, **report}, "frames": frames, "confirm": confirm}
        self._wire.send(content, buffers)
        self._last_report, self._reported_at = report, now
