"""Whatever is done to a run, in whatever order, it equals a fresh run given the surviving commands in sequence."""

import pickle

import numpy as np
import pytest

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.methods.registry import METHODS

CACHE = DatasetCache.of(tm.datasets.ten_clusters(1250).X)  # just large enough for the mesh, and its reuse of forces
ACTIONS = ["step", "step", "set", "pin", "rewind", "fork", "save", "pickle"]  # each is taken, in a random order


def replayed(settings, commands, step):
    run = tm.Run(CACHE, **settings)
    for at, command in commands:
        command(run.step(at - run.iteration))
    return run.step(step - run.iteration)


def random_command(action, run, random):
    rows, xy = random.choice(1250, 3, replace=False), random.normal(size=2)
    if action == "set" and run.dials:
        name = str(random.choice(run.dials))
        dial = run.method.settings[name].dial
        value = random.uniform(dial.low, min(dial.high, 30))
        return lambda run: run.set(**{name: round(value) if dial.whole else value})
    return (lambda run: run.unpin()) if len(run.pinned) and random.random() < 0.5 else lambda run: run.pin(rows, xy)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.iterative])
def test_any_sequence_equals_a_straight_replay(method, seed, tmp_path):
    random = np.random.default_rng(seed)
    settings = {"method": method, "steps": 60} | ({"prototypes": 200} if "mds" in method else {})
    run, past, future = tm.Run(CACHE, **settings).step(1), [], []
    for action in random.permutation(ACTIONS * 4):
        if action == "step":
            run.step(int(random.integers(1, 25)))
        elif action in ("set", "pin"):
            command, before = random_command(action, run, random), run.status.revision
            command(run)
            if run.status.revision != before:
                past, future = [*past, (run.iteration, command)], []
            continue
        elif action == "rewind":
            run.rewind(int(random.integers(1, run.timeline.furthest + 1)))
            past, future = [], past + future
        elif action == "fork":
            run, future = run.fork(), []
        elif action == "save":
            run.save(tmp_path / "run.tug")
            run = tm.load(tmp_path / "run.tug")
        else:
            run = pickle.loads(pickle.dumps(run))
        past += [entry for entry in future if entry[0] < run.iteration]
        future = [entry for entry in future if entry[0] >= run.iteration]
        assert [step for step, _ in run.timeline.marks] == [step for step, _ in past + future]
    expected = replayed(settings, past, run.iteration)
    np.testing.assert_array_equal(run.positions, expected.positions)
    np.testing.assert_array_equal(run.pinned, expected.pinned)
