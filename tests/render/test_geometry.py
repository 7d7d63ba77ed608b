import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import Delaunay, KDTree

from tugmap.render.geometry import RigidTransform, align_to, geometry_of, nearest_row, rows_inside


def cloud(n, seed=0):
    return np.random.default_rng(seed).normal(size=(n, 2)).astype(np.float32)


@pytest.mark.parametrize(
    "positions",
    [
        np.zeros((1, 2)),
        np.full((50, 2), 1e12),
        cloud(50) * [1, 0],
        cloud(50) * 1e-30,
        np.vstack([cloud(5000), [[1e6, 0]]]),
        np.vstack([cloud(50), [[np.nan, np.nan]]]),
        np.full((5, 2), np.nan),
    ],
)
def test_any_map_gets_a_box_that_holds_it(positions):
    geometry = geometry_of(positions)
    box, shown = geometry.box, geometry.positions[np.isfinite(positions[:, 0])].astype(float)
    assert 0 < box.width < np.inf
    assert 0 < box.height < np.inf
    assert 0 < geometry.radius < np.inf
    assert ((shown > box[:2]) & (shown < box[2:])).all()


def test_the_radius_follows_the_spacing_of_the_points():
    assert geometry_of(cloud(2000) * 100).radius == pytest.approx(100 * geometry_of(cloud(2000)).radius, rel=0.05)
    assert geometry_of(cloud(200_000)).radius == pytest.approx(geometry_of(cloud(2000)).radius / 10, rel=0.2)


@pytest.mark.parametrize("seed", range(6))
def test_the_alignment_is_scipys_procrustes(seed):
    reference = cloud(500, seed)
    positions = (reference @ np.random.default_rng(seed).normal(size=(2, 2)) + cloud(500, 99) + 7).astype(np.float32)
    rotation, _ = orthogonal_procrustes(positions - positions.mean(axis=0), reference - reference.mean(axis=0))
    np.testing.assert_allclose(align_to(positions, reference).apply(positions), positions @ rotation, atol=1e-3)


def test_a_moving_map_is_mirrored_only_for_a_clear_gain():
    reference = cloud(500)
    assert align_to(reference * [1, -0.01], reference).mirrored
    assert not align_to(reference * [1, -0.01], reference, previous=RigidTransform()).mirrored
    assert align_to(reference * [1, -1], reference, previous=RigidTransform()).mirrored
    assert align_to(np.zeros((500, 2)), reference) == RigidTransform()


def test_a_lasso_agrees_with_a_triangulation():
    positions, angles = cloud(20_000), np.linspace(0, 2 * np.pi, 300, endpoint=False)
    outline = np.column_stack([1.5 * np.cos(angles), np.sin(angles) + 0.3])
    assert np.array_equal(rows_inside(positions, outline), Delaunay(outline).find_simplex(positions) >= 0)


def test_a_concave_lasso_leaves_out_its_notch_and_hidden_points():
    outline = np.array([[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]], float)
    positions = np.array([[0.5, 2], [1.5, 2], [2.5, 2], [1.5, 0.5], [np.nan, np.nan]], np.float32)
    assert rows_inside(positions, outline).tolist() == [True, False, True, True, False]
    assert not rows_inside(positions, outline[:2]).any()


def test_the_nearest_row_agrees_with_a_tree():
    positions = cloud(3000)
    for x, y in cloud(20, 1):
        assert nearest_row(positions, x, y, 10) == KDTree(positions).query([x, y])[1]
    assert nearest_row(positions, 50, 50, 1) is None


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_transform_can_be_undone(mirrored):
    transform, points = RigidTransform(np.exp(0.7j), mirrored), np.float32([[1, 2], [-3, 0.5]])
    np.testing.assert_allclose(transform.undo(transform.apply(points)), points, atol=1e-5)
