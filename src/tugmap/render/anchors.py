"""The points to which the labels of categories are tied."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tugmap.data.columns import Column
from tugmap.render.geometry import as_complex, sample_rows
from tugmap.runtime.arrays import Array, Floats, Ints

_MOST_TRACKED, _MEMBERS = 120, 64
_CLUSTERED = 0.4  # a category is a cluster if its rows are this much nearer to its name than rows in general
_HYSTERESIS = 1.3  # on a moving map, a name stays on its point until another is this much more central
_MOST_ROWS, _ROWS_A_CELL, _MOST_CELLS = 50_000, 6, 40
_LEAST_SHARE = 0.04  # of its category, for a category's first name
_FURTHER_SHARE = 0.1  # and for a further one
_LEAST_Z = 4.5  # standard errors above the category's share of all rows, so that chance makes no region
_APART = 0.2  # the share of the map's side between two names of one category
_MOST_ANCHORS = 3


class Anchor(NamedTuple):
    """A category, a row in its thickest part, and whether its rows keep together."""

    level: int
    row: int
    size: int
    clustered: bool
    radius: float  # that holds most of that part


class AnchorTracker:
    """Follows the largest categories of a column over one map, by a few rows of each."""

    def __init__(self, column: Column) -> None:
        sizes = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
        self._levels = np.argsort(-sizes, kind="stable")[: min(_MOST_TRACKED, np.count_nonzero(sizes))]
        self._sizes = sizes[self._levels]
        members = [np.flatnonzero(column.values == level) for level in self._levels]
        spread = [rows[np.arange(_MEMBERS) * len(rows) // _MEMBERS] for rows in members]
        self._rows = np.array(spread, np.intp).reshape(-1, _MEMBERS)
        self._chosen = np.zeros(len(spread), np.intp)

    def find(self, positions: Floats, moving: bool = False) -> list[Anchor]:
        """Largest first. Hidden rows have NaN positions."""
        points = as_complex(positions)
        members, each = points[self._rows], np.arange(len(self._rows))
        apart = np.abs(members[:, :, None] - members[:, None, :])
        # Only the nearer rows count, so that a category in two parts is named in the larger one and not between them.
        apart.sort(axis=2)
        costs = np.where(np.isnan(members), np.inf, np.nansum(apart[:, :, : _MEMBERS * 2 // 3], axis=2))
        stays = moving & (costs[each, self._chosen] <= _HYSTERESIS * costs.min(axis=1))
        self._chosen = np.where(stays, self._chosen, costs.argmin(axis=1))
        others = points[sample_rows(len(points))]
        others = others[np.isfinite(others)]
        found = []
        for index, chosen in enumerate(self._chosen):
            own = apart[index, chosen][np.isfinite(apart[index, chosen])]
            if len(own) and len(others):
                usual = np.abs(others[:: 1 + len(others) // 256] - members[index, chosen]).mean()
                row, clustered = self._rows[index, chosen], own[len(own) // 3] <= _CLUSTERED * usual
                level, size, radius = self._levels[index], self._sizes[index], 1.6 * own[len(own) // 2]
                found.append(Anchor(int(level), int(row), int(size), bool(clustered), float(radius)))
        return found


def with_secondary_anchors(column: Column, positions: Floats, anchors: list[Anchor]) -> list[Anchor]:
    """The anchors, of which the scattered move to their category's largest region; then anchors for further ones.

    A region is a connected set of grid cells in which a category's share is over half way from its usual to 1.
    """
    from scipy import ndimage

    rows = np.flatnonzero(np.isfinite(positions[:, 0]))
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
    points = positions[rows].astype(np.float64)
    if not anchors or not (side := float(np.ptp(points, axis=0).max())):
        return anchors
    across, corner = int(np.clip(math.sqrt(len(rows) / _ROWS_A_CELL), 4, _MOST_CELLS)), points.min(axis=0)

    def cells_of(places: Floats) -> Ints:
        return np.clip(((places - corner) * (across / side)).astype(np.intp), 0, across - 1) @ (across, 1)

    cells, levels = cells_of(points), column.values[rows]
    everyone = np.bincount(cells, minlength=across**2)
    first, further = [], []
    for anchor in anchors:
        members = np.flatnonzero(levels == anchor.level)
        usual, own = len(members) / len(rows), np.bincount(cells[members], minlength=across**2)
        parts = ndimage.label((own > everyone * (1 + usual) / 2).reshape(across, across))[0].ravel()
        sizes, totals = np.bincount(parts, own), np.bincount(parts, everyone)
        named = [anchor] if anchor.clustered else []
        for part in 1 + np.argsort(-sizes[1:], kind="stable"):
            if len(named) == _MOST_ANCHORS or sizes[part] < (_FURTHER_SHARE if named else _LEAST_SHARE) * len(members):
                break
            if sizes[part] - usual * totals[part] < _LEAST_Z * math.sqrt(totals[part] * usual * (1 - usual)):
                continue
            found = _in_middle(anchor, positions, rows[members[parts[cells[members]] == part]])
            taken: Array = positions[[each.row for each in named]]
            if (
                part not in parts[cells_of(taken)]
                and (np.hypot(*(taken - positions[found.row]).T) > _APART * side).all()
            ):
                named.append(found)
        first += named[:1] or [anchor]
        further += named[1:]
    return first + further


def _in_middle(anchor: Anchor, positions: Floats, rows: Ints) -> Anchor:
    apart = np.hypot(*(positions[rows] - np.median(positions[rows], axis=0)).T)
    return Anchor(anchor.level, int(rows[apart.argmin()]), len(rows), True, 1.6 * float(np.median(apart)))


def densest_row(positions: Floats, members: Ints, row: int) -> int:
    """An anchor is chosen from a few rows, for speed. This moves it to where the members around it lie thickest."""
    points = as_complex(positions)
    apart = np.abs(points[members] - points[row])
    around = members[apart <= 2.5 * np.nanquantile(apart, 1 / 3)]
    around = around[:: 1 + len(around) // 300]
    gaps = np.sort(np.abs(points[around, None] - points[around]))
    return int(around[gaps[:, : 2 + len(around) // 2].sum(axis=1).argmin()])


def resting_anchors(column: Column, positions: Floats, most: int, secondary: bool) -> list[Anchor]:
    """The best anchors for about `most` categories; with `secondary`, also for their further regions."""
    first = all_anchors(column, positions, most)
    anchors = with_secondary_anchors(column, positions, first) if secondary else first
    for index, anchor in enumerate(anchors[: len(first)]):
        members = np.flatnonzero(column.values == anchor.level)
        anchors[index] = anchor._replace(row=densest_row(positions, members, anchor.row))
    return anchors


def all_anchors(column: Column, positions: Floats, most: int) -> list[Anchor]:
    """Anchors for about `most` categories, which may be more than an AnchorTracker follows at once."""
    found: list[Anchor] = []
    while len(found) < most and (column.values >= 0).any() and (more := AnchorTracker(column).find(positions)):
        found += more
        done = np.isin(column.values, [anchor.level for anchor in more])
        column = replace(column, values=np.where(done, -1, column.values))
    return found
