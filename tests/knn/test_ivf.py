import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.knn import ivf
from tugmap.knn.exact import scan
from tugmap.knn.refine import Sample, refine
from tugmap.runtime.job import Job


def blobs(n, d, seed=0):
    random = np.random.default_rng(seed)
    spreads = np.geomspace(1, 0.1, d)
    return (
        (3 * random.normal(size=(20, d))[random.integers(20, size=n)] + random.normal(size=(n, d))) * spreads
    ).astype(np.float32)


@pytest.mark.parametrize(("n", "d", "k"), [(2, 1, 1), (17, 3, 16), (501, 25, 10), (300, 700, 90), (600, 5, 550)])
def test_scan_equals_scikit_learn(n, d, k):
    points = blobs(n, d)
    found, squares = scan(points, k, Job())
    distances, indices = NearestNeighbors(n_neighbors=k).fit(points.astype(float)).kneighbors()
    np.testing.assert_allclose(np.sqrt(squares), distances, rtol=1e-4)
    assert (found == indices).mean() > 0.999


@pytest.mark.parametrize("few_centres", [2048, 20])
@pytest.mark.parametrize(
    ("points", "least"), [(blobs(12_000, 30), 0.95), (np.random.default_rng(0).random((12_000, 40), np.float32), 0.89)]
)
def test_ivf_search_reaches_its_recall(points, least, few_centres, monkeypatch):
    monkeypatch.setattr(ivf, "_FEW_CENTRES", few_centres)
    found, squares = ivf.ivf_search(points, 10, Job())
    assert (squares <= scan(points, 10, Job())[1][:, -1:] * (1 + 1e-5)).mean() > least
    assert (found != np.arange(len(points))[:, None]).all()
    assert (np.diff(np.sort(found), axis=1) > 0).all()


def test_a_search_that_runs_out_of_effort_is_refined(monkeypatch):
    points = blobs(8000, 12)
    monkeypatch.setattr(ivf, "AIMS", ((0.97, 1.7),))
    true = scan(points, 10, Job())[1][:, -1:] * (1 + 1e-5)
    refined = (ivf.ivf_search(points, 10, Job())[1] <= true).mean()
    monkeypatch.setattr(ivf, "refine", lambda *_: None)
    assert (ivf.ivf_search(points, 10, Job())[1] <= true).mean() < refined - 0.03


@pytest.mark.parametrize("k", [30, 50])
def test_long_lists_keep_their_first_ten_and_their_whole(k):
    points = np.random.default_rng(0).normal(size=(8000, 40)).astype(np.float32) * np.linspace(1, 0.1, 40, dtype="f4")
    squares, true = ivf.ivf_search(points, k, Job())[1], scan(points, k, Job())[1] * (1 + 1e-5)
    assert (squares[:, :10] <= true[:, 9:10]).mean() > 0.96
    assert (squares <= true[:, -1:]).mean() > 0.93


def test_a_curve_is_not_cut_at_the_clusters_borders():
    assert connected_components(DatasetCache.of(tm.datasets.circle(20_000).X).graph(Job()))[0] == 1


def test_threads_and_batches_change_no_answer():
    points, queries = np.split(blobs(9000, 20), [8000])
    whole = ivf.ivf_search(points, 5, Job(1), queries=queries)[0]
    np.testing.assert_array_equal(whole[:7], ivf.ivf_search(points, 5, Job(3), queries=queries[:7])[0])
    np.testing.assert_array_equal(*(ivf.ivf_search(points, 5, Job(threads))[0] for threads in (1, 3)))


def test_refining_finds_missed_neighbours_and_keeps_lists_valid():
    points = blobs(3000, 8)
    true, true_squares = scan(points, 20, Job())
    found, squares = true[:, ::2].copy(), true_squares[:, ::2].copy()
    refine(
        points, found, squares, np.arange(3000), Sample(np.arange(3000), true[:, :10], true_squares[:, :10]), 0.9, Job()
    )
    assert (found == true[:, :10]).mean() > 0.9
    assert (np.diff(np.sort(found), axis=1) > 0).all()
    np.testing.assert_allclose(squares, ((points[found] - points[:, None]) ** 2).sum(axis=2), rtol=1e-4)


@pytest.mark.parametrize(
    "points",
    [
        *(blobs(1500, d) for d in (1, 3, 50, 301)),
        blobs(1500, 20) * np.float32(1e-9),
        blobs(1500, 20) + np.float32(1e4),
        (blobs(1500, 50) > 0).astype(np.float32),
        np.repeat(blobs(100, 50), 15, axis=0) + blobs(1500, 50, seed=1) * np.float32(1e-4),
    ],
    ids=["1-D", "3-D", "50-D", "301-D", "tiny", "far from the origin", "binary", "near duplicates"],
)
def test_rounding_to_bytes_loses_no_neighbour(points, monkeypatch):
    monkeypatch.setattr(ivf, "_calibrate", lambda _, built, *__: ivf._Effort(1e30, len(built.centres)))
    squares = ivf.ivf_search(points, 10, Job())[1]
    distances = NearestNeighbors(n_neighbors=10, algorithm="kd_tree").fit(points.astype(float)).kneighbors()[0]
    assert np.isclose(np.sqrt(squares), distances, rtol=1e-4, atol=0).mean() > 0.9995
