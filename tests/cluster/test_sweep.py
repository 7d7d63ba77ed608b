import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

import tugmap as tm
from tugmap.analysis.sweep import sweep
from tugmap.graph import cache as cache

pytestmark = pytest.mark.slow

X = load_digits().data[:200]


class Pickling(ThreadPoolExecutor):
    """Sends its work as a process pool does, and keeps the sizes."""

    def submit(self, function, *arguments):
        sent = pickle.dumps(arguments)
        self.sizes = [*getattr(self, "sizes", []), len(sent)]
        return super().submit(function, *pickle.loads(sent))


def test_a_sweep_is_the_maps_of_its_values_in_any_process():
    maps = [tm.embed(X, exaggeration=value, dof=0.7, progress=False) for value in (4, 1)]
    assert_array_equal(sweep(X, {"exaggeration": [4, 1]}, dof=0.7), maps)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert_array_equal(sweep(X, {"exaggeration": [4, 1]}, dof=0.7, executor=executor), maps)


@pytest.mark.parametrize(
    ("values", "searches"),
    [
        ({"perplexity": [5, 20, 10]}, 1),
        ({"method": ["tsne", "umap", "pca", "pacmap", "eigenmaps"]}, 1),
        ({"metric": ["euclidean", "cosine"]}, 2),
    ],
)
def test_an_executor_changes_no_bit_and_adds_no_search(values, searches, monkeypatch):
    alone, calls, search = sweep(X, values), [], cache.find_neighbors
    monkeypatch.setattr(cache, "find_neighbors", lambda *args, **more: calls.append(1) or search(*args, **more))
    with Pickling(2) as executor:
        assert_array_equal(sweep(X, values, executor=executor), alone)
    assert len(calls) == searches


def test_graphs_and_distances_travel_too():
    distances = np.abs(X[:60, None] - X[:60]).sum(axis=2)
    for given, metric in ((distances, "precomputed"), (1.0 * (distances < 200), "graph")):
        with Pickling(2) as executor:
            assert_array_equal(*(sweep(given, {"dof": [1]}, metric=metric, executor=on) for on in (None, executor)))


def test_the_wide_matrix_is_not_sent():
    wide = np.tile(X, 20)
    with Pickling(1) as executor:
        sweep(wide, {"dof": [1]}, reduce=5, executor=executor)
    assert executor.sizes[0] < wide.nbytes / 10


def test_the_plot_takes_an_executor():
    with Pickling(2) as executor:
        charts = [tm.plots.sweep(X, {"dof": [0.5, 1]}, scores=["recall", "kl"], executor=on) for on in (None, executor)]
    assert len(executor.sizes) == 2
    assert_array_equal(*(chart.holoviews.traverse(lambda curve: curve["score"], [hv.Curve]) for chart in charts))


def test_a_bad_sweep_is_refused_before_any_work():
    with Pickling(1) as executor:
        with pytest.raises(ValueError, match="dof"):
            sweep(X, {"dof": [1, -1]}, executor=executor)
        with pytest.raises(ValueError, match="executor would have no effect"):
            tm.plots.sweep(X, {"dof": {1: X[:, :2]}}, executor=executor)
    assert not hasattr(executor, "sizes")
    with pytest.raises(ValueError, match="executor must be"):
        sweep(X, {"dof": [1]}, executor=4)
