"""Edges, the places of names, and what the saved picture adds to its points."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import sparse

from tugmap.data.columns import Column
from tugmap.render.anchors import Anchors
from tugmap.render.coloring import plain_coloring
from tugmap.render.edges import MOST_EDGES, chosen_edges
from tugmap.render.lettering import Tag
from tugmap.render.placement import Box, place
from tugmap.render.scene import Scene
from tugmap.render.shading import shade_edges
from tugmap.render.still import Exhibit, draw_still
from tugmap.render.strongholds import with_strongholds


def test_a_large_graph_shows_an_even_sample_of_distinct_edges():
    graph = sparse.csr_array(1 - np.eye(600))
    pairs = chosen_edges(graph).pairs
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


def named(labels, positions):
    field = Column("", "category", labels.astype(np.int32), list("abcd"))
    anchors = with_strongholds(field, positions, Anchors(field).find(positions))
    return [anchor.row for anchor in anchors if anchor.gathered]


def test_each_island_of_a_split_class_is_named_and_a_mixed_class_is_not():
    rng = np.random.default_rng(0)
    island = np.arange(3000) % 6
    positions = (rng.normal(size=(3000, 2)) + 20 * np.column_stack(np.divmod(island, 3))).astype(np.float32)
    assert sorted(island[named(island % 2, positions)]) == list(range(6))
    for n in (60, 300, 3000):
        assert named(rng.integers(2, size=n), rng.random((n, 2), np.float32)) == []


@pytest.mark.parametrize("marks", [{"pins": [2]}, {"tags": [Tag("a name", 2, 0, None)]}])
def test_a_still_has_names_and_pins_at_their_points(marks):
    placement, scene = place(np.array([(0, 0), (1, 1), (0.25, 0.75)])), Scene(plain_coloring(3))
    plain, marked = (
        np.asarray(Image.open(io.BytesIO(draw_still(scene, [Exhibit("", "", placement, **more)]))))
        for more in ({}, marks)
    )
    y, x = np.argwhere((plain != marked).any(axis=2)).mean(axis=0) / plain.shape[:2]
    assert (x, y) == pytest.approx((0.28, 0.33), abs=0.07)
