"""What was done to the data is said, and what the user does to it afterwards cannot harm a run."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import tugmap as tm
from tugmap.runtime import ownership


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(60, 4))


@pytest.mark.parametrize("call", [tm.embed, tm.pca, tm.neighbors, tm.eigenmaps, lambda X: tm.score(X, np.eye(60, 2))])
def test_each_call_says_once_what_was_left_out_filled_or_rescaled(call, X):
    rescaling = pd.DataFrame(X, columns=list("abcd"))
    messy = rescaling.assign(name="x", a=rescaling.a.where(rescaling.index > 0) * 1000)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("default")
        for given in (rescaling, X, messy, messy):
            call(given)
    assert [(each.category, each.filename) for each in said] == [(tm.DataWarning, __file__)] * 2
    assert all(
        word in str(said[0].message) for word in ("ignored as text: name", "filled 1 empty cell", "standardised")
    )


def test_small_inputs_are_copied(X, tmp_path):
    rescaling, csr, D = pd.DataFrame(X.copy()), sparse.csr_array(X), cdist(X, X)
    np.save(tmp_path / "X.npy", X)
    runs = [tm.Run(A := X.copy()), tm.Run(rescaling), tm.Run(csr), tm.Run(tmp_path / "X.npy")]
    distances = tm.Run(D, metric="precomputed")
    A[:], rescaling.iloc[:, :], csr.data[:], D[:] = 0, 0, 0, 0
    np.save(tmp_path / "X.npy", X[:1])
    for run in runs:
        run.save(tmp_path / "map.tug")
        assert_array_equal(sparse.csr_array(tm.load(tmp_path / "map.tug").dataset.matrix).toarray(), X)
    assert_array_equal(runs[1].dataset.metadata.resolve(0).values, X[:, 0])
    assert_array_equal(distances.dataset.matrix, cdist(X, X))


def test_a_change_to_a_large_input_is_noticed(X, tmp_path, monkeypatch):
    monkeypatch.setattr(ownership, "COPIED_UP_TO", 0)
    monkeypatch.setattr(ownership, "MAPPED_COPIED_UP_TO", 0)
    np.save(tmp_path / "X.npy", X)
    runs, waiting = [tm.Run(X).step(1), tm.Run(tmp_path / "X.npy").step(1)], tm.Run(X)
    runs[0].save(tmp_path / "map.tug")
    X[31, 2] += 1
    np.save(tmp_path / "X.npy", X[:1])
    for run in runs:
        with pytest.raises(ValueError, match="has changed since it was opened"):
            run.save(tmp_path / "map.tug")
        assert np.isfinite(run.step(5).positions).all()
    for reading in (lambda: waiting.step(1), lambda: runs[1].dataset.metadata.row(59)):
        with pytest.raises(ValueError, match="has changed"):
            reading()
    assert tm.load(tmp_path / "map.tug").iteration == 1


def test_a_checkpoint_that_cannot_be_written_does_not_stop_the_run(X, tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    monkeypatch.setattr(sys.modules[tm.embed.__module__], "_POLL_SECONDS", 0.001)
    with pytest.warns(UserWarning, match="goes on without it. No space") as said:
        Y = tm.embed(X, steps=3000, checkpoint=tmp_path / "map.tug", checkpoint_seconds=0)
    assert (len(said), list(tmp_path.iterdir())) == (1, [])
    assert_array_equal(Y, tm.embed(X, steps=3000))


def test_resuming_removes_what_a_killed_write_left(X, tmp_path):
    tm.Run(X).step(1).save(path := tmp_path / "map.tug")
    killed = f"import os; from tugmap.runtime.files import replacing\nwith replacing({str(path)!r}): os._exit(1)"
    subprocess.run([sys.executable, "-c", killed], check=False)
    assert len(list(tmp_path.iterdir())) == 2
    tm.embed(tm.load(path), checkpoint=path)
    assert list(tmp_path.iterdir()) == [path]
