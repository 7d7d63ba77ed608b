"""The background side of a view: it follows the model and the runs, and keeps the browser and the notebook current."""

from collections.abc import Callable
from functools import partial

from tugmap.model import messages
from tugmap.model.coloring import ColorUpdater
from tugmap.model.panels import Message
from tugmap.model.scores import ScoreUpdater
from tugmap.model.view_model import ViewModel
from tugmap.render.scene import Scene
from tugmap.view.hosts import Host
from tugmap.view.overlays import Overlays
from tugmap.view.pacing import FlowControl, Pacer
from tugmap.view.preview import StaticPreview
from tugmap.view.streaming import Comm, FrameStream, PointEncoder, RasterEncoder
from tugmap.view.workers import BackgroundWorker

_TASK_KINDS = ("timeline", "side panel", "annotate", "remap", "neighbors", "export")


class Presenter:
    """Has a worker each for frames, scores, colours and so on, and for each kind of task that the browser asks for."""

    def __init__(self, model: ViewModel, host: Host, comm: Comm, report: Callable[[], Message]) -> None:
        self._model, self._comm, threads = model, comm, model.runs[0].settings.threads
        self.error: Exception | None = None
        self.flow = FlowControl(host)
        self.pacer = Pacer(model.runs, self.flow, lambda: model.held)
        self.stream = FrameStream(model, self.flow, comm, report)
        self.preview = StaticPreview(model, lambda: self.flow.connected)
        self.colors = ColorUpdater(model)
        self.overlays = Overlays(model, self.flow, comm)
        self.tasks = {kind: BackgroundWorker(kind, self.fail, threads) for kind in _TASK_KINDS}
        self._open = False
        self._sent: tuple[Scene | None, str] = None, ""  # and for which renderer
        self._workers = {
            "scores": BackgroundWorker("scores", self.fail, 1, ScoreUpdater(model, self._wake).tick),
            "colours": BackgroundWorker("colours", self.fail, 1, lambda _job: self.colors.tick()),
            "frames": BackgroundWorker("frames", self.fail, 1, self.stream.tick),
            "overlays": BackgroundWorker("overlays", self.fail, threads, self.overlays.tick),
            "preview": BackgroundWorker("preview", self.fail, threads, self.preview.tick),
        }
        model.on_change = self._send_changes
        self._unsubscribers = [run.subscribe(self._wake) for run in model.runs]
        for run in model.runs:
            run.before_change.append(model.history.record_run)
            self._unsubscribers.append(partial(run.before_change.remove, model.history.record_run))

    def begin(self) -> None:
        """The view is whole, and can be drawn."""
        self._model.history.clear()  # of its first values
        self._open = True
        self.refresh()

    def refresh(self) -> None:
        """Show a change that the user made, without waiting for the next frame's turn."""
        if self._open:
            for name in ("frames", "overlays", "colours"):
                self._workers[name].wake_now()
            self._wake()

    def show_under(self, parent: "Presenter") -> None:
        """Add this view's picture to that of the view in whose output it is shown, until it is closed."""

        def show(png: bytes | None, _description: str = "") -> None:
            parent.preview.set_child(self, png if self._open else None)
            parent._workers["preview"].wake()

        self._unsubscribers.append(partial(show, None))
        self.preview.send_to(show if parent.preview.show else None)
        self._wake()

    def use_renderer(self, name: str) -> None:
        """Draw by "webgl" or "datashader" from now on."""
        self.stream.encoder = PointEncoder() if name == "webgl" else RasterEncoder()
        self._model.update()

    def fail(self, error: Exception | None) -> None:
        """Show one of the view's own errors; None takes it away."""
        news, self.error = repr(error) != repr(self.error), error
        if news:
            self._workers["frames"].wake_now()

    def wait_for_tasks(self) -> None:
        """Block until all that the browser asked for is done."""
        for worker in self.tasks.values():
            worker.wait()

    def wait(self) -> None:
        """Block until the scores, the last frames and the picture are out. The runs must be at rest."""
        self.wait_for_tasks()
        for worker in self._workers.values():
            worker.wait()

    def leave(self) -> None:
        """Nobody is looking any more."""
        self.flow.forget_viewers()
        self._model.pause_owned()
        self.colors.cancel()
        self._workers["scores"].cancel()
        self._workers["overlays"].cancel()

    def close(self) -> None:
        """Stop for good."""
        self._open = False
        while self._unsubscribers:
            self._unsubscribers.pop()()
        self._model.history.clear()
        for worker in (*self._workers.values(), *self.tasks.values()):
            worker.stop()
        self.pacer.release()
        self.leave()

    def _send_changes(self) -> None:
        scene, renderer = self._model.scene, self.stream.encoder.name
        (before, drawn_by), self._sent = self._sent, (scene, renderer)
        if before is None or renderer != drawn_by or scene.coloring is not before.coloring:
            self._comm.store("_encoding", messages.encoding(scene, renderer))
        if before is None or renderer != drawn_by or not scene.selects_like(before):
            self._comm.store("_selected", messages.selection(scene, renderer))
        self.refresh()

    def _wake(self) -> None:
        if self._open:
            for worker in self._workers.values():
                worker.wake()
