import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from tugmap.data.space import build_space
from tugmap.graph.api import pca
from tugmap.io.load import open_data
from tugmap.runtime.job import Job

WIDTHS = [5, 100, 101, 1501]  # both sides of reducing, and the randomised method


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    "uint8": lambda X: X.astype(np.uint8),
    "int8": lambda X: (X - 128).astype(np.int8),
    "bool": lambda X: X > 128,
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f4"),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[::-1, ::2],
    "read-only": read_only,
    "lists": lambda X: X.tolist(),
    "objects": lambda X: X.astype(object),
}


@pytest.mark.parametrize("width", [5, 120])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", FORMS)
def test_every_array_form_is_its_float64_copy(form, metric, width, rng, space_of):
    X = FORMS[form](rng.integers(0, 256, (80, width)).astype(np.float64))
    copy = np.array(X, dtype=np.float64, order="C")
    points = space_of(X, metric=metric).points
    assert_array_equal(points, space_of(copy, metric=metric).points)
    assert points.dtype == np.float32
    assert points.flags.c_contiguous
    assert_array_equal(np.asarray(X, dtype=np.float64), copy)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1e200, 0), (1, 1e9)])
def test_scale_and_offset_leave_the_distances(width, factor, offset, rng, distances_of):
    X = rng.normal(size=(40, width))
    assert_allclose(distances_of(X * factor + offset) / factor, cdist(X, X), rtol=1e-4)


@pytest.mark.parametrize("width", WIDTHS)
def test_constant_columns_change_no_bit(width, rng, space_of):
    X = rng.normal(size=(70, width))
    padded = np.column_stack([np.full((70, 30), 1e12), X, np.zeros(70)])
    assert_array_equal(space_of(padded).points, space_of(X).points)


@pytest.mark.parametrize("width", [5, 120])
def test_a_far_outlier_leaves_the_other_distances(width, rng, distances_of):
    X = rng.normal(size=(300, 4)) @ rng.normal(size=(4, width))
    X[0] = 1e6 * rng.normal(size=width)
    assert_allclose(distances_of(X)[1:, 1:], cdist(X[1:], X[1:]), rtol=1e-3)


@pytest.mark.parametrize("shape", [(1, 3), (1, 300), (2, 300), (3, 1), (8, 300), (8, 3000), (50, 1)])
def test_tiny_data_keeps_its_distances(shape, rng, distances_of):
    X = rng.normal(size=shape)
    assert_allclose(distances_of(X), cdist(X, X), rtol=1e-4, atol=1e-6)
    assert np.isfinite(pca(X)).all()


@pytest.mark.parametrize("X", [np.ones((50, 3)), np.ones((50, 300)), sparse.csr_array((50, 300))])
def test_no_extent(X, distances_of):
    assert not distances_of(X).any()
    assert_array_equal(pca(X), np.zeros((50, 2)))


@pytest.mark.parametrize("form", [np.asarray, np.float16, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "-inf")])
def test_a_value_that_is_not_finite_is_named(form, value, word):
    X = np.ones((3000, 400))
    X[2900, 7] = X[2950, 1] = value
    with pytest.raises(ValueError, match=f"holds {word} at row 2900, column 7"):
        open_data(form(X))


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        (np.empty((0, 3)), {}, "no rows"),
        ([], {}, "no rows"),
        (np.empty((3, 0)), {}, "no columns"),
        (np.ones(5), {}, "reshape"),
        (np.ones((5, 2, 2)), {}, "Flatten"),
        (None, {}, "2-D"),
        ([[1, 2], [3]], {}, "one length"),
        (np.ones((3, 2), complex), {}, "real numbers"),
        ([["a", "b"]], {}, "real numbers"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), {}, "NaN at row 1, column 0"),
        ([[1, 2], [3, 1], [2, 5], [0, 9.97e36]], {}, "row 3, column 1.*missing"),
        ([[0, 1e200]], {"metric": "sqeuclidean"}, "overflow"),
        (np.ones((3, 2)), {"metric": "cosin"}, "Did you mean 'cosine'"),
        (np.ones((3, 2)), {"metrik": "cosine"}, "Did you mean 'metric'"),
        (np.ones((3, 2)), {"reduce": 0}, "reduce must be"),
        (np.ones((3, 9)), {"reduce": 2, "metric": "manhattan"}, "Euclidean and cosine"),
        (np.ones((3, 2)), {"scale": True}, "does not apply to an array"),
        (np.ones((3, 2)), {"missing": 0}, "does not apply to an array"),
        (np.zeros((3, 2)), {"metric": "cosine"}, "all zeros"),
        ([[1, -2]], {"metric": "hellinger"}, "row 0, column 1"),
        ([[0, 0], [121.5, 31.2]], {"metric": "haversine"}, "latitude of 121.5 at row 1"),
        ([[0, 400]], {"metric": "haversine"}, "longitude of 400"),
        (np.ones((3, 3)), {"metric": "haversine"}, "two columns"),
    ],
)
def test_bad_input_is_named(X, settings, message):
    with pytest.raises(ValueError, match=message):
        open_data(X, **settings)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_zero_rows_have_no_cosine(form, rng, distances_of):
    X = rng.normal(size=(20, 6))
    X[[3, 19]] = 0
    dataset = open_data(form(X), metric="cosine")
    assert dataset.n == 20
    assert dataset.notes == ["2 rows with all zeros parked at the map's edge: 3, 19"]
    kept = X[dataset.usable]
    assert_allclose(distances_of(dataset), cdist(kept, kept, "cosine"), atol=1e-6)
    with pytest.warns(UserWarning, match="parked"):
        layout = pca(dataset)
    assert layout[3, 1] < layout[dataset.usable, 1].min()


@pytest.mark.parametrize("reduce", ["auto", 50])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_sparse_data_is_not_densified(form, metric, reduce, rng, space_of):
    X = sparse.random(200, 10**6, 1e-5, format=form, random_state=rng)
    tracemalloc.start()
    space = space_of(X, metric=metric, reduce=reduce)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # dense float32 would take 800 MB
    assert space.euclidean == (reduce == 50)
    assert np.isfinite(space.distances([0, 1])).all()


def test_unsorted_sparse_input_is_summed_and_left_alone(distances_of):
    X = sparse.csr_array((np.array([200, 1, 200, 5], np.uint8), [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    assert_allclose(distances_of(X)[0, 1], np.sqrt(400**2 + 1 + 25), rtol=1e-6)
    assert X.indices.tolist() == [2, 0, 2, 1]


def test_a_memory_mapped_file_is_read_in_blocks(tmp_path, rng, space_of):
    X = rng.integers(0, 256, (40_000, 300), dtype=np.uint8)
    np.save(tmp_path / "X.npy", X)
    tracemalloc.start()
    space = space_of(tmp_path / "X.npy", reduce=50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 4  # not even one float32 copy
    assert_array_equal(space.points, space_of(X, reduce=50).points)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("width", [6, 200, 1600])
def test_new_rows_land_where_the_same_old_rows_are_in_any_batch(form, metric, width, rng):
    X = form(rng.normal(size=(60, width)) + 3)
    dataset = pickle.loads(pickle.dumps(open_data(X, metric=metric)))
    space = pickle.loads(pickle.dumps(build_space(dataset, Job(1))))
    for count in (1, 20):
        assert_allclose(space.project(dataset.encode(X[:count])).points, space.points[:count], atol=1e-5)
    with pytest.raises(ValueError, match=f"has 5 columns, but the map was made from {width:,}"):
        dataset.encode(X[:, :5])


def test_new_rows_are_checked(rng, space_of):
    X = rng.normal(size=(10, 3))
    assert space_of(X, metric="cosine").project(np.array([[0, 0, 0], [1, 0, 0]])).rows.tolist() == [1]
    assert space_of(X, metric="cosine").project(np.zeros((1, 3))).n == 0
    with pytest.raises(ValueError, match="NaN at row 0, column 2"):
        open_data(X).encode([[0, 0, np.nan]])
    with pytest.raises(ValueError, match="New row 1 is too far"):
        space_of(X).project(np.array([[0, 0, 0], [1e50, 0, 0]]))


def test_given_layouts_are_checked_copies(rng):
    dataset, Y = open_data(rng.normal(size=(5, 3))), rng.normal(size=(5, 2))
    assert_array_equal(dataset.layout(Y), Y)
    assert not np.shares_memory(dataset.layout(Y), Y)
    with pytest.raises(ValueError, match=r"shape \(5, 2\)"):
        dataset.layout(Y[:4])
    Y[3, 1] = np.inf
    with pytest.raises(ValueError, match="init holds inf at row 3, column 1"):
        dataset.layout(Y, "init")


def test_plain_arrays_import_nothing_heavy():
    code = """
import sys, numpy as np
from tugmap import pca
from tugmap.io.load import open_data
pca(np.random.default_rng(0).normal(size=(60, 200)))
open_data(np.eye(3)).metadata.resolve(["a", "b", "a"])
try:
    open_data(np.eye(3), metric="nonsense")
except ValueError:
    print(sorted({"pandas", "sklearn", "pynndescent", "narwhals", "pyarrow", "scipy.stats"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
