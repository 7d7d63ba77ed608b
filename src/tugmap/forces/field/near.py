"""The sharp part of the potential, summed directly over the points in the 3 x 3 cells around each target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.forces.field.kernels import Kernel, value_and_push
from tugmap.runtime import simd
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import inline, kernel


@dataclass(frozen=True)
class CellList:
    """Points sorted into square cells, row by row, with a border of empty cells."""

    shape: tuple[int, int]
    starts: Ints  # of each cell
    rows: Ints  # the point in each sorted place
    table: Floats  # (3, n + 8): x, y and mass in sorted order

    @classmethod
    def of(cls, points: Floats, masses: Floats, box: tuple[float, ...], size: float) -> "CellList":
        """An infinite `size` gives a single cell."""
        shape = int((box[3] - box[1]) / size) + 3, int((box[2] - box[0]) / size) + 3
        starts, rows = np.zeros(shape[0] * shape[1] + 2, np.uint32), np.empty(len(points), np.uint32)
        table = np.empty((3, len(points) + 8), np.float32)
        _sort(points, masses, np.float32(box[0]), np.float32(box[1]), np.float32(1 / size), shape, starts, rows, table)
        return cls(shape, starts[:-1], rows, table)

    @property
    def counts(self) -> Ints:
        """Points in each cell, as a grid."""
        return np.diff(self.starts).reshape(self.shape)

    def members(self, cells: Ints) -> Ints:
        """The points in some cells."""
        firsts = self.starts[cells].astype(np.int64)
        counts = self.starts[cells + 1] - firsts
        return self.rows[np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())]


@kernel
def _sort(
    points: Floats,
    masses: Floats,
    left: float,
    bottom: float,
    per_unit: float,
    shape: tuple,
    starts: Ints,
    rows: Ints,
    table: Floats,
) -> None:
    cells = np.empty(len(points), np.uint32)
    last_row, last_column = np.int32(shape[0] - 3), np.int32(shape[1] - 3)
    for i in range(len(points)):
        column = min(np.int32((points[i, 0] - left) * per_unit), last_column)
        row = min(np.int32((points[i, 1] - bottom) * per_unit), last_row)
        cells[i] = (row + 1) * shape[1] + column + 1
    counts, places = starts[2:], starts[1:]
    for cell in cells:
        counts[cell] += 1
    for at in range(1, len(starts)):
        starts[at] += starts[at - 1]
    for i in range(len(points)):
        place = places[cells[i]]
        places[cells[i]] += 1
        rows[place], table[0, place], table[1, place], table[2, place] = i, points[i, 0], points[i, 1], masses[i]


def sum_near(
    kernel: Kernel, radius: float, sources: CellList, targets: CellList, skipped: Array, places: range, out: Floats
) -> None:
    """Write (potential, force x, force y) of w less its cap, for the targets at some sorted places.

    A point does not act on itself, and targets in `skipped` cells are left alone.
    """
    cap = kernel.cap(radius) if radius < np.inf else (0.0, 0.0, 0.0)
    first_cell = int(targets.starts.searchsorted(np.uint32(places.start), "right")) - 1
    _sum_near(
        kernel.family,
        np.array([kernel.dof, radius * radius, *cap], np.float32),
        sources.shape[1],
        (sources.starts, sources.table),
        (targets.starts, targets.table, targets.rows),
        sources is targets,
        skipped,
        (first_cell, places.start, places.stop),
        out,
    )


@kernel
def _sum_near(
    family: int,
    law: Floats,
    width: int,
    sources: tuple,
    targets: tuple,
    same: bool,
    skipped: Array,
    span: tuple,
    out: Floats,
) -> None:
    (starts, table), (target_starts, target_table, rows) = sources, targets
    cell, first, last = span
    room = 0
    around = np.empty(0, np.float32)
    while target_starts[cell] < last:
        begin, end = max(first, np.intp(target_starts[cell])), min(last, np.intp(target_starts[cell + 1]))
        if begin < end and not skipped[cell]:
            count = 0
            for middle in (cell - width, cell, cell + width):
                count += starts[middle + 2] - starts[middle - 1]
            if count + 8 > room:
                room = 2 * count + 1024
                around = np.empty(3 * room, np.float32)
            # The three runs of cells are copied into one, so that few lanes are wasted.
            filled: Any = 0
            own: Any = 0
            for middle in (cell - width, cell, cell + width):
                run, run_end = np.intp(starts[middle - 1]), np.intp(starts[middle + 2])
                own = filled - run if middle == cell else own
                for at in range(0, run_end - run, 8):
                    for part in range(3):
                        simd.store(
                            around, part * room + filled + at, simd.load(table, part * table.shape[1] + run + at)
                        )
                filled += run_end - run
            for part in range(3):
                simd.store(around, part * room + count, simd.splat(0.0))
            for place in range(begin, end):
                x, y = simd.repeat(target_table, place), simd.repeat(target_table, target_table.shape[1] + place)
                potential, fx, fy = _sum_around(family, law, x, y, around, room, count, own + place if same else -8)
                out[rows[place], 0], out[rows[place], 1], out[rows[place], 2] = potential, fx, fy
        cell += 1


# Row i hides lane i.
_ALL_BUT = 1 - np.eye(8, dtype=np.float32)


@inline
def _sum_around(
    family: int, law: Floats, x: simd.Vector, y: simd.Vector, around: Floats, room: int, count: int, own: int
) -> tuple:
    dof, reach, a0, a1, a2 = law[0], law[1], law[2], law[3], law[4]
    potential = fx = fy = simd.splat(0.0)
    for at in range(0, count, 8):
        dx, dy = x - simd.load(around, at), y - simd.load(around, room + at)
        r2 = dx * dx + dy * dy
        mass = simd.if_less(r2, reach, simd.load(around, 2 * room + at))
        w, push = value_and_push(family, dof, r2)
        slope = r2 * a2 + a1
        push = (push + slope + r2 * a2) * mass
        if at == own & ~7:
            mass = mass * simd.load(_ALL_BUT, 8 * (own & 7))
        potential += (w - (slope * r2 + a0)) * mass
        fx, fy = fx + push * dx, fy + push * dy
    return simd.total(potential), simd.total(fx), simd.total(fy)
