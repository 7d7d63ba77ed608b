import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import sparse
from scipy.ndimage import gaussian_filter

from tugmap.data.columns import Column
from tugmap.render.colors import DIMMED_CODE, FIRST_CODE, color_by, plain_coloring
from tugmap.render.geometry import Box, geometry_of
from tugmap.render.raster import Rasterizer, shade, shade_edges
from tugmap.render.scene import MOST_EDGES, Scene, sample_edges

CORNERS = geometry_of(np.array([[0, 0], [1, 0], [0, 1]]))


def categories(codes, levels=3):
    return color_by(Column("kind", "category", np.array(codes), [f"level {level}" for level in range(levels)]))


def corner_colors(scene, aggregate, highlight=()):
    image = Rasterizer(scene, "light", highlight, aggregate=aggregate).draw(CORNERS, Box(-1, -1, 2, 2), 90, 90)
    assert image[30, 60, 3] == 0
    return [image[row, column, :3].tolist() for row, column in [(60, 30), (60, 60), (30, 30)]]


@pytest.mark.parametrize("aggregate", [False, True])
def test_points_are_drawn_in_their_places_and_colours(aggregate):
    coloring = categories([0, 1, 2])
    table = coloring.tables["light"].tolist()
    first, second, third, dimmed = *table[FIRST_CODE:], table[DIMMED_CODE]
    assert corner_colors(Scene(coloring), aggregate) == [first, second, third]
    assert corner_colors(Scene(coloring), aggregate, [FIRST_CODE + 1]) == [dimmed, second, dimmed]
    assert corner_colors(Scene(coloring, np.array([False, False, True])), aggregate) == [dimmed, dimmed, third]


@pytest.mark.parametrize("aggregate", [False, True])
def test_missing_values_lie_underneath(aggregate):
    coloring, geometry = categories([0] * 5 + [-1] * 500), geometry_of(np.zeros((505, 2)))
    image = Rasterizer(Scene(coloring), "light", aggregate=aggregate).draw(geometry, geometry.box, 601, 601)
    assert np.abs(image[300, 300, :3].astype(int) - coloring.tables["light"][FIRST_CODE]).max() <= 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_opacity_builds_up_as_in_blending(count):
    image = shade([np.array([[5.5, 5.5, count, 9, 9, 9]], np.float32)], 11, 11, 3, 0.72)
    assert image[5, 5, 3] == pytest.approx(255 * (1 - 0.28**count), abs=3)


def test_aggregating_first_gives_the_same_picture():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=50_000)
    geometry, scene = geometry_of(rng.normal(size=(50_000, 2)) + 3 * labels[:, None]), Scene(categories(labels))
    images = [Rasterizer(scene, "dark", aggregate=a).draw(geometry, Box(-2, 0, 6, 6), 400, 300) for a in (False, True)]
    direct, aggregated = (gaussian_filter(image[..., :3] * (image[..., 3:] / 255), (3, 3, 0)) for image in images)
    assert direct.mean() > 20
    assert np.abs(direct - aggregated).mean() < 3


@pytest.mark.parametrize("window", [Box(-5, -5, 9, 9), Box(0, 1, 2, 1.5), Box(0, 40, 2, 41), Box(0, -41, 2, -40)])
def test_a_map_drawn_again_from_its_bands_is_the_same(window):
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 3, size=5000)
    positions = rng.normal(size=(5000, 2)) + labels[:, None]
    positions[:50] = np.nan
    geometry, rasterizer = geometry_of(positions), Rasterizer(Scene(categories(labels)), "light", aggregate=True)
    first, *later = (rasterizer.draw(geometry, window, 120, 90) for _ in range(3))
    assert first.any() == (abs(window.top) < 10)
    np.testing.assert_array_equal(later, [first, first])


def test_a_large_graph_shows_an_even_sample_of_distinct_edges():
    graph = sparse.csr_array(1 - np.eye(600))
    pairs = sample_edges(graph).pairs
    assert 0.95 * MOST_EDGES < len(np.unique(np.sort(pairs), axis=0)) == len(pairs) <= MOST_EDGES
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert (pairs < 300).mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("end", [(90, 70), (30, 95), (5000, 20)])
def test_an_edge_lies_where_pillow_draws_it(end):
    scene = Scene(plain_coloring(3), graph=sparse.csr_array(1 - np.eye(3)))
    positions = np.array([(10, 20), end, (np.nan, np.nan)], np.float32)
    alpha = shade_edges(scene, "light", positions, Box(0, 0, 100, 100), 100, 100, 1)[..., 3]
    wide = Image.new("1", (100, 100))
    ImageDraw.Draw(wide).line((10, 80, end[0], 100 - end[1]), 1, 5)
    assert alpha[np.asarray(wide)].sum() > 0.97 * alpha.sum() > 200 * 70
