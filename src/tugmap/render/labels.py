"""Find room on a picture of a map for each label, and write it there."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from tugmap.render.canvas import Canvas, Rect
from tugmap.runtime.arrays import Array, Floats

MANY_LABELS, MOST_WRITTEN = 40, 300
_FEW_LETTERS = 40
_SMALL = 0.72  # of the font size: 5 points by default, the least that journals take
_LONGEST = 22  # in font sizes
_FARTHEST = 8  # from its cluster, in heights of a name
_MOST_COVERED = 0.22  # of the map, by all names together
_CELLS_A_NAME = 4  # the height of a name on the grid that names are placed on
_SPARED = 0.15  # of a cluster's area
_LEADER = 0.6  # the length that shows a line, in heights of a name
_INK_COST, _ANCHOR_COST, _CROSSING_COST = 16.0, 6.0, 4.0


class Label(NamedTuple):
    """A text on the map, tied to a row."""

    text: str
    row: int
    share: float = 0.0  # of all rows, that it stands for
    radius: float = 0.0  # in map units, that holds most of them
    code: int | None = None  # their colour, if they have one
    category: tuple[str, int] | None = None  # the group of labels that it belongs to, and its level there
    repeat: bool = False  # for a further part of what is labelled already


class Labels(NamedTuple):
    """The labels of one map, the most important first, and how many more were left out."""

    labels: list[Label]
    omitted: int = 0


def draw_labels(
    canvas: Canvas,
    rect: Rect,
    shown: Labels,
    anchors: Floats,
    points: Array,
    table: Array,
    font_size: float,
    alone: bool,
) -> None:
    """Label a map whose RGBA picture is `points`, and say how many labels found no room.

    `anchors` are in points from the top left of `rect`. A map that is `alone` has room for large labels.
    """
    labels, wanted = shown.labels[:MOST_WRITTEN], shown.omitted + sum(not label.repeat for label in shown.labels)
    bold = len(labels) <= MANY_LABELS
    roomy = alone and sum(len(label.text) for label in labels) <= _FEW_LETTERS
    size = font_size * (1.5 if roomy else 1 if bold else _SMALL)
    lines = [canvas.fitted(label.text, size, min(_LONGEST * size, 0.6 * rect.width), bold) for label in labels]
    widths = np.array([canvas.measure(line, size, bold) for line in lines]) + size / 2
    cell, shares = 1.2 * size / _CELLS_A_NAME, np.array([label.share for label in labels])
    grid = max(1, int(rect.width / cell)), max(1, int(rect.height / cell))
    ink = np.asarray(Image.fromarray(points[..., 3]).resize(grid, Image.Resampling.BOX)) / 255
    centres = cell * find_room(anchors / cell, shares, widths / cell, _CELLS_A_NAME, ink**0.5)
    corner, placed = np.array(rect[:2]), np.flatnonzero(np.isfinite(centres[:, 0])).tolist()
    for index in placed:
        anchor, centre, code = corner + anchors[index], corner + centres[index], labels[index].code
        reach = np.array([widths[index] / 2 - 0.15 * size, 0.45 * size])
        end = np.clip(anchor, centre - reach, centre + reach)
        if math.dist(anchor, end) > 0.3 * size:
            canvas.line(anchor, end, canvas.ink, size / 18)
            canvas.dot(anchor, canvas.ink, size / 4.5)
        color = canvas.ink if roomy or code is None else canvas.legible(table[code])
        canvas.write(centre[0], centre[1], lines[index], size, color, bold, align="center", backing="halo")
    if (missing := wanted - sum(not labels[index].repeat for index in placed)) > 0:
        note, small = f"{missing:,} of {wanted:,} names did not fit", _SMALL * font_size
        x, y = corner + rect[2:4]
        canvas.write(x, y - small / 2, note, small, canvas.soft, align="right", backing="box")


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
    centres, down, all_ink = np.full((len(anchors), 2), np.nan), math.ceil(height), ink.sum()
    covered = 0
    for index, ((x, y), width) in enumerate(zip(anchors.tolist(), widths.tolist(), strict=True)):
        across, reach = math.ceil(width), _FARTHEST * height
        left, top = max(0, int(x - reach - across)), max(0, int(y - reach - down))
        near = np.s_[top : int(y + reach + down), left : int(x + reach + across)]
        if ink[near].shape[0] < down or ink[near].shape[1] < across or covered > _MOST_COVERED * ink.size:
            continue
        avoids_ink = across * down > _SPARED * shares[index] * all_ink
        marked[cells[index, 1], cells[index, 0]] = avoids_ink
        hidden = avoids_ink * _INK_COST * ink[near] / (across * down) + _ANCHOR_COST * marked[near] + led[near] / down
        cost = _sums(hidden, across, down)
        dy = np.abs(top + np.arange(cost.shape[0]) + down / 2 - y)[:, None]
        dx = np.abs(left + np.arange(cost.shape[1]) + across / 2 - x)
        gap = np.hypot(np.maximum(0, dx - across / 2), np.maximum(0, dy - down / 2))
        cost += (np.abs(gap - avoids_ink * _LEADER * height) + 0.08 * np.hypot(dx, dy)) / height + (
            gap / height
        ) ** 2 / 12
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
