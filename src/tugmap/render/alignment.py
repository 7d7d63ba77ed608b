"""Turn one map to face the same way as another (Procrustes, without the scaling)."""

from typing import NamedTuple

import numpy as np

from tugmap.render.placement import sample_rows
from tugmap.runtime.arrays import Array, Floats


class Turn(NamedTuple):
    """An optional mirroring in the x axis, then a rotation, given as a complex number of length 1."""

    rotation: complex = 1
    mirrored: bool = False

    def apply(self, positions: Floats) -> Floats:
        """The turned (n, 2) float32 positions."""
        if self == Turn():
            return positions
        points = _as_complex(positions)
        turned = (points.conj() if self.mirrored else points) * np.complex64(self.rotation)
        return turned.view(np.float32).reshape(-1, 2)

    def undo(self, positions: Floats) -> Floats:
        """Where turned positions were before."""
        return (self if self.mirrored else Turn(self.rotation.conjugate())).apply(positions)


def best_turn(positions: Floats, reference: Floats, keeping: Turn | None = None) -> Turn:
    """The turn that brings `positions` closest to `reference`, judged on a sample of rows.

    While maps are moving, pass the last turn as `keeping`: it is then mirrored only for a clear gain, and not rotated
    by less than a degree, so that the panel neither flips back and forth nor trembles.
    """
    rows = sample_rows(len(positions))
    ours, theirs = (_as_complex(points[rows]).astype(np.complex128) for points in (positions, reference))
    shown = np.isfinite(ours) & np.isfinite(theirs)
    if not shown.any():
        return keeping or Turn()
    ours, theirs = ours[shown] - ours[shown].mean(), theirs[shown] - theirs[shown].mean()
    fits = {False: complex((ours.conj() * theirs).sum()), True: complex((ours * theirs).sum())}
    usual, loyalty = (keeping.mirrored, 1.25) if keeping else (False, 1.0)
    mirrored = usual != (abs(fits[not usual]) > loyalty * abs(fits[usual]))
    turn = Turn(fits[mirrored] / abs(fits[mirrored]) if fits[mirrored] else 1, mirrored)
    if keeping and keeping.mirrored == mirrored and abs(turn.rotation - keeping.rotation) < np.radians(1):
        return keeping
    return turn


def _as_complex(positions: Floats) -> Array:
    return np.ascontiguousarray(positions, np.float32).view(np.complex64)[:, 0]
