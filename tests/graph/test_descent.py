import threading
import time

import numpy as np
import psutil
import pytest
from scipy import sparse

from tugmap.graph import descent, search
from tugmap.graph.exact import exact_neighbors
from tugmap.graph.study import Study
from tugmap.runtime.child import in_child
from tugmap.runtime.job import Cancelled, Job

JOB = Job(2)


def recall(found, true):
    return np.mean([np.isin(a, b).mean() for a, b in zip(found.indices, true.indices, strict=True)])


@pytest.fixture
def low_thresholds(monkeypatch):
    monkeypatch.setattr(search, "DESCENT_ABOVE", 1000)
    monkeypatch.setattr(search, "DESCENT_FOR_QUERIES_ABOVE", 1000)


@pytest.mark.usefixtures("low_thresholds")
def test_sparse_rows_with_a_crowd_agree_with_exact_search():
    random = np.random.default_rng(0)
    topics = sparse.random_array((30, 500), density=0.06, rng=random).toarray()
    X = topics[random.integers(30, size=1500)] * random.random((1500, 500))
    X[:200] = X[0]
    space = Study.of(sparse.csr_array(X), metric="cosine", reduce=None).space(JOB)
    found, true = search.find_neighbors(space, 10, JOB), exact_neighbors(space, 10, JOB)
    assert np.mean(found.distances <= true.distances[:, -1:] + 1e-5) > 0.97
    np.testing.assert_allclose(found.distances, space.paired(np.arange(1500)[:, None], found.indices), atol=1e-5)
    assert (found.indices != np.arange(1500)[:, None]).all()
    assert np.bincount(found.indices.ravel()).max() < 80


@pytest.mark.usefixtures("low_thresholds")
def test_new_rows_do_not_depend_on_the_rows_before_them():
    X = np.random.default_rng(0).normal(size=(3200, 20))
    study = Study.of(X[:3000], metric="manhattan")
    space = study.space(JOB)
    there_and_back = space.project(study.dataset.encode(np.vstack([X[3000:], X[:2999:-1]])))
    found = search.find_neighbors(space, 10, JOB, queries=there_and_back)
    assert recall(found, exact_neighbors(space, 10, JOB, queries=there_and_back)) > 0.95
    np.testing.assert_array_equal(found.indices, found.indices[::-1])


def test_the_same_seed_gives_the_same_bits_on_any_threads(monkeypatch):
    points, answers = np.random.default_rng(0).random((4000, 60), np.float32), []
    for threads in (1, 4):
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
        answers.append(descent.descend(points, "euclidean", 10, Job(threads), seed=2**32 - 1))
    np.testing.assert_array_equal(*answers)


@pytest.mark.usefixtures("low_thresholds")
@pytest.mark.parametrize(("n", "calls"), [(1000, 0), (1001, 1)])
def test_the_threshold_and_the_filling_of_holes(n, calls, monkeypatch):
    made = []

    def find_nothing(points, metric, k, *_):
        made.append(metric)
        return np.full((n, k), -1, np.int32), np.full((n, k), np.inf, np.float32)

    monkeypatch.setattr(search, "descend", find_nothing)
    space = Study.of(np.random.default_rng(0).normal(size=(n, 3)), metric="chebyshev").space(JOB)
    assert recall(search.find_neighbors(space, 5, JOB), exact_neighbors(space, 5, JOB)) == 1
    assert made == ["chebyshev"] * calls


def test_cancelling_ends_the_child():
    job, before, children = Job(1), set(psutil.Process().children()), []

    def cancel_once_started():
        while not children:
            time.sleep(0.01)
            children.extend(set(psutil.Process().children()) - before)
        job.cancelled = True

    threading.Thread(target=cancel_once_started, daemon=True).start()
    with pytest.raises(Cancelled):
        descent.descend(np.random.default_rng(0).random((50_000, 20), np.float32), "manhattan", 10, job, 0)
    assert not children[0].is_running()


def test_a_failure_in_the_child_is_told():
    with pytest.raises(RuntimeError, match=r"(?s)Parsing ended.*not a number"):
        in_child("Parsing", JOB, int, "not a number")
