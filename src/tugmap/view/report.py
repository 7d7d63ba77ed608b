"""What the browser is told about the runs, apart from their positions. js/src/protocol.ts declares the shapes."""

import math

from tugmap.run.reports import Status
from tugmap.run.run import Run
from tugmap.view.board import Board, Panel
from tugmap.view.captions import phase_at
from tugmap.view.dials import Dials, dial_spec, speed_spec
from tugmap.view.frames import Message
from tugmap.view.text import cut, explain

_SCORES = {
    "local": ("recall", "recall", "kNN recall: the share of each point's 10 nearest neighbours that the map keeps"),
    "global": ("cpd", "CPD", "The rank correlation of distances in the data with those in the map"),
}
SCORE_NAMES = [name for name, _, _ in _SCORES.values()]


def setup(board: Board, dials: Dials, height: int | None) -> Message:
    """What never changes."""
    panels = [
        {
            "title": cut(panel.title),
            "iterative": panel.run.method.iterative,
            "axis": "eigenvector" if panel.run.method.name == "eigenmaps" else "component",
        }
        for panel in board.panels
    ]
    return {
        "n": board.dataset.n,
        "comparison": board.comparison,
        "panels": panels,
        "columns": board.columns,
        "height": height,
        "speed": speed_spec(),
        "dials": [dial_spec(name) for name in dials.offered],
    }


def report(board: Board, dial_values: dict[str, float], error: BaseException | None, in_cell: bool) -> Message:
    """The state of things now. `error` is one of the view's own."""
    return {
        "panels": [_panel(panel) for panel in board.panels],
        "dials": {name: _finite(value) for name, value in dial_values.items()},
        "notes": [cut(note, 300) for note in dict.fromkeys(note for run in board.runs for note in run.notes)],
        "error": explain(error),
        "busy": in_cell and board.running,
    }


def _panel(panel: Panel) -> Message:
    run = panel.run
    status, snapshot, scores = run.status, panel.snapshot, panel.scores
    figures = {
        side: {"label": label, "help": meaning, "value": _finite(scores[name])}
        for side, (name, label, meaning) in _SCORES.items()
        if name in scores
    }
    return {
        "phase": _phase(run, status),
        "progress": round(status.progress, 3),
        "step": status.iteration,
        "steps": status.steps,
        "ready": status.ready,
        "running": status.running,
        "finished": status.finished,
        "edited": status.edited,
        "error": explain(status.error),
        "curve": panel.curve,
        "scores": figures or None,
        "repulsion": _finite(snapshot.readings.get("repulsion", math.nan)) if snapshot else None,
        "axes": {"shown": run.settings.axes, "count": run.settings.dims} if "axes" in run.dials else None,
    }


def _phase(run: Run, status: Status) -> str:
    """Once the map moves, what is still compiling is the view's own work, and no phase of the run."""
    if status.phase != "compiling" or status.iteration == 0:
        return status.phase
    return phase_at(run) or status.phase


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
