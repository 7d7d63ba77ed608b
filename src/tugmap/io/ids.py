"""Row ids: the index that results carry, and the field that names a row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.data.fields import Fields
from tugmap.io.table import Table
from tugmap.runtime.extras import is_a


def labelled_fields(table: Table, last: Sequence[str] = ()) -> Fields:
    """Return a table's fields, with its index if that says anything. Hover shows names first, and `last` last."""
    columns = dict(table.columns)
    placed = set(last)
    telling = [name for name in columns if name not in placed]
    telling.sort(key=lambda name: table.numbers(name) is not None)
    if table.index is not None and not np.array_equal(table.index, np.arange(table.n)):
        name = str(table.index.name or "id")
        if name not in columns:
            columns[name] = table.index.to_flat_index().to_numpy()
            telling.insert(0, name)
    return Fields(table.n, table.index, columns, telling=(*telling, *last))


def with_ids(dataset: Dataset, ids: Any) -> Dataset:
    """Index a data set by one of its columns, or by a sequence of n ids."""
    import pandas as pd

    fields = dataset.fields
    if isinstance(ids, str) or not np.iterable(ids):
        table = Table(dataset.n, fields.columns)
        (name,) = table.pick(ids)
        values = table.cells(name)
    else:
        name, values = "id", pd.Index(ids if is_a(ids, "pandas", "Index", "Series") else list(ids)).to_numpy()
        if len(values) != dataset.n:
            raise ValueError(
                f"id must name a column, or hold an id for each of {dataset.n:,} rows, not {len(values):,}."
            )
        fields = replace(fields, columns=fields.columns | {name: values})
    index = pd.Index(values, name=name)
    if len(absent := np.flatnonzero(index.isna() | (index.astype(object) == ""))):
        raise ValueError(f"Row {absent[0]} has no id in {name!r}.")
    if not index.is_unique:
        row = index.duplicated().argmax()
        raise ValueError(f"Ids must be unique, but {name!r} repeats {index[row]} at row {row}.")
    telling = (name, *(other for other in fields.telling or fields.columns if other != name))
    return replace(dataset, index=index, fields=replace(fields, ids=index, telling=telling))
