"""Weighted graphs as data sets: edge lists and networkx graphs."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.column_selection import not_numbers
from tugmap.data.columns import as_text
from tugmap.data.constructors import from_graph
from tugmap.data.dataset import Dataset
from tugmap.data.table import Table, table_metadata
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.messages import listed
from tugmap.space.matrices import check_finite


def is_edge_list(given: Any) -> bool:
    """Whether an array or list has a row for each edge. A square one is an adjacency matrix, unless of tuples."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], tuple):
        return len(given[0]) in (2, 3)
    shape: tuple[int, ...] = () if sparse.issparse(given) else np.shape(given)
    return len(shape) == 2 and shape[1] in (2, 3) and shape[0] != shape[1]


def open_edges(table: Table, features: Any = None) -> Dataset:
    """Open a table of source, target and optionally weight: the columns named so, or else the first two or three."""
    names = list(table.columns)
    lower = {name.lower(): name for name in names}
    if features is not None:
        names = table.pick(features)
    elif "source" in lower and "target" in lower:
        names = [lower[role] for role in ("source", "target", "weight") if role in lower]
    if len(names) not in (2, 3):
        raise ValueError(f"Name the source, target and optional weight columns with features=, among {listed(names)}.")
    weights = table.numbers(names[2]) if len(names) == 3 else np.ones(table.n)
    if weights is None:
        raise not_numbers(table, names[2])
    check_finite(weights[:, None], "The edge list", names[2:])
    ends = [table.cells(name) if (numbers := table.numbers(name)) is None else numbers for name in names[:2]]
    index, (sources, targets) = _nodes(ends)
    n = max(sources.max(), targets.max()) + 1
    dataset = from_graph(_strongest(n, sources, targets, weights), table_metadata(Table(int(n), {}, index)))
    ignored = [name for name in table.columns if name not in names]
    used = f"edges from {names[0]} to {names[1]}" + "".join(f", weighted by {name}" for name in names[2:])
    notes = [used] * (names[0] != "0") + [f"ignored: {listed(ignored)}"] * bool(ignored)
    return replace(dataset, notes=notes + dataset.notes)


def open_networkx(graph: Any) -> Dataset:
    """Open a networkx graph, in the order of its nodes. Their attributes are the metadata."""
    import networkx
    import pandas as pd

    if not len(graph):
        raise ValueError("The graph has no nodes.")
    attributes = [attributes for _, attributes in graph.nodes(data=True)]
    names = dict.fromkeys(name for each in attributes for name in each)
    columns: Any = {str(name): np.fromiter((each.get(name) for each in attributes), object) for name in names}
    table = Table(len(graph), columns, pd.Index(list(graph), tupleize_cols=False, name="node"))
    return from_graph(networkx.to_scipy_sparse_array(graph, dtype=float), table_metadata(table))


def _nodes(ends: list[Array]) -> tuple[Any, Ints]:
    """Return the nodes' index (None if they are row numbers) and the edges' ends (2, m) as rows."""
    import pandas as pd

    both = np.concatenate(ends if ends[0].dtype.kind == ends[1].dtype.kind else [end.astype(object) for end in ends])
    if len(absent := np.flatnonzero(pd.isna(both) | (both.astype(object) == ""))):
        raise ValueError(f"Edge {absent[0] % len(ends[0])} lacks one of its ends.")
    if all(end.dtype.kind in "iuf" for end in ends):
        if both.dtype.kind not in "iu" and (both % 1 != 0).any():
            raise ValueError("Nodes are named by whole numbers or by text, but these edges' ends are fractions.")
        both = both.astype(np.int64)
    else:
        both = np.array([as_text(node) for node in both], dtype=object)
    rows, nodes = pd.factorize(both, sort=True)
    # Small whole numbers are row numbers, so that labels line up by position even if some nodes have no edge.
    if both.dtype.kind == "i" and nodes[0] >= 0 and nodes[-1] < 2 * len(nodes) + 10:
        return None, both.reshape(2, -1)
    return pd.Index(nodes, name="node"), rows.reshape(2, -1)


def _strongest(n: int, sources: Ints, targets: Ints, weights: Array) -> sparse.csr_array:
    """Return the adjacency matrix. An edge that is listed twice counts once; a negative weight stays, to be refused."""
    order = np.argsort(np.where(weights < 0, -np.inf, -weights.astype(np.float64)), kind="stable")
    order = order[np.unique((sources.astype(np.int64) * n + targets)[order], return_index=True)[1]]
    return sparse.csr_array((weights[order].astype(np.float64), (sources[order], targets[order])), shape=(n, n))
