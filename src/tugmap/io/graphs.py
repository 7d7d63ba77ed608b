"""Weighted graphs as data sets: edge lists, networkx graphs, GML and GraphML."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.column_selection import not_numbers
from tugmap.data.columns import as_text, as_values
from tugmap.data.constructors import from_graph
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import table_metadata
from tugmap.data.table import Table
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.extras import require
from tugmap.runtime.messages import Description, counted, listed
from tugmap.space.matrices import check_finite


def is_edge_list(given: Any) -> bool:
    """Whether an array or list has a row for each edge. A square one is an adjacency matrix, unless of tuples."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], tuple):
        return len(given[0]) in (2, 3)
    shape: tuple[int, ...] = () if sparse.issparse(given) else np.shape(given)
    return len(shape) == 2 and shape[1] in (2, 3) and shape[0] != shape[1]


def open_edge_array(edges: Any) -> Dataset:
    """Open an array or list of edges. Nodes that count from 0 are row numbers, so that labels line up by position."""
    parts = edges.T if isinstance(edges, np.ndarray) else zip(*edges, strict=True)
    names = ("source", "target", "weight")
    table = Table(len(edges), {name: as_values(name, part) for name, part in zip(names, parts, strict=False)})
    return _from_edges(table, list(table.columns), row_numbers=True)


def open_edges(table: Table, features: Any = None) -> Dataset:
    """Open a table of source, target and optionally weight: the columns named so, or else the only two or three.

    `features` names all of these, or the weight alone.
    """
    lower = {name.lower(): name for name in table.columns}
    names = list(table.columns)
    if "source" in lower and "target" in lower:
        names = [lower[role] for role in ("source", "target", "weight") if role in lower]
    if features is not None:
        chosen = table.pick(features)
        names = [*[name for name in names if name not in chosen][:2], *chosen] if len(chosen) == 1 else chosen
    if len(names) not in (2, 3):
        raise ValueError(f"Name the source, target and optional weight columns with features=, among {listed(names)}.")
    dataset = _from_edges(table, names)
    notes = _weight_notes(table, names, f"edges from {names[0]} to {names[1]}")
    return replace(dataset, notes=notes + dataset.notes)


def read_graph(path: Path) -> Any:
    """Read GML or GraphML with networkx. GML's nodes go by their labels if those tell them apart."""
    networkx = require("networkx", extra="graphs")
    if ".graphml" in path.name.lower():
        return networkx.read_graphml(path)
    from xopen import xopen

    with xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as file:
        text = file.read()
    if "multigraph" not in text:  # many published files repeat an edge without announcing it
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    graph = networkx.parse_gml(text, label=None)
    labels = networkx.get_node_attributes(graph, "label")
    if len(set(labels.values())) < len(graph):
        return graph
    for _, attributes in graph.nodes(data=True):
        del attributes["label"]
    return networkx.relabel_nodes(graph, labels)


def open_networkx(graph: Any, features: Any = None) -> Dataset:
    """Open a networkx graph, in the order of its nodes, whose attributes are the metadata. `features` is the weight."""
    import pandas as pd

    if not len(graph):
        raise ValueError("The graph has no nodes.")
    row, edges = {node: row for row, node in enumerate(graph)}, list(graph.edges(data=True))
    ends = np.array([(row[source], row[target]) for source, target, _ in edges], np.int64).reshape(-1, 2).T
    table = Table(len(edges), _attributes([attributes for *_, attributes in edges]))
    weight = (
        table.pick(features)
        if features is not None
        else [name for name in table.columns if name.lower() == "weight"][:1]
    )
    if len(weight) > 1:
        raise ValueError(f"features= names the one edge attribute that holds the weights, not {listed(weight)}.")
    weights = np.ones(table.n)
    if weight:  # as in networkx, an edge without it weighs 1
        weights = np.where([cell is None for cell in table.cells(weight[0])], 1, _weights(table, weight[0]))
    index = pd.Index(list(graph), tupleize_cols=False, name="node")
    nodes = Table(len(graph), _attributes([attributes for _, attributes in graph.nodes(data=True)]), index)
    dataset = _open(nodes, ends, weights)
    return replace(dataset, notes=_weight_notes(table, ["", "", *weight], "edges") + dataset.notes)


def _attributes(items: list[dict[Any, Any]]) -> dict[str, Any]:
    names = dict.fromkeys(name for each in items for name in each)
    return {str(name): np.fromiter((each.get(name) for each in items), object) for name in names}


def _weights(table: Table, name: str) -> Array:
    if (weights := table.numbers(name)) is None:
        raise not_numbers(table, name)
    return weights


def _weight_notes(table: Table, names: list[str], edges: str) -> list[str]:
    notes: list[str] = [Description(f"{edges}, weighted by {names[2]}" if len(names) == 3 else f"{edges}, unweighted")]
    if ignored := [name for name in table.columns if name not in names]:
        numeric = [name for name in ignored if table.numbers(name) is not None]
        advice = f" (features={numeric[0]!r} weighs the edges by it)" if numeric else ""
        notes.append(f"ignored: {listed(ignored)}{advice}")
    return notes


def _from_edges(table: Table, names: list[str], row_numbers: bool = False) -> Dataset:
    weights = _weights(table, names[2]) if len(names) == 3 else np.ones(table.n)
    ends = [table.cells(name) if (numbers := table.numbers(name)) is None else numbers for name in names[:2]]
    index, rows = _nodes(ends, row_numbers)
    return _open(Table(int(rows.max()) + 1, {}, index), rows, weights)


def _open(nodes: Table, ends: Ints, weights: Array) -> Dataset:
    """An edge that is listed twice counts once, at its larger weight. A negative weight stays, to be refused."""
    if len(weights):
        check_finite(weights[:, None], "The edge list", ["weight"])
    sources, targets = ends
    order = np.argsort(np.where(weights < 0, -np.inf, -weights.astype(np.float64)), kind="stable")
    order = order[np.unique((sources.astype(np.int64) * nodes.n + targets)[order], return_index=True)[1]]
    edges = weights[order].astype(np.float64), (sources[order], targets[order])
    dataset = from_graph(sparse.csr_array(edges, shape=(nodes.n, nodes.n)), table_metadata(nodes))
    if repeats := len(weights) - len(order):
        dataset.notes.append(f"{counted(repeats, 'repeated edge')} counted once, at the larger weight")
    return dataset


def _nodes(ends: list[Array], row_numbers: bool) -> tuple[Any, Ints]:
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
    if both.dtype.kind == "i" and nodes[0] == 0 and nodes[-1] < (2 * len(nodes) + 10 if row_numbers else len(nodes)):
        return None, both.reshape(2, -1)
    return pd.Index(nodes, name="node"), rows.reshape(2, -1)
