"""Small versions of published findings. benchmarks/literature.py has them at full size."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist
from sklearn.manifold import Isomap, LocallyLinearEmbedding

import tugmap as tm
from tugmap.graph.cache import DatasetCache

pytestmark = pytest.mark.slow

X, LABELS = tm.datasets.digits()
DIGITS = DatasetCache.of(X)


def recall(data, **settings):
    return tm.metrics.recall(data, tm.embed(data, **settings))


def test_perplexity_tsne_is_as_good_as_opentsne():
    openTSNE = pytest.importorskip("openTSNE")  # it has no wheel for Linux on Arm
    theirs = np.asarray(openTSNE.TSNE(random_state=0, n_jobs=1).fit(X[:800]))
    ours = tm.embed(X[:800], perplexity=30, steps=750)
    assert tm.metrics.recall(X[:800], ours) > tm.metrics.recall(X[:800], theirs) - 0.01
    assert tm.metrics.kl(X[:800], ours, perplexity=30) < 1.05 * tm.metrics.kl(X[:800], theirs, perplexity=30)


@pytest.mark.parametrize("method", ["tsne", "sne", "umap", "forceatlas2", "pacmap"])
@pytest.mark.parametrize("init", ["pca", "eigenmaps", "random"])
def test_every_neighbour_method_separates_the_digits_from_every_start(method, init):
    assert tm.metrics.accuracy(DIGITS, tm.embed(DIGITS, method=method, init=init), LABELS) > 0.93


def test_recall_falls_with_exaggeration_and_the_relatives_lie_along_it():
    rhos = [1, 4, 30, 300]
    maps = [tm.embed(DIGITS, exaggeration=rho) for rho in rhos]
    assert np.all(np.diff([tm.metrics.recall(DIGITS, y) for y in maps]) < 0)
    order = [recall(DIGITS, method=method) for method in ("tsne", "umap", "forceatlas2", "eigenmaps")]
    assert order == sorted(order, reverse=True)


def test_more_negative_samples_move_umap_towards_tsne():
    few, many = (recall(DIGITS, method="umap", negative_samples=rate) for rate in (1, 50))
    assert many > few + 0.05


def test_a_strongly_exaggerated_map_keeps_its_shape():
    data = tm.datasets.branching(3000, length=8).X
    run = tm.Run(data, exaggeration=100).step(5000)
    spreads = np.linalg.svd(run.positions, compute_uv=False)
    assert spreads[1] > 0.1 * spreads[0]
    assert tm.metrics.distance_correlation(run.positions, tm.eigenmaps(data)) > 0.9


def test_a_map_survives_the_dials_being_thrown_about():
    run, random = tm.Run(DIGITS).step(300), np.random.default_rng(0)
    for _ in range(200):
        run.set(exaggeration=float(random.choice([0.5, 1, 300])), dof=float(random.choice([0.2, 1, np.inf])))
        assert np.abs(run.step(int(random.integers(1, 4))).positions).max() < 1000
    assert tm.metrics.recall(DIGITS, run.set(exaggeration=1, dof=1).start().wait().positions) > 0.57


def test_order_along_a_chain_improves_with_exaggeration_while_recall_falls():
    data, link = tm.datasets.chain(4000)
    maps = [tm.embed(data, exaggeration=rho, init="random", steps=1500) for rho in (1, 30)]
    loose, tight = (stats.spearmanr(pdist(y[::10]), pdist(link[::10, None]))[0] for y in maps)
    assert tight > loose + 0.05
    assert tm.metrics.recall(data, maps[1]) < tm.metrics.recall(data, maps[0]) - 0.05


def test_the_circle_is_torn_from_a_random_start_and_whole_from_pca():
    data = tm.datasets.circle(3000).X

    def longest_gap(init):
        y = tm.embed(data, init=init, perplexity=30)
        return np.linalg.norm(y - np.roll(y, 1, axis=0), axis=1).max() / y.std()

    assert longest_gap("pca") < 0.05 < longest_gap("random")


def test_clusters_split_without_early_exaggeration_or_with_a_small_rate():
    labels = np.arange(6000) % 6
    data = np.random.default_rng(0).random((6000, 6)) * [1, 1, 1, 1, 0, 0] + 3 * np.eye(6)[labels]

    def wholeness(**settings):
        maps = (tm.embed(data, init="random", seed=seed, **settings) for seed in range(2))
        return np.mean([tm.metrics.wholeness(data, y, labels) for y in maps])

    whole = wholeness()
    assert whole > 0.99
    assert wholeness(early_steps=0, steps=500) < whole - 0.1
    assert wholeness(early_steps=0, steps=500, affinity="uniform") < 0.7
    assert wholeness(learning_rate=1, steps=1000) < whole - 0.02


def test_heavier_tails_separate_clusters_further():
    data, labels = tm.datasets.two_clusters()

    def separation(dof):
        y = tm.embed(data, perplexity=50, dof=dof, steps=1000)
        means = np.array([y[labels == label].mean(axis=0) for label in (0, 1)])
        return np.linalg.norm(means[0] - means[1]) / np.sqrt(np.mean(pdist(y - means[labels]) ** 2))

    assert np.all(np.diff([separation(dof) for dof in (0.5, 1, 2, 3)]) < 0)


def test_a_pca_start_keeps_the_hierarchy():
    data, labels = tm.datasets.hierarchical(3100)

    def class_recall(**settings):
        return tm.metrics.class_recall(
            data, tm.embed(data, perplexity=30, learning_rate=40, **settings), labels, class_k=4
        )

    assert class_recall() > np.mean([class_recall(init="random", seed=seed) for seed in range(4)]) + 0.05


@pytest.mark.parametrize("n", [300, 1100])
def test_isomap_and_lle_are_scikit_learns(n):
    data = tm.datasets.open_box(n).X
    for method, peer in (
        ("isomap", Isomap(n_neighbors=10)),
        ("lle", LocallyLinearEmbedding(n_neighbors=10, eigen_solver="dense")),
    ):
        ours, theirs = pdist(tm.embed(data, method=method)), pdist(peer.fit_transform(data))
        assert np.linalg.norm(ours - theirs) < 0.01 * np.linalg.norm(theirs)


@pytest.mark.parametrize("method", ["tsne", "umap"])
@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_the_tether_arranges_clusters_and_keeps_them_whole(method, form):
    random = np.random.default_rng(0)
    labels = np.arange(1200) % 15
    data = (random.normal(size=(15, 12)) * np.geomspace(30, 3, 12))[labels] + random.normal(size=(1200, 12))
    given, metric = {
        "dense": (data, None),
        "sparse": (sparse.csr_array(data), None),
        "precomputed": (pdist(data), "precomputed"),
    }[form]
    free, tied = (
        tm.score(data, tm.embed(given, metric=metric, method=method, tether=dial), labels) for dial in (0, 0.5)
    )
    assert tied["cpd"] > max(0.9, free["cpd"])
    assert tied["recall"] > 0.9 * free["recall"]
    assert tied["wholeness"] > 0.98


def test_raising_the_tether_rearranges_a_finished_map():
    data = tm.datasets.hierarchical(1550).X
    run = tm.Run(data, init="random").start().wait()
    before = tm.metrics.cpd(data, run.positions)
    edited = run.fork().pin(0).unpin()
    for turned in (run, edited):
        assert tm.metrics.cpd(data, turned.set(tether=0.5).start().wait().positions) > max(0.75, before + 0.05)


def test_a_light_tether_costs_no_recall_on_the_hierarchy():
    data = tm.datasets.hierarchical(6200).X
    assert recall(data, tether=0.25) > 0.97 * recall(data)


def test_a_graph_has_no_tether():
    graph = sparse.csr_array(np.ones((5, 5)))
    assert "tether" not in tm.Run(graph, metric="graph").dials
    with pytest.raises(ValueError, match="tether needs distances"):
        tm.Run(graph, metric="graph", tether=0.5)
