"""A run's timeline as evenly changing frames.

A map grows a millionfold as it forms, so maps are compared, blended and framed `normalized`: centred, and scaled to a
root-mean-square radius of 1. What is left of their motion is the change of shape, which is what the eye follows.
"""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from tugmap.model.captions import phase_at
from tugmap.model.dials import dials_of
from tugmap.model.panels import Panel, shown_positions
from tugmap.model.view_model import ViewModel
from tugmap.render.geometry import Box, MapGeometry, as_complex, geometry_of, sample_rows
from tugmap.run.run import Run
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.settings import Config, Dial

_MOST_KEYFRAMES = 600
_KEPT_BYTES = 192 << 20
_CAMERA_SHARE = 0.09  # of the frames, over which the camera is smoothed
_EVEN_SHARE = 0.15  # of the time, that goes by steps and not by motion
_SWEEP_STEPS, _STEPS_A_VALUE, _SETTLING_STEPS = 900, 3, 150


class StepInfo(NamedTuple):
    """Where a run is."""

    step: int
    phase: str
    settings: Config


class PanelFrame(NamedTuple):
    """One panel in one frame: its normalized map, in the camera's box, and where its run is."""

    geometry: MapGeometry
    info: StepInfo


class StepRange:
    """The steps of one panel's run that are shown: from `first` to where the run is."""

    def __init__(self, panel: Panel, first: int) -> None:
        self.panel, self.first, self.last = panel, first, panel.run.iteration
        self.moves = self.first < self.last
        # Rewinding to the last step would leave out the commands that were given there, so a fork does the moving.
        self._moving, self._parked = panel.run.fork(), panel.run.parked

    def go(self, share: float) -> tuple[Floats, StepInfo]:
        """Take the run to a share of the range, and return its map there, normalized and aligned like the final one."""
        step = round(self.first + share * (self.last - self.first))
        run = self.panel.run if step == self.last else self._moving.rewind(step)
        snapshot = run.snapshot()
        assert snapshot is not None
        positions = self.panel.transform.apply(shown_positions(snapshot))
        if step < self.last:  # parked rows lie under the farthest stray, and would drag the camera there
            positions[self._parked] = np.nan
        return normalized(positions), StepInfo(step, phase_at(run), run.settings)


class Replay:
    """Goes over the runs to learn how they move. `frames` repeats only the steps whose maps did not fit in memory.

    The panels of a comparison are always at the same share of their step ranges.
    """

    def __init__(self, model: ViewModel, sweep: tuple[str, list[float]] | None = None) -> None:
        firsts = _sweep(model, *sweep) if sweep else [run.timeline.earliest for run in model.runs]
        model.arrange()
        self.ranges = [StepRange(panel, first) for panel, first in zip(model.panels, firsts, strict=True)]
        lengths = [steps.last - steps.first for steps in self.ranges]
        self.last = min(_MOST_KEYFRAMES, max(lengths))
        self._boxes = np.empty((self.last + 1, len(model.panels), 4))
        self._infos: list[tuple[StepInfo, ...]] = []
        self._kept: dict[int, list[Array]] = {}
        room = _KEPT_BYTES // (4 * model.dataset.n * len(model.panels))
        motion, rows = np.zeros(self.last + 1), sample_rows(model.dataset.n)
        earlier: deque[Floats] = deque(maxlen=2)  # over two keyframes, a swing to and fro is no motion
        for keyframe in range(self.last + 1):
            maps, infos = zip(*self._go(keyframe), strict=True)
            self._infos.append(infos)
            self._boxes[keyframe] = [_extent(positions, rows, keyframe == self.last) for positions in maps]
            if 0 < keyframe < min(self.last, room):
                self._kept[keyframe] = [positions.astype(np.float16) for positions in maps]
            samples = np.concatenate([positions.take(rows, axis=0) for positions in maps])
            if earlier:
                before = earlier[0]
                appeared = np.isnan(before[:, 0]) & np.isfinite(samples[:, 0])
                motion[keyframe] = np.nan_to_num(np.hypot(*(samples - before).T)).mean() + appeared.mean()
            earlier.append(samples)
        phases = [infos[int(np.argmax(lengths))].phase for infos in self._infos]
        # A sweep's dial should move steadily.
        self._timing = _timing(motion[1:], phases[:-1], 0.8 if sweep else _EVEN_SHARE)

    def frames(self, count: int) -> Iterator[list[PanelFrame]]:
        """`count` frames that are alike in how much changes."""
        times = np.interp(np.linspace(0, 1, count), self._timing, np.arange(self.last + 1))
        near: dict[int, list[Floats]] = {}
        for time, boxes in zip(times, self._cameras(times).tolist(), strict=True):
            # An optimiser often swings from step to step; the mean over one keyframe's time does not flicker.
            blur = min(0.5, time, self.last - time)
            weights = _between(time - blur) + _between(time + blur)
            near = {at: near.get(at) or self._maps(at) for at in sorted(weights)}
            shares = np.array([weights[at] / 2 for at in near], np.float32)
            placed = [geometry_of(sum(map(np.multiply, shares, maps))) for maps in zip(*near.values(), strict=True)]
            yield [
                PanelFrame(replace(geometry, box=Box(*box)), info)
                for geometry, box, info in zip(placed, boxes, self._infos[round(time)], strict=True)
            ]

    def _go(self, keyframe: int) -> list[tuple[Floats, StepInfo]]:
        return [steps.go(keyframe / max(1, self.last)) for steps in self.ranges]

    def _maps(self, keyframe: int) -> list[Floats]:
        if keyframe in self._kept:
            return [positions.astype(np.float32) for positions in self._kept[keyframe]]
        return [positions for positions, _ in self._go(keyframe)]

    def _cameras(self, times: Floats) -> Floats:
        """Each edge moves out early and back in late, so the camera keeps the map in sight and never trembles."""
        outwards = self._boxes * (-1, -1, 1, 1)
        needed = np.maximum(outwards[np.floor(times).astype(int)], outwards[np.ceil(times).astype(int)])
        reach = max(1, round(_CAMERA_SHARE * len(times)))
        widest = maximum_filter1d(needed, 2 * reach + 1, axis=0, mode="nearest")
        return np.asarray(gaussian_filter1d(widest, reach / 2, axis=0, mode="nearest", radius=reach) * (-1, -1, 1, 1))


def normalized(positions: Floats) -> Floats:
    """The map centred, and scaled to a root-mean-square radius of 1. Hidden points stay NaN."""
    points = as_complex(positions)
    hidden = np.isnan(points.real)
    shown = (points[~hidden] if hidden.any() else points).astype(np.complex128)
    if not len(shown):
        return positions
    shown -= (centre := shown.mean())
    radius = math.sqrt(np.einsum("i,i", *[shown.view(np.float64)] * 2) / len(shown)) or 1.0
    return np.asarray((points - np.complex64(centre)).view(np.float32).reshape(-1, 2) / np.float32(radius))


def _between(time: float) -> Counter[int]:
    """The weights of the two keyframes around a time. Added up, those of 0 drop out."""
    below = math.floor(time)
    return Counter({below: below + 1 - time, below + 1: time - below})


def _extent(positions: Floats, rows: Ints, whole: bool) -> Box:
    """The map's box; but the camera does not chase the few points that are flung far out while it forms."""
    box, sample = geometry_of(positions).box, positions.take(rows, axis=0)
    ranked = np.sort(sample.T)[:, : np.count_nonzero(np.isfinite(sample[:, 0]))]
    if whole or ranked.shape[1] < 200:
        return box
    strays = round(0.004 * ranked.shape[1])
    low, high = ranked[:, strays], ranked[:, -1 - strays]
    slack = 0.12 * (high - low).max() or math.inf
    return Box(*np.maximum(box[:2], low - slack), *np.minimum(box[2:], high + slack))


def _timing(motion: Floats, phases: list[str], even_share: float) -> Floats:
    """The share of the clip's time at which each keyframe is reached."""
    if not len(motion):
        return np.zeros(1)
    # Without the root, the first few steps, in which everything moves, would take all the time.
    weights = np.maximum(motion, gaussian_filter1d(motion, 1.5, mode="nearest")) ** 0.75
    # A short phase, such as the one in which t-SNE's clusters bloom, would pass in a blink.
    phase = np.unique(phases, return_inverse=True)[1]
    weights /= np.maximum(np.bincount(phase, weights), 1e-12)[phase] ** 0.7
    weights = (1 - even_share) * weights / (weights.sum() or 1) + even_share / len(motion)
    reached = np.cumsum(weights)
    return np.concatenate([[0], reached / reached[-1]])


def _sweep(model: ViewModel, name: str, values: list[float]) -> list[int]:
    """Let each run settle at the first value, and turn its dial through the others. Returns the steps it began at."""
    return [_turn_dial(run, name, values) if name in run.dials else run.iteration for run in model.runs]


def _turn_dial(run: Run, name: str, values: list[float]) -> int:
    path: list[Any] = [
        {name: value} for value in dial_path(dials_of(run)[name], values, _SWEEP_STEPS // _STEPS_A_VALUE)
    ]
    run.set(**path[0])
    if not run.status.edited:
        run.restart()  # a map that has spread out takes far longer to settle at a new value than a fresh one
    run.start().wait()
    first = run.pause().iteration
    for setting in path:
        run.set(**setting).step(_STEPS_A_VALUE)
    run.step(_SETTLING_STEPS)
    return first


def dial_path(dial: Dial, values: list[float], count: int) -> list[float]:
    """`count` settings of a dial on its way through `values`: by ratios if its scale is logarithmic."""
    along, stops = np.linspace(0, len(values) - 1, count), np.arange(len(values))
    if math.inf in values:
        with np.errstate(divide="ignore"):
            path = 1 / np.interp(along, stops, 1 / np.array(values))
    else:
        path = np.exp(np.interp(along, stops, np.log(values))) if dial.log else np.interp(along, stops, values)
    path[[0, -1]] = values[0], values[-1]
    return [round(value) if dial.whole else value for value in np.clip(path, min(values), max(values)).tolist()]
