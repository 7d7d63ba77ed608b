"""A model as the browser gets it, from a kernel or in a page. js/src/model/protocol.ts declares the shapes."""

import math
import zlib
from collections.abc import Mapping

import numpy as np

from tugmap.analysis.results import shortened
from tugmap.model.captions import cut, error_text, phase_at
from tugmap.model.panels import Message, Panel
from tugmap.model.titles import axis_noun
from tugmap.model.view_model import ViewModel
from tugmap.render.colors import DIMMED_CODE, MISSING_CODE, Coloring
from tugmap.render.geometry import MapGeometry
from tugmap.render.labels import Label
from tugmap.render.scene import Scene
from tugmap.run.commands import Pin, Set, Unpin
from tugmap.run.history import Timeline
from tugmap.run.optimizer import Status
from tugmap.run.run import Run
from tugmap.runtime.arrays import Ints
from tugmap.settings import Dial, Setting

_MOST_ENTRIES = 500
_LONGEST_LABEL = 32
_MOST_MARKS = 120
_SHARE_APART = 0.01
# How far the slider of an endless dial goes before its last stop, infinity.
_LAST_FINITE = 10.0
_SPEED = Setting(
    "How fast the run is shown. It never changes the result.",
    dial=Dial("speed", 0.2, math.inf, log=True, marks=((1, ""),)),
)
_SCORES = {
    "local": ("recall", "recall", "kNN recall: the share of each point's 10 nearest neighbours that the map keeps"),
    "global": ("cpd", "CPD", "The rank correlation of distances in the data with those in the map"),
}
MOST_WEBGL_POINTS = 5_000_000


def setup(model: ViewModel, declarations: Mapping[str, Setting], height: int | None) -> Message:
    """What never changes."""
    panels = [
        {
            "iterative": panel.run.method.iterative,
            "axis": axis_noun(panel.run),
        }
        for panel in model.panels
    ]
    return {
        "n": model.dataset.n,
        "comparison": model.comparison,
        "panels": panels,
        "columns": model.columns,
        "height": height,
        "speed": _dial("speed", _SPEED, "flat out"),
        "dials": [_dial(name, setting, "∞") for name, setting in declarations.items() if setting.dial],
    }


def report(model: ViewModel, dial_values: dict[str, float], error: BaseException | None) -> Message:
    """The state of things now. `error` is one of the view's own."""
    return {
        "panels": [_panel(panel) for panel in model.panels],
        "gridTitles": (titles := model.grid_titles) and [list(map(cut, parts)) for parts in titles],
        "dials": {name: _finite(value) for name, value in dial_values.items()},
        "notes": [cut(note, 300) for note in dict.fromkeys(note for run in model.runs for note in run.notes)],
        "annotations": model.dataset.metadata.annotations.revision,
        "error": error_text(error),
    }


def encoding(scene: Scene, renderer: str) -> Message:
    """The colours and sizes of the points, and the legend."""
    coloring = scene.coloring
    return {
        "renderer": renderer,
        "legend": _legend(coloring),
        "tables": {theme: table.tobytes() for theme, table in coloring.tables.items()},
        "codes": coloring.codes.tobytes() if renderer == "webgl" else None,
        "missingCode": MISSING_CODE,
        "dimmedCode": DIMMED_CODE,
        "opacity": scene.opacity,
        "minRadius": scene.min_radius,
        "maxRadius": scene.max_radius,
    }


def selection(scene: Scene, renderer: str) -> Message:
    """The selection, and a graph's edges, which depend on it."""
    edges = scene.edges and {"pairs": scene.edges.pairs.tobytes(), "opacity": scene.edges.opacity}
    if scene.selected is None:
        return {"count": 0, "digest": 0, "bits": None, "dimsRest": False, "edges": edges}
    bits = np.packbits(scene.selected, bitorder="little").tobytes() if renderer == "webgl" else None
    rows = np.flatnonzero(scene.selected)
    return {"count": len(rows), "digest": digest(rows), "bits": bits, "dimsRest": scene.dims_rest, "edges": edges}


def digest(rows: Ints) -> int:
    """A number by which the browser knows whether an answer is about the selection."""
    return zlib.crc32(np.ascontiguousarray(rows, np.int64).data)


def point_frame(geometry: MapGeometry, resting: bool) -> Message:
    """Positions for WebGL to draw: four bytes a point while they move, and full precision at rest."""
    box = geometry.box
    shares = np.empty(geometry.positions.shape, np.float32 if resting else np.uint16)
    whole, rounding = (1, 0) if resting else (0xFFFF, 0.5)
    # Plain NumPy, so that the first frame never waits for a compiler. The box's margin frees 0 to mean hidden.
    for axis, length in enumerate((box.width, box.height)):
        values = np.subtract(geometry.positions[:, axis], box[axis] - rounding * length / whole, dtype=np.float64)
        values *= whole / length
        values[np.isnan(values)] = 0
        shares[:, axis] = values
    header = {"resting": resting, "box": list(box), "format": shares.dtype.name, "radius": geometry.radius}
    return header | {"data": shares.tobytes()}


def label_message(panel: Panel, label: Label, image: str | None = None) -> Message:
    """A label on a panel's map."""
    return {
        "text": shortened(cut(label.text, 4 * _LONGEST_LABEL), _LONGEST_LABEL),
        "name": cut(label.text, 10_000) if label.category else None,
        "anchor": panel.point(label.row),
        "radius": label.radius,
        "code": label.code,
        "select": label.category and list(label.category),
        "image": image,
    }


def timeline(model: ViewModel) -> Message:
    """The phases of the longest run, and the changes to all. A drag, or the turn of a dial, is one mark."""
    longest = max(model.runs, key=lambda run: run.status.steps)
    pasts = [run.timeline for run in model.runs]
    marks: list[Message] = []
    for past in pasts:
        marks += [mark for mark in _marks(past, _SHARE_APART * longest.status.steps) if mark not in marks]
    return {
        "earliest": min(past.earliest for past in pasts),
        "furthest": max(past.furthest for past in pasts),
        "phases": [[step, name] for step, name in longest.timeline.phases[-_MOST_MARKS:]],
        "marks": [mark | {"text": cut(mark["text"])} for mark in marks[-_MOST_MARKS:]],
    }


def _marks(past: Timeline, near: float) -> list[Message]:
    marks: list[Message] = []
    previous = None
    for step, command in past.commands:
        kind, ends_drag = "dial" if isinstance(command, Set) else "drag", isinstance(command, Unpin)
        same_drag = isinstance(command, Pin) and isinstance(previous, Pin) and len(command.rows) == len(previous.rows)
        if marks and marks[-1]["kind"] == kind and (same_drag or ends_drag or step - marks[-1]["until"] <= near):
            marks[-1].update(until=step, text=f"{marks[-1]['text']}, {command}" if ends_drag else str(command))
        else:
            marks.append({"step": step, "until": step, "kind": kind, "text": str(command)})
        previous = command
    return marks


def _panel(panel: Panel) -> Message:
    run = panel.run
    status, snapshot, scores = run.status, panel.snapshot, panel.scores
    figures = {
        side: {"label": label, "help": meaning, "value": _finite(scores[name])}
        for side, (name, label, meaning) in _SCORES.items()
        if name in scores
    }
    return {
        "title": cut(panel.title),
        "phase": _phase(run, status),
        "progress": round(status.progress, 3),
        "step": status.iteration,
        "steps": status.steps,
        "ready": status.ready,
        "running": status.running,
        "finished": status.finished,
        "edited": status.edited,
        "error": error_text(status.error),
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


def _legend(coloring: Coloring) -> Message:
    entries = coloring.entries
    listed = entries if len(entries) <= _MOST_ENTRIES else sorted(entries, key=lambda entry: -entry.points)
    return {
        "kind": coloring.legend,
        "title": cut(coloring.title),
        "entries": [{"code": code, "label": cut(label), "count": n} for code, label, n in listed[:_MOST_ENTRIES]],
        "omitted": len(listed[_MOST_ENTRIES:]),
        "ticks": coloring.ticks,
    }


def _dial(name: str, setting: Setting, infinity: str) -> Message:
    dial = setting.dial
    assert dial is not None
    endless = dial.high == math.inf
    return {
        "name": name,
        "label": dial.label,
        "help": setting.doc,
        "low": dial.low,
        "high": _LAST_FINITE if endless else dial.high,
        "log": dial.log,
        "whole": dial.whole,
        "endless": infinity if endless else None,
        "marks": [[None if value == math.inf else value, text] for value, text in dial.marks],
    }


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
