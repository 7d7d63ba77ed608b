"""Some rows of a data set as a data set of their own."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.data.fields import Fields
from tugmap.io.arrays import feature_dataset
from tugmap.io.distances import DistanceEncoder, open_distances
from tugmap.io.graphs import open_graph
from tugmap.io.neighbor_lists import open_neighbor_graph
from tugmap.runtime.arrays import Ints
from tugmap.space.matrices import Matrix
from tugmap.space.remote import RemoteMatrix


def subset(parent: Dataset, rows: Ints) -> Dataset:
    """Return distinct rows with their ids, fields and annotations.

    The vocabulary, filling and scaling stay the parent's. Components are fitted anew, to show what varies here.
    """
    part = _measurements(parent, rows, _fields(parent, rows))
    return replace(
        part,
        index=part.fields.index if part.fields.ids is None else part.fields.ids,
        notes=[f"{len(rows):,} of {parent.n:,} rows", *part.notes],
        layouts={name: layout[rows] for name, layout in parent.layouts.items()},
        parent_rows=rows,
    )


def _take(matrix: Matrix, rows: Ints) -> Matrix:
    return matrix.take(rows) if isinstance(matrix, RemoteMatrix) else matrix[rows]


def _fields(parent: Dataset, rows: Ints) -> Fields:
    import pandas as pd

    fields = parent.fields
    unnamed = fields.index is None and fields.ids is None
    return replace(
        fields,
        n=len(rows),
        index=pd.Index(rows) if unnamed else None if fields.index is None else fields.index[rows],
        ids=None if fields.ids is None else fields.ids[rows],
        columns={name: column.take(rows) for name, column in fields.columns.items()},
        matrix=None if fields.matrix is None else _take(fields.matrix, rows),
        annotations=fields.annotations.part(fields.n, rows),
    )


def _measurements(parent: Dataset, rows: Ints, fields: Fields) -> Dataset:
    if parent.projection is not None and parent.encoder is not None:
        matrix = fields.matrix if parent.fields.matrix is parent.matrix else _take(parent.matrix, rows)
        reduce: int | str | None = parent.projection.components
        if reduce is None and sparse.issparse(matrix) and not parent.projection.sparse:
            reduce = "auto"  # few columns are in use, and are again made dense
        names, blank = parent.feature_names, ~np.isin(rows, parent.usable)
        return feature_dataset(matrix, parent.metric, reduce, fields, parent.encoder, names=names, blank=blank)
    if isinstance(parent.encoder, DistanceEncoder):
        names = parent.encoder.names and [parent.encoder.names[row] for row in rows]
        part = open_distances(parent.matrix[np.ix_(rows, rows)], fields)
        return replace(part, encoder=DistanceEncoder(len(rows), names))
    if parent.given is None:
        return open_graph(parent.matrix[rows][:, rows], fields)
    number = np.full(parent.n + 1, -1)  # the last entry serves the index -1
    number[rows] = np.arange(len(rows))
    listed = number[parent.given.indices[rows]]
    inside = listed >= 0
    starts = np.concatenate([[0], np.cumsum(inside.sum(axis=1))])
    lists = sparse.csr_array((parent.given.distances[rows][inside], listed[inside], starts), (len(rows), len(rows)))
    return open_neighbor_graph(lists, fields)
