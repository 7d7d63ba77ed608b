"""On small data every score equals an independent computation."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata, spearmanr
from sklearn.manifold import _t_sne, trustworthiness
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors, kneighbors_graph

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.runtime.job import Job

N = 400
RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(0, 13, N)
X = RANDOM.normal(size=(N, 8)) + 1.5 * RANDOM.normal(size=(13, 8))[LABELS]
Y = 3 * X[:, :2] + RANDOM.normal(size=(N, 2))


def nearest(points, k, metric="euclidean"):
    return NearestNeighbors(n_neighbors=k, metric=metric).fit(points).kneighbors(return_distance=False)


def recall_of(A, B, k, metric="euclidean"):
    return np.array([len(set(a) & set(b)) / k for a, b in zip(nearest(A, k, metric), nearest(B, k), strict=True)])


def ranks(points):
    return rankdata(squareform(pdist(points)), axis=1) - 1


@pytest.mark.parametrize("k", [1, 10, 40])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_recall_and_trustworthiness(k, metric):
    scores = tm.score(X, Y, k=k, metric=metric, only=["recall", "trustworthiness"])
    assert scores["recall"] == pytest.approx(recall_of(X, Y, k, metric).mean())
    assert scores["trustworthiness"] == pytest.approx(trustworthiness(X, Y, n_neighbors=k, metric=metric), abs=1e-6)
    assert set(scores.errors.values()) == {0}


def test_continuity():
    assert tm.metrics.continuity(X, Y) == pytest.approx(trustworthiness(Y, X, n_neighbors=10), abs=1e-6)


def test_neighbour_scores_per_point():
    np.testing.assert_allclose(tm.metrics.per_point("recall", X, Y), recall_of(X, Y, 10), atol=1e-6)
    for name, (judge, judged) in {"trustworthiness": (X, Y), "continuity": (Y, X)}.items():
        excess = np.maximum(np.take_along_axis(ranks(judge), nearest(judged, 10), 1) - 10, 0).sum(axis=1)
        np.testing.assert_allclose(tm.metrics.per_point(name, X, Y), 1 - excess / (5 * (2 * N - 31)), atol=1e-3)


def test_rnx():
    k = np.arange(1, N - 1)
    worst = np.maximum(ranks(X), ranks(Y))
    recalls = np.array([((worst <= K).sum(axis=1) - 1) / K for K in k]).T
    expected = ((N - 1) * recalls - k) / (N - 1 - k)
    areas = expected @ (1 / k) / np.sum(1 / k)
    curve = tm.metrics.rnx_curve(X, Y)
    np.testing.assert_array_equal(curve.k, k)
    np.testing.assert_allclose(curve.values, expected.mean(axis=0), atol=1e-4)
    assert curve.area == pytest.approx(areas.mean(), abs=1e-6)
    assert tm.metrics.rnx_area(X, Y) == pytest.approx(curve.area)
    np.testing.assert_allclose(tm.metrics.per_point("rnx_area", X, Y), areas, atol=1e-4)


@pytest.mark.parametrize("layout", [Y, np.round(Y)], ids=["distinct", "tied"])
def test_cpd(layout):
    assert tm.metrics.cpd(X, layout) == pytest.approx(spearmanr(pdist(X), pdist(layout)).statistic, abs=1e-6)
    rows = zip(squareform(pdist(X)), squareform(pdist(layout)), strict=True)
    expected = [spearmanr(np.delete(a, i), np.delete(b, i)).statistic for i, (a, b) in enumerate(rows)]
    np.testing.assert_allclose(tm.metrics.per_point("cpd", X, layout), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["stress", "raw_stress"])
def test_stress(name):
    L, d = squareform(pdist(100 * X)), squareform(pdist(40 * Y))
    scale = np.linalg.lstsq(d.reshape(-1, 1), L.ravel())[0] if name == "stress" else 1
    misfit = ((L - scale * d) ** 2).sum(axis=1)
    assert getattr(tm.metrics, name)(100 * X, 40 * Y) == pytest.approx(np.sqrt(misfit.sum() / (L**2).sum()), rel=1e-5)
    per_point = tm.metrics.per_point(name, 100 * X, 40 * Y)
    np.testing.assert_allclose(per_point, np.sqrt(misfit / (L**2).sum(axis=1)), rtol=1e-4)


def test_kl_equals_scikit_learns():
    points, layout = X[:61], Y[:61]  # so few that 3 x perplexity neighbours are all rows
    P = _t_sne._joint_probabilities(squareform(pdist(points, "sqeuclidean")), 20, 0)
    expected, _ = _t_sne._kl_divergence(layout.ravel(), P, 1, 61, 2)
    assert tm.metrics.kl(points, layout, perplexity=20) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("dof", [0.5, 1, np.inf])
def test_kl_for_any_tail(dof):
    edges = kneighbors_graph(X, 10).toarray()
    P = np.maximum(edges, edges.T) / np.maximum(edges, edges.T).sum()
    squared = squareform(pdist(Y / 3, "sqeuclidean"))
    w = np.exp(-squared) if dof == np.inf else (1 + squared / dof) ** -dof
    terms = P * np.log(np.where(P > 0, P, 1) * (w.sum() - N) / w)
    assert tm.metrics.kl(X, Y / 3, affinity="uniform", dof=dof) == pytest.approx(terms.sum())
    np.testing.assert_allclose(
        tm.metrics.per_point("kl", X, Y / 3, affinity="uniform", dof=dof), N * terms.sum(axis=1), rtol=1e-5
    )


@pytest.mark.parametrize("k", [1, 10, 20])
def test_accuracy(k):
    right = KNeighborsClassifier(k).fit(Y, LABELS).predict(None) == LABELS
    assert tm.metrics.accuracy(X, Y, LABELS, k=k) == pytest.approx(right.mean())
    np.testing.assert_array_equal(tm.metrics.per_point("accuracy", X, Y, LABELS, k=k), right)


def test_class_recall_from_points_sparse_points_or_distances_alone():
    means = [np.array([points[c == LABELS].mean(axis=0) for c in range(13)]) for points in (X, Y)]
    expected = recall_of(*means, 4)
    assert 0 < expected.mean() < 1
    for data, settings in [(X, {}), (csr_array(X), {}), (squareform(pdist(X)), {"metric": "precomputed"})]:
        assert tm.metrics.class_recall(data, Y, LABELS, **settings) == pytest.approx(expected.mean())
    assert tm.metrics.class_recall(X, Y, LABELS, class_k=2) == pytest.approx(recall_of(*means, 2).mean())
    np.testing.assert_allclose(tm.metrics.per_point("class_recall", X, Y, LABELS), expected[LABELS])


def test_wholeness():
    edges = kneighbors_graph(Y, 15).toarray() * (LABELS[:, None] == LABELS)
    island = connected_components(edges, directed=False)[1]
    expected = sum(np.bincount(island[np.equal(LABELS, c)]).max() for c in range(13)) / N
    assert 0.5 < expected < 1
    assert tm.metrics.wholeness(X, Y, LABELS) == pytest.approx(expected)


def test_wholeness_marks_the_smaller_part_of_a_split_class():
    part = np.repeat([0, 1, 2], [100, 60, 240])
    layout = np.random.default_rng(1).random((N, 2)) + 10 * part[:, None]
    np.testing.assert_array_equal(tm.metrics.per_point("wholeness", X, layout, part // 2), part != 1)


def test_distance_correlation():
    def centred(points):
        D = squareform(pdist(points))
        return D - D.mean(axis=0) - D.mean(axis=1)[:, None] + D.mean()

    other = X[:, 1:3]
    A, B = centred(Y), centred(other)
    expected = np.sqrt((A * B).sum() / np.sqrt((A * A).sum() * (B * B).sum()))
    assert tm.metrics.distance_correlation(Y, other) == pytest.approx(expected)
    by_row = np.sqrt(np.maximum((A * B).sum(1), 0) / np.sqrt((A * A).sum(1) * (B * B).sum(1)))
    np.testing.assert_allclose(tm.metrics.distance_correlation_per_point(Y, other), by_row, atol=1e-6)
    assert tm.metrics.distance_correlation(Y, 5 - 1e-4 * Y[:, ::-1]) == pytest.approx(1)
    assert tm.metrics.distance_correlation(Y, np.zeros((N, 2))) == 0
    assert tm.metrics.distance_correlation(Y, other, sample=200) == pytest.approx(expected, abs=0.05)


def test_the_probe_is_exact_on_small_data():
    probe = tm.metrics.RecallProbe(DatasetCache.of(X), Job())
    assert probe(Y) == pytest.approx(recall_of(X, Y, 10).mean())
    assert np.isnan(probe(Y * np.inf))
