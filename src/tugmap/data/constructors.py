"""A checked Dataset from a matrix of features, distances, neighbours or edge weights. Every reader ends here."""

import heapq
from dataclasses import replace
from math import isqrt
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset, Encoder
from tugmap.data.metadata import Metadata
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import Description, counted, listed
from tugmap.runtime.ownership import owned
from tugmap.space.matrices import (
    Matrix,
    as_matrix,
    as_numbers,
    block_size,
    blocks,
    check_finite,
    column_ranges,
    dense,
    take_columns,
    used_columns,
)
from tugmap.space.metrics import METRICS
from tugmap.space.projection import plan_projection
from tugmap.space.space import Neighbors

ROUND_OFF = 1e-5  # as a share of the largest distance
# The root of a rounded square is far from 0: that is how Euclidean distances by dot products miss the diagonal.
DIAGONAL_ROUND_OFF = 1e-2


def from_features(
    matrix: Matrix,
    metric: str,
    reduce: Any,
    metadata: Metadata,
    encoder: Encoder,
    *,
    names: list[str] | None = None,
    notes: tuple[str, ...] | list[str] = (),
    noun: str = "column",
    blank: Array | None = None,
) -> Dataset:
    """Check a matrix against its metric and plan its projection.

    `noun` is what the notes call a column. `blank` marks the rows that had no value before they were filled.
    """
    check_values(matrix, metric, "X", names)
    projection = plan_projection(matrix, metric, reduce, expression=noun == "gene")
    usable = projection.defined(matrix)
    cause = (
        "no known word" if noun == "word" else "one value only" if METRICS[metric].reads == "profiles" else "all zeros"
    )
    if blank is not None and blank[usable].any():
        cause = "no values" if len(usable) == metadata.n else f"no values or {cause}"
        usable = usable[~blank[usable]]
    if not len(usable):
        raise ValueError(f"No row has a {metric} distance to another: each has {cause}.")
    notes, space_name = list(notes), counted(matrix.shape[1], noun)
    if projection.components is not None:
        reduced = counted(projection.components, "PC" if metric == "euclidean" else "SVD component")
        usual = ", as is usual for expression (reduce=None keeps every gene)" if reduce == "auto" else ""
        notes.append(f"{space_name} reduced to {reduced}{usual}")
        space_name = reduced
    notes += parked_note(metadata.n, usable, cause)
    return Dataset(
        "features", metric, matrix, usable, metadata, space_name, notes, names, metadata.index, encoder, projection
    )


def parked_note(n: int, usable: Ints, cause: str) -> list[str]:
    """Return the note about rows that have no distances, if there are any."""
    if len(usable) == n:
        return []
    parked = np.setdiff1d(np.arange(n), usable, assume_unique=True)
    return [f"{counted(len(parked), 'row')} with {cause} parked at the map's edge: {listed(parked, 5)}"]


def check_values(matrix: Matrix, metric: str, what: str, names: list[str] | None = None) -> None:
    """Raise a ValueError at the first value that the metric cannot take."""
    check_finite(matrix, what, names)
    reads = METRICS[metric].reads
    if reads == "places":
        _check_degrees(matrix, what)
    elif reads == "shares":
        _check_not_negative(matrix, f"metric={metric!r} compares distributions, but {what}", names)


def _check_not_negative(matrix: Matrix, what: str, names: list[str] | None) -> None:
    used = used_columns(matrix)
    matrix = take_columns(matrix, used)
    if (low := column_ranges(matrix)[0]).min() < 0:
        row, column = dense(matrix[:, [low.argmin()]]).argmin(), low.argmin() if used is None else used[low.argmin()]
        raise ValueError(f"{what} holds {low.min():g} at row {row}, column {repr(names[column]) if names else column}.")


def refuse_radians(dataset: Dataset) -> None:
    """Refuse places that all lie within a few degrees of 0° N, 0° E, which is open sea."""
    if dataset.metric == "haversine" and 0 < np.abs(column_ranges(dataset.matrix)).max() <= np.pi:
        raise ValueError(
            'All values lie within ±π, so they look like radians, but metric="haversine" takes degrees. '
            "Pass np.degrees(X)."
        )


def _check_degrees(matrix: Matrix, what: str) -> None:
    if matrix.shape[1] != 2:
        raise ValueError(
            f'metric="haversine" takes two columns, latitude then longitude in degrees; {what} has {matrix.shape[1]}.'
        )
    latitude, longitude = dense(matrix[:]).astype(np.float64).T
    for name, values, low, high in (("latitude", latitude, -90, 90), ("longitude", longitude, -180, 360)):
        if len(outside := np.flatnonzero((values < low) | (values > high))):
            raise ValueError(
                f"{what} has a {name} of {values[outside[0]]:g} at row {outside[0]}, outside {low} to {high}. "
                'metric="haversine" takes latitude then longitude, in degrees.'
            )


def from_distances(X: Any, metadata: Metadata | None = None) -> Dataset:
    """Open a square or condensed distance matrix; `metadata` holds its labels."""
    matrix = as_numbers(X)
    matrix = as_matrix(_squared_up(matrix) if matrix.ndim == 1 and len(matrix) else owned(matrix))
    n = len(matrix)
    if matrix.shape != (n, n):
        raise ValueError(
            f'metric="precomputed" needs a square distance matrix or a condensed vector, not the shape {matrix.shape}.'
        )
    check_finite(matrix, "The distance matrix")
    diagonal, largest = np.abs(matrix.diagonal().astype(np.float64)), float(matrix.max())
    if diagonal.max() > max(DIAGONAL_ROUND_OFF * largest, 0) and not _all_round_off(matrix):
        row = diagonal.argmax()
        raise ValueError(
            f"This looks like a similarity matrix: row {row} is at {matrix[row, row]:g} from itself, where distances "
            'have 0. Turn it into distances (such as 1 - S), or pass it as edge weights with metric="graph".'
        )
    check_distances(matrix, "The distance matrix")
    notes = []
    parts = blocks(n, block_size(matrix))
    gap = max(np.abs(np.subtract(matrix[part], matrix[:, part].T, dtype=np.float64)).max() for part in parts)
    if gap > DIAGONAL_ROUND_OFF * largest and not _all_round_off(matrix):
        if np.triu(matrix, 1).any() and np.tril(matrix, -1).any():
            notes.append(f"distances differ by direction, by up to {gap:.3g}; the two directions were averaged")
        else:
            matrix = np.maximum(matrix, matrix.T)
            notes.append("one triangle of distances was given, and mirrored")
    metadata = metadata or Metadata(n)
    return Dataset(
        "distances", "precomputed", matrix, np.arange(n), metadata, "given distances", notes,
        index=metadata.index,
    )  # fmt: skip


def check_distances(matrix: Matrix, what: str) -> None:
    """Raise a ValueError at a distance that is not finite, or is negative by more than round-off."""
    check_finite(matrix, what)
    least = float(matrix.min())
    if least < -ROUND_OFF * float(matrix.max()) and not _all_round_off(matrix):
        row, column = np.unravel_index(matrix.argmin(), matrix.shape)
        raise ValueError(f"{what} holds {least:g} at row {row}, column {column}. Distances cannot be negative.")


def _all_round_off(matrix: Matrix) -> bool:
    """Whether this is 1 - cosine among rows that are all alike, where no large distance sets the scale."""
    return bool(-1e-6 < matrix.min() < 0 and matrix.max() < 1e-6)


def _squared_up(condensed: Array) -> Array:
    from scipy.spatial.distance import squareform

    n = (1 + isqrt(1 + 8 * len(condensed))) // 2
    if n * (n - 1) // 2 != len(condensed):
        raise ValueError(f"A condensed distance vector has n(n - 1)/2 values, and {len(condensed):,} fits no n.")
    ensure_fits(n * n * (condensed.itemsize + 4), f"A distance matrix of {n:,} rows")
    return np.asarray(squareform(condensed, checks=False))


def from_neighbor_graph(X: Any, metadata: Metadata | None = None) -> Dataset:
    """Open a sparse matrix whose stored entries, zeros included, are the distances to each row's neighbours."""
    matrix = as_matrix(X)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f'metric="precomputed" needs a square matrix of distances, not the shape {matrix.shape}.')
    if matrix.nnz and matrix.diagonal().max() > 0.5 * matrix.data.max():
        raise ValueError(
            "This looks like a similarity matrix: rows are far from themselves, where distances have 0. "
            'Pass it as edge weights with metric="graph".'
        )
    return from_neighbor_lists(matrix.astype(np.float64), metadata)


def from_neighbor_lists(graph: sparse.csr_array, metadata: Metadata | None = None) -> Dataset:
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
    notes: list[str] = [Description(f"{counted(k, 'given neighbour')} a row")]
    if len(short := np.flatnonzero(counts < k)):
        paths = _Paths(n, rows, columns, lengths)
        for row in short:
            found = paths.nearest(int(row), k)
            indices[row], distances[row] = (list(found), list(found.values())) if len(found) == k else (-1, np.inf)
        if topped := np.count_nonzero(indices[short, 0] >= 0):
            notes.append(f"{counted(topped, 'short list')} filled by paths through the graph")
    usable = np.flatnonzero((indices >= 0).all(axis=1))
    notes += parked_note(n, usable, "too few neighbours")
    metadata = metadata or Metadata(n)
    return Dataset(
        "neighbors", "precomputed", None, usable, metadata, "neighbour list", notes,
        index=metadata.index, given=Neighbors(indices, distances),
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


def from_graph(adjacency: Any, metadata: Metadata | None = None) -> Dataset:
    """Open a square matrix of edge weights. Of an edge's two directions, the stronger counts."""
    matrix = as_matrix(adjacency, "The graph")
    n = matrix.shape[0]
    if matrix.shape != (n, n):
        raise ValueError(
            f'metric="graph" takes a square matrix of weights, or edges in 2 or 3 columns, not shape {matrix.shape}.'
        )
    check_finite(matrix, "The graph")
    edges = sparse.coo_array(matrix.astype(np.float64))
    if len(negative := np.flatnonzero(edges.data < 0)):
        first = negative[0]
        raise ValueError(
            f"The edge from row {edges.row[first]} to row {edges.col[first]} weighs {edges.data[first]:g}. "
            "Weights say how strongly two nodes belong together, and cannot be negative."
        )
    kept, loops = (edges.data > 0) & (edges.row != edges.col), (edges.data > 0) & (edges.row == edges.col)
    if not kept.any():
        raise ValueError("The graph has no edge between two different nodes.")
    directed = sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), shape=(n, n))
    weights = sparse.csr_array(directed.maximum(directed.T))
    degree = np.diff(weights.indptr)
    usable = np.flatnonzero(degree)
    notes: list[str] = [
        Description(f"an undirected graph of {counted(n, 'node')} and {counted(len(weights.data) // 2, 'edge')}")
    ]
    if loops.any():
        notes.append(f"ignored {counted(int(loops.sum()), 'self-loop')}")
    notes += parked_note(n, usable, "no edges")
    metadata = metadata or Metadata(n)
    metadata = replace(
        metadata, columns=metadata.columns | {"degree": metadata.columns.get("degree", degree.astype(float))}
    )
    return Dataset("graph", "graph", weights, usable, metadata, "graph", notes, index=metadata.index)
