"""UMAP's forces under its kernel w = 1 / (1 + a d^2b): attraction along edges, and repulsion from random points."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tugmap.forces.context import StepContext, Term
from tugmap.forces.edges import Edges, add_rows, sum_over_edges
from tugmap.runtime import numerics, simd
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.numerics import power
from tugmap.runtime.simd import Vector

_CLIP = 4.0


@lru_cache(64)
def kernel_shape(min_dist: float) -> tuple[float, float]:
    """The (a, b) that fit min(1, exp(min_dist - d)) on [0, 3] by least squares."""
    from scipy.optimize import curve_fit

    d = np.linspace(0, 3, 300)[1:]
    a, b = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), d, np.minimum(1, np.exp(min_dist - d)))[0]
    return round(float(a), 5), round(float(b), 5)


@dataclass(frozen=True)
class FuzzyAttraction:
    """The mean pull of one UMAP epoch, in which an edge fires at the rate of its weight from both of its ends."""

    edges: Edges

    def __call__(self, context: StepContext) -> Term:
        a, b = kernel_shape(context.dials["min_dist"])
        return lambda rows, force: _attract(a, b, rows.start, rows.stop, self.edges.arrays, context.positions, force)


@dataclass(frozen=True)
class SampledRepulsion:
    """Push each row from `negative_samples` random points for each unit of its degree."""

    degrees: Floats  # padded to a multiple of eight
    shuffle: Ints  # a random order of the rows
    mean_degree: float

    @classmethod
    def of(cls, degrees: Floats, seed: int) -> "SampledRepulsion":
        shuffle = np.random.default_rng(seed).permutation(len(degrees))
        return cls(np.pad(degrees, (0, 8)), np.resize(shuffle, len(shuffle) + 16).astype(np.uint32), degrees.mean())

    def __call__(self, context: StepContext) -> Term:
        a, b = kernel_shape(context.dials["min_dist"])
        rate = context.dials["negative_samples"]
        count = max(1, round(rate * float(self.mean_degree)))
        # In a shuffled copy of the map, any eight adjacent points are a random sample, and load at once.
        shuffled = _shuffled(context.positions, self.shuffle)
        law, key = (a, b, rate / count), (context.dials["seed"], context.step, count)
        return lambda rows, force: _repel(
            law, key, rows.start, rows.stop, self.degrees, shuffled, context.positions, force
        )


@inline
def _pull(d2: Vector, weight: Vector, shape: tuple) -> Vector:
    d2 = d2 + 1e-10
    scaled = power(d2, shape[1]) * shape[0]
    return weight * scaled / (d2 + d2 * scaled)


@kernel
def _attract(a: float, b: float, first: int, last: int, edges: tuple, y: Floats, force: Floats) -> None:
    sum_over_edges(_pull, (a, b), 4 * b, first, last, edges, y, force)


@kernel
def _shuffled(y: Floats, shuffle: Ints) -> Floats:
    out = np.empty((2, len(shuffle)), np.float32)
    for at in range(0, len(shuffle) - 7, 8):
        x, height = simd.gather_xy(y, shuffle, at)
        simd.store(out, at, x)
        simd.store(out, len(shuffle) + at, height)
    return out


@kernel
def _repel(
    law: tuple, key: tuple, first: int, last: int, degrees: Floats, shuffled: Floats, y: Floats, force: Floats
) -> None:
    (a, b, share), (seed, step, count) = law, key
    own = np.empty(8, np.uint32)
    for row in range(first, last, 8):
        for offset in range(8):
            own[offset] = min(row + offset, len(y) - 1)
        x, height = simd.gather_xy(y, own, 0)
        fx = fy = simd.splat(0.0)
        stream = numerics.mix(numerics.mix(seed, step), row)
        for draw in range(count):
            at = np.intp(numerics.below(numerics.mix(stream, draw), len(y)))
            dx, dy = x - simd.load(shuffled, at), height - simd.load(shuffled, shuffled.shape[1] + at)
            d2 = dx * dx + dy * dy + 0.001
            push = (2 * b) / (d2 + d2 * a * power(d2, b))
            fx += simd.maximum(simd.minimum(push * dx, _CLIP), -_CLIP)
            fy += simd.maximum(simd.minimum(push * dy, _CLIP), -_CLIP)
        weight = simd.load(degrees, row) * share
        add_rows(force, row, last, fx * weight, fy * weight)
