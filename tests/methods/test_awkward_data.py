"""Data that a graph of nearest neighbours easily gets wrong."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import tugmap as tm
from tugmap.analysis.islands import islands
from tugmap.analysis.selection import remap


def clusters(n, count=10, seed=0):
    labels = np.arange(n) % count
    return np.random.default_rng(seed).normal(size=(n, 20)) + 21 * np.eye(20)[labels], labels


def share_alike(positions, labels, k):
    return np.mean(labels[NearestNeighbors(n_neighbors=k).fit(positions).kneighbors()[1]] == labels[:, None])


@pytest.mark.parametrize("method", ["tsne", "sne", "umap", "pacmap"])
@pytest.mark.parametrize("seed", range(3))
def test_two_groups_of_four_are_two_groups(method, seed):
    labels = np.arange(8) // 4
    X = np.random.default_rng(seed).normal(size=(8, 30)) + 5 * labels[:, None]
    assert share_alike(tm.embed(X, method=method), labels, 2) == 1


@pytest.mark.parametrize(("count", "seed"), [(1, 0), (5, 1), (6, 2), (10, 3)])
@pytest.mark.parametrize("settings", [{}, {"tether": 0.5}])
def test_a_few_far_rows_lie_apart_and_leave_room_for_the_rest(count, seed, settings):
    X = clusters(2700 + count, 9, seed)[0]
    X[2700:] += 450 * np.eye(20)[15] - 21 * np.eye(20)[np.arange(2700, len(X)) % 9]
    y = tm.embed(X, **settings)
    width = np.ptp(y, axis=0).max()
    assert cdist(y[2700:], y[:2700]).min() > 0.1 * width
    assert np.ptp(y[:2700], axis=0).max() > 0.5 * width


@pytest.mark.parametrize("method", ["tsne", "umap"])
@pytest.mark.parametrize("copies", [5, 12])
def test_repeated_rows_lie_together_in_their_clusters(method, copies):
    X, labels = clusters(600)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(600), copies))
    run = tm.Run(X[rows], method=method).finish()
    assert adjusted_rand_score(labels[rows], islands(run).codes) == 1
    assert len(np.unique(np.column_stack([rows, run.positions]), axis=0)) == 600
    assert tm.metrics.wholeness(run, run, labels[rows]) == 1


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_answers_on_a_scale_keep_their_clusters(method):
    random, labels = np.random.default_rng(0), np.arange(3000) % 10
    X = np.clip(np.round(random.integers(1, 6, (10, 12))[labels] + 0.3 * random.normal(size=(3000, 12))), 1, 5)
    assert adjusted_rand_score(labels, islands(tm.Run(X, method=method).finish()).codes) > 0.97


@pytest.mark.parametrize("form", ["sparse", "precomputed"])
def test_copies_are_found_in_any_form(form):
    X = np.tile(np.pad(clusters(60)[0], ((0, 0), (0, 200))), (2, 1))
    y = tm.embed(sparse.csr_array(X)) if form == "sparse" else tm.embed(pdist(X), metric="precomputed")
    assert_array_equal(y[:60], y[60:])
    assert len(np.unique(y, axis=0)) == 60


def test_rows_that_differ_only_beyond_float32_are_no_copies():
    X = clusters(200)[0]
    X[:50] = 1e4 + 1e-4 * X[:50]
    assert len(tm.Run(X).plan.order) == 200
    assert len(tm.Run(np.vstack([X, X[:60]])).plan.order) == 200


def test_new_rows_bring_their_distances_to_every_copy():
    X, labels = clusters(220)
    old = np.repeat(X[:200], 2, axis=0)
    run = tm.Run(pdist(old), metric="precomputed")
    nearest = cdist(run.place(cdist(X[200:], old)), run.positions).argmin(axis=1)
    assert_array_equal(labels[nearest // 2], labels[200:])


def test_copies_are_pinned_saved_and_placed_as_one(tmp_path):
    X = np.tile(clusters(100)[0], (3, 1))
    run = tm.Run(X).step(50).pin([7], (1, 2)).step(5)
    assert_array_equal(run.pinned, [7, 107, 207])
    run.save(tmp_path / "copies.tug")
    loaded = tm.load(tmp_path / "copies.tug")
    assert_array_equal(loaded.step(20).positions, run.step(20).positions)
    assert_array_equal(loaded.place(X[:5] + 0.1), run.place(X[:5] + 0.1))
    assert len(np.unique(tm.embed(X, duplicates="keep"), axis=0)) > 200


@pytest.mark.parametrize("method", ["tsne", "umap", "forceatlas2"])
def test_strong_ties_between_hubs_do_not_drown_their_teams(method):
    teams, weights = np.arange(44) // 11, np.zeros((44, 44))
    weights[np.arange(44), 11 * teams] = weights[11 * teams, np.arange(44)] = 1
    weights[::11, ::11] = 50
    assert share_alike(tm.embed(sparse.csr_array(weights), metric="graph", method=method), teams, 5) == 1


def test_any_perplexity_below_the_rows_is_honoured_and_any_other_refused():
    X = clusters(100)[0]
    assert not np.array_equal(tm.embed(X, perplexity=40), tm.embed(X, perplexity=90))
    with pytest.raises(ValueError, match="perplexity=100 must be below the number of distinct rows, which is 100"):
        tm.Run(X, perplexity=[5, 100])
    with pytest.raises(ValueError, match="distinct rows, which is 20"):
        tm.embed(np.tile(X[:20], (5, 1)), perplexity=30)
    found = tm.neighbors(X, 14)
    bare = tm.Neighbors(found.indices, found.distances)
    assert not np.array_equal(tm.embed(bare, perplexity=5), tm.embed(bare, perplexity=10))
    with pytest.raises(ValueError, match="14 were given"):
        tm.Run(bare, perplexity=30)
    with pytest.raises(ValueError, match="A graph has weights"):
        tm.Run(sparse.csr_array(np.ones((50, 50))), metric="graph", perplexity=5)


def test_a_sub_map_inherits_a_perplexity_that_it_can_reach():
    run = tm.Run(clusters(200)[0], perplexity=30)
    assert remap(run, range(100)).settings.perplexity == (30,)
    assert remap(run, range(16)).finish().settings.perplexity == (5,)
    assert remap(run, range(100), n_neighbors=8).settings.affinity == "ranked"


def test_a_short_run_shortens_its_early_phase():
    X = tm.datasets.digits().X
    run = tm.Run(X, steps=250).finish()
    assert run.timeline.phases == [(0, "early exaggeration"), (125, "refining")]
    assert tm.metrics.recall(run) > 0.56
    assert tm.Run(X[:100], steps=250, early_steps=250).finish().timeline.phases == [(0, "early exaggeration")]


def test_none_means_the_default():
    X = clusters(60)[0]
    assert_array_equal(tm.embed(X, init=None, n_neighbors=None), tm.embed(X))


def test_new_rows_wait_for_the_map():
    X = clusters(120)[0]
    assert_array_equal(tm.Run(X[:100]).place(X[100:]), tm.Run(X[:100]).start().wait().place(X[100:]))
