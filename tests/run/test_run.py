import _thread
import copy
import os
import pickle
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tugmap as tm
from tugmap.methods.registry import METHODS
from tugmap.run import history, transition

ITERATIVE = [name for name, method in METHODS.items() if method.iterative]
X, LABELS = tm.datasets.digits()
SMALL = X[:300]


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def our_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("tugmap")]


@pytest.mark.parametrize("method", ITERATIVE)
def test_threads_change_no_bit(method):
    data = tm.datasets.chain(9000, dims=12).X
    few = {"prototypes": 400} if "mds" in method else {}
    one, three = (tm.embed(data, method=method, steps=70, threads=threads, **few) for threads in (1, 3))
    assert one.dtype == np.float32
    assert_array_equal(one, three)


def test_the_seed_matters_and_the_clock_does_not():
    paced = tm.Run(SMALL, steps=60)
    paced.pace = lambda status: 0.001
    assert_array_equal(paced.start().wait().positions, tm.Run(SMALL, steps=60).step(25).step(35).positions)
    assert not np.array_equal(paced.positions, tm.embed(SMALL, steps=60, seed=1))


def test_making_a_run_starts_no_thread_and_does_no_work():
    until(lambda: not our_threads())
    run = tm.Run(X)
    assert (run.status.phase, run.snapshot(), our_threads()) == ("waiting", None, [])


def test_phases_are_named_in_order():
    run, seen = tm.Run(np.random.default_rng(0).normal(size=(7000, 120)), reduce=50, steps=30, early_steps=10), []
    run.subscribe(lambda: seen.append(run.status.phase))
    run.start().wait()
    named = [phase for phase in dict.fromkeys(seen) if phase not in ("waiting", "compiling")]
    assert named == ["reducing", "neighbours", "starting", "early exaggeration", "refining", "finished"]
    assert run.timeline.phases == [(0, "early exaggeration"), (10, "refining")]


def test_pause_keeps_the_map_and_leaves_no_thread():
    run = tm.Run(X, steps=10**6).start()
    until(lambda: run.iteration > 5)
    kept = run.pause().wait().positions
    until(lambda: not our_threads())
    assert_array_equal(run.positions, kept)
    assert_array_equal(kept, tm.Run(X, steps=10**6).step(run.iteration).positions)


def test_a_paused_preparation_can_be_resumed():
    run = tm.Run(tm.datasets.chain(20_000).X, steps=5)
    stop = run.subscribe(lambda: run.status.phase == "neighbours" and (stop(), run.pause()))
    assert not run.start().wait().status.ready
    assert run.start().wait().iteration == 5


def test_an_interrupt_in_wait_pauses():
    run = tm.Run(X, steps=10**6).start()
    until(lambda: run.iteration > 5)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        run.wait()
    assert not run.status.running
    assert np.isfinite(run.positions).all()


def test_a_command_wakes_a_finished_run_but_not_a_paused_one():
    run = tm.Run(SMALL, steps=20).start().wait()
    assert run.set(exaggeration=4).wait().iteration == 20 + transition.STEPS
    assert run.pin(0).wait().iteration == 20 + transition.STEPS + run.method.wake_steps
    before = run.pause().iteration
    assert (run.set(dof=0.5).wait().iteration, run.status.finished) == (before, False)


def test_setting_before_the_start_is_like_passing_it():
    assert_array_equal(tm.Run(SMALL).set(dof=2).step(30).positions, tm.Run(SMALL, dof=2).step(30).positions)


def test_a_step_that_is_not_finite_stops_on_the_last_good_map():
    run = tm.Run(SMALL).step(5)
    good, optimizer = run.positions, run._optimizer

    def poison(context):
        return lambda rows, force: force.fill(np.nan)

    optimizer.plan = replace(optimizer.plan, system=replace(optimizer.plan.system, forces=[poison]))
    with pytest.raises(FloatingPointError, match="stays at step 5"):
        run.start().wait()
    assert isinstance(run.status.error, FloatingPointError)
    assert_array_equal(run.positions, good)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exageration": 4}, "Did you mean 'exaggeration'"),
        ({"method": "umap", "dof": 2}, "UMAP has no setting 'dof'.*min_dist"),
        ({"method": "trimap"}, "no method 'trimap'.*pacmap"),
        ({"dof": 0.1}, "dof must be a number of 0.2 or more"),
        ({"exaggeration": np.nan}, "exaggeration must be"),
        ({"steps": 2.5}, "whole number"),
        ({"perplexity": 30, "n_neighbors": 5}, "not both"),
        ({"init": "spectral"}, "'eigenmaps'"),
        ({"init": np.zeros((5, 2))}, r"shape \(300, 2\)"),
        ({"init": np.full((300, 2), 1e30)}, "no larger than"),
        ({"layout": np.zeros((300, 2)), "method": "pca"}, "not both"),
        ({"method": "pca", "dims": 3, "axes": (0, 3)}, "axes count from 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        tm.Run(SMALL, **settings)


def test_only_live_settings_change():
    with pytest.raises(ValueError, match=r"n_neighbors cannot change during a run\. These can: exaggeration"):
        tm.Run(SMALL).set(n_neighbors=3)


def test_limits_are_refused_at_once():
    with pytest.raises(ValueError, match="at most 10,000 rows"):
        tm.Run(np.zeros((10_001, 3)), method="isomap")
    with pytest.raises(MemoryError, match="needs about"):
        tm.Run(np.zeros((3_000_000, 1), np.uint8), perplexity=1e5)


def test_closed_forms_and_layouts_are_finished_runs():
    run = tm.Run(X, method="pca").start().wait()
    assert (run.status.finished, run.iteration) == (True, 0)
    np.testing.assert_allclose(run.set(axes=(2, 0)).positions, tm.pca(X, 3)[:, [2, 0]], atol=1e-3)
    assert_array_equal(tm.Run(X, layout=run.positions).positions, run.positions)
    with pytest.raises(ValueError, match="no forces"):
        run.pin([0])


@pytest.mark.parametrize("method", ITERATIVE)
def test_a_dragged_point_stays_and_its_neighbours_follow(method):
    run = tm.Run(X[:600], method=method).start().wait().pause()
    before, row = run.positions, 7
    near = tm.neighbors(X[:600], 5).indices[row]
    way = (before.mean(axis=0) - before[row]) / np.linalg.norm(before.mean(axis=0) - before[row])
    far = 1.5 * before.std()
    held = run.pin(row, before[row] + far * way).step(40).positions
    np.testing.assert_allclose(held[row], before[row] + far * way, rtol=1e-4, atol=1e-4)
    assert ((held - before)[near] @ way).mean() > 0.1 * far
    assert (run.status.edited, list(run.pinned)) == (True, [row])
    after = run.unpin().start().wait().positions
    assert np.linalg.norm(after[row] - after[near].mean(axis=0)) < 0.4 * far


@pytest.mark.parametrize("method", ITERATIVE)
def test_rewinding_replays_commands_exactly(method):
    run, seen = tm.Run(X[:1300], method=method, steps=90), {}
    for step in range(100):
        seen[step] = run.positions
        if step == 33:
            run.pin([3, 4], seen[step][9])
        if step == 41 and run.dials:
            run.set(**{run.dials[0]: 0.7})
        if step == 57:
            run.unpin([3])
        run.step()
    for step in (99, 0, 33, 34, 77, 58):
        assert_array_equal(run.rewind(step).positions, seen[step])
    assert not run.rewind(33).status.edited
    assert_array_equal(run.step(60).positions, seen[93])


def test_a_fork_goes_its_own_way():
    run = tm.Run(SMALL).step(300)
    end, other = run.positions, run.rewind(260).fork(exaggeration=30)
    assert_array_equal(other.step(40).positions, tm.Run(SMALL).step(260).set(exaggeration=30).step(40).positions)
    assert_array_equal(run.step(40).positions, end)
    assert (run.timeline.marks, other.timeline.marks) == ([], [(260, "exaggeration 30")])


def test_restart_keeps_the_dials_and_drops_the_rest():
    run = tm.Run(SMALL).step(20).set(dof=2).pin([0]).step(5).restart()
    assert (run.iteration, run.status.edited, run.timeline.marks) == (0, False, [])
    assert_array_equal(run.step(20).positions, tm.Run(SMALL, dof=2).step(20).positions)


def test_history_is_capped_and_still_exact(monkeypatch):
    monkeypatch.setattr(history, "CHECKPOINT_BYTES", 100_000)
    monkeypatch.setattr(history, "LOG_BYTES", 50_000)
    run, seen = tm.Run(SMALL), {}
    for step in range(1500):
        seen[step] = run.positions
        run.pin([0], [step / 100, 0]).step()
    kept, timeline = run._optimizer.history, run.timeline
    assert len(kept.checkpoints) <= 10
    assert len(kept.log) <= 101
    assert 0 < timeline.earliest < 1499
    assert_array_equal(run.rewind(timeline.earliest + 1).positions, seen[timeline.earliest + 1])
    with pytest.raises(ValueError, match="timeline runs from"):
        run.rewind(0)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("duplicate", [lambda run: pickle.loads(pickle.dumps(run)), copy.deepcopy])
def test_a_copy_made_in_mid_run_loads_paused_and_resumes_exactly(method, duplicate):
    run = tm.Run(X[:1300], method=method, steps=150)
    run.pace = lambda status: 0.001
    until(lambda: run.start().iteration > 3)
    other = duplicate(run)
    assert not other.status.running
    assert_array_equal(other.start().wait().positions, run.wait().positions)


@pytest.mark.parametrize("method", [*ITERATIVE, "pca"])
def test_new_rows_land_among_their_kind_whatever_their_batch(method):
    run = tm.Run(X[:1400], method=method).start().wait()
    y, placed = run.positions, run.place(X[1400:])
    nearest = np.linalg.norm(placed[:, None] - y, axis=2).argmin(axis=1)
    own = tm.metrics.accuracy(X[:1400], y, LABELS[:1400])
    assert (LABELS[nearest] == LABELS[1400:]).mean() > own - 0.15
    np.testing.assert_allclose(run.place(X[1400:1401]), placed[:1], atol=1e-3 * y.std())
    assert_array_equal(run.positions, y)
    with pytest.raises(ValueError, match="63 columns"):
        run.place(X[:5, 1:])


def test_two_runs_beside_parallel_numba_code_and_a_clean_exit():
    script = """
import numba, numpy as np, tugmap as tm
X = tm.datasets.chain(8000).X
runs = [tm.Run(X, steps=steps).start() for steps in (60, 10**6)]
total = numba.njit(parallel=True)(lambda x: (x * x).sum())
while not runs[0].wait(0).status.finished:
    total(X)
print(runs[0].iteration, runs[1].status.running)
"""
    environment = {**os.environ, "NUMBA_THREADING_LAYER": "workqueue"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.split()) == (0, ["60", "True"])


def test_a_killed_run_resumes_from_its_checkpoint(tmp_path):
    path = tmp_path / "map.tug"
    script = f"""
import tugmap as tm
run = tm.Run(tm.datasets.digits().X, steps=400)
run.pace = lambda status: 600 * (status.iteration == 300)
tm.embed(run, checkpoint={str(path)!r}, checkpoint_seconds=0)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as child:
        until(lambda: path.exists() and tm.load(path).iteration > 0)
        child.kill()
    with pytest.raises(FileExistsError, match="resume it with"):
        tm.embed(X, checkpoint=path)
    assert 0 < tm.load(path).iteration < 400
    assert_array_equal(tm.embed(tm.load(path), checkpoint=path), tm.embed(X, steps=400))
