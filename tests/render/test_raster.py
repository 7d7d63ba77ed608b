import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from tugmap.data.columns import Column
from tugmap.render.coloring import DIMMED_CODE, FIRST_CODE, color_by, plain_coloring
from tugmap.render.placement import Box, place
from tugmap.render.raster import Rasterizer
from tugmap.render.scene import Scene
from tugmap.render.shading import shade
from tugmap.render.still import Exhibit, draw_still

CORNERS = place(np.array([[0, 0], [1, 0], [0, 1]]))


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
    coloring, placement = categories([0] * 5 + [-1] * 500), place(np.zeros((505, 2)))
    image = Rasterizer(Scene(coloring), "light", aggregate=aggregate).draw(placement, placement.box, 601, 601)
    assert np.abs(image[300, 300, :3].astype(int) - coloring.tables["light"][FIRST_CODE]).max() <= 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_opacity_builds_up_as_in_blending(count):
    image = shade([np.array([[5.5, 5.5, count, 9, 9, 9]], np.float32)], 11, 11, 3, 0.72)
    assert image[5, 5, 3] == pytest.approx(255 * (1 - 0.28**count), abs=3)


def test_aggregating_first_gives_the_same_picture():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=50_000)
    placement, scene = place(rng.normal(size=(50_000, 2)) + 3 * labels[:, None]), Scene(categories(labels))
    images = [Rasterizer(scene, "dark", aggregate=a).draw(placement, Box(-2, 0, 6, 6), 400, 300) for a in (False, True)]
    direct, aggregated = (gaussian_filter(image[..., :3] * (image[..., 3:] / 255), (3, 3, 0)) for image in images)
    assert direct.mean() > 20
    assert np.abs(direct - aggregated).mean() < 3


@pytest.mark.parametrize(
    "coloring",
    [
        plain_coloring(3),
        categories([0, 1, -1], 300),
        color_by(Column("x" * 999, "number", np.array([0, 1, np.nan]), [])),
    ],
)
@pytest.mark.parametrize("panels", [1, 12])
def test_a_still_shows_the_points(coloring, panels):
    png = draw_still(Scene(coloring), [Exhibit("A title\nthat is long " * 30, "recall 0.50", CORNERS)] * panels)
    pixels = np.asarray(Image.open(io.BytesIO(png))).astype(int)
    on_white = 255 - 0.72 * (255 - coloring.tables["light"][coloring.codes[0]])
    assert (np.abs(pixels - on_white).max(axis=2) < 5).sum() > 30 * panels


@pytest.mark.parametrize("panels", [1, 3])
def test_a_still_has_a_line_between_its_maps(panels):
    png = draw_still(Scene(plain_coloring(3)), [Exhibit("", "", CORNERS)] * panels)
    inked = (np.asarray(Image.open(io.BytesIO(png))) < 255).any(axis=2)
    assert (inked.mean(axis=0) > 0.8).sum() == panels - 1


@pytest.mark.parametrize("window", [Box(-5, -5, 9, 9), Box(0, 1, 2, 1.5), Box(0, 40, 2, 41), Box(0, -41, 2, -40)])
def test_a_map_drawn_again_from_its_bands_is_the_same(window):
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 3, size=5000)
    positions = rng.normal(size=(5000, 2)) + labels[:, None]
    positions[:50] = np.nan
    placement, rasterizer = place(positions), Rasterizer(Scene(categories(labels)), "light", aggregate=True)
    first, *later = (rasterizer.draw(placement, window, 120, 90) for _ in range(3))
    assert first.any() == (abs(window.top) < 10)
    np.testing.assert_array_equal(later, [first, first])
