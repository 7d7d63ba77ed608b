import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tugmap.metrics import grid
from tugmap.metrics.grid import Grid
from tugmap.runtime.job import Job

RANDOM = np.random.default_rng(0)
BLOB = RANDOM.normal(size=(1500, 2))
MAPS = {
    "blob": BLOB,
    "tiny": (BLOB * 1e-30).astype(np.float32),
    "offset": BLOB + 1e9,
    "outlier": np.vstack([BLOB, [[1e12, -1e6]]]),
    "two far groups": BLOB + 1e6 * (np.arange(1500) % 2)[:, None],
    "every scale": BLOB * 10.0 ** RANDOM.uniform(-20, 20, (1500, 1)),
    "line": BLOB * [1, 0],
    "lattice": RANDOM.integers(0, 12, (1500, 2)),
    "collapsed": np.ones((300, 2)),
    "two points": BLOB[:2],
    "one run and a point": BLOB[:17],
}


@pytest.mark.parametrize("name", MAPS)
def test_neighbours_are_exact_with_ties_to_the_lower_row(name):
    positions = MAPS[name]
    k = min(12, len(positions) - 1)
    squared = cdist(positions, positions, "sqeuclidean")
    np.fill_diagonal(squared, np.inf)
    found = Grid(positions).all_neighbors(k, Job())
    if name == "every scale":  # seen from afar, the inner points differ only by rounding
        np.testing.assert_allclose(np.take_along_axis(squared, found, 1), np.sort(squared)[:, :k], rtol=1e-12)
    else:
        np.testing.assert_array_equal(found, np.argsort(squared, kind="stable")[:, :k])


def test_places_need_not_be_points_of_the_map():
    places = RANDOM.normal(size=(50, 2)) * 10
    found = Grid(BLOB).near(places, 5, skip=np.full(50, -1))
    np.testing.assert_array_equal(found, np.argsort(cdist(places, BLOB))[:, :5])


def test_too_many_neighbours_are_refused():
    with pytest.raises(ValueError, match="cannot give 5"):
        Grid(BLOB[:5]).neighbors(np.arange(5), 5)


def test_the_curve_moves_one_cell_at_a_time():
    path = np.column_stack(np.unravel_index(np.argsort(grid._CURVE, axis=None), grid._CURVE.shape))
    assert (np.abs(np.diff(path, axis=0)).sum(axis=1) == 1).all()


@pytest.mark.parametrize("stretch", ["none", "outlier", "clumps"])
def test_a_search_meets_few_boxes_however_the_map_is_stretched(stretch):
    random = np.random.default_rng(1)
    positions = random.normal(size=(70_000, 2))
    if stretch == "outlier":
        positions[0] = 1e9
    if stretch == "clumps":
        positions += 1e5 * random.normal(size=(10, 2))[np.arange(70_000) % 10]
    built, rows = Grid(positions), np.arange(1, 200)
    reach = np.linalg.norm(positions[built.neighbors(rows, 10)[:, -1]] - positions[rows], axis=1)
    runs, places = built._boxes[len(built._boxes) // 2 :], positions[rows, None]
    gaps = np.linalg.norm(np.maximum(np.maximum(runs[:, :2] - places, places - runs[:, 2:4]), 0), axis=2)
    assert (gaps <= reach[:, None]).sum(axis=1).mean() < 8
