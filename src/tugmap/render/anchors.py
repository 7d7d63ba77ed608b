"""The points on which the names of categories sit."""

from typing import NamedTuple

import numpy as np

from tugmap.data.columns import Column
from tugmap.render.placement import sample_rows
from tugmap.runtime.arrays import Floats

_MOST_NAMES, _MEMBERS = 120, 64
_GATHERED = 0.4  # a category is a cluster if its rows are this much nearer to its name than rows in general
_LOYALTY = 1.3  # on a moving map, a name stays on its point until another is this much more central


class Anchor(NamedTuple):
    """A category, a row in its thickest part, and whether its rows keep together."""

    level: int
    row: int
    size: int
    gathered: bool
    radius: float  # that holds most of that part


class Anchors:
    """Follows the largest categories of a field over one map, by a few rows of each."""

    def __init__(self, field: Column) -> None:
        sizes = np.bincount(field.values + 1, minlength=len(field.levels) + 1)[1:]
        self._levels = np.argsort(-sizes, kind="stable")[: min(_MOST_NAMES, np.count_nonzero(sizes))]
        self._sizes = sizes[self._levels]
        members = [np.flatnonzero(field.values == level) for level in self._levels]
        spread = [rows[np.arange(_MEMBERS) * len(rows) // _MEMBERS] for rows in members]
        self._rows = np.array(spread, np.intp).reshape(-1, _MEMBERS)
        self._chosen = np.zeros(len(spread), np.intp)

    def find(self, positions: Floats, moving: bool = False) -> list[Anchor]:
        """Largest first. Hidden rows have NaN positions."""
        points = np.ascontiguousarray(positions, np.float32).view(np.complex64)[:, 0]
        members, each = points[self._rows], np.arange(len(self._rows))
        apart = np.abs(members[:, :, None] - members[:, None, :])
        # Only the nearer rows count, so that a category in two parts is named in the larger one and not between them.
        apart.sort(axis=2)
        costs = np.where(np.isnan(members), np.inf, np.nansum(apart[:, :, : _MEMBERS * 2 // 3], axis=2))
        stays = moving & (costs[each, self._chosen] <= _LOYALTY * costs.min(axis=1))
        self._chosen = np.where(stays, self._chosen, costs.argmin(axis=1))
        others = points[sample_rows(len(points))]
        others = others[np.isfinite(others)]
        found = []
        for index, chosen in enumerate(self._chosen):
            own = apart[index, chosen][np.isfinite(apart[index, chosen])]
            if len(own) and len(others):
                usual = np.abs(others[:: 1 + len(others) // 256] - members[index, chosen]).mean()
                row, gathered = self._rows[index, chosen], own[len(own) // 3] <= _GATHERED * usual
                level, size, radius = self._levels[index], self._sizes[index], 1.6 * own[len(own) // 2]
                found.append(Anchor(int(level), int(row), int(size), bool(gathered), float(radius)))
        return found
