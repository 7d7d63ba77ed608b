"""A graph's Laplacian L = D - W, applied to blocks of vectors, and the two ways in which a graph is renumbered."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tugmap.graph.ordering import breadth_first
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

WIDTH = 4  # vectors that pass over the edges together; a block has a multiple of this many
_EDGES_PER_ITEM = 1 << 16
# An edge below this share of both its nodes' degrees is no edge: groups joined by nothing more would shrink to points.
_FAINT = 1e-8
_STRONG = 0.25  # of a node's heaviest edge


@dataclass(frozen=True)
class Laplacian:
    """W in CSR form, without loops, and the masses M of the eigenproblem L f = λ M f."""

    starts: Ints  # int64
    columns: Ints  # uint32
    weights: Floats  # float32
    degrees: Floats  # float64 sums of those very weights, so that L takes constants to 0 to the last digits
    masses: Floats

    @property
    def n(self) -> int:
        """The number of nodes."""
        return len(self.degrees)

    def times(self, x: Floats, job: Job) -> Floats:
        """L x."""
        return self._sweep(x, x, (0.0, 0.0, -1.0, 0.0), job)

    def residual(self, x: Floats, b: Floats, job: Job) -> Floats:
        """b - L x."""
        return self._sweep(x, b, (0.0, 1.0, 1.0, 0.0), job)

    def relaxed(self, x: Floats, b: Floats | None, step: float, job: Job) -> Floats:
        """x + step (b - L x) / D: one damped Jacobi step towards L x = b, or towards L x = 0."""
        return self._sweep(x, x if b is None else b, (1.0, float(b is not None), 0.0, step), job)

    def _sweep(self, x: Floats, b: Floats, mixture: tuple[float, float, float, float], job: Job) -> Floats:
        out = np.empty_like(x)
        arrays = (self.starts, self.columns, self.weights, self.degrees, x, b, out)
        block = max(256, _EDGES_PER_ITEM * self.n // max(1, len(self.columns)))
        job.over_rows(self.n, lambda rows: _sweep(rows.start, rows.stop, *arrays, *mixture), block=block)
        return out

    def coarsened(self) -> tuple[Ints, Laplacian]:
        """Each node's group of neighbours, and the Laplacian of the groups, of which there are at most n / 2."""
        groups, count = _aggregate(self.starts, self.columns, self.weights)
        *edges, degrees = _contract(self.starts, self.columns, self.weights, groups, count)
        return groups, Laplacian(*edges, degrees, np.bincount(groups, self.masses, count))  # type: ignore[call-arg]

    def part(self, first: int, last: int) -> Laplacian:
        """The nodes first..last - 1, which must have no edges to others."""
        if last - first == self.n:
            return self
        edges, nodes = slice(self.starts[first], self.starts[last]), slice(first, last)
        starts, columns = self.starts[first : last + 1] - edges.start, self.columns[edges] - np.uint32(first)
        return Laplacian(starts, columns, self.weights[edges], self.degrees[nodes], self.masses[nodes])

    def dense_weights(self, firsts: Ints, size: int) -> Floats:
        """W of each of the parts of one size that start at `firsts`: (parts, size, size)."""
        out = np.zeros((len(firsts), size, size))
        _densify(self.starts, self.columns, self.weights, firsts, out)
        return out


def by_pieces(starts: Ints, columns: Ints, weights: Floats) -> tuple[Laplacian, Ints, Ints]:
    """A symmetric CSR graph in breadth-first order, which keeps pieces together and neighbours near in memory.

    Returns its Laplacian with degrees as masses, each node's new number, and the numbers at which pieces start and end.
    """
    graph = _without_faint(starts, columns, weights.astype(np.float32, copy=False))
    order, bounds = breadth_first(*graph[:2])
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order))
    *edges, degrees = _renumbered(*graph, order, numbers)
    return Laplacian(*edges, degrees, degrees), numbers, bounds  # type: ignore[call-arg]


@kernel
def _sweep(
    first: int, last: int, starts: Ints, columns: Ints, weights: Floats, degrees: Floats, x: Floats, b: Floats,
    out: Floats, of_x: float, of_b: float, plain: float, damped: float,
) -> None:  # fmt: skip
    """out = of_x x + (plain + damped / D) (of_b b - L x)."""
    for i in range(first, last):
        degree = degrees[i]
        gain = plain + damped / degree
        for panel in range(x.shape[1] // WIDTH):
            c0, c1 = np.uint64(WIDTH * panel), np.uint64(WIDTH * panel + 1)
            c2, c3 = np.uint64(WIDTH * panel + 2), np.uint64(WIDTH * panel + 3)
            s0 = s1 = s2 = s3 = 0.0
            for edge in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                j, weight = columns[edge], np.float64(weights[edge])
                s0 += weight * x[j, c0]
                s1 += weight * x[j, c1]
                s2 += weight * x[j, c2]
                s3 += weight * x[j, c3]
            out[i, c0] = of_x * x[i, c0] + gain * (of_b * b[i, c0] + (s0 - degree * x[i, c0]))
            out[i, c1] = of_x * x[i, c1] + gain * (of_b * b[i, c1] + (s1 - degree * x[i, c1]))
            out[i, c2] = of_x * x[i, c2] + gain * (of_b * b[i, c2] + (s2 - degree * x[i, c2]))
            out[i, c3] = of_x * x[i, c3] + gain * (of_b * b[i, c3] + (s3 - degree * x[i, c3]))


@kernel
def _without_faint(starts: Ints, columns: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
    """The graph less its loops and its faint edges."""
    n = len(starts) - 1
    new_starts, faint = np.zeros(n + 1, np.int64), np.zeros(n)
    new_columns, new_weights = np.empty(len(columns), np.uint32), np.empty(len(columns), np.float32)
    for node in range(n):
        for edge in range(starts[node], starts[node + 1]):
            faint[node] += _FAINT * weights[edge] if columns[edge] != node else 0.0
    filled = 0
    for node in range(n):
        for edge in range(starts[node], starts[node + 1]):
            other = columns[edge]
            if other != node and (weights[edge] > faint[node] or weights[edge] > faint[other]):
                new_columns[filled], new_weights[filled] = other, weights[edge]
                filled += 1
        new_starts[node + 1] = filled
    return new_starts, new_columns[:filled], new_weights[:filled]


@kernel
def _renumbered(starts: Ints, columns: Ints, weights: Floats, order: Ints, numbers: Ints) -> tuple:
    new_starts, degrees = np.zeros(len(starts), np.int64), np.zeros(len(order))
    new_columns, new_weights, filled = np.empty_like(columns), np.empty_like(weights), 0
    for number, node in enumerate(order):
        for edge in range(starts[node], starts[node + 1]):
            new_columns[filled], new_weights[filled] = numbers[columns[edge]], weights[edge]
            degrees[number] += weights[edge]
            filled += 1
        new_starts[number + 1] = filled
    return new_starts, new_columns, new_weights, degrees


@kernel
def _aggregate(starts: Ints, columns: Ints, weights: Floats) -> tuple[Ints, int]:
    """Vaněk's aggregation: a node whose strong neighbours are all free groups them; the rest join a neighbour."""
    n = len(starts) - 1
    groups, count = np.full(n, -1, np.int32), 0
    for i in range(n):
        if groups[i] >= 0:
            continue
        heaviest = taken = np.float32(0)
        for edge in range(starts[i], starts[i + 1]):
            heaviest = max(heaviest, weights[edge])
            if groups[columns[edge]] >= 0:
                taken = max(taken, weights[edge])
        if taken < _STRONG * heaviest:
            groups[i] = count
            for edge in range(starts[i], starts[i + 1]):
                if weights[edge] >= _STRONG * heaviest:
                    groups[columns[edge]] = count
            count += 1
    founded, ties = groups.copy(), np.zeros(count)
    for i in range(n):
        if founded[i] < 0:
            best = 0.0
            for edge in range(starts[i], starts[i + 1]):
                group = founded[columns[edge]]
                if group >= 0:
                    ties[group] += weights[edge]
                    if ties[group] > best:
                        best, groups[i] = ties[group], group
            for edge in range(starts[i], starts[i + 1]):
                ties[max(founded[columns[edge]], 0)] = 0
    return groups, count


@kernel
def _contract(
    starts: Ints, columns: Ints, weights: Floats, groups: Ints, count: int
) -> tuple[Ints, Ints, Floats, Floats]:
    """The graph of the groups, with the weights between them summed."""
    first_member, next_member = np.full(count, -1, np.int32), np.empty(len(groups), np.int32)
    for i in range(len(groups) - 1, -1, -1):
        next_member[i], first_member[groups[i]] = first_member[groups[i]], i
    new_starts, degrees, sums = np.zeros(count + 1, np.int64), np.zeros(count), np.zeros(count)
    new_columns, new_weights = np.empty(len(columns) + 1, np.uint32), np.empty(len(columns), np.float32)
    filled = 0
    for group in range(count):
        sums[group] = 1  # so that it is never listed as its own neighbour
        i = first_member[group]
        while i >= 0:
            for edge in range(starts[i], starts[i + 1]):
                other = np.uint32(groups[columns[edge]])
                new_columns[filled] = other
                filled += sums[other] == 0
                sums[other] += weights[edge]
            i = next_member[i]
        for edge in range(new_starts[group], filled):
            new_weights[edge] = sums[new_columns[edge]]
            degrees[group] += np.float64(new_weights[edge])
            sums[new_columns[edge]] = 0
        sums[group], new_starts[group + 1] = 0, filled
    return new_starts, new_columns[:filled], new_weights[:filled], degrees


@kernel
def _densify(starts: Ints, columns: Ints, weights: Floats, firsts: Ints, out: Floats) -> None:
    for part, first in enumerate(firsts):
        for i in range(out.shape[1]):
            for edge in range(starts[first + i], starts[first + i + 1]):
                out[part, i, columns[edge] - first] += weights[edge]
