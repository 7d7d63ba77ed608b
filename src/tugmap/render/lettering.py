"""Find room on a still map for each cluster's name."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from tugmap.runtime.arrays import Array, Floats

_FARTHEST = 8  # from its cluster, in heights of a name
_MOST_COVERED = 0.22  # of the map, by all names together
_CELLS_A_NAME = 4  # the height of a name on the grid that names are placed on
_SPARED = 0.15  # of a cluster's area
_LEADER = 0.6  # the length that shows a line, in heights of a name
_INK_COST, _ANCHOR_COST, _CROSSING_COST = 16.0, 6.0, 4.0


class Tag(NamedTuple):
    """A name, the row that it sits on, the share of all rows that it stands for, and their colour if they have one."""

    text: str
    row: int
    share: float
    code: int | None
    again: bool = False  # for a further part of what is named already


class Lettering(NamedTuple):
    """The names of one map, the most important first, out of `wanted` in all."""

    tags: list[Tag]
    wanted: int


class Spot(NamedTuple):
    """Where a tag's name is centred, and where the line from its `anchor` ends, if it needs one."""

    tag: int
    anchor: Floats
    centre: Floats
    end: Floats | None


def lay_out(
    tags: Sequence[Tag], anchors: Floats, widths: Floats, size: float, points: Array, extent: tuple[float, float]
) -> list[Spot]:
    """Place names of these `widths` and font `size` on the RGBA picture `points`. Those with no room are left out.

    Lengths are in the units of the picture's `extent`, from its top left.
    """
    cell, widths, shares = 1.2 * size / _CELLS_A_NAME, widths + size / 2, np.array([tag.share for tag in tags])
    grid = max(1, int(extent[0] / cell)), max(1, int(extent[1] / cell))
    ink = np.asarray(Image.fromarray(points[..., 3]).resize(grid, Image.Resampling.BOX)) / 255
    centres, spots = cell * find_room(anchors / cell, shares, widths / cell, _CELLS_A_NAME, ink**0.5), []
    for index in np.flatnonzero(np.isfinite(centres[:, 0])).tolist():
        anchor, centre, reach = anchors[index], centres[index], np.array([widths[index] / 2 - 0.15 * size, 0.45 * size])
        end = np.clip(anchor, centre - reach, centre + reach)
        spots.append(Spot(index, anchor, centre, end if math.dist(anchor, end) > 0.3 * size else None))
    return spots


def find_room(anchors: Floats, shares: Floats, widths: Floats, height: float, ink: Floats) -> Floats:
    """The centres of names that do not overlap, (m, 2); NaN for one that finds no room. Earlier ones choose first.

    Lengths are in cells of `ink`, which says from 0 to 1 how much is drawn in each; y runs down. A name stays near its
    anchor, but gives way where it would hide points, another anchor, or the line that leads to another name. A
    cluster with a large enough share of the ink can spare the points under its name.
    """
    rows, columns = ink.shape
    cells = np.clip(anchors.astype(int), 0, (columns - 1, rows - 1))
    marked, taken, led = np.zeros(ink.shape), np.zeros(ink.shape), np.zeros(ink.shape)
    marked[cells[:, 1], cells[:, 0]] = 1
    centres, down, inked = np.full((len(anchors), 2), np.nan), math.ceil(height), ink.sum()
    covered = 0
    for index, ((x, y), width) in enumerate(zip(anchors.tolist(), widths.tolist(), strict=True)):
        across, reach = math.ceil(width), _FARTHEST * height
        left, top = max(0, int(x - reach - across)), max(0, int(y - reach - down))
        near = np.s_[top : int(y + reach + down), left : int(x + reach + across)]
        if ink[near].shape[0] < down or ink[near].shape[1] < across or covered > _MOST_COVERED * ink.size:
            continue
        shy = across * down > _SPARED * shares[index] * inked
        marked[cells[index, 1], cells[index, 0]] = shy
        hidden = shy * _INK_COST * ink[near] / (across * down) + _ANCHOR_COST * marked[near] + led[near] / down
        cost = _sums(hidden, across, down)
        dy = np.abs(top + np.arange(cost.shape[0]) + down / 2 - y)[:, None]
        dx = np.abs(left + np.arange(cost.shape[1]) + across / 2 - x)
        gap = np.hypot(np.maximum(0, dx - across / 2), np.maximum(0, dy - down / 2))
        cost += (np.abs(gap - shy * _LEADER * height) + 0.08 * np.hypot(dx, dy)) / height + (gap / height) ** 2 / 12
        cost[_sums(taken[near], across, down) > 0.5] = np.inf
        best = _best(cost, (x - left, y - top), across, down, taken[near], height)
        if best is not None:
            column, row = left + best[0], top + best[1]
            taken[row : row + down, column : column + across] = 1
            covered += across * down
            centres[index] = column + across / 2, row + down / 2
            led[_line((x, y), column, row, across, down, ink.shape)] = _CROSSING_COST
    return centres


def _best(
    cost: Floats, anchor: tuple[float, float], across: int, down: int, taken: Floats, height: float
) -> tuple[int, int] | None:
    """The cheapest corner, once the cheaper ones have paid for the names that their leading lines would cross."""
    cheapest = np.argsort(cost, axis=None, kind="stable")[:1500:12]
    options = [
        (
            cost[row, column]
            + _CROSSING_COST * taken[_line(anchor, column, row, across, down, cost.shape)].sum() / height,
            int(column),
            int(row),
        )
        for row, column in zip(*np.unravel_index(cheapest, cost.shape), strict=True)
        if cost[row, column] < np.inf
    ]
    return min(options)[1:] if options else None


def _line(
    anchor: tuple[float, float], left: int, top: int, across: int, down: int, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    """The cells from an anchor to the nearest point of a name."""
    x, y = anchor
    dx, dy = min(max(x, left), left + across) - x, min(max(y, top), top + down) - y
    along = np.arange(count := int(math.hypot(dx, dy))) / max(count, 1)
    return np.clip(y + along * dy, 0, shape[0] - 1).astype(int), np.clip(x + along * dx, 0, shape[1] - 1).astype(int)


def _sums(values: Floats, across: int, down: int) -> Floats:
    """The sum over every box of this size, by its top left cell."""
    total = np.pad(values.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    return np.asarray(total[down:, across:] - total[:-down, across:] - total[down:, :-across] + total[:-down, :-across])
