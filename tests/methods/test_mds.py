import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn.manifold import smacof

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.methods.prototypes import Prototypes
from tugmap.runtime.job import Job

BOX = tm.datasets.open_box().X


def fdp(data, **settings):
    return tm.embed(data, method="fdp-mds", **settings)


def test_mds_reaches_smacofs_stress_in_the_datas_units():
    data = 1000 * tm.datasets.digits().X[:400]
    theirs = smacof(cdist(data, data), n_init=1, random_state=0)[0]
    ours = tm.embed(data, method="mds")
    assert np.sum((pdist(ours) - pdist(data)) ** 2) <= np.sum((pdist(theirs) - pdist(data)) ** 2)


@pytest.mark.parametrize("method", ["mds", "fdp-mds"])
def test_rows_beyond_the_prototypes_recover_a_plane(method):
    data = np.random.default_rng(0).random((3000, 2)) @ np.random.default_rng(1).normal(size=(2, 9))
    y = tm.embed(data, method=method, prototypes=150)
    assert np.linalg.norm(pdist(y[::5]) - pdist(data[::5])) < 0.01 * np.linalg.norm(pdist(data[::5]))


def test_prototypes_are_the_greedy_medoids():
    lengths, nearest, expected = cdist(BOX, BOX), np.full(len(BOX), np.inf), []
    for _ in range(12):
        expected.append(np.minimum(nearest, lengths).sum(axis=1).argmin())
        nearest = np.minimum(nearest, lengths[expected[-1]])
    assert list(Prototypes.choose(DatasetCache.of(BOX).space(Job()), 12, 0, Job()).order[:12]) == expected


def test_the_three_stages_show_the_rows_gradually():
    run, shown = tm.Run(BOX, method="fdp-mds", prototypes=100).step(0), {}
    while not run.status.finished:
        shown.setdefault(run.status.phase, []).append(
            256 if run.snapshot().placed is None else run.snapshot().placed.sum()
        )
        run.step()
    assert list(shown) == ["choosing prototypes", "placing prototypes", "cooling", "learning the space"]
    assert (shown["placing prototypes"][0], shown["cooling"][0]) == (2, 100)
    assert np.diff(shown["placing prototypes"]).max() == 1
    assert run.snapshot().placed is None
    assert (run.snapshot().point_values["temperature"] > 0).all()


def test_the_open_box_unfolds_from_features_or_distances():
    assert tm.metrics.recall(BOX, tm.pca(BOX)) < 0.6
    assert tm.metrics.recall(BOX, fdp(BOX)) >= 0.85
    assert tm.metrics.recall(BOX, fdp(pdist(BOX), metric="precomputed")) >= 0.85


def test_the_default_stiffness_rule_is_the_better_one():
    assert tm.metrics.recall(BOX, fdp(BOX)) > tm.metrics.recall(BOX, fdp(BOX, stiffness="data")) + 0.1


def test_two_boxes_both_unfold():
    boxes = tm.datasets.two_boxes()
    y = fdp(boxes.X)
    for box in (0, 1):
        own = boxes.columns["box"] == box
        assert tm.metrics.recall(boxes.X[own], y[own]) > 0.83


def test_cities_make_a_world_map_with_north_up():
    cities = tm.datasets.cities()
    y = fdp(cities.X, **cities.settings)
    scores = tm.score(cities.X, y, cities.labels, **cities.settings)
    assert min(scores["recall"], scores["accuracy"], scores["cpd"]) > 0.9
    place = {name: y[cities.labels == name].mean(axis=0) for name in set(cities.labels)}
    assert place["Europe"][1] > place["Africa"][1]
    assert place["North America"][0] < place["Europe"][0] < place["Asia"][0]


@pytest.mark.parametrize("seed", range(3))
def test_scattered_prototypes_recover_the_reference_map(seed):
    assert procrustes(fdp(BOX), fdp(BOX, init="random", seed=seed))[2] < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_trapped_prototype_escapes_only_when_warm(seed):
    example = tm.datasets.trapped()
    cold, warm = (fdp(example.X, temperature=heat, seed=seed, **example.settings) for heat in (0, 0.5))
    assert np.abs(pdist(cold) - pdist(example.X)).max() > 3
    assert np.abs(pdist(warm) - pdist(example.X)).max() < 0.3


def test_reach_trades_near_distances_for_far_ones_live():
    lengths, run = pdist(BOX), tm.Run(BOX, method="fdp-mds").start().wait()
    near, far = lengths < np.quantile(lengths, 0.05), lengths > np.quantile(lengths, 0.5)
    short = np.abs(pdist(run.positions) - lengths)
    long = np.abs(pdist(run.set(reach=0.9).wait().positions) - lengths)
    assert short[near].mean() < 0.8 * long[near].mean()
    assert long[far].mean() < 0.8 * short[far].mean()


def test_any_temperature_stays_finite():
    assert np.isfinite(fdp(BOX, temperature=100)).all()
