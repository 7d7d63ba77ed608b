"""On two worker processes."""

import os
import time

import dask.array as da
import numpy as np
import psutil
import pytest
import zarr
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree
from sklearn.datasets import load_digits

import tugmap as tm
from tugmap.analysis.sweep import sweep
from tugmap.graph.cache import DatasetCache
from tugmap.metrics.reference import RecallProbe
from tugmap.runtime.dask import TaskJob, gather, task
from tugmap.runtime.job import Cancelled, Job
from tugmap.space.remote import RemoteMatrix

pytestmark = pytest.mark.slow

LATENT = 4


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wide(n, width, on_read=lambda first: None):
    """Latent points, turned into `width` columns, which keeps their distances. Only workers may read it."""
    random, client_process = np.random.default_rng(0), os.getpid()
    latent = random.standard_normal((n, LATENT)) * [4, 3, 2, 1]
    turn = np.linalg.qr(random.standard_normal((width, LATENT)))[0].T

    def read(part, block_info):
        assert os.getpid() != client_process
        on_read(block_info[0]["array-location"][0][0])
        return part @ turn

    narrow = da.from_array(latent, (3000, -1))
    return latent, narrow.map_blocks(read, chunks=(narrow.chunks[0], width), meta=turn[:0])


def recall(indices, latent, rows):
    true = KDTree(latent).query(latent[rows], indices.shape[1] + 1)[1][:, 1:]
    return (indices[rows][:, :, None] == true[:, None]).any(axis=2).mean()


def task_count(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def test_a_matrix_larger_than_a_worker_stays_on_the_cluster(client, monkeypatch):
    latent, X = wide(90_000, 700)
    workers = client.scheduler_info()["workers"]
    assert len(workers) == 2
    assert all(X.nbytes > worker["memory_limit"] > 0 for worker in workers.values())
    fetched, fetch = [], RemoteMatrix._fetch
    monkeypatch.setattr(RemoteMatrix, "_fetch", lambda self, part: fetched.append(part.shape[0]) or fetch(self, part))
    monkeypatch.setattr("tugmap.knn.ivf.quantize", None)  # no search may run in this process

    run, job = tm.Run(X, reduce=LATENT).step(2), Job()
    assert run.positions.shape == (90_000, 2)
    assert np.isfinite(run.positions).all()
    assert recall(run.cache.neighbors(10, job).indices, latent, np.arange(0, 90_000, 100)) > 0.97
    leading = run.cache.principal(2, job).layout
    assert min(abs(np.corrcoef(leading[:, axis], latent[:, axis])[0, 1]) for axis in (0, 1)) > 0.999
    assert 0 < RecallProbe(run.cache, job)(leading) < 0.5
    assert tm.score(run.cache, leading, only=["recall", "cpd"])["cpd"] > 0.8
    springs = tm.embed(run.cache, method="mds", prototypes=50, steps=3, progress=False)
    assert abs(np.corrcoef(springs[:, 0], latent[:, 0])[0, 1]) > 0.9

    assert run.cache.space(job).points.home is None
    assert sum(fetched) < 10_000  # the samples of the scores
    assert client.scheduler_info()["workers"].keys() == workers.keys()  # none ran out of memory


def test_a_zarr_store_gives_the_map_of_its_array(client, tmp_path):
    X = load_digits().data[:500]
    zarr.create_array(tmp_path / "digits.zarr", data=X, chunks=(128, 24))
    assert_array_equal(tm.embed(tmp_path / "digits.zarr", progress=False), tm.embed(X, progress=False))


def test_a_bad_value_is_named_by_row_and_column(client):
    X = da.ones((30_000, 400), chunks=(7000, 150))
    X[29_000, 3], X[23_456, 321] = np.inf, np.nan
    with pytest.raises(ValueError, match="NaN at row 23456, column 321"):
        tm.Run(X)


def test_a_failing_task_raises_its_own_error(client):
    def fail(first):
        raise OSError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        tm.Run(wide(6000, 20, fail)[1])


@pytest.mark.parametrize("reduce", [LATENT, None])
def test_pausing_a_run_cancels_its_tasks(client, tmp_path, reduce):
    def read(first):
        if (tmp_path / "slow").exists():
            (tmp_path / f"read-{first}").touch()
            time.sleep(0.3)

    run, before = tm.Run(wide(120_000, 16, read)[1], reduce=reduce), task_count(client)
    (tmp_path / "slow").touch()
    run.start()
    until(lambda: any(tmp_path.glob("read-*")))
    run.pause().wait()
    until(lambda: task_count(client) <= before)
    assert len(list(tmp_path.glob("read-*"))) < 20  # of 40
    assert not run.status.ready


def test_a_running_task_stops_when_it_is_cancelled(client, tmp_path):
    def endless():
        job = TaskJob()
        (tmp_path / "began").touch()
        try:
            for _ in range(6000):
                job.check()
                time.sleep(0.01)
        except Exception:
            (tmp_path / "stopped").touch()
            raise

    job = Job()
    job.check = lambda: setattr(job, "cancelled", (tmp_path / "began").exists()) or Job.check(job)
    with pytest.raises(Cancelled):
        gather([task(endless)], job)
    until((tmp_path / "stopped").exists)


def test_a_sweep_on_dasks_executor_has_the_same_bits(client):
    X, values = load_digits().data[:300], {"exaggeration": [1, 4]}
    assert_array_equal(sweep(da.from_array(X), values, executor=client.get_executor()), sweep(X, values))


def test_workers_killed_midway_change_no_bit(client, tmp_path):
    def read(first):
        if first == 36_000 and (tmp_path / "armed").exists():
            (tmp_path / "armed").rename(tmp_path / "killed")
            psutil.Process().kill()

    X = wide(66_000, 100, read)[1]
    whole = tm.neighbors(X, reduce=LATENT)
    cache = DatasetCache.of(X, reduce=LATENT)
    (tmp_path / "armed").touch()
    cache.space(Job())  # one dies during the PCA
    assert (tmp_path / "killed").exists()

    def kill_a_holder_of_points():
        if job.phase == "neighbours" and not victims:
            victims.append(next(address for address, keys in client.has_what().items() if keys))
            psutil.Process(client.run(os.getpid, workers=victims)[victims[0]]).kill()

    victims, job = [], Job(on_progress=lambda: kill_a_holder_of_points())
    assert_array_equal(cache.neighbors(10, job).indices, whole.indices)
    assert victims[0] not in client.scheduler_info()["workers"]
