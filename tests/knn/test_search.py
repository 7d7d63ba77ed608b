import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.knn import search
from tugmap.knn.search import exact_neighbors, find_neighbors
from tugmap.runtime.job import Job
from tugmap.space.space import Neighbors

JOB = Job(2)


def normal(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def assert_valid(found, k):
    n = len(found.indices)
    assert found.indices.shape == found.distances.shape == (n, k)
    assert ((found.indices >= 0) & (found.indices < n) & (found.indices != np.arange(n)[:, None])).all()
    assert (np.diff(np.sort(found.indices), axis=1) > 0).all()
    assert (np.diff(found.distances, axis=1) >= 0).all()


def assert_true_neighbors(found, table, k):
    assert_valid(found, k)
    table = table + np.diag(np.full(len(table), np.inf))
    np.testing.assert_allclose(found.distances, np.sort(table)[:, :k], rtol=2e-4, atol=1e-6)
    np.testing.assert_allclose(found.distances, np.take_along_axis(table, found.indices, 1), rtol=2e-4, atol=1e-6)


def most_incoming(found):
    return np.bincount(found.indices.ravel()).max()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "cityblock", "chebyshev", "canberra"])
def test_small_inputs_are_searched_exactly(metric):
    X = normal(300, 7) + 1
    assert_true_neighbors(tm.neighbors(X, 12, metric=metric), cdist(X, X, metric), 12)


def test_haversine_reads_degrees():
    places = np.random.default_rng(0).uniform([-80, -180], [80, 180], (300, 2))
    found, angles = tm.neighbors(places, metric="haversine"), haversine_distances(np.radians(places))
    np.testing.assert_array_equal(found.indices, np.argsort(angles)[:, 1:11])
    assert np.std(found.distances / np.sort(angles)[:, 1:11]) < 1e-4 * np.mean(
        found.distances / np.sort(angles)[:, 1:11]
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows(metric):
    X = sparse.random_array((200, 400), density=0.05, rng=0, format="csr")
    assert_true_neighbors(tm.neighbors(X, metric=metric), cdist(X.toarray(), X.toarray(), metric), 10)


def test_precomputed_forms():
    X = normal(120, 4)
    table = cdist(X, X)
    for given in (table, pdist(X), kneighbors_graph(X, 15, mode="distance")):
        assert_true_neighbors(tm.neighbors(given, metric="precomputed"), table, 10)


@pytest.mark.parametrize("n", [search.INDEX_ABOVE, search.INDEX_ABOVE + 1])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "haversine"])
def test_both_sides_of_the_index_threshold(n, metric):
    X = normal(n + 40, 2) * 15 if metric == "haversine" else normal(n + 40, 8)
    cache = DatasetCache.of(X[:n], metric=metric)
    space = cache.space(JOB)
    new = space.project(cache.dataset.encode(X[n:]))
    for queries in (None, new):
        found = find_neighbors(space, 10, JOB, queries=queries)
        true = exact_neighbors(space, 10, JOB, queries=queries)
        assert np.mean(found.distances <= true.distances[:, -1:]) >= (1 if n <= search.INDEX_ABOVE else 0.93)
        np.testing.assert_array_equal(found.indices, find_neighbors(space, 10, Job(1), queries=queries).indices)
    alone = find_neighbors(space, 10, JOB, queries=space.project(cache.dataset.encode(X[-1:])))
    np.testing.assert_array_equal(alone.indices[0], found.indices[-1])
    assert_valid(find_neighbors(space, 10, JOB), 10)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_chosen_rows_and_new_rows(metric):
    X, new = normal(100, 5), normal(9, 5, seed=1)
    cache = DatasetCache.of(X, metric=metric)
    space = cache.space(JOB)
    rows = np.array([7, 3, 3])
    np.testing.assert_array_equal(
        exact_neighbors(space, 4, JOB, rows=rows).indices, np.argsort(cdist(X[rows], X, metric))[:, 1:5]
    )
    found = find_neighbors(space, 500, JOB, queries=space.project(cache.dataset.encode(new)))
    np.testing.assert_array_equal(found.indices, np.argsort(cdist(new, X, metric)))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("n", [1, 2, 3, 11, 12])
def test_k_is_cut_to_fit(n, metric):
    X = normal(n, 3)
    assert_true_neighbors(tm.neighbors(X, metric=metric), cdist(X, X, metric), min(10, n - 1))


@pytest.mark.parametrize(("factor", "offset"), [(1e30, 0), (1e-30, 0), (1e100, 0), (1e-100, 0), (1, 1e9)])
def test_distances_are_in_the_users_units(factor, offset):
    X = normal(200, 5)
    plain, moved = tm.neighbors(X), tm.neighbors(X * factor + offset)
    np.testing.assert_array_equal(moved.indices, plain.indices)
    np.testing.assert_allclose(moved.distances.astype(float) / factor, plain.distances, rtol=1e-4)


TIED = {
    "four groups": np.repeat(normal(4, 5), 200, 0),
    "all alike": np.ones((800, 3)),
    "a group among others": np.vstack([normal(300, 20), np.zeros((500, 20))]),
    "groups of k and k + 1 and k + 2": np.repeat(normal(30, 3), [10, 11, 12] * 10, 0),
    "all equally far": np.eye(600),
}


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("X", TIED.values(), ids=TIED)
def test_duplicates_and_ties_make_no_hubs(X, metric):
    found = tm.neighbors(X, metric=metric)
    assert_true_neighbors(found, cdist(X, X, metric), 10)
    assert most_incoming(found) <= 80


def test_a_huge_group_is_not_searched(monkeypatch):
    X = np.random.default_rng(0).permutation(np.vstack([normal(7000, 6), np.zeros((100_000, 6))]))
    searched, ivf_search = [], search.ivf_search
    monkeypatch.setattr(search, "ivf_search", lambda x, *a, **kw: searched.append(len(x)) or ivf_search(x, *a, **kw))
    found = tm.neighbors(X)
    assert searched == [7011]
    assert_valid(found, 10)
    assert most_incoming(found) < 60
    np.testing.assert_allclose(found.distances, np.linalg.norm(X[found.indices] - X[:, None], axis=2), atol=1e-5)


def test_rows_without_distances_are_flagged_in_place():
    X = normal(60, 4)
    X[[0, 17]] = 0
    with pytest.warns(UserWarning, match="2 rows with all zeros"):
        found = tm.neighbors(X, 5, metric="cosine")
    kept = np.flatnonzero(X.any(axis=1))
    assert (found.indices[[0, 17]] == -1).all()
    assert np.isinf(found.distances[[0, 17]]).all()
    np.testing.assert_array_equal(found.indices[kept], kept[np.argsort(cdist(X[kept], X[kept], "cosine"))[:, 1:6]])
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_array_equal(tm.neighbors(found, 3).indices, found.indices[:, :3])


def test_the_result_stands_in_for_the_data():
    X = normal(150, 4)
    found = tm.neighbors(X, 10)
    np.testing.assert_array_equal(tm.eigenmaps(found), tm.eigenmaps(X, n_neighbors=10))
    assert_true_neighbors(tm.neighbors(found, 20), cdist(X, X), 20)
    assert_true_neighbors(tm.neighbors(Neighbors(found.indices, found.distances), 20), cdist(X, X), 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"k": 0}, "k must"), ({"k": 2.5}, "k must"), ({"seed": -1}, "seed"), ({"metrc": "cosine"}, "'metric'")],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        tm.neighbors(normal(20, 2), **options)


def test_lists_that_cannot_fit_are_refused():
    with pytest.raises(MemoryError, match="999,999 neighbours"):
        tm.neighbors(normal(1_000_000, 1), k=10**7)


def test_wide_data_is_searched_in_its_own_space():
    X = normal(200, 200)
    assert_true_neighbors(tm.neighbors(X), cdist(X, X), 10)


def test_one_huge_cell_does_not_hide_the_other_rows_neighbours():
    X = normal(300, 1600) + 3 * normal(6, 1600, seed=1)[np.arange(300) % 6]
    X[7, 11] = 1e9
    table = cdist(X, X)
    assert_true_neighbors(tm.neighbors(X), table, 10)
    reduced = tm.neighbors(X, reduce=20).indices
    assert (reduced % 6 == np.arange(300)[:, None] % 6)[np.arange(300) != 7].all()


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_a_tight_cluster_far_from_the_centre_keeps_its_neighbours(metric):
    X = np.vstack([normal(500, 5), 1e4 + 1e-4 * normal(200, 5, seed=1), [[-1e4, 1, 1, 1, 1]] + 1e-5 * normal(60, 5)])
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    table = cdist(unit, unit) if metric == "cosine" else cdist(X, X, metric)
    true = np.argsort(table)[:, 1:11]
    cache = DatasetCache.of(X, metric=metric)
    space = cache.space(JOB)
    for found in (find_neighbors(space, 10, JOB), exact_neighbors(space, 10, JOB)):
        assert np.allclose(np.take_along_axis(table, found.indices, 1), np.sort(table)[:, 1:11], rtol=1e-3, atol=0)
    new = space.project(X[510:520])
    np.testing.assert_array_equal(find_neighbors(space, 3, JOB, queries=new).indices[:, 1:], true[510:520, :2])
