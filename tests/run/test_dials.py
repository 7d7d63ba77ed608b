"""A dial's turn ends in the map of a fresh run."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.methods.registry import METHODS
from tugmap.run import transition

DIGITS = DatasetCache.of(tm.datasets.digits().X)
FEW = DatasetCache.of(tm.datasets.digits().X[:400])
ENDS = {
    "exaggeration": (1, 30),
    "dof": (0.5, np.inf),
    "tether": (0, 0.5),
    "min_dist": (0, 1),
    "negative_samples": (1, 50),
    "reach": (0.1, 0.9),
    "steepness": (0.25, 4),
    "temperature": (0, 1.5),
    "axes": ((0, 1), (2, 3)),
}
DIALS = [(method, dial) for method in METHODS for dial in tm.Run(FEW, method=method).dials]


def shape(positions):
    centred = positions - positions.mean(axis=0)
    return centred / np.sqrt(np.square(centred).sum(axis=1).mean())


def cells_filled(positions):
    return np.count_nonzero(np.histogram2d(*positions.T, bins=60)[0])


@pytest.mark.parametrize(("method", "dial"), DIALS)
def test_each_dial_turned_either_way_ends_in_a_fresh_runs_map(method, dial):
    low, high = ({dial: value} for value in ENDS[dial])
    run = tm.Run(FEW, method=method, **low).finish()
    first = run.positions
    assert_array_equal(run.set(**high).wait().positions, tm.embed(FEW, method=method, **high))
    assert not np.array_equal(run.positions, first)
    assert_array_equal(run.set(**low).wait().positions, first)


@pytest.mark.parametrize("step", [0, 40, 300, 480])
@pytest.mark.parametrize(("method", "change"), [("tsne", {"dof": 0.7}), ("fdp-mds", {"reach": 0.5})])
def test_so_does_a_turn_while_the_map_forms(method, change, step):
    run = tm.Run(FEW, method=method).step(step)
    assert len(run.positions) == 400
    assert_array_equal(run.set(**change).start().wait().positions, tm.embed(FEW, method=method, **change))


@pytest.mark.parametrize(
    ("method", "change"),
    [
        *[("tsne", change) for change in ({"exaggeration": 4}, {"exaggeration": 30}, {"dof": np.inf}, {"tether": 0.5})],
        ("umap", {"min_dist": 0.8}),
        ("fdp-mds", {"reach": 0.9}),
    ],
)
def test_the_way_there_has_no_jump_and_no_specks(method, change):
    run = tm.Run(DIGITS, method=method).finish().pause().set(**change)
    maps = [run.positions, *(run.step().positions for _ in range(transition.STEPS))]
    assert run.status.finished
    moves = np.diff([shape(y) for y in maps], axis=0)
    assert np.sqrt(np.square(moves).sum(axis=2).mean(axis=1)).max() < 0.08
    assert np.abs(np.diff(np.log([y.std() for y in maps]))).max() < 0.2
    assert min(map(cells_filled, maps)) > 0.4 * min(cells_filled(maps[0]), cells_filled(maps[-1]))


def test_a_turn_replays_and_survives_a_save_half_way(tmp_path):
    run = tm.Run(tm.datasets.digits().X[:300], steps=100).finish().pause().set(exaggeration=4).step(70)
    run.save(tmp_path / "turning.tug")
    others = [tm.load(tmp_path / "turning.tug"), pickle.loads(pickle.dumps(run))]
    merging = run.step(40).positions
    end = run.start().wait().positions
    assert_array_equal(run.rewind(210).positions, merging)
    for other in (run, *others):
        assert_array_equal(other.start().wait().positions, end)


def test_a_hand_edit_outlasts_a_turn():
    run = tm.Run(FEW).finish().pause().set(exaggeration=2).step(100)
    place = run.pin([0], (30, 30)).start().wait().positions[0]
    assert_array_equal(run.set(exaggeration=3).wait().positions[0], place)
    assert_array_equal(place, [30, 30])


@pytest.mark.parametrize("exaggeration", [4, 30])
def test_a_map_turned_in_place_contracts_as_a_whole(exaggeration):
    run = tm.Run(DIGITS).finish().set(exaggeration=exaggeration, in_place=True).wait()
    assert run.iteration == 500 + run.method.wake_steps
    fresh = tm.embed(DIGITS, exaggeration=exaggeration)
    assert tm.metrics.distance_correlation(run.positions, fresh) > 0.85
    assert cells_filled(run.positions) == pytest.approx(cells_filled(fresh), rel=0.3)


def test_an_edited_map_survives_the_dials_being_thrown_about():
    run, random = tm.Run(DIGITS).step(300).pin(0).unpin(), np.random.default_rng(1)
    for _ in range(100):
        run.set(exaggeration=float(random.choice([0.5, 1, 300])), dof=float(random.choice([0.2, 1, np.inf])))
        assert np.abs(run.step(int(random.integers(1, 4))).positions).max() < 1000
    assert tm.metrics.recall(DIGITS, run.set(exaggeration=1, dof=1).start().wait().positions) > 0.57


def test_a_map_without_an_early_phase_can_be_healed_with_the_dial():
    labels = np.arange(3000) % 5
    X = np.random.default_rng(0).random((3000, 5)) + 3 * np.eye(5)[labels]
    run = tm.Run(X, init="random", early_steps=0, n_neighbors=10).finish()
    assert tm.metrics.wholeness(X, run.positions, labels) < 0.8
    run.set(exaggeration=12).wait().set(exaggeration=1).wait()
    assert tm.metrics.wholeness(X, run.positions, labels) > 0.95
