import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

import tugmap as tm
from tugmap.graph import cache as module
from tugmap.graph.affinities import Affinity
from tugmap.graph.cache import DatasetCache
from tugmap.runtime.job import Cancelled, Job

JOB = Job(2)
X = np.random.default_rng(0).normal(size=(300, 5))


@pytest.fixture
def searches(monkeypatch):
    widths, find = [], module.find_neighbors
    monkeypatch.setattr(
        module, "find_neighbors", lambda space, k, *a, **kw: widths.append(k) or find(space, k, *a, **kw)
    )
    return widths


def test_threads_share_one_search_at_the_reserved_width(searches):
    cache = DatasetCache.of(X)
    cache.reserve(30)
    cache.reserve(5)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: cache.neighbors(k, Job(1)), [3, 30, 10, 15]))
    assert [each.k for each in found] == [3, 30, 10, 15]
    assert cache.graph(JOB, Affinity.of({"perplexity": 10})) is cache.graph(JOB, Affinity.of({"perplexity": [10.0]}))
    assert searches == [30]
    assert cache.neighbors(40, JOB).k == 40
    assert searches == [30, 40]


def test_given_lists_serve_whatever_is_reserved(searches):
    found = tm.neighbors(X, 10)
    cache = DatasetCache.of(found)
    cache.reserve(50)
    np.testing.assert_array_equal(cache.neighbors(5, JOB).indices, found.indices[:, :5])
    assert searches == [10]


def test_the_default_map_takes_given_lists_at_their_length(searches):
    np.testing.assert_array_equal(tm.embed(tm.neighbors(X, 15), steps=20), tm.embed(X, n_neighbors=15, steps=20))
    assert searches == [15, 15]


@pytest.mark.parametrize("call", [tm.neighbors, tm.eigenmaps])
@pytest.mark.parametrize("name", ["seed", "threads"])
def test_the_public_calls_check_their_settings(call, name):
    with pytest.raises(ValueError, match=f"{name} must be a whole number"):
        call(X, **{name: -1})


def test_a_pickle_keeps_its_results(searches):
    cache = DatasetCache.of(X)
    graph, layout = cache.graph(JOB), cache.principal(2, JOB).layout
    copy = pickle.loads(pickle.dumps(cache))
    assert (copy.graph(JOB) != graph).nnz == 0
    np.testing.assert_array_equal(copy.principal(2, JOB).layout, layout)
    assert copy.neighbors(4, JOB).k == 4
    assert searches == [90]
    assert DatasetCache.of(copy) is copy


def test_a_waiter_can_be_cancelled_and_a_cancelled_result_is_not_kept():
    cache, started, stop = DatasetCache.of(X), threading.Event(), threading.Event()

    def slow():
        started.set()
        stop.wait()
        raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        owner = pool.submit(cache.cached, "key", slow)
        started.wait()
        impatient = Job(1)
        impatient.cancelled = True
        with pytest.raises(Cancelled):
            cache.cached("key", lambda: 1, impatient)
        stop.set()
        assert cache.cached("key", lambda: 2) == 2
        assert isinstance(owner.exception(), Cancelled)


def test_a_users_graph_gives_each_node_an_equal_say():
    weights = np.array([[0, 4, 1], [4, 0, 2], [1, 2, 0]], float)
    shares = weights / weights.sum(axis=1, keepdims=True)
    graph = DatasetCache.of(sparse.csr_array(weights), metric="graph").graph(JOB).toarray()
    np.testing.assert_allclose(graph, shares + shares.T, rtol=1e-6)


def test_given_affinities_keep_their_weights():
    weights = np.array([[0, 4, 1], [4, 0, 2], [1, 2, 0]], float)
    graph = DatasetCache.of(sparse.csr_array(weights), metric="graph").graph(JOB, Affinity("given")).toarray()
    np.testing.assert_allclose(graph / graph.max(), weights / 4)
