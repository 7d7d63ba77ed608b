"""Further places for the names of categories that are spread over several parts of a map."""

import math

import numpy as np

from tugmap.data.columns import Column
from tugmap.render.anchors import Anchor
from tugmap.runtime.arrays import Array, Floats, Ints

_MOST_ROWS, _ROWS_A_CELL, _MOST_CELLS = 50_000, 6, 40
_LEAST_SHARE = 0.04  # of its category, for a category's first name
_FURTHER_SHARE = 0.1  # and for a further one
_LEAST_Z = 4.5  # standard errors above the category's share of all rows, so that chance makes no stronghold
_APART = 0.2  # the share of the map's side between two names of one category
_MOST_NAMES = 3


def with_strongholds(field: Column, positions: Floats, anchors: list[Anchor]) -> list[Anchor]:
    """The anchors, of which the scattered move to their largest stronghold; and then anchors for further strongholds.

    A stronghold is a connected set of grid cells in which a category's share is over half way from its usual to 1.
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

    cells, levels = cells_of(points), field.values[rows]
    everyone = np.bincount(cells, minlength=across**2)
    first, further = [], []
    for anchor in anchors:
        members = np.flatnonzero(levels == anchor.level)
        usual, own = len(members) / len(rows), np.bincount(cells[members], minlength=across**2)
        parts = ndimage.label((own > everyone * (1 + usual) / 2).reshape(across, across))[0].ravel()
        sizes, totals = np.bincount(parts, own), np.bincount(parts, everyone)
        named = [anchor] if anchor.gathered else []
        for part in 1 + np.argsort(-sizes[1:], kind="stable"):
            if len(named) == _MOST_NAMES or sizes[part] < (_FURTHER_SHARE if named else _LEAST_SHARE) * len(members):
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
