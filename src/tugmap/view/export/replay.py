"""A run's timeline as evenly changing frames.

A map grows a millionfold as it forms, so maps are compared, blended and framed in a `Pose`: centred, and scaled to a
root-mean-square radius of 1. What is left of their motion is the change of shape, which is what the eye follows.
"""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from tugmap.render.placement import Box, Placement, place, sample_rows
from tugmap.run.run import Run
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.settings import RULES, Config
from tugmap.view.board import Board, Panel, shown_positions
from tugmap.view.captions import phase_at

_MOST_STATIONS = 600
_KEPT_BYTES = 192 << 20
_CAMERA_SHARE = 0.09  # of the frames, over which the camera is smoothed
_EVEN_SHARE = 0.15  # of the time, that goes by steps and not by motion
_SWEEP_STEPS, _STEPS_A_TURN, _SETTLING_STEPS = 900, 3, 150


class Moment(NamedTuple):
    """Where a run is."""

    step: int
    phase: str
    settings: Config


class Shot(NamedTuple):
    """One panel in one frame: its pose, in the camera's box, and where its run is."""

    placement: Placement
    moment: Moment


class Stretch:
    """The steps of one panel's run that are shown: from `first` to where the run is."""

    def __init__(self, panel: Panel, first: int) -> None:
        self.panel, self.first, self.last = panel, first, panel.run.iteration
        self.moves = self.first < self.last
        # Rewinding to the last step would leave out the commands that were given there, so a fork does the moving.
        self._moving, self._parked = panel.run.fork(), panel.run.parked

    def go(self, share: float) -> tuple[Floats, Moment]:
        """Take the run to a share of the stretch, and return its pose there, turned like the final one."""
        step = round(self.first + share * (self.last - self.first))
        run = self.panel.run if step == self.last else self._moving.rewind(step)
        snapshot = run.snapshot()
        assert snapshot is not None
        positions = self.panel.turn.apply(shown_positions(snapshot))
        if step < self.last:  # parked rows lie under the farthest stray, and would drag the camera there
            positions[self._parked] = np.nan
        return pose(positions), Moment(step, phase_at(run), run.settings)


class Replay:
    """Goes over the runs to learn how they move. `frames` repeats only the steps whose maps did not fit in memory.

    The panels of a comparison are always at the same share of their stretches.
    """

    def __init__(self, board: Board, sweep: tuple[str, list[float]] | None = None) -> None:
        firsts = _sweep(board, *sweep) if sweep else [run.timeline.earliest for run in board.runs]
        board.arrange()
        self.stretches = [Stretch(panel, first) for panel, first in zip(board.panels, firsts, strict=True)]
        lengths = [stretch.last - stretch.first for stretch in self.stretches]
        self.last = min(_MOST_STATIONS, max(lengths))
        self._boxes = np.empty((self.last + 1, len(board.panels), 4))
        self._moments: list[tuple[Moment, ...]] = []
        self._kept: dict[int, list[Array]] = {}
        room = _KEPT_BYTES // (4 * board.dataset.n * len(board.panels))
        motion, rows = np.zeros(self.last + 1), sample_rows(board.dataset.n)
        earlier: deque[Floats] = deque(maxlen=2)  # over two stations, a swing to and fro is no motion
        for station in range(self.last + 1):
            poses, moments = zip(*self._go(station), strict=True)
            self._moments.append(moments)
            self._boxes[station] = [_extent(positions, rows, station == self.last) for positions in poses]
            if 0 < station < min(self.last, room):
                self._kept[station] = [positions.astype(np.float16) for positions in poses]
            samples = np.concatenate([positions.take(rows, axis=0) for positions in poses])
            if earlier:
                before = earlier[0]
                appeared = np.isnan(before[:, 0]) & np.isfinite(samples[:, 0])
                motion[station] = np.nan_to_num(np.hypot(*(samples - before).T)).mean() + appeared.mean()
            earlier.append(samples)
        phases = [moments[int(np.argmax(lengths))].phase for moments in self._moments]
        # A sweep's dial should move steadily.
        self._clock = _clock(motion[1:], phases[:-1], 0.8 if sweep else _EVEN_SHARE)

    def frames(self, count: int) -> Iterator[list[Shot]]:
        """`count` frames that are alike in how much changes."""
        times = np.interp(np.linspace(0, 1, count), self._clock, np.arange(self.last + 1))
        near: dict[int, list[Floats]] = {}
        for time, boxes in zip(times, self._cameras(times).tolist(), strict=True):
            # An optimiser often swings from step to step; the mean over one station's time does not flicker.
            blur = min(0.5, time, self.last - time)
            weights = _between(time - blur) + _between(time + blur)
            near = {at: near.get(at) or self._poses(at) for at in sorted(weights)}
            shares = np.array([weights[at] / 2 for at in near], np.float32)
            placed = [place(sum(map(np.multiply, shares, poses))) for poses in zip(*near.values(), strict=True)]
            yield [
                Shot(replace(placement, box=Box(*box)), moment)
                for placement, box, moment in zip(placed, boxes, self._moments[round(time)], strict=True)
            ]

    def _go(self, station: int) -> list[tuple[Floats, Moment]]:
        return [stretch.go(station / max(1, self.last)) for stretch in self.stretches]

    def _poses(self, station: int) -> list[Floats]:
        if station in self._kept:
            return [positions.astype(np.float32) for positions in self._kept[station]]
        return [positions for positions, _ in self._go(station)]

    def _cameras(self, times: Floats) -> Floats:
        """Each edge moves out early and back in late, so the camera keeps the map in sight and never trembles."""
        outwards = self._boxes * (-1, -1, 1, 1)
        needed = np.maximum(outwards[np.floor(times).astype(int)], outwards[np.ceil(times).astype(int)])
        reach = max(1, round(_CAMERA_SHARE * len(times)))
        widest = maximum_filter1d(needed, 2 * reach + 1, axis=0, mode="nearest")
        return np.asarray(gaussian_filter1d(widest, reach / 2, axis=0, mode="nearest", radius=reach) * (-1, -1, 1, 1))


def pose(positions: Floats) -> Floats:
    """The map centred, and scaled to a root-mean-square radius of 1. Hidden points stay NaN."""
    points = np.ascontiguousarray(positions).view(np.complex64)[:, 0]
    hidden = np.isnan(points.real)
    shown = (points[~hidden] if hidden.any() else points).astype(np.complex128)
    if not len(shown):
        return positions
    shown -= (centre := shown.mean())
    radius = math.sqrt(np.einsum("i,i", *[shown.view(np.float64)] * 2) / len(shown)) or 1.0
    return np.asarray((points - np.complex64(centre)).view(np.float32).reshape(-1, 2) / np.float32(radius))


def _between(time: float) -> Counter[int]:
    """The weights of the two stations around a time. Added up, those of 0 drop out."""
    below = math.floor(time)
    return Counter({below: below + 1 - time, below + 1: time - below})


def _extent(positions: Floats, rows: Ints, whole: bool) -> Box:
    """The map's box; but the camera does not chase the few points that are flung far out while it forms."""
    box, sample = place(positions).box, positions.take(rows, axis=0)
    ranked = np.sort(sample.T)[:, : np.count_nonzero(np.isfinite(sample[:, 0]))]
    if whole or ranked.shape[1] < 200:
        return box
    strays = round(0.004 * ranked.shape[1])
    low, high = ranked[:, strays], ranked[:, -1 - strays]
    slack = 0.12 * (high - low).max() or math.inf
    return Box(*np.maximum(box[:2], low - slack), *np.minimum(box[2:], high + slack))


def _clock(motion: Floats, phases: list[str], even_share: float) -> Floats:
    """The share of the clip's time at which each station is reached."""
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


def _sweep(board: Board, name: str, values: list[float]) -> list[int]:
    """Let each run settle at the first value, and turn its dial through the others. Returns the steps it began at."""
    if not any(name in run.dials for run in board.runs):
        offered = dict.fromkeys(dial for run in board.runs for dial in run.dials if RULES[dial].dial)
        raise ValueError(f"No map here has the dial {name!r}. They have: {', '.join(offered) or 'none'}.")
    return [_turn_dial(run, name, values) if name in run.dials else run.iteration for run in board.runs]


def _turn_dial(run: Run, name: str, values: list[float]) -> int:
    path: list[Any] = [{name: value} for value in dial_path(name, values, _SWEEP_STEPS // _STEPS_A_TURN)]
    run.set(**path[0])
    if not run.status.edited:
        run.restart()  # a map that has spread out takes far longer to settle at a new value than a fresh one
    run.start().wait()
    first = run.pause().iteration
    for setting in path:
        run.set(**setting).step(_STEPS_A_TURN)
    run.step(_SETTLING_STEPS)
    return first


def dial_path(name: str, values: list[float], count: int) -> list[float]:
    """`count` settings of a dial on its way through `values`: by ratios if its scale is logarithmic."""
    dial = RULES[name].dial
    assert dial is not None
    along, stops = np.linspace(0, len(values) - 1, count), np.arange(len(values))
    if math.inf in values:
        with np.errstate(divide="ignore"):
            path = 1 / np.interp(along, stops, 1 / np.array(values))
    else:
        path = np.exp(np.interp(along, stops, np.log(values))) if dial.log else np.interp(along, stops, values)
    path[[0, -1]] = values[0], values[-1]
    return [round(value) if dial.whole else value for value in np.clip(path, min(values), max(values)).tolist()]
