import os
import threading
import time

import numpy as np
import psutil
import pytest
from scipy import sparse

from tugmap.graph.cache import DatasetCache
from tugmap.knn import nndescent, search
from tugmap.knn.search import exact_neighbors
from tugmap.runtime import child
from tugmap.runtime.child import in_child
from tugmap.runtime.job import Cancelled, Job

JOB = Job(2)


def recall(found, true):
    return np.mean([np.isin(a, b).mean() for a, b in zip(found.indices, true.indices, strict=True)])


@pytest.fixture
def low_thresholds(monkeypatch):
    monkeypatch.setattr(search, "DESCENT_ABOVE", 1000)
    monkeypatch.setattr(search, "DESCENT_FOR_QUERIES_ABOVE", 1000)


def topics(n):
    """Sparse rows. The searches all use one metric, and so share one child's minute of compiling."""
    random = np.random.default_rng(0)
    kinds = sparse.random_array((30, 500), density=0.06, rng=random).toarray()
    return kinds[random.integers(30, size=n)] * random.random((n, 500))


def cache_of(X):
    return DatasetCache.of(sparse.csr_array(X), metric="manhattan")


@pytest.mark.slow
@pytest.mark.usefixtures("low_thresholds")
def test_sparse_rows_with_duplicates_agree_with_exact_search():
    X = topics(1500)
    X[:200] = X[0]
    space = cache_of(X).space(JOB)
    found, true = search.find_neighbors(space, 10, JOB), exact_neighbors(space, 10, JOB)
    assert np.mean(found.distances <= true.distances[:, -1:] + 1e-5) > 0.97
    np.testing.assert_allclose(found.distances, space.paired(np.arange(1500)[:, None], found.indices), atol=1e-5)
    assert (found.indices != np.arange(1500)[:, None]).all()
    assert np.bincount(found.indices.ravel()).max() < 80


@pytest.mark.slow
@pytest.mark.usefixtures("low_thresholds")
def test_new_rows_do_not_depend_on_the_rows_before_them():
    X = topics(3200)
    cache = cache_of(X[:3000])
    space = cache.space(JOB)
    there_and_back = space.project(cache.dataset.encode(np.vstack([X[3000:], X[:2999:-1]])))
    found = search.find_neighbors(space, 10, JOB, queries=there_and_back)
    assert recall(found, exact_neighbors(space, 10, JOB, queries=there_and_back)) > 0.95
    np.testing.assert_array_equal(found.indices, found.indices[::-1])


@pytest.mark.slow
def test_the_seed_alone_decides_the_bits():
    points = cache_of(sparse.random_array((4000, 200), density=0.1, rng=0)).space(JOB).points
    one, four, other = (
        nndescent.nn_descent(points, "manhattan", 10, Job(threads), seed)
        for threads, seed in [(1, 2**32 - 1), (4, 2**32 - 1), (1, 0)]
    )
    np.testing.assert_array_equal(one, four)
    assert not np.array_equal(one, other)


def test_a_child_has_one_thread_whatever_the_caller_has(monkeypatch):
    child.dismiss()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "4")
    assert in_child("Counting", JOB, os.getenv, "NUMBA_NUM_THREADS") == "1"


def test_a_child_serves_the_next_call_and_leaves_when_idle(monkeypatch):
    first = psutil.Process(in_child("Naming", JOB, os.getpid))
    monkeypatch.setattr(child, "IDLE_SECONDS", 0.01)
    assert in_child("Naming", JOB, os.getpid) == first.pid
    assert not psutil.wait_procs([first], timeout=60)[1]


def test_a_child_that_was_killed_at_rest_is_replaced():
    first = psutil.Process(in_child("Naming", JOB, os.getpid))
    first.kill()
    child._resting[os.getpid()]._process.wait()
    assert in_child("Naming", JOB, os.getpid) != first.pid


@pytest.mark.usefixtures("low_thresholds")
@pytest.mark.parametrize(("n", "calls"), [(1000, 0), (1001, 1)])
def test_the_threshold_and_the_filling_of_holes(n, calls, monkeypatch):
    made = []

    def find_nothing(points, metric, k, **_):
        made.append(metric)
        return np.full((n, k), -1, np.int32), np.full((n, k), np.inf, np.float32)

    monkeypatch.setattr(search, "nn_descent", find_nothing)
    space = DatasetCache.of(np.random.default_rng(0).normal(size=(n, 3)), metric="chebyshev").space(JOB)
    assert recall(search.find_neighbors(space, 5, JOB), exact_neighbors(space, 5, JOB)) == 1
    assert made == ["chebyshev"] * calls


def test_cancelling_ends_the_child():
    job, serving = Job(1), psutil.Process(in_child("Naming", JOB, os.getpid))
    threading.Timer(0.5, setattr, (job, "cancelled", True)).start()
    with pytest.raises(Cancelled):
        in_child("Sleeping", job, time.sleep, 600)
    assert not serving.is_running()


def test_a_failure_in_the_child_is_told():
    with pytest.raises(RuntimeError, match=r"(?s)Parsing ended.*not a number"):
        in_child("Parsing", JOB, int, "not a number")
