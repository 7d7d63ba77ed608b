"""Recolouring, searching, reading, and the verbs for a selection."""

import itertools

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

both_renderers = pytest.mark.parametrize("renderer", ["webgl", "datashader"])

TABLE = """
import pandas as pd
table = pd.DataFrame(X, columns=list("abcdefgh"), index=[f"cell{row}" for row in range(600)])
table["kind"] = np.array(["ant", "<img src=x>", "cat"])[y]
"""


def show_table(notebook, keywords, call="watch(table"):
    view = notebook.show(f"{TABLE}view = tm.{call}, color='kind', speed=math.inf, height=360, {keywords})")
    view.wait_finished()
    view.settled()
    return view


@both_renderers
def test_search_flies_to_a_row_that_can_be_read_and_shows_thumbnails(notebook, renderer):
    view = show_table(notebook, f"images=(2, 4), renderer={renderer!r}")
    view.root.press("/")
    view.page.keyboard.type("cell598")
    expect(view.root.locator(".tm-selection")).to_have_text("1 selected")
    expect(view.root.locator(".tm-has-thumbnails")).to_have_count(1)
    view.settled()
    view.page.mouse.move(*view.at(0.5, 0.5))
    tooltip = view.root.get_by_role("tooltip")
    expect(tooltip).to_contain_text("cell598")
    expect(tooltip.locator("img")).to_have_count(1)

    view.page.mouse.click(*view.at(0.5, 0.5))
    expect(view.root.locator(".tm-row-details")).to_contain_text("<img src=x>")
    expect(view.root.locator(".tm-lists .tm-heading")).to_have_text(["In the data", "On the map"])
    view.page.keyboard.press("Escape")
    expect(view.root.locator(".tm-side-panel")).to_be_hidden()


@both_renderers
def test_hover_draws_lines_to_torn_neighbours(notebook, renderer):
    view = notebook.show(
        f"Y = tm.pca(X); Y[0] = (12, 12)\nview = tm.watch(X, layout=Y, renderer={renderer!r}, height=400)"
    )
    view.settled()
    view.page.mouse.move(*view.at(*view.place_of(np.array(notebook.value("Y.tolist()")), 0)))

    def red_pixels():
        marks = view.pixels(canvas="tm-overlay").astype(int)
        return np.count_nonzero((marks[..., 0] - marks[..., 1] > 60) & (marks[..., 3] > 100))

    notebook.until(lambda: red_pixels() > 500, "red lines")


@pytest.mark.parametrize(
    ("call", "renderer"), [("watch(table", "datashader"), ("compare(table, ['tsne', 'pca']", "webgl")]
)
def test_name_explain_check_and_remap_a_cluster(notebook, call, renderer):
    view = show_table(notebook, f"renderer={renderer!r}", call)
    tags = view.root.locator(".tm-map").first.locator(".tm-label:visible")
    tags.filter(has_text="<img src=x>").click()
    name = view.root.get_by_label("Name the selection")
    expect(name).to_have_value("<img src=x>")
    name.fill("rare bee")  # with keys that are shortcuts elsewhere
    name.press("Enter")
    expect(tags.filter(has_text="rare bee")).to_have_count(1)

    view.button("Explain").click()
    view.root.locator("button.tm-line").first.click()
    expect(view.button("Colour by")).to_have_text("b")
    view.button("Check").click()
    expect(view.root.locator(".tm-side-panel")).to_contain_text("of these 200 rows are among them")
    view.button("Remap").click()
    expect(notebook.view(view.cell, 1).root.locator(".tm-title")).to_have_text("t-SNE of 200 rows")


def test_recolour_by_searching_and_export(notebook):
    view = show_table(notebook, "")
    before = view.pixels()
    view.button("Colour by").click()
    view.page.keyboard.type("trust")
    view.page.keyboard.press("Enter")
    expect(view.button("Colour by")).to_have_text("trustworthiness")
    view.settled(unlike=before)

    with view.page.expect_download() as download:
        view.choose("Export", ".png")
    assert download.value.suggested_filename == "map.png"
    assert np.asarray(Image.open(download.value.path()).convert("L")).std() > 5


def test_cities_are_labelled_without_overlap_on_springs(notebook):
    view = notebook.show(
        "cities = tm.datasets.cities()\n"
        "view = tm.watch(cities.X, names=cities.columns['name'], method='fdp-mds', speed=math.inf, **cities.settings)"
    )
    view.wait_finished()
    view.settled()
    notebook.until(lambda: view.root.locator(".tm-label:visible").count() > 50, "names")
    boxes = view.root.locator(".tm-label:visible").evaluate_all("tags => tags.map(t => t.getBoundingClientRect())")
    for a, b in itertools.combinations(boxes, 2):
        assert (
            max(a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"]) > -1.5
        )

    expect(view.root.locator('[data-dial="reach"] + .tm-stiffness')).to_be_visible()
    assert not view.pixels(canvas="tm-overlay").any()
    view.choose("Names on the map", "springs")
    notebook.until(lambda: view.pixels(canvas="tm-overlay").any(), "springs")


@both_renderers
def test_an_edge_is_drawn_between_its_nodes(notebook, renderer):
    edges = "[(0, 1), (2, 3), (2, 4)], metric='graph'"
    view = notebook.show(f"view = tm.watch({edges}, layout=square, renderer={renderer!r}, height=300)")
    alpha = view.settled()[..., 3]
    middle = alpha.shape[1] // 2
    assert alpha[-20:, middle].any()  # half way along the lowest side of the square
    assert not alpha[170:-20, middle].any()
