"""Dask and Zarr input on a local scheduler, against the same data in memory."""

import pickle
import sys

import anndata
import dask.array as da
import numpy as np
import psutil
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import tugmap as tm
from tugmap.data.space import build_space
from tugmap.data.subset import subset
from tugmap.graph.cache import DatasetCache
from tugmap.io.load import open_data
from tugmap.knn.search import exact_neighbors
from tugmap.methods.registry import METHODS
from tugmap.runtime.job import Cancelled, Job

pytestmark = pytest.mark.usefixtures("no_cluster")

X, LABELS = (part[:300] for part in load_digits(return_X_y=True))
LAZY = da.from_array(X, chunks=(70, 30))


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("tugmap.space.matrices.BLOCK_CELLS", 128)
    monkeypatch.setattr("tugmap.knn.sharded.SMALLEST_SHARD", 64)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_map_of_the_array(method):
    assert_array_equal(*(tm.Run(given, method=method).step(3).positions for given in (LAZY, X)))


@pytest.mark.parametrize(
    "settings", [{"method": "mds", "prototypes": 40}, {"method": "fdp-mds", "prototypes": 40}, {"tether": 0.5}], ids=str
)
def test_rows_meet_their_prototypes_on_the_cluster(settings, monkeypatch):
    monkeypatch.setattr("tugmap.space.remote.block_size", lambda _: 25)  # three chunks
    remote, local = (tm.Run(given, steps=12, **settings).start().wait() for given in (LAZY, X))
    assert_allclose(remote.positions, local.positions, atol=1e-3 * np.ptp(local.positions))
    assert_allclose(remote.place(X[:5]), local.place(X[:5]), atol=1e-3 * np.ptp(local.positions))
    assert remote.cache.space(Job()).points.home is None


def test_the_other_doors_agree_with_the_array():
    Y = tm.pca(X)
    assert_array_equal(tm.pca(LAZY), Y)
    assert_array_equal(tm.eigenmaps(LAZY), tm.eigenmaps(X))
    noisy = X + np.random.default_rng(0).random(X.shape)  # without ties
    assert dict(tm.score(da.from_array(noisy), Y, LABELS)) == dict(tm.score(noisy, Y, LABELS))
    assert_array_equal(tm.Run(LAZY).step(5).place(LAZY[:4] + 1), tm.Run(X).step(5).place(X[:4] + 1))
    fitted = tm.Embedding(method="pca").fit(LAZY)
    assert isinstance(fitted.run_.dataset.matrix.array, da.Array)
    assert_allclose(fitted.transform(X[:5]), Y[:5], atol=1e-3)
    view = tm.watch(LAZY, color="x20", method="pca", show=False)
    assert_array_equal(view.run.positions, tm.Run(X, method="pca").positions)
    view.close()


@pytest.mark.parametrize(("n", "width"), [(1500, 200), (400, 1600), (40, 1600)])
def test_components_are_scikit_learns_however_the_array_is_chunked(n, width):
    random = np.random.default_rng(1)
    data = 100 + (random.standard_normal((n, 3)) * [9, 5, 2]) @ random.standard_normal((3, width))
    data += random.standard_normal(data.shape)
    ours, theirs = tm.pca(da.from_array(data, (999, 170)), 3), PCA(3, svd_solver="full").fit_transform(data)
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=0.01)
    assert_array_equal(tm.pca(da.from_array(data, (333, -1)), 3), ours)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan"])
def test_shards_merge_to_the_true_neighbours(metric, small_pieces):
    data = np.random.default_rng(2).standard_normal((301, 8))
    true = cdist(data, data, metric.replace("manhattan", "cityblock")) + np.diag(np.full(301, np.inf))
    cache = DatasetCache.of(da.from_array(data, 50), metric=metric)
    for k in (5, 100):  # the second is more than a shard holds
        found = tm.neighbors(cache, k)
        assert_allclose(found.distances, np.sort(true)[:, :k], atol=1e-4)
        assert_allclose(found.distances, np.take_along_axis(true, found.indices, 1), atol=1e-4)
    rows = np.array([300, 7, 150])
    assert_array_equal(exact_neighbors(cache.space(Job()), 5, Job(), rows=rows).indices, np.argsort(true)[rows, :5])


def test_duplicates_in_every_shard_make_no_hubs(small_pieces):
    found = tm.neighbors(da.ones((400, 3)), 5).indices
    assert (found != np.arange(400)[:, None]).all()
    assert np.bincount(found.ravel()).max() < 20


def test_rows_without_distances_are_parked(small_pieces):
    data = X.copy()
    data[[0, 130]] = 0
    run = tm.Run(da.from_array(data, 77), metric="cosine", method="pca", reduce=10)
    assert run.parked.tolist() == [0, 130]
    assert_allclose(run.positions, tm.Run(data, metric="cosine", method="pca", reduce=10).positions, atol=1e-4)


def test_rows_are_fetched_on_demand_until_all_points_are_cheaper():
    dataset = open_data(LAZY)
    assert dataset.metadata.row(5, ["x20"]) == open_data(X).metadata.row(5, ["x20"])
    rows = np.array([250, 3, 3, 71])
    assert_array_equal(dataset.matrix[rows], X[rows])
    assert_array_equal(tm.pca(subset(dataset, np.arange(0, 300, 3))), tm.pca(X[::3]))
    space = build_space(dataset, Job())
    assert_allclose(space.distances(rows, rows) * space.unit, cdist(X[rows], X[rows]), atol=1e-3)
    assert space.points.home is None
    assert_allclose(space.distances(rows) * space.unit, cdist(X[rows], X), atol=1e-2)
    assert space.points.home is not None


def test_a_pickled_run_goes_on():
    run = tm.Run(LAZY).step(3)
    assert_array_equal(pickle.loads(pickle.dumps(run)).step(3).positions, run.step(3).positions)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_store_is_read_as_an_object_or_by_any_path(tmp_path, zarr_format):
    store = zarr.create_array(tmp_path / "digits", data=X.astype("u1"), chunks=(64, 64), zarr_format=zarr_format)
    for given in (store, tmp_path / "digits", f"{tmp_path}/digits/"):
        assert_array_equal(tm.pca(given), tm.pca(X))


def test_a_group_names_its_arrays(tmp_path):
    zarr.open_group(tmp_path / "all.zarr").create_array("pixels", data=X)
    with pytest.raises(ValueError, match=r"Zarr group.*pixels"):
        tm.Run(tmp_path / "all.zarr")
    assert tm.Run(tmp_path / "all.zarr" / "pixels").dataset.n == 300


def test_an_anndata_leaves_its_dask_array_unread():
    adata = anndata.AnnData(LAZY)
    assert isinstance(open_data(adata, features=["20", "21", "5"]).matrix.array, da.Array)
    assert_array_equal(tm.pca(adata, scale=False), tm.pca(X))
    assert_allclose(tm.pca(adata), tm.pca(anndata.AnnData(X)), atol=1e-3)  # as counts
    assert_array_equal(tm.pca(adata, features=["20", "21", "5"], scale=False), tm.pca(X[:, [20, 21, 5]]))


@pytest.mark.parametrize(
    ("given", "settings", "message"),
    [
        (LAZY[0], {}, "must be 2-D"),
        (LAZY[:0], {}, "no rows"),
        (LAZY.astype(complex), {}, "real numbers"),
        (LAZY[LAZY[:, 20] > 3], {}, "compute_chunk_sizes"),
        (LAZY.map_blocks(sparse.csr_array, meta=sparse.csr_array((0, 0))), {}, "must be NumPy arrays"),
        (da.eye(9), {"metric": "precomputed"}, "must hold features"),
        (da.eye(9), {"metric": "graph"}, "must hold features"),
        (LAZY, {"scale": True}, "does not apply"),
        (da.from_array(np.array([[1.0, 2], [3, -4]])), {"metric": "hellinger"}, "-4 at row 1, column 1"),
        (da.from_array(np.array([[1.0, 2], [95, 4]])), {"metric": "haversine"}, "latitude of 95 at row 1"),
        (da.from_array(np.array([[1, 2], [3, -np.inf]])), {}, "-inf at row 1, column 1"),
    ],
)
def test_what_cannot_work_is_refused(given, settings, message):
    with pytest.raises(ValueError, match=message):
        tm.Run(given, **settings)


def test_a_local_scheduler_stops_between_tasks(small_pieces):
    job, read = Job(), []

    def count(block):
        read.append(1)
        job.cancelled = True
        return block

    dataset = open_data(da.from_array(X, (10, -1)).map_blocks(count, meta=X[:0]), reduce=5)
    job.cancelled, read[:] = False, []
    with pytest.raises(Cancelled):
        build_space(dataset, job)
    assert len(read) < 15  # of 30


@pytest.mark.skipif(sys.platform != "linux", reason="reads the resident size of one mapping")
@pytest.mark.parametrize("mode", ["r", "c"])
def test_a_read_only_file_leaves_resident_memory(tmp_path, mode):
    path = tmp_path / "X.npy"
    np.save(path, np.random.default_rng(0).random((50_000, 20)))
    mapped = np.load(path, mmap_mode=mode)
    if mode == "c":
        mapped[0, 0] = 7
    build_space(open_data(mapped[:-1]), Job())
    resident = sum(part.rss for part in psutil.Process().memory_maps() if part.path == str(path))
    assert (resident == 0) if mode == "r" else (resident > 0 and mapped[0, 0] == 7)
