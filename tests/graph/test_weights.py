import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import entropy
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.graph import weights as module
from tugmap.graph.weights import conditional, fuzzy, gaussian, ranked, uniform
from tugmap.runtime.job import Job

JOB = Job(2)
X = np.random.default_rng(0).normal(size=(400, 6))
GRAPHS = {
    "uniform": uniform,
    "gaussian": lambda found: gaussian(found, [3, 30], JOB),
    "fuzzy": lambda found: fuzzy(found, JOB),
}


def test_uniform_is_scikit_learns_graph_made_symmetric():
    directed = kneighbors_graph(X, 10).toarray()
    np.testing.assert_array_equal(uniform(tm.neighbors(X, 10)).toarray(), np.maximum(directed, directed.T))


@pytest.mark.parametrize("perplexities", [[30], [5, 40]])
def test_gaussian_is_open_tsnes(perplexities):
    Multiscale = pytest.importorskip("openTSNE.affinity").Multiscale  # it has no wheel for Linux on Arm

    theirs = Multiscale(X, perplexities, method="exact").P.toarray()
    ours = gaussian(tm.neighbors(X, 3 * max(perplexities)), perplexities, JOB).toarray() / 800
    np.testing.assert_allclose(ours, theirs, rtol=5e-3, atol=1e-5 * theirs.max())


@pytest.mark.parametrize("spread", [lambda u: u * 1e-20, lambda u: u * 1e15, lambda u: 1e4 + u, lambda u: 1e12**u])
def test_rows_reach_the_perplexity_at_any_scale(spread):
    rows = conditional(np.sort(spread(np.random.default_rng(0).random((200, 60)))), 12.5, JOB)
    np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(np.exp(entropy(rows, axis=1)), 12.5, rtol=1e-3)


@pytest.mark.parametrize("perplexity", [4, 9, 11.9, 12])
def test_a_perplexity_is_reached_up_to_the_length_of_the_lists(perplexity):
    rows = conditional(tm.neighbors(X[:13], 90).distances, perplexity, JOB)
    np.testing.assert_allclose(np.exp(entropy(rows, axis=1)), perplexity, rtol=1e-3)


def test_ranked_weights_fall_with_the_rank():
    found, directed = tm.neighbors(X, 30), np.zeros((400, 400))
    weights = (np.arange(1, 31) + 3.0) ** (-4 / 3)
    np.put_along_axis(directed, found.indices, weights / weights.sum(), axis=1)
    np.testing.assert_allclose(ranked(found, JOB).toarray(), directed + directed.T, rtol=1e-5)


def test_tied_neighbours_share_their_ranks():
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    graph = ranked(tm.neighbors(corners, 3), JOB).toarray()
    first, second, third = np.array([4, 5, 6]) ** (-4 / 3)
    expected = np.array([0, first + second, first + second, 2 * third]) / (first + second + third)
    np.testing.assert_allclose(graph[0], expected, rtol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 6])
def test_no_ranked_edge_crosses_a_wide_gap(count):
    graph = ranked(tm.neighbors(np.vstack([X, X[:count] + 100]), 30), JOB)
    assert graph[400:, :400].nnz == 0
    assert (graph[:400, :400] != ranked(tm.neighbors(X, 30), JOB)).nnz == 0


def test_near_copies_keep_their_edges_to_the_rest():
    near = np.repeat(X[:40], 10, axis=0) + 1e-4 * X
    assert np.diff(ranked(tm.neighbors(near, 30), JOB).indptr).min() >= 30


def test_ties_beyond_the_perplexity_share_the_weight():
    np.testing.assert_allclose(conditional(np.array([[2.0] * 4 + [3.0] * 2]), 2, JOB), [[0.25] * 4 + [0] * 2])


def test_fuzzy_follows_umaps_formula():
    found = tm.neighbors(np.vstack([X, X[:20]]), 14)
    directed = np.zeros((420, 420))
    for row, (columns, distances) in enumerate(zip(found.indices, found.distances.astype(float), strict=True)):
        gaps = np.maximum(distances - distances[distances > 0].min(), 0)
        width = brentq(lambda s, gaps=gaps: np.exp(-gaps / s).sum() - np.log2(15), 1e-9, 1e3)
        directed[row, columns] = np.exp(-gaps / max(width, 1e-3 * distances.mean()))
    np.testing.assert_allclose(fuzzy(found, JOB).toarray(), directed + directed.T - directed * directed.T, atol=1e-4)


@pytest.mark.parametrize("build", GRAPHS.values(), ids=GRAPHS)
@pytest.mark.parametrize(
    "data",
    [X, X[:1], X[:2], X[:3], np.ones((50, 3)), np.repeat(X[:30], 7, 0), np.vstack([X, X[:1] + 1e6])],
    ids=["normal", "1", "2", "3", "alike", "duplicates", "outlier"],
)
def test_graphs_are_symmetric_sorted_and_leave_no_row_out(build, data):
    found = tm.neighbors(data, 20)
    before = found.indices.copy()
    graph = build(found)
    assert graph.dtype == np.float32
    assert graph.shape == (len(data), len(data))
    assert graph.has_canonical_format
    assert (graph != graph.T).nnz == 0
    assert not graph.diagonal().any()
    assert np.isfinite(graph.data).all()
    assert len(data) == 1 or graph.sum(axis=1).min() > 0.99
    np.testing.assert_array_equal(found.indices, before)


@pytest.mark.parametrize("build", GRAPHS.values(), ids=GRAPHS)
def test_offsets_widen_when_the_edges_outgrow_them(build, monkeypatch):
    found, index_dtype = tm.neighbors(X, 10), module.get_index_dtype
    narrow = build(found)
    monkeypatch.setattr(module, "get_index_dtype", lambda maxval: index_dtype(maxval=maxval * 2**31 // 8000))
    wide = build(found)
    assert (narrow.indptr.dtype, wide.indptr.dtype) == (np.int32, np.int64)
    assert (narrow != wide).nnz == 0
