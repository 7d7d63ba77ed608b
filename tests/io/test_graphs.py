import networkx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from tugmap.io.load import open_data

EDGES = [(0, 1, 4.0), (1, 2, 2.0), (3, 2, 1.0), (1, 0, 3.0), (2, 2, 9.0)]
WEIGHTS = np.array([[0, 4, 0, 0], [4, 0, 2, 0], [0, 2, 0, 1], [0, 0, 1, 0]])


def directed():
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(4))
    graph.add_weighted_edges_from(EDGES)
    return graph


@pytest.mark.parametrize(
    "given",
    [
        EDGES,
        [*EDGES, (0, 1, 4.0)],
        np.array(EDGES),
        pd.DataFrame(EDGES, columns=["Source", "Target", "Weight"]).iloc[:, ::-1].assign(note="x"),
        directed(),
        networkx.to_scipy_sparse_array(directed()),
        networkx.to_numpy_array(directed()),
        networkx.to_pandas_adjacency(directed()),
    ],
)
def test_every_form_gives_one_undirected_graph(given, space_of):
    dataset = open_data(given, metric="graph")
    assert dataset.kind == "graph"
    assert "ignored 1 self-loop" in dataset.notes
    assert_array_equal(dataset.matrix.toarray(), WEIGHTS)
    assert_array_equal(space_of(dataset).weights.toarray(), WEIGHTS / 4)


def test_a_node_without_edges_keeps_its_row(space_of):
    dataset = open_data(np.array([[0, 1], [1, 3], [3, 0]]), metric="graph")
    assert (dataset.n, dataset.usable.tolist()) == (4, [0, 1, 3])
    assert "1 row with no edges parked at the map's edge: 2" in dataset.notes
    assert space_of(dataset).weights.shape == (3, 3)


def test_named_nodes_become_the_index():
    dataset = open_data([("bo", "al"), ("cy", "al")], metric="graph")
    assert list(dataset.index) == ["al", "bo", "cy"]
    assert dataset.metadata.resolve("degree").values.tolist() == [2, 1, 1]
    assert dataset.metadata.resolve(pd.Series({"cy": 0.3, "al": 0.1, "bo": 0.2})).values.tolist() == [0.1, 0.2, 0.3]
    assert list(open_data([(10**12, 7), (7, 500)], metric="graph").index) == [7, 500, 10**12]


def test_networkx_attributes_are_fields():
    dataset = open_data(networkx.karate_club_graph())
    assert dataset.metadata.resolve("club").levels == ["Mr. Hi", "Officer"]
    assert open_data(networkx.grid_2d_graph(3, 3)).metadata.row(1)["node"] == "(0, 1)"
    with pytest.raises(ValueError, match="New rows cannot be added to a graph"):
        dataset.encode(np.ones((1, 34)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([(0, 1, 2.0), (0, 1, -1.0)], "cannot be negative"),
        ([(0, 1, np.nan)], "NaN at row 0"),
        ([(0, 1), (None, 2)], "Edge 1 lacks"),
        (np.full((9, 2), 0.5), "fractions"),
        (np.ones((9, 5)), "square"),
        (sparse.eye_array(4), "no edge"),
        (pd.DataFrame(np.ones((9, 4), int)), "features="),
    ],
)
def test_bad_graphs_are_named(given, message):
    with pytest.raises(ValueError, match=message):
        open_data(given, metric="graph")


def test_an_edge_list_has_all_its_edges_and_only_real_nodes(tmp_path):
    def opened(text, **settings):
        (tmp_path / "edges.txt").write_text(text)
        return open_data(tmp_path / "edges.txt", metric="graph", **settings)

    for text in ("0 1\n2 3\n3 4\n4 2\n", "n1 n2\nn3 n4\nn4 n5\nn5 n3\n", "x y\na b\nb c\nc a\n"):
        assert (opened(text).n, opened(text).matrix.nnz) == (5, 8)
    with pytest.raises(ValueError, match="header=True or header=False"):
        opened("zed yan\nann bob\nbob cy\n")
    assert opened("caller callee\nann bob\nbob cy\n", header=True).n == 3
    assert list(opened("0 2\n2 5\n").index) == [0, 2, 5]
    assert list(open_data([(node, node % 30 + 1) for node in range(1, 31)], metric="graph").index) == [*range(1, 31)]


def test_one_rule_for_parallel_edges_and_weights(tmp_path):
    edges = pd.DataFrame([("a", "b", 2), ("a", "b", 3), ("b", "c", 5)], columns=["source", "target", "value"])
    graph = networkx.from_pandas_edgelist(edges, edge_attr="value", create_using=networkx.MultiGraph)
    networkx.set_node_attributes(graph, {"a": "x", "b": "x", "c": "y"}, "team")
    networkx.write_gml(graph, tmp_path / "g.gml")
    networkx.write_graphml(graph, tmp_path / "g.graphml")
    for given in (edges, graph, tmp_path / "g.gml", tmp_path / "g.graphml"):
        plain, weighted = open_data(given, metric="graph"), open_data(given, metric="graph", features="value")
        assert_array_equal(plain.matrix.toarray(), [[0, 1, 0], [1, 0, 1], [0, 1, 0]])
        assert_array_equal(weighted.matrix.toarray(), [[0, 3, 0], [3, 0, 5], [0, 5, 0]])
        assert any("features='value'" in note for note in plain.notes)
        assert weighted.notes[0].endswith("weighted by value")
        assert list(plain.index) == ["a", "b", "c"]
    assert plain.metadata.resolve("team").levels == ["x", "y"]


@pytest.mark.parametrize("graph", [networkx.les_miserables_graph(), networkx.davis_southern_women_graph()])
def test_an_adjacency_table_is_not_taken_for_distances(graph):
    with pytest.raises(ValueError, match='metric="graph"'):
        open_data(networkx.to_pandas_adjacency(graph))
