"""Tables with a row and a column for each item: labelled distance matrices and adjacency matrices."""

from dataclasses import replace

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.data.field import shown
from tugmap.data.fields import Fields
from tugmap.io.column_selection import not_numbers
from tugmap.io.distances import DistanceEncoder, open_distances
from tugmap.io.ids import labelled_fields
from tugmap.io.table import Table
from tugmap.runtime.arrays import Floats
from tugmap.runtime.messages import listed


def matched_columns(table: Table) -> list[str] | None:
    """Return each row's own column, if the index or the first column holds the names of columns."""
    if len(table.columns) < table.n:
        return None
    candidates = [table.cells(next(iter(table.columns)))]
    if table.index is not None:
        candidates.append(table.index)
    for labels in candidates:
        names = [shown(label) for label in labels]
        if len(set(names)) == table.n and all(name in table.columns for name in names):
            return names
    return None


def holds_distances(table: Table) -> bool:
    """Whether a table names the same items along both sides, each at 0 from itself (or blank)."""
    names = matched_columns(table)
    if not names or len(names) < 3 or names == [str(row) for row in range(table.n)]:
        return False
    return all((own := table.numbers(name)) is not None and not abs(own[row]) > 1e-6 for row, name in enumerate(names))


def square_matrix(table: Table) -> tuple[Floats, list[str], Fields]:
    """Return the matrix with its columns in the order of its rows, their names, and the other columns as fields."""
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
        index = pd.Index(names)
    return matrix, names, labelled_fields(Table(table.n, others, index))


def open_labelled_distances(table: Table) -> Dataset:
    """Open a distance matrix whose columns are named."""
    matrix, names, fields = square_matrix(table)
    return replace(open_distances(matrix, fields), encoder=DistanceEncoder(table.n, names))
