"""Springs whose rest lengths are the data's distances L: F_ij = k_ij (d_ij - L_ij), along the line from i to j."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tugmap.forces.context import StepContext, Term
from tugmap.knn.sharded import Use
from tugmap.runtime import numerics, simd
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.runtime.numerics import exp
from tugmap.runtime.simd import Vector

_LEAST_REACH = 0.02
_LANE = np.arange(8, dtype=np.float32)


@dataclass(frozen=True)
class Stiffness:
    """k(x) = 1 - Phi((x - centre) / width), of the data distance or of the smaller of both. Width 0: k = 1."""

    centre: float = 0.0
    width: float = 0.0
    of_smaller: bool = False

    @classmethod
    def against(cls, mean: float, spread: float, dials: Mapping[str, Any]) -> "Stiffness":
        """The curve that `reach` and `steepness` set against distances of this mean and SD."""
        reach = max(dials["reach"], _LEAST_REACH)
        width = 2 * reach * spread / dials["steepness"]
        return cls(mean - 2 * (1 - reach) * spread, width, dials["stiffness"] == "smaller")

    @property
    def law(self) -> Floats:
        """As the kernels take it."""
        return np.array([self.centre, 1 / self.width if self.width else 0, self.of_smaller], np.float32)

    def __call__(self, distances: Floats) -> Floats:
        """The curve at some distances."""
        padded = np.pad(np.ravel(distances).astype(np.float32), (0, 8))
        return _curve(self.law, padded)[:-8].reshape(np.shape(distances))


@inline
def _stiffness(law: Floats, distance: Vector) -> Vector:
    """Phi by a logistic of a cubic (Bowling and others 2009), floored at 1e-12 so that an outlier is still held."""
    z = simd.minimum(simd.maximum((distance - law[0]) * law[1], -8.0), 6.3)
    return 1.0 / (1.0 + exp(z * (1.5976 + z * z * 0.070566)))


@kernel
def _curve(law: Floats, distances: Floats) -> Floats:
    out = np.empty_like(distances)
    for at in range(0, len(distances) - 7, 8):
        simd.store(out, at, _stiffness(law, simd.load(distances, at)))
    return out


@inline
def pulls_on(law: Floats, x: float, y: float, lengths: Floats, anchors: Floats, count: int, own: int) -> tuple:
    """The vector sum and the summed size of a point's springs to `count` anchors, each over their total stiffness."""
    fx = fy = strain = total = simd.splat(0.0)
    for at in range(0, count, 8):
        dx, dy = simd.load(anchors, at) - x, simd.load(anchors, anchors.shape[1] + at) - y
        distance, length = simd.sqrt(dx * dx + dy * dy + 1e-20), simd.load(lengths, at)
        k = simd.splat(1.0)
        if law[1]:
            k = _stiffness(law, simd.minimum(distance, length) if law[2] else length)
        if at + 8 > count or at == own & ~7:
            other = simd.load(_LANE, 0) + at
            k = simd.if_less(0.5, (other - own) * (other - own), simd.if_less(other, count, k))
        tension = k * (distance - length)
        pull = tension / distance
        fx, fy, total = fx + pull * dx, fy + pull * dy, total + k
        strain += simd.maximum(tension, 0.0 - tension)
    scale = np.float32(1) / max(simd.total(total), np.float32(1e-30))
    return simd.total(fx) * scale, simd.total(fy) * scale, simd.total(strain) * scale


def padded(lengths: Floats) -> Floats:
    """Rows of rest lengths, made safe to read eight at a time."""
    return np.pad(lengths, ((0, 0), (0, -lengths.shape[1] % 8))) if lengths.shape[1] % 8 else lengths


def as_anchors(positions: Floats) -> Floats:
    """Positions as a padded row of x and a row of y."""
    return padded(np.ascontiguousarray(positions.T))


@dataclass(frozen=True)
class Springs:
    """Springs between all the leading `sprung` rows.

    The vector sum of a row's forces moves it. Their summed size is its temperature, which adds a force in a random
    direction, times the `temperature` dial.
    """

    lengths: Floats  # between prototypes, padded
    hottest: float = np.inf  # noise strains the springs, which makes more noise; this bounds it

    def __call__(self, context: StepContext) -> Term | None:
        count = context.dials["sprung"]
        pulls, heat = np.empty((count, 2), np.float32), heat_of(context)
        law, anchors = context.dials["curve"].law, as_anchors(context.positions[:count])
        noise = (
            np.float32(context.dials.get("temperature", 0)),
            np.float32(self.hottest),
            context.dials["seed"],
            context.step,
        )
        context.job.share_rows(
            count,
            lambda rows: _spring(law, noise, rows.start, rows.stop, self.lengths, anchors, pulls, heat),
            least=150,
        )
        return adding(pulls, 0)


def heat_of(context: StepContext) -> Floats:
    """This step's array of temperatures, in which a row that nothing updates keeps its last."""
    if "heat" not in context.keep:
        before = context.memory.get("heat")
        heat = np.zeros(len(context.positions), np.float32) if before is None else before.copy()
        context.keep["heat"] = context.readings["temperature"] = heat
    return context.keep["heat"]


def adding(values: Floats, first: int) -> Term:
    """The term that adds ready-made forces to the rows from `first` on."""

    def add(rows: range, force: Floats) -> None:
        low, high = max(rows.start, first), min(rows.stop, first + len(values))
        if low < high:
            force[low:high] += values[low - first : high - first]

    return add


@kernel
def _spring(
    law: Floats, noise: tuple, first: int, last: int, lengths: Floats, anchors: Floats, pulls: Floats, heat: Floats
) -> None:
    temperature, hottest, seed, step = noise
    for i in range(first, last):
        fx, fy, heat[i] = pulls_on(law, anchors[0, i], anchors[1, i], lengths[i], anchors, len(pulls), i)
        angle = 2 * np.pi * numerics.fraction(numerics.mix(numerics.mix(seed, step), i))
        kick = min(temperature * heat[i], hottest)
        pulls[i, 0], pulls[i, 1] = fx + kick * np.cos(angle), fy + kick * np.sin(angle)


_LOCATING_ROUNDS = 8


def locator(anchors: Floats, curve: Stiffness) -> Use:
    """Relaxes points, each alone, on springs to fixed anchors, from beside the nearest.

    It takes their rest lengths (m, anchors), and returns (m, 4): x, y, temperature and the nearest anchor.
    """
    return partial(_located, curve.law, as_anchors(anchors))


def _located(law: Floats, anchors: Floats, lengths: Floats) -> Floats:
    out = np.empty((len(lengths), 4), np.float32)
    _locate(law, padded(lengths), anchors, lengths.shape[1], out)
    return out


@kernel
def _locate(law: Floats, lengths: Floats, anchors: Floats, count: int, out: Floats) -> None:
    for i in range(len(out)):
        nearest, shortest, fingerprint = 0, lengths[i, 0], lengths[i, count - 1]
        for j in range(count):
            if lengths[i, j] < shortest:
                nearest, shortest = j, lengths[i, j]
        # Off the anchor, in a direction that depends on this point alone, so that no two begin on one line.
        angle, offset = np.float32(2.4 * nearest) + fingerprint, np.float32(0.05) * shortest
        x, y = anchors[0, nearest] + offset * np.cos(angle), anchors[1, nearest] + offset * np.sin(angle)
        vx = vy = heat = np.float32(0)
        for _ in range(_LOCATING_ROUNDS):
            fx, fy, heat = pulls_on(law, x, y, lengths[i], anchors, count, -8)
            vx, vy = np.float32(0.3) * vx + fx, np.float32(0.3) * vy + fy
            x, y = x + vx, y + vy
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = x, y, heat, nearest


@dataclass(frozen=True)
class PrototypePlacement:
    """Takes the rows `arriving` to where a `locator` puts them among the leading `anchors` rows.

    A row that is no prototype then rides along with its nearest prototype, until it is located again.
    """

    over_lengths: Callable[[range, int, Use, Job], Floats]  # uses the rest lengths from rows to leading anchors
    prototypes: int

    def __call__(self, context: StepContext) -> Term | None:
        arriving, y = context.dials["arriving"], context.positions
        leaders = context.memory.get("leaders", np.empty(0, np.int32))
        term, moves = None, context.memory.get("velocity", y[:0])
        if arriving:
            first, count = arriving.start, context.dials["anchors"]
            found = self.over_lengths(arriving, count, locator(y[:count], context.dials["curve"]), context.job)
            term = adding(found[:, :2] - y[first : arriving.stop], first)
            heat_of(context)[first : arriving.stop] = found[:, 2]
            if first >= self.prototypes:
                parts = leaders[: first - self.prototypes], found[:, 3], leaders[arriving.stop - self.prototypes :]
                leaders = np.concatenate(parts, dtype=np.int32, casting="unsafe")
        elif len(leaders) and len(moves) == self.prototypes:
            term = adding(moves.take(leaders, axis=0), self.prototypes)
        context.keep.update(leaders=leaders, placed=max(context.memory.get("placed", 0), arriving.stop))
        return term
