"""Forces along fixed edges, eight rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tugmap.runtime import simd
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.runtime.simd import Vector


@dataclass(frozen=True)
class Edges:
    """A graph in slices of eight rows. A slice holds the rows themselves, then each row's first end, second end...

    Short rows are padded with edges to themselves, which exert no force.
    """

    starts: Ints  # of each slice, in `ends`
    ends: Ints
    weights: Floats  # like `ends`; empty if all are 1
    degrees: Floats  # each row's summed weights

    @classmethod
    def of(cls, graph: csr_array, order: Ints, job: Job) -> "Edges":
        """The graph with row `order[i]` renumbered i."""
        counts = np.pad(np.diff(graph.indptr)[order], (0, -len(order) % 8))
        starts = np.concatenate([[0], np.cumsum(8 * (counts.reshape(-1, 8).max(axis=1).astype(np.int64) + 1))])
        ends = np.empty(starts[-1], np.uint32)
        weights = np.zeros(0 if (graph.data == 1).all() else len(ends), np.float32)
        degrees, rank = np.zeros(len(order), np.float32), np.empty(len(order), np.uint32)
        rank[order] = np.arange(len(order))
        arrays = graph.indptr, graph.indices, graph.data, order.astype(np.int32), rank, starts, ends, weights, degrees
        job.share_rows(len(counts), lambda rows: _fill(rows.start, rows.stop, *arrays))
        return cls(starts, ends, weights, degrees)

    @property
    def arrays(self) -> tuple[Ints, Ints, Floats]:
        """As `sum_over_edges` takes them."""
        return self.starts, self.ends, self.weights


@kernel
def _fill(
    first: int,
    last: int,
    firsts: Ints,
    neighbours: Ints,
    values: Floats,
    order: Ints,
    rank: Ints,
    starts: Ints,
    ends: Ints,
    weights: Floats,
    degrees: Floats,
) -> None:
    for row in range(first, last):
        at = starts[row // 8] + row % 8
        for slot in range(at, starts[row // 8 + 1], 8):
            ends[slot] = min(row, len(order) - 1)
        if row < len(order):
            for edge in range(firsts[order[row]], firsts[order[row] + 1]):
                at += 8
                ends[at] = rank[neighbours[edge]]
                degrees[row] += values[edge]
                if len(weights):
                    weights[at] = values[edge]


@inline
def sum_over_edges(
    law: Callable[[Vector, Vector, tuple], Vector],
    shape: tuple,
    strength: float,
    first: int,
    last: int,
    edges: tuple,
    positions: Floats,
    force: Floats,
) -> None:
    """force_i += strength * sum_j law(d², weight, shape) * (y_j - y_i), for rows from a multiple of eight."""
    starts, ends, weights = edges
    for row in range(first, last, 8):
        x, y = simd.gather_xy(positions, ends, starts[row >> 3])
        fx = fy = simd.splat(0.0)
        for at in range(starts[row >> 3] + 8, starts[(row >> 3) + 1], 8):
            end_x, end_y = simd.gather_xy(positions, ends, at)
            dx, dy = end_x - x, end_y - y
            pull = law(dx * dx + dy * dy, simd.load(weights, at) if len(weights) else simd.splat(1.0), shape)
            fx, fy = fx + pull * dx, fy + pull * dy
        add_rows(force, row, last, fx * strength, fy * strength)


@inline
def add_rows(force: Floats, row: int, last: int, fx: Vector, fy: Vector) -> None:
    """Add vectors to eight rows of an (n, 2) array, or to as many as lie before `last`."""
    if row + 8 <= last:
        low, high = simd.interleave(fx, fy)
        simd.store(force, 2 * row, simd.load(force, 2 * row) + low)
        simd.store(force, 2 * row + 8, simd.load(force, 2 * row + 8) + high)
    else:
        for offset in range(last - row):
            force[row + offset, 0] += simd.lane(fx, offset)
            force[row + offset, 1] += simd.lane(fy, offset)
