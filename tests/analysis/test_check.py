import json

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

import tugmap as tm
from tugmap.analysis.check import check
from tugmap.analysis.islands import islands
from tugmap.methods.registry import METHODS
from tugmap.runtime.job import Cancelled, Job


def separations(X, count=4):
    run = tm.Run(X, dof=0.5, affinity="uniform").start().wait()
    found = islands(run)
    assert len(found) >= count
    return [check(run, found.rows(island), starts=0, draws=2).separation for island in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("dims", [10, 2])
def test_islands_in_noise_are_weaker_than_planted_clusters(dims):
    rng = np.random.default_rng(1)
    noise = separations(rng.standard_normal((1000, dims)))
    X = rng.standard_normal((1000, dims))
    X[:, :2] += 8 * np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 250, axis=0)
    run = tm.Run(X, dof=0.5).start().wait()
    planted = [check(run, range(250 * i, 250 * i + 250), starts=0, draws=2).separation for i in range(4)]
    assert np.median(noise) < 2
    assert min(planted) > 2 * max(noise)


@pytest.mark.slow
def test_a_digit_split_by_a_bad_start_belongs_with_its_other_half():
    X, y = load_digits(n_class=5, return_X_y=True)
    zeros = np.flatnonzero(y == 0)
    side = tm.pca(X[zeros])[:, 0] > 0
    start = np.column_stack([15.0 * y, np.zeros(len(y))]) + np.random.default_rng(0).normal(0, 1, (len(y), 2))
    start[zeros[side], 0] += 80
    run = tm.Run(X, init=start, early_steps=0, steps=100).start().wait()
    codes = islands(run).codes
    assert np.bincount(codes[zeros[side]]).argmax() != np.bincount(codes[zeros[~side]]).argmax()

    evidence = check(run, zeros[side], labels=y)
    assert evidence.nearest.startswith("0")
    assert evidence.separation < 2
    assert min(evidence.together + evidence.with_nearest) > 0.95
    whole = check(tm.Run(X).start().wait(), zeros, labels=y)
    assert whole.separation > 5
    assert max(whole.with_nearest) < 0.05


def test_the_shares_are_those_of_exact_neighbours(run, table):
    rows = np.flatnonzero((table.kind == "a") & (table.u > 0))
    true = NearestNeighbors(n_neighbors=10).fit(table.iloc[:, :5]).kneighbors()[1]
    evidence = check(run, rows, draws=1, starts=1)
    assert evidence.inside == pytest.approx(np.isin(true[rows], rows).mean())
    assert evidence.inside + evidence.leads.share.sum() == pytest.approx(1)
    assert evidence.nearest == "the rest of a"
    assert json.loads(json.dumps(evidence.to_json(), allow_nan=False))["size"] == len(rows)


@pytest.mark.slow
@pytest.mark.parametrize("method", [*METHODS, "layout"])
def test_every_method_is_checked(method, table):
    how = {"layout": tm.pca(table)} if method == "layout" else {"method": method}
    run = tm.Run(table, **how).start().wait()
    before = run.positions
    evidence = check(run, table.kind == "c", draws=1, starts=1)
    assert evidence.inside == 1
    assert evidence.separation > 3
    assert len(evidence.together) == run.method.iterative
    assert np.array_equal(run.positions, before)


def test_a_graph_has_no_null_and_says_so(table):
    run = tm.Run(kneighbors_graph(table.iloc[:, :5], 10), metric="graph").start().wait()
    evidence = check(run, range(120), starts=1)
    assert (evidence.null, evidence.together) == ([], [1.0])
    assert "no covariance" in repr(evidence)


def test_refusals_and_cancelling(run):
    with pytest.raises(ValueError, match="No rows"):
        check(run, [])
    with pytest.raises(ValueError, match="Every row"):
        check(run, range(300))
    job = Job(on_progress=lambda: setattr(job, "cancelled", job.phase.startswith("mapping noise")))
    with pytest.raises(Cancelled):
        check(run, range(120), job=job)
