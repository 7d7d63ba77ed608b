"""Sampled scores are unbiased, their errors are honest, and the data's side is computed once."""

import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.manifold import trustworthiness

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.metrics import reference
from tugmap.runtime.job import Cancelled, Job
from tugmap.space.space import Space

NAMES = ["recall", "trustworthiness", "continuity", "rnx_area", "cpd", "stress", "kl"]


def clusters(n):
    random = np.random.default_rng(0)
    labels = random.integers(0, 8, n)
    X = (random.normal(size=(n, 5)) + 2 * random.normal(size=(8, 5))[labels]) * [1, 1, 0.4, 0.3, 0.2]
    return X, X[:, :2], labels


@pytest.fixture(scope="module")
def whole():
    X, Y, _ = clusters(3000)
    cache = DatasetCache.of(X)
    return cache, Y, tm.score(cache, Y, sample=3000, only=NAMES)


def test_a_sample_of_all_rows_is_exact(whole):
    cache, Y, exact = whole
    assert set(exact.errors.values()) == {0}
    assert exact["trustworthiness"] == pytest.approx(trustworthiness(cache.dataset.matrix, Y, n_neighbors=10), abs=1e-6)


def test_errors_match_the_scatter_about_the_exact_score(whole):
    cache, Y, exact = whole
    samples = [tm.score(cache, Y, sample=300, seed=seed, only=NAMES) for seed in range(20)]
    for name in NAMES:
        z = np.array([(scores[name] - exact[name]) / scores.errors[name] for scores in samples])
        assert 0.5 < np.sqrt(np.mean(z**2)) < 1.7, name
        assert abs(z.mean()) < 0.9, name


def test_the_sampled_rnx_curve_follows_the_exact_one(whole):
    cache, Y, _ = whole
    sampled, exact = tm.metrics.rnx_curve(cache, Y), tm.metrics.rnx_curve(cache, Y, sample=3000)
    assert (np.diff(sampled.k) > 0).all()
    inner = sampled.k < 2900
    np.testing.assert_allclose(sampled.values[inner], exact.values[sampled.k[inner] - 1], atol=0.03)


@pytest.mark.parametrize("name", ["recall", "trustworthiness", "continuity", "rnx_area"])
def test_scores_per_point_average_to_the_overall_score(whole, name):
    cache, Y, exact = whole
    assert tm.metrics.per_point(name, cache, Y).mean() == pytest.approx(exact[name], abs=0.005)


def test_the_probe_is_near_the_exact_recall(whole):
    cache, Y, exact = whole
    assert tm.metrics.RecallProbe(cache, Job())(Y) == pytest.approx(exact["recall"], abs=0.025)


@pytest.mark.parametrize(("n", "exact"), [(2000, True), (2001, False)])
def test_sampling_starts_above_2000_rows(n, exact):
    X, Y, _ = clusters(n)
    scores = tm.score(X, Y)
    assert all((error == 0) == exact for error in scores.errors.values())
    assert ("±" in repr(scores)) != exact


def test_a_second_map_costs_no_search_and_no_block_of_distances(monkeypatch):
    X, Y, labels = clusters(25_000)
    cache = DatasetCache.of(X)
    first = tm.score(cache, Y, labels)
    monkeypatch.setattr(Space, "distances", None)
    monkeypatch.setattr(reference, "exact_neighbors", None)
    assert tm.score(cache, X[:, 3:], labels)["recall"] < first["recall"]
    assert tm.score(pickle.loads(pickle.dumps(cache)), Y, labels) == first


@pytest.mark.slow
def test_large_data_takes_little_memory_and_any_number_of_threads():
    X, Y, labels = clusters(100_000)
    on_four = tm.score(X, Y, labels, threads=4)
    tracemalloc.start()
    on_one = tm.score(X, Y, labels, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert on_one == on_four
    assert peak < 120e6
    with pytest.raises(ValueError, match="at most 10,000 rows"):
        tm.metrics.per_point("rnx_area", X, Y)


def test_a_job_can_cancel(whole):
    job = Job()
    job.cancelled = True
    with pytest.raises(Cancelled):
        tm.score(whole[0], whole[1], job=job)
