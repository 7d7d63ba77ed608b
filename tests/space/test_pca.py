import tracemalloc
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

import tugmap as tm
from tugmap.analysis.selection import remap
from tugmap.data.space import build_space
from tugmap.graph.api import pca
from tugmap.io.load import open_data
from tugmap.runtime.job import Cancelled, Job, serial_blas
from tugmap.space.pca import principal_axes


@pytest.fixture(autouse=True)
def _references_on_one_thread(request):
    """Threaded BLAS crawls on a busy machine. The test of thread counts keeps BLAS as the user has it."""
    with nullcontext() if "threads" in request.node.name else serial_blas():
        yield


def fading(rng, n, width, rank=80):
    """Data whose principal components weaken steadily, away from the origin."""
    rank = min(rank, width)
    return (rng.normal(size=(n, rank)) * 0.93 ** np.arange(rank)) @ rng.normal(size=(rank, width)) + 5


def assert_equal_up_to_sign(found, expected, tolerance=1e-3):
    aligned = found * np.sign((found * expected).sum(axis=0))
    assert_allclose(aligned, expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(200, 8), (400, 300), (300, 1600), (301, 1600)])
def test_pca_equals_scikit_learn(shape, form, rng):
    X = fading(rng, *shape) * 1000
    layout = pca(form(X), dims=5)
    assert layout.dtype == np.float32
    assert_equal_up_to_sign(layout, PCA(5, svd_solver="full").fit_transform(X))


def test_pca_gives_more_components_than_fifty(rng):
    X = rng.normal(size=(200, 120)) * np.linspace(1, 9, 120)
    assert_equal_up_to_sign(pca(X, dims=60), PCA(60, svd_solver="full").fit_transform(X), 5e-3)
    with pytest.raises(ValueError, match="more components than reduce=10"):
        pca(X, dims=20, reduce=10)
    with pytest.raises(ValueError, match="dims must be"):
        pca(X, dims=0)


def test_components_that_the_data_lacks_are_zero(rng):
    X = rng.normal(size=(30, 1))
    assert_allclose(pca(X, dims=3), np.column_stack([X - X.mean(), np.zeros((30, 2))]), atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [300, 1600])
def test_reduced_distances_are_those_of_an_exact_svd(width, form, rng, distances_of):
    X = fading(rng, 400, width)
    components = PCA(50, svd_solver="full").fit_transform(X)
    assert_allclose(distances_of(form(X), reduce=50), cdist(components, components), rtol=1e-3)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    components = unit @ np.linalg.svd(unit, full_matrices=False)[2][:50].T
    assert_allclose(
        distances_of(form(X), metric="cosine", reduce=50), cdist(components, components, "cosine"), atol=1e-4
    )


@pytest.mark.parametrize(
    ("width", "settings", "columns", "notes"),
    [
        (101, {}, 101, []),
        (101, {"metric": "cosine"}, 101, []),
        (101, {"reduce": 50}, 50, ["101 columns reduced to 50 PCs"]),
        (101, {"metric": "cosine", "reduce": 50}, 50, ["101 columns reduced to 50 SVD components"]),
        (101, {"reduce": None}, 101, []),
        (101, {"metric": "manhattan"}, 101, []),
        (20, {"reduce": 5}, 5, ["20 columns reduced to 5 PCs"]),
        (20, {"reduce": 30}, 20, []),
    ],
)
def test_when_data_is_reduced(width, settings, columns, notes, rng, space_of):
    dataset = open_data(rng.normal(size=(120, width)), **settings)
    assert dataset.notes == notes
    assert dataset.matrix.shape[1] == width
    assert space_of(dataset).points.shape == (120, columns)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["tall", "wide", "sparse"])
def test_threads_change_no_bit(kind, rng, space_of):
    if kind == "sparse":
        X = sparse.random(6000, 3000, 0.06, random_state=rng)
    else:
        X = rng.standard_normal((20_000, 150) if kind == "tall" else (1400, 1600), np.float32)
    one, four = space_of(X, threads=1, reduce=50), space_of(X, threads=4, reduce=50)
    assert_array_equal(one.points, four.points)
    assert_array_equal(principal_axes(one, 2, Job(1)).layout, principal_axes(four, 2, Job(4)).layout)


@pytest.mark.parametrize("width", [200, 1600])
def test_reducing_can_be_cancelled_midway(width, rng):
    job = Job(1, on_progress=lambda: setattr(job, "cancelled", job.progress > 0))
    with pytest.raises(Cancelled):
        build_space(open_data(rng.normal(size=(400, width)), reduce=50), job)
    assert job.phase == "reducing"


@pytest.mark.parametrize("n", [60, 1100])
def test_classical_scaling_recovers_a_plane_and_places_new_rows(n, rng, space_of):
    X = rng.normal(size=(n + 5, 2)) * [300, 100]
    old, new = X[:n], X[n:]
    dataset = open_data(pdist(old), metric="precomputed")
    space = space_of(dataset)
    fitted = principal_axes(space, 3, Job(1))
    layout = np.vstack([fitted.layout, fitted.place(space.project(dataset.encode(cdist(new, old))))]) * space.unit
    assert_allclose(pdist(layout), pdist(X), atol=0.05)
    assert not layout[:, 2].any()


def test_pca_of_distances_is_pca_of_the_data(rng):
    X = fading(rng, 90, 6)
    assert_equal_up_to_sign(pca(cdist(X, X), metric="precomputed"), pca(X))


def test_only_genes_are_reduced_by_default(rng):
    anndata = pytest.importorskip("anndata")
    X = rng.normal(size=(80, 120)).astype(np.float32)
    cells = anndata.AnnData(X, obsm={"X_wide": X})
    assert open_data(cells).space_name == "50 PCs"
    assert any("reduced to 50 PCs, as is usual for expression" in note for note in open_data(cells).notes)
    assert open_data(cells, reduce=None).space_name == "120 genes"
    assert open_data(cells, use="X_wide").space_name == "120 columns"


@pytest.mark.parametrize("width", [200, 1600])
@pytest.mark.parametrize("outlier", [1e6, 1e9, 1e12])
def test_one_huge_cell_leaves_the_other_components_right(width, outlier, rng):
    X = fading(rng, 320, width)
    X[7, 11] = outlier
    rest = np.delete(X, 7, axis=0)
    rest[:, 11] = 0
    found, expected = np.delete(pca(X, dims=4), 7, axis=0)[:, 1:], PCA(3, svd_solver="full").fit_transform(rest)
    assert_equal_up_to_sign(found, expected, 1e-2)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_memory_follows_the_stored_values_and_not_the_width(metric, rng):
    narrow = sparse.random_array((200, 3000), density=0.01, rng=rng, format="csr")
    wide = sparse.csr_array((narrow.data, narrow.indices * 20_000, narrow.indptr), (200, 2**26))
    expected = tm.neighbors(narrow, metric=metric), pca(narrow, metric=metric)
    tracemalloc.start()
    found = tm.neighbors(wide, metric=metric), pca(wide, metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26
    assert_array_equal(found[0].indices, expected[0].indices)
    assert_allclose(found[1], expected[1], atol=1e-4)


def test_too_many_rows_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr("tugmap.data.constructors.check_finite", None)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**34))
    with pytest.raises(MemoryError, match="2,000,000,000 rows"):
        tm.neighbors(np.broadcast_to(np.float32(1), (2 * 10**9, 2)))
    with pytest.raises(ValueError, match="at most 2,147,483,647"):
        tm.neighbors(sparse.coo_array((3 * 10**9, 2)))


@pytest.mark.parametrize("name", ["wide_unstarted", "texts_unstarted"])
def test_a_file_of_the_first_release_keeps_its_reduction(name):
    """Version 0.1.0 saved both files with its default reduce="auto", and gave the neighbours beside them."""
    run = tm.load(Path(__file__).with_name(f"{name}.tug"))
    assert run.dataset.space_name.startswith("50 ")
    assert_array_equal(run.cache.neighbors(5, Job()).indices, np.load(Path(__file__).with_name(f"{name}.npy")))
    assert remap(run, np.arange(60)).dataset.space_name == run.dataset.space_name
