"""Fingers, keys and double clicks do what they should, and no more."""

import numpy as np
import pytest
from playwright.sync_api import expect

from .screens import Fingers, cut_off, dot_at

pytestmark = pytest.mark.slow
both_renderers = pytest.mark.parametrize("renderer", ["webgl", "datashader"])


def show_clusters(notebook, keywords=""):
    view = notebook.show(f"view = tm.watch(X, layout=tm.pca(X), color=np.array([*'abc'])[y], height=300, {keywords})")
    view.settled()
    return view


def test_fingers_pinch_pan_tap_and_lasso_on_a_phone(own_notebook):
    notebook = own_notebook(width=390, height=780, has_touch=True)
    page, fingers = notebook.page, Fingers(notebook.page)
    for renderer in ["webgl", "datashader"]:
        notebook.clear()
        view = notebook.show(f"view = tm.watch(square, layout=square, color=names, renderer={renderer!r})")
        view.settled()
        canvas, (x, y) = view.root.locator(".tm-points"), view.at(0.5, 0.5)

        def wait_for_dot(*place, canvas=canvas):
            notebook.until(lambda: dot_at(canvas, page=place), f"the middle point at {place}")

        view.button("Select with a lasso").tap()  # a pinch zooms with any tool, and selects nothing
        fingers.pinch([(x - 40, y), (x - 20, y)], [(x - 70, y + 50), (x - 10, y + 50)])  # 3 times, about (x - 30, y)
        wait_for_dot(x + 50, y + 50)
        assert notebook.value("len(view.selection)") == 0
        fingers.drag((x + 20, y + 20), (x + 90, y + 30), (x + 50, y + 90))
        notebook.wait_for("view.selection.tolist() == [4]")

        view.button("Pan").tap()
        fingers.drag((x, y), (x - 20, y - 80))
        wait_for_dot(x + 30, y - 30)
        view.button("Zoom in").tap()
        view.button("Zoom in").tap()
        wait_for_dot(x + 30 * 1.4**2, y - 30 * 1.4**2)
        view.button("Zoom out").tap()
        wait_for_dot(x + 42, y - 42)

        page.touchscreen.tap(x + 54, y - 34)
        expect(view.root.locator(".tm-row-details")).to_contain_text("middle")
        assert cut_off(view.root) == []


def test_a_finger_drags_a_point_of_a_comparison_and_a_pinch_does_not(own_notebook):
    notebook = own_notebook(width=700, height=900, has_touch=True)
    view = notebook.show("view = tm.compare(X, ['umap', 'pca'], speed=math.inf)\nrun = view.runs['UMAP']")
    view.wait_finished()
    view.settled()
    fingers, before = Fingers(notebook.page), view.settled(panel=1)
    x, y = view.at(*view.place_of(np.array(notebook.value("run.positions.tolist()")), 0))
    view.button("Tug points").tap()
    fingers.pinch([(x, y), (x + 20, y)], [(x, y), (x + 60, y)])
    view.settled(panel=1, unlike=before)
    assert not notebook.value("run.status.edited")
    fingers.drag((x, y), view.at(0.5, 0.5))
    notebook.wait_for("run.status.edited and not len(run.pinned)")


def test_the_legend_and_the_status_fit_a_narrow_window(notebook):
    size = notebook.page.viewport_size
    view = notebook.show("view = tm.watch(X, color=[f'cell type {row % 10}' for row in range(600)], paused=True)")
    expect(view.root.locator(".tm-status")).to_contain_text("step 0 of")
    try:
        for width in [1280, 700, 390]:
            notebook.page.set_viewport_size({"width": width, "height": 700})
            view.settled()
            assert cut_off(view.root) == [], width
    finally:
        notebook.page.set_viewport_size(size)


def test_keys_stay_in_the_view_and_space_plays_after_a_click(notebook):
    view = notebook.show("view = tm.watch(X, paused=True, steps=FOREVER)")
    status = view.root.locator(".tm-status")
    expect(status).to_contain_text("step 0 of")
    view.button("Step").click()
    expect(status).to_contain_text("step 1 of")
    view.button("Restart").click()
    expect(status).to_contain_text("step 0 of")
    notebook.page.keyboard.press(" ")
    expect(view.button("Pause")).to_be_visible()
    notebook.page.keyboard.press(" ")
    expect(status).to_contain_text("paused")

    notebook.add("# the cell below")
    cells = "jupyterapp.shell.currentWidget.model.toJSON().cells.map(cell => [cell.cell_type, cell.source])"
    before = notebook.page.evaluate(cells)
    for focused in [view.root, view.button("Pan"), view.root.get_by_label("speed")]:
        for key in [*"xmaddzvii", "Shift+M", "Control+Shift+M", "Control+Shift+ArrowDown"]:
            focused.press(key)
            assert notebook.page.evaluate(cells) == before, key


def test_a_name_selects_with_the_lasso_and_a_double_click_remaps_once(notebook):
    view = show_clusters(notebook)
    view.button("Select with a lasso").click()
    view.root.locator(".tm-label:visible", has_text="b").click()
    notebook.wait_for("view.selection.tolist() == list(range(1, 600, 3))")
    view.button("Remap").dblclick()
    expect(notebook.views(view.cell)).to_have_count(2)
    notebook.view(view.cell, 1).wait_finished()
    assert notebook.value("len(view.opened)") == 1


def test_a_click_in_the_search_box_shows_the_matches_and_keeps_the_selection(notebook):
    view = show_clusters(notebook)
    view.root.press("/")
    notebook.page.keyboard.type("b")
    expect(view.root.locator(".tm-selection")).to_have_text("200 selected")
    notebook.value("setattr(view, 'selection', [1, 2, 3])")
    for _ in range(2):
        view.root.locator("button.tm-line").first.click()
        expect(view.root.locator(".tm-row-details")).to_be_visible()
        view.root.get_by_label("Find", exact=True).click()
        expect(view.root.locator(".tm-row-details")).to_have_count(0)
        expect(view.root.locator(".tm-side-panel")).to_contain_text("200 rows")
    assert notebook.value("view.selection.tolist()") == [1, 2, 3]


@both_renderers
def test_every_part_of_a_thumbnail_stands_for_its_row(notebook, renderer):
    """Row 4 is in the middle, and rows 5 to 8 lie under its thumbnail's corners, so they get none of their own."""
    view = notebook.show(
        "Y = np.vstack([square, 0.5 + 0.022 * (square[:4] - 0.5)])\n"
        f"view = tm.watch(np.eye(9), layout=Y, images=(3, 3), renderer={renderer!r}, height=400)"
    )
    view.settled()
    for _ in range(3):
        view.button("Zoom in").click()
    expect(view.root.locator(".tm-has-thumbnails")).to_have_count(1)
    view.settled()
    rows, columns = np.nonzero(view.pixels(canvas="tm-overlay")[..., 3])
    left, top = view.at(0, 0)
    (x0, x1), (y0, y1) = left + np.array([columns.min(), columns.max()]), top + np.array([rows.min(), rows.max()])
    assert (x1 - x0, y1 - y0) == (31, 31), "one thumbnail"

    title, shown = view.root.locator(".tm-tooltip-title"), set()
    for x, y in [
        ((x0 + x1) / 2, (y0 + y1) / 2),
        (x0 + 2, y0 + 2),
        (x1 - 1, y0 + 2),
        (x0 + 2, y1 - 1),
        (x1 - 1, y1 - 1),
    ]:
        view.page.mouse.move(*view.at(0.2, 0.5))
        expect(title).to_be_hidden()
        view.page.mouse.move(x, y)
        expect(view.root.locator(".tm-tooltip img")).to_be_visible()
        shown.add(title.inner_text())
    assert shown == {"row 4"}
    view.page.mouse.click(x1 - 1, y1 - 1)
    expect(view.root.locator(".tm-side-panel-head")).to_contain_text("row 4")
