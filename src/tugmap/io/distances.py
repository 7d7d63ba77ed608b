"""Distances that the user computed: a matrix, a labelled table, a PHYLIP file or lists of neighbours."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.column_selection import not_numbers
from tugmap.data.columns import as_text
from tugmap.data.constructors import (
    check_distances,
    from_distances,
    from_neighbor_lists,
)
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import Metadata, table_metadata
from tugmap.data.table import Table, as_table, is_table
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import listed, told_apart
from tugmap.space.matrices import Matrix, as_matrix, as_numbers, dense
from tugmap.space.space import Neighbors


@dataclass(frozen=True)
class DistanceEncoder:
    """Checks the distances from new rows to the original ones."""

    n: int
    names: list[str] | None = None  # the columns of a labelled matrix

    def __call__(self, new: Any) -> Matrix:
        """Return the distances as a checked (m, n) matrix."""
        if self.names is not None and is_table(new):
            table = as_table(new, "The new distance matrix")
            new = np.column_stack([table.cells(name) for name in table.pick(self.names)])
        matrix = dense(as_matrix(new, "The new distance matrix"))
        if matrix.shape[1] != self.n:
            raise ValueError(
                f"New rows need their distances to all {self.n:,} original rows, as a matrix of shape "
                f"(m, {self.n}), not {matrix.shape}."
            )
        check_distances(matrix, "The new distance matrix")
        return matrix

    def take(self, rows: Ints) -> "DistanceEncoder":
        """Return the encoder of distances to some of the original rows."""
        return DistanceEncoder(len(rows), self.names and [self.names[row] for row in rows])


def open_distances(X: Any, metadata: Metadata | None = None, names: list[str] | None = None) -> Dataset:
    """Open a square or condensed distance matrix. `names` are those of a labelled one's columns."""
    dataset = from_distances(X, metadata)
    return replace(dataset, encoder=DistanceEncoder(dataset.n, names))


def matched_columns(table: Table) -> list[str] | None:
    """Return each row's own column, if the index or the first column holds the names of columns."""
    if len(table.columns) < table.n:
        return None
    candidates = [table.cells(next(iter(table.columns)))]
    if table.index is not None:
        candidates.append(table.index)
    for labels in candidates:
        names = [as_text(label) for label in labels]
        if len(set(names)) == table.n and all(name in table.columns for name in names):
            return names
    return None


def holds_distances(table: Table) -> bool:
    """Whether a square table has each item at 0 from itself (or blank), and is symmetric or named alike both ways.

    The weights of a graph look like that too, but have most pairs at 0 or are far from the triangle inequality.
    """
    names = matched_columns(table)
    named = names is not None and names != [str(row) for row in range(table.n)]
    if not 3 <= table.n <= len(table.columns):
        return False
    names = names or [name for name in table.columns if table.numbers(name) is not None]
    if len(names) != table.n or not all(
        (own := table.numbers(name)) is not None and not abs(own[row]) > 1e-6 for row, name in enumerate(names)
    ):
        return False
    matrix = square_matrix(table)[0][:: -(-table.n // 200), :: -(-table.n // 200)]
    if not named and not (matrix.any() and np.allclose(matrix, matrix.T)):
        return False
    matrix = np.maximum(matrix, matrix.T)
    # Twice the detour, which squared and cosine distances also keep within.
    detours = np.min([2 * (via[:, None] + via) for via in matrix], axis=0) + 1e-3 * matrix.max()
    if np.mean(matrix > detours) > 0.1 * np.mean(matrix > 0) or np.isin(matrix, (0, 1)).all():
        raise ValueError(
            "This table has a row and a column for each item, but its values do not behave as distances. Pass "
            'metric="graph" if they are the weights of links, "precomputed" for distances or "euclidean" for features.'
        )
    return True


def square_matrix(table: Table) -> tuple[Floats, list[str], Metadata]:
    """Return the matrix with its columns in the order of its rows, their names, and the other columns as metadata."""
    import pandas as pd

    names = matched_columns(table)
    if names is None:
        names = [name for name in table.columns if table.numbers(name) is not None]
        if len(names) != table.n:
            raise ValueError(
                f"A labelled matrix must be square, but this table has {table.n:,} rows and {len(names):,} columns "
                f"of numbers ({listed(names)})."
            )
    matrix = np.empty((table.n, table.n))
    for place, name in enumerate(names):
        if (numbers := table.numbers(name)) is None:
            raise not_numbers(table, name)
        matrix[:, place] = numbers
    # Printed tables give one triangle, and often no diagonal.
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), posinf=np.inf, neginf=-np.inf))
    used = set(names)
    others = {name: column for name, column in table.columns.items() if name not in used}
    index = table.index
    if (index is None or isinstance(index, pd.RangeIndex)) and names != [str(row) for row in range(table.n)]:
        own = [table.cells(name) for name in list(others)[:1] if pd.Index(table.cells(name)).is_unique]
        # R rewrites the header, as in New.York, but not the first column.
        rewritten = own and matched_columns(table) is None and next(iter(table.columns)) in others
        index = pd.Index(own[0] if rewritten else names)
    return matrix, names, table_metadata(Table(table.n, others, index))


def open_labelled_distances(table: Table) -> Dataset:
    """Open a distance matrix whose columns are named."""
    matrix, names, metadata = square_matrix(table)
    return open_distances(matrix, metadata, names)


def starts_as_phylip(lines: list[str]) -> bool:
    """Whether a file's first line is only a count, and lines with a name and then numbers follow."""
    name, number = r"[^\s\d,;][^,;]*?", r"\s+[-+]?\d*\.?\d+([eE][-+]?\d+)?"
    if len(lines) < 3 or not lines[0].strip().isdigit():
        return False
    return bool(re.fullmatch(rf"{name}\s*", lines[1][:200]) and re.search(rf"{number}\s*$", lines[2][-40:]))


def read_phylip(lines: Iterable[str]) -> Table:
    """Read PHYLIP's distances: a count, then a name and its row of a square or a triangle, maybe on several lines."""
    import pandas as pd

    first, *rest = (line for line in lines if line.strip())
    if not first.strip().isdigit():
        raise ValueError(f"PHYLIP distances start with the number of items alone, not with {first.strip()[:40]!r}.")
    n = int(first)
    if len(rest) != n:  # a line that goes on with a row is indented
        rest = re.split(r"\n(?=\S)", "".join(rest).strip())
    if len(rest) != n:
        raise ValueError(f"Its first line announces {n:,} items, but it holds {len(rest):,}.")
    ensure_fits(16 * n * n, f"A distance matrix of {n:,} rows")
    # The columns that row i has: all; those up to or before its own; or those from or after it.
    for span in (lambda i: (0, n), lambda i: (0, i + 1), lambda i: (0, i), lambda i: (i, n), lambda i: (i + 1, n)):
        matrix, names = np.full((n, n), np.nan), []
        with suppress(ValueError):
            for row, line in enumerate(rest):
                start, stop = span(row)
                name, *values = line.strip().rsplit(None, stop - start)
                matrix[row, start:stop] = np.array(values, float).reshape(stop - start)
                names.append(name)
            if not np.nan_to_num(matrix.diagonal()).any() and not any(
                re.search(r"\s\d*\.\d+$", name) for name in names
            ):
                names = told_apart(names)
                return Table(n, dict(zip(names, matrix.T, strict=True)), pd.Index(names))
    raise ValueError(f"Its rows are neither a square nor a triangle of {n:,} items with 0 on the diagonal.")


def open_neighbors(given: Neighbors) -> Dataset:
    """Open a neighbour list. One that knows its data set keeps that set's features and metadata."""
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
    with np.errstate(invalid="ignore"):
        steps = np.diff(np.where(present, distances, np.nan).astype(np.float64), axis=1)
    if np.mean((steps < 0).any(axis=1) & ~(steps > 0).any(axis=1)) > 0.9:
        raise ValueError(
            "These look like similarities, such as inner products: they fall along each row, where distances rise. "
            "Turn them into distances (for unit vectors, 1 - similarity)."
        )
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    bare = from_neighbor_lists(
        sparse.csr_array((distances[present].astype(np.float64), indices[present], starts), (n, n))
    )
    if given.dataset is None:
        return bare
    if given.dataset.n != n:
        raise ValueError(f"These neighbours are of {n:,} rows, but their data set has {given.dataset.n:,}.")
    if len(given.dataset.usable) == 1:
        return given.dataset
    if not np.array_equal(bare.usable, given.dataset.usable):
        raise ValueError("These neighbours leave out other rows than their data set does.")
    return replace(given.dataset, given=bare.given)
