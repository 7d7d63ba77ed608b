"""Where a map puts the rows that have no defined distance."""

import numpy as np

from tugmap.runtime.arrays import Floats

_MARGIN, _SPACING = 0.04, 0.01  # as shares of the map's size


def parking(positions: Floats, count: int, spread: bool = True) -> Floats:
    """Return places in a row just under the map's lower left corner; without `spread`, the first place for all."""
    low, size = positions.min(axis=0), np.ptp(positions, axis=0).max() or 1
    offsets = np.full((count, len(low)), -_MARGIN)
    if len(low) > 1:
        offsets[:, 0] = np.arange(count) * min(_SPACING, 1 / max(count, 1)) * spread
    return (low + size * offsets).astype(positions.dtype)
