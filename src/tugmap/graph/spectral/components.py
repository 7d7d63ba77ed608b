"""Set the pieces of a disconnected graph side by side: each in a square of its own, with an area to match its size."""

from __future__ import annotations

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

_FILL = 0.8  # of a square's side; the rest is the gap between pieces
_MOST_CUTS_AHEAD = 2  # cuts along one axis beyond those along the other, so that many pieces never form a thin line
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def arrange(vectors: Floats, bounds: Ints, guide: Floats | None, job: Job) -> Floats:
    """One layout of unit size from each piece's own. Piece p is the rows bounds[p]..bounds[p + 1] - 1.

    Pieces lie near their means in the (n, 2) guide; without one, the largest is in the middle. Further columns repeat
    the first two's arrangement, so pieces are apart in any pair of an odd and an even column.
    """
    firsts, sizes = bounds[:-1], np.diff(bounds)
    axis_of = np.arange(vectors.shape[1]) % 2
    low, high = np.minimum.reduceat(vectors, firsts), np.maximum.reduceat(vectors, firsts)
    vectors = vectors - np.repeat((low + high) / 2, sizes, axis=0)
    radii = np.sqrt(sizes) / 2
    scales = np.divide(2 * _FILL * radii[:, None], high - low, out=np.zeros_like(low), where=high > low)
    if guide is None:
        centres = _sunflower(sizes)
        scales[high < -low] *= -1
    else:
        centres = np.add.reduceat(guide, firsts) / sizes[:, None]
        agreement = np.add.reduceat(vectors * (guide - np.repeat(centres, sizes, axis=0))[:, axis_of], firsts)
        scales[agreement < 0] *= -1
        centres -= centres.mean(axis=0)
        centres *= np.sqrt(sizes.sum()) / 2 / (np.abs(centres).max() or 1)
    _push_apart(np.arange(len(sizes)), centres[:, : vectors.shape[1]], radii, 0, job)
    layout = vectors * np.repeat(scales, sizes, axis=0) + np.repeat(centres[:, axis_of], sizes, axis=0)
    layout -= layout.mean(axis=0)
    return layout / layout.std()


def _sunflower(sizes: Ints) -> Floats:
    """Centres on a spiral, from the largest piece outwards."""
    order = np.argsort(-sizes, kind="stable")
    distances, angles = np.sqrt((np.cumsum(sizes[order]) - sizes[order]) / np.pi), _GOLDEN_ANGLE * np.arange(len(sizes))
    centres = np.empty((len(sizes), 2))
    centres[order] = np.column_stack([distances * np.cos(angles), distances * np.sin(angles)])
    return centres


def _push_apart(pieces: Ints, centres: Floats, radii: Floats, lead: int, job: Job) -> None:
    """Cut the pieces into halves of equal area, settle each half, then part the halves as far as they overlap.

    `lead` counts the cuts so far along the first axis, less those along the second.
    """
    if len(pieces) < 2:
        return
    job.check()
    axis = int(np.ptp(centres[pieces], axis=0).argmax())
    if abs(lead) >= _MOST_CUTS_AHEAD and centres.shape[1] > 1:
        axis = int(lead > 0)
    along = centres[:, axis]
    pieces = pieces[np.argsort(along[pieces], kind="stable")]
    shares = np.cumsum(radii[pieces] ** 2)
    shares /= shares[-1]
    cut = 1 + int(np.abs(shares[:-1] - 0.5).argmin())
    before, after = pieces[:cut], pieces[cut:]
    for half in (before, after):
        _push_apart(half, centres, radii, lead + 1 - 2 * axis, job)
    overlap = max(0.0, (along[before] + radii[before]).max() - (along[after] - radii[after]).min())
    along[before] -= overlap * (1 - shares[cut - 1])
    along[after] += overlap * shares[cut - 1]
