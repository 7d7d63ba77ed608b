"""All that is drawn on and around the maps. js/src/model/overlays.ts declares the shapes."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from tugmap.methods.fdp_mds import stiffness
from tugmap.model.labels import Labeler
from tugmap.model.messages import label_message, timeline
from tugmap.model.panels import Message, Panel, PanelViewport
from tugmap.model.view_model import ViewModel
from tugmap.render.geometry import rows_within, thinned
from tugmap.render.images import atlas, tinted
from tugmap.render.raster import to_png
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.view.pacing import FlowControl
from tugmap.view.streaming import Comm

OVERLAY_TRAITS = ("_history", "_timeline", "_stiffness", "_markers", "_springs", "_thumbnails", "_labels")
_SHORTEST_GAP, _LONGEST_GAP, _CPU_SHARE = 0.1, 1.0, 0.006
_MOST_NEW = 50_000
_THUMBNAIL = 32  # pixels on the screen
_LEAST_ZOOM, _MOST_IN_SIGHT = 2.0, 4000
MOST_SPRING_ROWS = 2000
_ALL_UP_TO, _NEAREST = 16, 5  # every pair has a spring, but only the shortest can be told apart
_BINS = 32


class Overlays:
    """Keeps them up to date. Each trait holds one kind, and is sent only when that has changed."""

    def __init__(self, model: ViewModel, flow: FlowControl, comm: Comm) -> None:
        self._model, self._flow, self._comm = model, flow, comm
        self.labelers = [Labeler(model, panel) for panel in model.panels]
        self._sent: dict[str, object] = {}
        self._seen: object = None

    def tick(self, job: Job) -> float | None:
        """Returns the seconds until the next tick, or None if all is up to date."""
        model, began = self._model, time.thread_time()
        if not (running := model.running):
            model.arrange()
        elif not self._flow.watching:
            return _LONGEST_GAP / 4
        seen = (
            [(p.geometry, p.run.status.running, p.run.status.revision, id(p.new_points)) for p in model.panels],
            (model.encodings, model.held, model.viewport, model.dataset.metadata.annotations.revision),
            model.history.names,
        )
        if seen == self._seen:
            return _SHORTEST_GAP if running else None
        for name, value in zip(OVERLAY_TRAITS, self._values(job), strict=True):
            if value != self._sent.get(name):
                self._comm.store(name, {"value": value})
                self._sent[name] = value
        self._seen = seen
        gap = 0.0 if model.encodings.springs else (time.thread_time() - began) / _CPU_SHARE
        return min(max(gap, _SHORTEST_GAP), _LONGEST_GAP) if running else 0.0

    def _values(self, job: Job) -> Iterator[object]:
        """One at a time, so that the quick ones do not wait for the labels."""
        model = self._model
        in_sight = list(zip(model.panels, model.viewport.panels, strict=True))
        yield model.history.names
        yield timeline(model)
        yield _stiffness_chart(model)
        yield [_markers(model, panel) for panel in model.panels]
        yield [_springs(panel) if model.encodings.springs else None for panel in model.panels]
        yield [_thumbnails(model, panel, viewport) for panel, viewport in in_sight]
        yield [
            [label_message(panel, label, labeler.mean_image(label)) for label in labeler.labels(viewport, job).labels]
            for labeler, (panel, viewport) in zip(self.labelers, in_sight, strict=True)
        ]


def _markers(model: ViewModel, panel: Panel) -> Message:
    """Pinned points, and new ones that were placed in the map."""
    new, count = None, 0
    if (places := model.new_places(panel)) is not None:
        new, count = (
            panel.transform.apply(places[:: 1 + len(places) // _MOST_NEW]).astype(np.float32).tobytes(),
            len(places),
        )
    pins = [panel.point(row) for row in model.shown_pins(panel)]
    return {"pins": pins, "pinned": len(model.pinned(panel)), "newPoints": new, "placed": count}


def _thumbnails(model: ViewModel, panel: Panel, viewport: PanelViewport) -> Message | None:
    """The images of well-spaced rows in a panel, in their points' colours, once it is zoomed in on few enough."""
    (width, _, window), images = viewport, model.encodings.images
    geometry, scene = panel.geometry, model.scene
    if images is None or geometry is None or window is None:
        return None
    if max(geometry.box.width / window.width, geometry.box.height / window.height) < _LEAST_ZOOM:
        return None
    rows = rows_within(geometry.positions, window)
    if not 0 < len(rows) <= _MOST_IN_SIGHT:
        return None
    # The browser leaves out later ones that would overlap, and a row that was searched for should not be covered.
    groups = [rows] if scene.selected is None else [rows[scene.selected[rows]], rows[~scene.selected[rows]]]
    rows = np.concatenate([thinned(geometry.positions, each, _THUMBNAIL / 2 * window.width / width) for each in groups])
    colors = scene.coloring.tables[model.viewport.theme][scene.shown_codes(model.viewport.highlight, rows)]
    tiles = np.concatenate(
        [
            tinted(images.take(rows[first : first + 64]), colors[first : first + 64], 2 * _THUMBNAIL)
            for first in range(0, len(rows), 64)
        ]
    )
    columns = math.isqrt(len(rows))
    return {
        "anchors": [panel.point(row) for row in rows.tolist()],
        "atlas": to_png(atlas(tiles, columns), effort=1),
        "columns": columns,
        "tile": [tiles.shape[2], tiles.shape[1]],
        "size": _THUMBNAIL,
    }


def has_springs(run: Run) -> bool:
    """Whether the run's springs can be drawn."""
    return "prototypes" in run.method.settings and run.dataset.n <= MOST_SPRING_ROWS


def _springs(panel: Panel) -> Message | None:
    """The shortest springs of each prototype, with their strain: length on the map over rest length, less 1."""
    run = panel.run
    if panel.geometry is None or not has_springs(run) or (prototypes := _prototypes(run)) is None:
        return None
    pairs, lengths = _shortest(run)
    rows = run.dataset.usable[prototypes.order[pairs]]
    ends = panel.geometry.positions[rows]
    strains = np.hypot(*(ends[:, 0] - ends[:, 1]).T) / (lengths * run.plan.unit) - 1
    shown = np.isfinite(strains)
    return {
        "rows": rows[shown].astype(np.uint32).tobytes(),
        "ends": ends[shown].tobytes(),
        "strains": strains[shown].astype(np.float32).tobytes(),
    }


def _stiffness_chart(model: ViewModel) -> Message | None:
    """The histogram of the prototypes' distances, and the stiffness that the dials give a spring of each length."""
    run = next((run for run in model.runs if "reach" in run.dials and run.status.ready), None)
    if run is None or (prototypes := _prototypes(run)) is None or not prototypes.mean:
        return None
    table = prototypes.lengths[:, : prototypes.count]
    step = 1 + prototypes.count // 150
    distances = table[::step, ::step]
    distances = distances[distances > 0]
    top = float(np.quantile(distances, 0.995)) if len(distances) else prototypes.mean
    counts = np.histogram(distances, _BINS, (0, top))[0]
    return {
        "dial": "reach",
        "histogram": (counts / max(1, counts.max())).round(3).tolist(),
        "curve": stiffness(prototypes, run.settings)(np.linspace(0, top, 2 * _BINS)).astype(float).round(3).tolist(),
    }


def _prototypes(run: Run) -> Any:
    return run.plan.parts.get("prototypes")


def _shortest(run: Run) -> tuple[Ints, Floats]:
    def find() -> tuple[Ints, Floats]:
        table = prototypes.lengths[:, : prototypes.count]
        kept = prototypes.count if prototypes.count <= _ALL_UP_TO else _NEAREST + 1
        nearest = np.argsort(table, axis=1, kind="stable")[:, :kept]
        pairs = np.column_stack([np.repeat(np.arange(len(table)), kept), nearest.ravel()])
        pairs = np.unique(np.sort(pairs, axis=1), axis=0)
        lengths = table[pairs[:, 0], pairs[:, 1]]
        return pairs[lengths > 0], lengths[lengths > 0]

    prototypes = _prototypes(run)
    return run.cache.cached(("shortest springs", run.method.name, run.settings.seed, prototypes.count), find)
