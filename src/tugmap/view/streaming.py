"""Send the browser the newest frames, as often as it can take them and a budget of CPU time allows."""

import itertools
import math
import time
from collections.abc import Callable
from typing import NamedTuple

from ipywidgets import Widget
from PIL import Image

from tugmap.model.messages import point_frame
from tugmap.model.panels import Message, Viewport
from tugmap.model.view_model import ViewModel
from tugmap.render.geometry import MapGeometry
from tugmap.render.raster import Rasterizer, to_png
from tugmap.render.scene import Scene
from tugmap.runtime.job import Job
from tugmap.view.pacing import FlowControl

# Rasters are sharp on dense screens at rest, cheaper while the map moves, and cheapest while the camera does.
_RESTING_PIXELS, _MOVING_PIXELS, _NAVIGATING_PIXELS = 2_500_000, 700_000, 220_000
_SHORTEST_GAP = 1 / 30
_HELD_GAP, _HELD_CPU_SHARE = 0.008, 0.4  # while points are dragged, quick frames matter more than cheap ones
_REPORT_EVERY = 0.5  # even unchanged, for a view that opens while the kernel is busy
_SOCKET_SECONDS = 0.001  # what a message costs on other threads, with its share of a confirmation


class Comm:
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


class PointEncoder:
    """Sends positions, for WebGL to draw."""

    name = "webgl"
    cpu_share = 0.03

    def depends_on(self, scene: Scene, viewport: Viewport) -> object:
        """What, besides the geometry, makes a frame stale."""
        return None

    def encode(self, geometry: MapGeometry, scene: Scene, viewport: Viewport, panel: int, resting: bool) -> Message:
        """One panel's frame."""
        return point_frame(geometry, resting)


class RasterEncoder:
    """Sends pictures of what each panel has in sight, aggregated by datashader."""

    name = "datashader"
    cpu_share = 0.25

    def __init__(self) -> None:
        self._colors: tuple[object, Rasterizer] | None = None

    def depends_on(self, scene: Scene, viewport: Viewport) -> object:
        """What, besides the geometry, makes a frame stale."""
        return scene, viewport

    def encode(self, geometry: MapGeometry, scene: Scene, viewport: Viewport, panel: int, resting: bool) -> Message:
        """One panel's frame."""
        key = (scene, viewport.theme, viewport.highlight)
        if self._colors is None or self._colors[0] != key:
            self._colors = key, Rasterizer(scene, viewport.theme, viewport.highlight, aggregate=True)
        width, height, _ = viewport.panels[panel]
        area = sum(each.width * each.height for each in viewport.panels)
        most = _NAVIGATING_PIXELS if viewport.navigating else _RESTING_PIXELS if resting else _MOVING_PIXELS
        ratio = min(viewport.ratio, math.sqrt(most / area))
        window = viewport.panels[panel].in_sight(geometry)
        size = max(1, round(width * ratio)), max(1, round(height * ratio))
        pixels = self._colors[1].draw(geometry, window, *size, ratio)
        header = {"resting": resting, "box": list(geometry.box), "format": "png", "window": list(window)}
        return header | {"data": to_png(Image.fromarray(pixels), effort=1)}


class _Sent(NamedTuple):
    key: object
    resting: bool


class FrameStream:
    """Turns the model into messages. Moving frames are sent and may be dropped; resting ones are stored."""

    def __init__(self, model: ViewModel, flow: FlowControl, comm: Comm, report: Callable[[], Message]) -> None:
        self._model, self._flow, self._comm, self._report = model, flow, comm, report
        self.encoder: PointEncoder | RasterEncoder = PointEncoder()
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

    def tick(self, job: Job) -> float | None:
        """Send what has changed. Returns the seconds until the next tick, or None if all is at rest and sent."""
        began, began_cpu = time.monotonic(), time.thread_time()
        # Read before the positions: a run that stops in between must not leave an older frame as its last.
        running = [run.status.running for run in self._model.runs]
        serial = next(self._serials)
        ready = sum(run.status.ready for run in self._model.runs)
        # A first frame may take seconds, when datashader has to start, so the news goes ahead of it.
        announcing, self._ready = ready > self._ready, ready
        frames = [] if announcing else self._frames(serial, running)
        moving = [frame for frame in frames if not frame["resting"]]
        size = sum(len(frame["data"]) for frame in frames)
        for frame in frames:
            if frame["resting"]:
                self._flow.stored(len(frame["data"]))
                self._comm.store(f"_frame_{frame['panel']}", frame)

        report = self._report()
        if any(running):
            self._send(serial, report, moving)
        elif report != self._stored_report or self._last_report != report:
            self._comm.store("_report", {"serial": serial, **report})
            self._last_report = self._stored_report = report
        elif not (frames or announcing):
            return None

        if announcing:
            return 0.0
        if not frames:
            return _HELD_GAP if self._model.held else 0.05 if self._flow.ready else 0.1
        # One slow tick, such as the first, which compiles, should not hold up the next.
        cost = time.thread_time() - began_cpu + _SOCKET_SECONDS
        share = _HELD_CPU_SHARE if self._model.held else self.encoder.cpu_share
        gap, self._cost = min(cost, self._cost) / share, cost
        gap = max(
            2 * _HELD_GAP if self._model.held else _SHORTEST_GAP,
            gap if moving else 0.0,
            self._flow.rest_after(size),
        )
        return max(0.0, began + gap - time.monotonic())

    def _frames(self, serial: int, running: list[bool]) -> list[Message]:
        """The frames that are new, and that are either at rest or wanted."""
        model, encoder, viewport, scene = self._model, self.encoder, self._model.viewport, self._model.scene
        # A stopped panel that only turns along with the others counts as moving, until they have stopped too.
        resting = [
            not any(running) or (not moves and run.status.ready and self._stored.get(index) != run.status.revision)
            for index, (run, moves) in enumerate(zip(model.runs, running, strict=True))
        ]
        wanted = self._flow.ready
        if not (wanted or any(resting)):
            return []
        model.arrange()
        frames = []
        for index, panel in enumerate(model.panels):
            geometry, snapshot = panel.geometry, panel.snapshot
            key = (geometry, encoder, encoder.depends_on(scene, viewport))
            is_new = self._sent.get(index) not in (_Sent(key, True), _Sent(key, resting[index]))
            if geometry and snapshot and is_new and (resting[index] or wanted):
                header = {"serial": serial, "panel": index}
                frames.append(header | encoder.encode(geometry, scene, viewport, index, resting[index]))
                self._sent[index] = _Sent(key, resting[index])
                if resting[index]:
                    self._stored[index] = snapshot.revision
        return frames

    def _send(self, serial: int, report: Message, frames: list[Message]) -> None:
        now = time.monotonic()
        news = report != self._last_report and self._flow.ready
        if not self._flow.connected or not (frames or news or now - self._reported_at > _REPORT_EVERY):
            return
        buffers = [frame.pop("data") for frame in frames]
        confirm = bool(frames) and self._flow.sent(serial, sum(map(len, buffers)))
        content = {"type": "update", "report": {"serial": serial, **report}, "frames": frames, "confirm": confirm}
        self._comm.send(content, buffers)
        self._last_report, self._reported_at = report, now
