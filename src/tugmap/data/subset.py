"""Some rows of a data set as a data set of their own."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.constructors import from_distances, from_features, from_graph, from_neighbor_graph
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import Metadata
from tugmap.runtime.arrays import Ints
from tugmap.space.matrices import Matrix
from tugmap.space.remote import RemoteMatrix


def subset(parent: Dataset, rows: Ints) -> Dataset:
    """Return distinct rows with their ids, metadata and annotations.

    The vocabulary, filling and scaling stay the parent's. Components are fitted anew, to show what varies here.
    """
    part = _measurements(parent, rows, parent.metadata.take(rows))
    return replace(
        part,
        index=part.metadata.index if part.metadata.ids is None else part.metadata.ids,
        notes=[f"{len(rows):,} of {parent.n:,} rows", *part.notes],
        layouts={name: layout[rows] for name, layout in parent.layouts.items()},
        parent_rows=rows,
    )


def _take(matrix: Matrix, rows: Ints) -> Matrix:
    return matrix.take(rows) if isinstance(matrix, RemoteMatrix) else matrix[rows]


def _measurements(parent: Dataset, rows: Ints, metadata: Metadata) -> Dataset:
    if parent.projection is not None and parent.encoder is not None:
        matrix = metadata.matrix if parent.metadata.matrix is parent.matrix else _take(parent.matrix, rows)
        reduce, names, blank = parent.projection.components, parent.feature_names, ~np.isin(rows, parent.usable)
        return from_features(matrix, parent.metric, reduce, metadata, parent.encoder, names=names, blank=blank)
    if parent.kind == "distances":
        encoder: Any = parent.encoder
        part = from_distances(parent.matrix[np.ix_(rows, rows)], metadata)
        return replace(part, encoder=encoder.take(rows))
    if parent.given is None:
        return from_graph(parent.matrix[rows][:, rows], metadata)
    number = np.full(parent.n + 1, -1)  # the last entry serves the index -1
    number[rows] = np.arange(len(rows))
    listed = number[parent.given.indices[rows]]
    inside = listed >= 0
    starts = np.concatenate([[0], np.cumsum(inside.sum(axis=1))])
    lists = sparse.csr_array((parent.given.distances[rows][inside], listed[inside], starts), (len(rows), len(rows)))
    return from_neighbor_graph(lists, metadata)
