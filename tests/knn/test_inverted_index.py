import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import pairwise_distances

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.knn import inverted_index, search
from tugmap.runtime.job import Job


@pytest.fixture(autouse=True)
def _small_data_is_indexed(monkeypatch):
    monkeypatch.setattr(search, "INDEX_ABOVE", 500)
    monkeypatch.setattr(search, "nn_descent", None)


def documents(n, seed=0):
    """Counts of 40 words each, half of them common and half from one of 25 topics."""
    random = np.random.default_rng(seed)
    words = random.zipf(1.3, (n, 40)) % 2000
    words[:, 20:] = (words[:, 20:] + 80 * random.integers(1, 26, (n, 1))) % 2000
    return sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(n), 40), words.ravel())), (n, 2000)).log1p()


def recall(found, table):
    np.testing.assert_allclose(found.distances, np.take_along_axis(table, found.indices, 1), rtol=1e-4, atol=1e-6)
    assert (np.diff(np.sort(found.indices), axis=1) > 0).all()
    assert (np.diff(found.distances, axis=1) >= 0).all()
    return np.mean(found.distances <= np.sort(table)[:, [found.k - 1]] * (1 + 1e-5))


def among_themselves(X, metric):
    return pairwise_distances(X, metric=metric) + np.diag(np.full(X.shape[0], np.inf))


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("kind", ["counts", "binary", "signed", "offset"])
def test_recall_against_scikit_learn(kind, metric):
    X = documents(1500)
    if kind == "binary":
        X.data[:] = 1
    elif kind == "signed":
        X = sparse.csr_array(X * np.random.default_rng(0).choice([-1, 1], 2000))
    table = among_themselves(X, metric)
    if kind == "offset" and metric == "euclidean":
        X = sparse.hstack([X, np.full((1500, 1), 1e9) + 1e-3 * (np.arange(1500)[:, None] % 2)], "csr")
    assert recall(tm.neighbors(X, 30, metric=metric), table) > 0.92


def test_a_small_budget_is_made_up_for_along_the_graph(monkeypatch):
    X = documents(1500)
    table = among_themselves(X, "cosine")
    monkeypatch.setattr(inverted_index, "BUDGETS", ((100, 0.95),))
    refined = recall(tm.neighbors(X, 20, metric="cosine"), table)
    monkeypatch.setattr(inverted_index, "refine", lambda *_: None)
    assert recall(tm.neighbors(X, 20, metric="cosine"), table) + 0.1 < refined


@pytest.mark.parametrize("n", [400, 900])
def test_duplicates_and_rows_that_share_nothing_make_no_hubs(n):
    weights = np.random.default_rng(0).random((n, 3))
    X = sparse.csr_array((weights.ravel(), np.arange(3 * n), 3 * np.arange(n + 1)))[np.maximum(np.arange(n), 99)]
    found = tm.neighbors(X, metric="cosine")
    assert recall(found, among_themselves(X, "cosine").round(9)) == 1
    assert np.bincount(found.indices.ravel()).max() < 40


def test_threads_and_batches_change_no_answer():
    X, new = documents(1500), documents(60, seed=1)
    space = DatasetCache.of(X, metric="cosine").space(Job())
    np.testing.assert_array_equal(*(search.find_neighbors(space, 10, Job(threads)).indices for threads in (1, 3)))
    whole = search.find_neighbors(space, 10, Job(1), queries=space.project(new))
    some = search.find_neighbors(space, 10, Job(3), queries=space.project(new[50:]))
    np.testing.assert_array_equal(whole.indices[50:], some.indices)
    known = np.unique(X.indices)
    assert recall(whole, pairwise_distances(new[:, known], X[:, known], metric="cosine")) > 0.92
