"""How the rows of a data set look, wherever they are drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.dataset import Dataset
from tugmap.render.colors import DIMMED_CODE, Coloring
from tugmap.runtime.arrays import Array

MOST_EDGES = 20_000


class EdgeSample(NamedTuple):
    """Hairlines under the points, in the grey of missing values. `pairs` is (m, 2) uint32 rows."""

    pairs: Array
    opacity: float


def graph_of(dataset: Dataset) -> csr_array | None:
    """The symmetric adjacency matrix of the rows, if the data is a graph."""
    return dataset.matrix if dataset.kind == "graph" else None


def sample_edges(graph: csr_array, selected: Array | None = None) -> EdgeSample:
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
    return EdgeSample(pairs, min(0.9, 18 / math.sqrt(max(1, len(pairs)))))


@dataclass(frozen=True, eq=False)
class Scene:
    """The colours and sizes that all panels and all renderers share. `selected` is a mask, or None for no selection."""

    coloring: Coloring
    selected: Array | None = None
    dims_rest: bool = True  # whether the selection dims the rest
    graph: csr_array | None = None  # whose edges are drawn

    @property
    def n(self) -> int:
        """The number of points."""
        return len(self.coloring.codes)

    @property
    def opacity(self) -> float:
        """How much of what lies beneath it one point hides."""
        return 0.72

    @property
    def min_radius(self) -> float:
        """As a share of a panel's shorter side. Few points stay visible however they crowd."""
        return min(0.0048, max(0.0002, 0.25 / math.sqrt(self.n)))

    @property
    def max_radius(self) -> float:
        """In CSS pixels."""
        return 5.0 if self.n < 500 else 4.0

    @cached_property
    def edges(self) -> EdgeSample | None:
        """The graph's edges, or only the selection's while it dims the rest."""
        return None if self.graph is None else sample_edges(self.graph, self.selected if self.dims_rest else None)

    def selects_like(self, other: "Scene") -> bool:
        """Whether it differs from another scene in its colours at most."""
        return self.selected is other.selected and self.dims_rest == other.dims_rest and self.graph is other.graph

    def shown_codes(self, highlight: Sequence[int] = (), rows: Array | slice = slice(None)) -> Array:
        """Each point's colour code, dimmed unless it is selected and among the `highlight` codes, if there are any."""
        codes = self.coloring.codes[rows]
        if highlight:
            codes = np.where(np.isin(codes, highlight, kind="table"), codes, DIMMED_CODE)
        return (
            codes if self.selected is None or not self.dims_rest else np.where(self.selected[rows], codes, DIMMED_CODE)
        )
