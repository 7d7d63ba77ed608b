"""The kernels w(r²) whose sums over all pairs repel points. The force on i is -sum_j w'(r²) (y_i - y_j)."""

import math
from dataclasses import dataclass

import numpy as np

from tugmap.runtime import simd
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import inline
from tugmap.runtime.numerics import exp, power
from tugmap.runtime.simd import Vector

CAUCHY, STUDENT, GAUSSIAN, LOGARITHM = range(4)
_CORE = 0.01  # added to r² under the logarithm, so that coincident points feel a finite force


@dataclass(frozen=True)
class Kernel:
    """(1 + r² / dof)^-dof, which becomes exp(-r²) as dof grows; or, for dof = 0, -log(r²)."""

    dof: float

    @property
    def family(self) -> int:
        """Which formula serves. Past 10,000, float32 cannot tell 1 + r² / dof from 1 well enough."""
        return GAUSSIAN if self.dof > 1e4 else {0: LOGARITHM, 1: CAUCHY}.get(self.dof, STUDENT)  # type: ignore[call-overload]

    @property
    def pair_cost(self) -> float:
        """The time to sum one pair directly, in units of the Cauchy kernel's."""
        return {STUDENT: 1.6, GAUSSIAN: 1.3}.get(self.family, 1.0)

    @property
    def smooth_within(self) -> float:
        """The largest mesh spacing that resolves the kernel with no near field."""
        return 0.4 * math.sqrt(min(self.dof, 1.0) or _CORE)

    def values(self, r2: Floats, less_one: bool = False) -> Floats:
        """w, or w - 1 without cancellation."""
        if self.family == LOGARITHM:
            return -np.log1p(r2 / _CORE) - less_one
        if self.family == CAUCHY:
            return (-r2 if less_one else 1) / (1 + r2)
        exponent = -r2 if self.family == GAUSSIAN else -self.dof * np.log1p(r2 / self.dof)
        return np.expm1(exponent) if less_one else np.exp(exponent)

    def cap(self, radius: float) -> tuple[float, float, float]:
        """Coefficients in r² of w's second-order Taylor polynomial about radius²."""
        at = radius * radius
        value = float(self.values(np.array(at)))
        if self.family == LOGARITHM:
            slope, bend = -1 / (_CORE + at), 1 / (_CORE + at) ** 2
        else:
            u = 1 / (1 + at / self.dof)
            slope, bend = -value * u, value * u * u * (1 + 1 / self.dof)
        return value - slope * at + bend * at * at / 2, slope - bend * at, bend / 2

    def capped(self, r2: Floats, radius: float) -> Floats:
        """w with its peak, within `radius`, replaced by the cap: smooth enough for a mesh."""
        a0, a1, a2 = self.cap(radius)
        values, inside = self.values(r2), np.nonzero(r2 < radius * radius)
        values[inside] = a0 + r2[inside] * (a1 + r2[inside] * a2)
        return values


@inline
def value_and_push(family: int, dof: float, r2: Vector) -> tuple[Vector, Vector]:
    """w and -w'. The logarithm's value is never needed, and is not computed."""
    if family == CAUCHY:
        w = 1.0 / (1.0 + r2)
        return w, w * w
    if family == STUDENT:
        base = 1.0 + r2 * (1 / dof)
        push = power(base, np.float32(-1) - dof)
        return push * base, push
    if family == GAUSSIAN:
        w = exp(0.0 - r2)
        return w, w
    return simd.splat(0.0), 1.0 / (r2 + _CORE)
