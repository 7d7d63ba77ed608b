"""Repulsion between all pairs."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from tugmap.forces.context import StepContext, Term
from tugmap.forces.field.kernels import Kernel
from tugmap.forces.field.mesh import Band, Spectra
from tugmap.forces.field.potential import EXACT_UP_TO, Potential
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel

_LEAST_Z = 1e-20  # per point: under a Gaussian kernel, a very wide map has no pair left to normalise by


@dataclass(frozen=True)
class Repulsion:
    """Push i from j with force n / Z * w u (y_i - y_j), where u = 1 / (1 + d² / dof), w = u^dof and Z = sum w.

    With `charges`, it is ForceAtlas2's instead: 2 h_i h_j (y_i - y_j) / d².
    The sum is made afresh every `refresh` steps (a dial of the schedule), and reused in between.
    """

    charges: Floats | None = None
    spectra: Spectra = field(default_factory=lambda: lru_cache(4)(Band.spectrum))

    def __call__(self, context: StepContext) -> Term:
        n = len(context.positions)
        age, sums, z = context.memory.get("cache.repulsion", (0, None, 0.0))
        if sums is None or age >= context.dials["refresh"] or n <= EXACT_UP_TO:
            age, (sums, z) = 0, self._sums(context)
        context.keep["cache.repulsion"] = age + 1, sums, z
        strength = 2.0
        if self.charges is None:
            strength = n / z
            context.readings.update(z=z, repulsion=strength / context.dials["exaggeration"])
        return lambda rows, force: _add(sums.ravel(), strength, 2 * rows.start, 2 * rows.stop, force.ravel())

    def _sums(self, context: StepContext) -> tuple[Floats, float]:
        positions = context.positions
        if self.charges is not None:
            sums = Potential(Kernel(0), positions, self.charges, self.spectra).read(context.job)
            return _parted(sums)[0] * self.charges[:, None], 0.0
        masses = np.ones(len(positions), np.float32)
        pushes, z = _parted(Potential(Kernel(context.dials["dof"]), positions, masses, self.spectra).read(context.job))
        return pushes, max(z, _LEAST_Z * len(positions))


@kernel
def _parted(sums: Floats) -> tuple[Floats, float]:
    pushes, z = np.empty((len(sums), 2), np.float32), 0.0
    for i in range(len(sums)):
        z += sums[i, 0]
        pushes[i, 0], pushes[i, 1] = sums[i, 1], sums[i, 2]
    return pushes, z


@kernel
def _add(pushes: Floats, strength: float, first: int, last: int, force: Floats) -> None:
    for at in range(np.uint64(first), np.uint64(last)):
        force[at] += np.float32(strength) * pushes[at]
