"""Which edges of a graph are drawn, and how strongly."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.dataset import Dataset
from tugmap.runtime.arrays import Array

MOST_EDGES = 20_000


class Edges(NamedTuple):
    """Hairlines under the points, in the grey of missing values. `pairs` is (m, 2) uint32 rows."""

    pairs: Array
    opacity: float


def graph_of(dataset: Dataset) -> csr_array | None:
    """The symmetric adjacency matrix of the rows, if the data is a graph."""
    return dataset.matrix if dataset.kind == "graph" else None


def chosen_edges(graph: csr_array, selected: Array | None = None) -> Edges:
    """The edges that touch the `selected` mask, or all; of more than MOST_EDGES, a fixed sample."""
    rows = np.arange(graph.shape[0]) if selected is None else np.flatnonzero(selected)
    degrees = graph.indptr[rows + 1] - graph.indptr[rows]
    ends = np.cumsum(degrees, dtype=np.int64)
    total = int(degrees.sum())
    entries = np.random.default_rng(0).choice(total, min(total, 2 * MOST_EDGES), replace=False)
    owners = np.searchsorted(ends, entries, side="right")
    first = rows[owners]
    second = graph.indices[graph.indptr[first + 1] - (ends[owners] - entries)]
    # An edge between two of the rows is listed at both, and counts at the lower.
    once = first < second if selected is None else (first < second) | ~selected[second]
    pairs = np.column_stack([first, second])[once][:MOST_EDGES].astype(np.uint32)
    return Edges(pairs, min(0.9, 18 / math.sqrt(max(1, len(pairs)))))
