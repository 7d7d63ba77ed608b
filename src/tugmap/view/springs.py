"""What the spring methods show besides their points: the springs, and the curve of their stiffness."""

from typing import Any

import numpy as np

from tugmap.methods.fdp_mds import stiffness
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.view.board import Board, Panel
from tugmap.view.frames import Message

MOST_ROWS = 2000
_ALL_UP_TO, _NEAREST = 16, 5  # every pair has a spring, but only the shortest can be told apart
_BINS = 32


def has_springs(run: Run) -> bool:
    """Whether the run's springs can be drawn."""
    return "prototypes" in run.method.settings and run.dataset.n <= MOST_ROWS


def springs(panel: Panel) -> Message | None:
    """The shortest springs of each prototype, with their strain: length on the map over rest length, less 1."""
    run = panel.run
    if panel.placement is None or not has_springs(run) or (prototypes := _prototypes(run)) is None:
        return None
    pairs, lengths = _shortest(run)
    rows = run.dataset.usable[prototypes.order[pairs]]
    ends = panel.placement.positions[rows]
    strains = np.hypot(*(ends[:, 0] - ends[:, 1]).T) / (lengths * run.plan.unit) - 1
    shown = np.isfinite(strains)
    return {
        "rows": rows[shown].astype(np.uint32).tobytes(),
        "ends": ends[shown].tobytes(),
        "strains": strains[shown].astype(np.float32).tobytes(),
    }


def stiffness_chart(board: Board) -> Message | None:
    """The histogram of the prototypes' distances, and the stiffness that the dials give a spring of each length."""
    run = next((run for run in board.runs if "reach" in run.dials and run.status.ready), None)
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
