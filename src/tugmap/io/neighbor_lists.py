"""Neighbours that the user found: a Neighbors object, or a sparse matrix of distances to them."""

import heapq
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.data.fields import Fields
from tugmap.data.neighbors import Neighbors
from tugmap.io.arrays import parked_note
from tugmap.io.distances import check_distances
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.messages import counted
from tugmap.space.matrices import as_matrix, as_numbers


def open_neighbors(given: Neighbors) -> Dataset:
    """Open a neighbour list. One that knows its data set keeps that set's features and fields."""
    indices, distances = as_numbers(given.indices, "indices"), as_numbers(given.distances, "distances")
    if indices.ndim != 2 or indices.shape != distances.shape or indices.dtype.kind not in "iu" or not len(indices):
        raise ValueError(
            "Neighbors needs whole-number indices and distances, both of shape (n, k), "
            f"not {indices.dtype.name} {indices.shape} and {distances.shape}."
        )
    n = len(indices)
    if len(outside := np.argwhere((indices < -1) | (indices >= n))):
        row, column = outside[0]
        raise ValueError(f"Row {row} lists the neighbour {indices[row, column]}, but there are {n:,} rows.")
    present = indices >= 0
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    bare = _from_lists(sparse.csr_array((distances[present].astype(np.float64), indices[present], starts), (n, n)))
    if given.dataset is None:
        return bare
    if given.dataset.n != n:
        raise ValueError(f"These neighbours are of {n:,} rows, but their data set has {given.dataset.n:,}.")
    if len(given.dataset.usable) == 1:
        return given.dataset
    if not np.array_equal(bare.usable, given.dataset.usable):
        raise ValueError("These neighbours leave out other rows than their data set does.")
    return replace(given.dataset, given=bare.given)


def open_neighbor_graph(X: Any, fields: Fields | None = None) -> Dataset:
    """Open a sparse matrix whose stored entries, zeros included, are the distances to each row's neighbours."""
    matrix = as_matrix(X)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f'metric="precomputed" needs a square matrix of distances, not the shape {matrix.shape}.')
    if matrix.nnz and matrix.diagonal().max() > 0.5 * matrix.data.max():
        raise ValueError(
            "This looks like a similarity matrix: rows are far from themselves, where distances have 0. "
            'Pass it as edge weights with metric="graph".'
        )
    return _from_lists(matrix.astype(np.float64), fields)


def _from_lists(graph: sparse.csr_array, fields: Fields | None = None) -> Dataset:
    """Give every usable row k neighbours, nearest first."""
    n = graph.shape[0]
    check_distances(graph.copy(), "The neighbour graph")  # SciPy's min() sorts in place, and ties keep their order
    rows = np.repeat(np.arange(n), np.diff(graph.indptr))
    first_mention = np.zeros(len(rows), bool)
    first_mention[np.unique(rows * n + graph.indices, return_index=True)[1]] = True
    kept = first_mention & (rows != graph.indices)
    rows, columns, lengths = rows[kept], graph.indices[kept], np.maximum(graph.data[kept], 0)
    counts = np.bincount(rows, minlength=n)
    if n > 1 and not counts.any():
        raise ValueError("The neighbour graph lists no neighbours.")
    # Nearly all rows can fill k places themselves; the shortest lists do not cut everyone's.
    k = int(np.quantile(counts[counts > 0], 0.1, method="higher")) if n > 1 else 0
    order = np.lexsort((lengths, rows))
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    order, rank = order[rank < k], rank[rank < k]
    indices, distances = np.full((n, k), -1, np.int32), np.full((n, k), np.inf)
    indices[rows[order], rank], distances[rows[order], rank] = columns[order], lengths[order]
    notes = [f"{counted(k, 'given neighbour')} a row"]
    if len(short := np.flatnonzero(counts < k)):
        paths = _Paths(n, rows, columns, lengths)
        for row in short:
            found = paths.nearest(int(row), k)
            indices[row], distances[row] = (list(found), list(found.values())) if len(found) == k else (-1, np.inf)
        if topped := np.count_nonzero(indices[short, 0] >= 0):
            notes.append(f"{counted(topped, 'short list')} filled by paths through the graph")
    usable = np.flatnonzero((indices >= 0).all(axis=1))
    notes += parked_note(n, usable, "too few neighbours")
    fields = fields or Fields(n)
    return Dataset(
        "neighbors", "precomputed", None, usable, fields, "neighbour list", notes,
        index=fields.index, given=Neighbors(indices, distances),
    )  # fmt: skip


class _Paths:
    """Dijkstra's search along edges in both directions. Unlike SciPy's, it can stop at the k-th row."""

    def __init__(self, n: int, rows: Ints, columns: Ints, lengths: Floats) -> None:
        sources = np.concatenate([rows, columns])
        order = np.argsort(sources, kind="stable")
        self._starts = np.searchsorted(sources[order], np.arange(n + 1))
        self._targets, self._lengths = np.concatenate([columns, rows])[order], np.tile(lengths, 2)[order]

    def nearest(self, source: int, k: int) -> dict[int, float]:
        found: dict[int, float] = {}
        frontier = [(0.0, source)]
        while frontier and len(found) <= k:
            length, row = heapq.heappop(frontier)
            if row not in found:
                found[row] = length
                edges = slice(self._starts[row], self._starts[row + 1])
                for step in zip((length + self._lengths[edges]).tolist(), self._targets[edges].tolist(), strict=True):
                    heapq.heappush(frontier, step)
        del found[source]
        return found
