"""Looking at a map and pointing at it, in both renderers."""

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.ndimage import center_of_mass, gaussian_filter, label

both_renderers = pytest.mark.parametrize("renderer", ["webgl", "datashader"])


def show_square(notebook, renderer):
    view = notebook.show(f"view = tm.watch(square, layout=square, color=names, renderer={renderer!r}, height=400)")
    return view, settled_on(view, lambda picture: len(dots(picture)) == 5)


def settled_on(view, condition):
    view.notebook.until(lambda: condition(view.settled()), "the expected picture")
    return view.pixels()


def dots(picture):
    """The middles of the separate blots, as shares of the panel, from left to right."""
    blots, count = label(picture[..., 3] > 60)
    height, width = blots.shape
    return sorted(
        ((x + 0.5) / width, (y + 0.5) / height) for y, x in center_of_mass(blots > 0, blots, range(1, count + 1))
    )


def colorful(picture):
    return np.where((np.ptp(picture[..., :3], axis=2) > 40)[..., None], picture, 0)


@both_renderers
def test_hover_shows_text_as_text(notebook, renderer):
    view, picture = show_square(notebook, renderer)
    lower_left = max(dots(picture)[:2], key=lambda dot: dot[1])
    view.page.mouse.move(*view.at(*lower_left))
    tooltip = view.root.get_by_role("tooltip")
    expect(tooltip).to_contain_text("row 0")
    expect(tooltip.locator(".tm-field-value")).to_have_text(["0", "0", "<b>x</b>"])
    expect(view.root.locator(".tm-entry-label").first).to_have_text("<b>x</b>")
    view.page.mouse.move(*view.at(0.5, 0.2))
    expect(tooltip).to_be_hidden()


@both_renderers
def test_zoom_pan_and_fit(notebook, renderer):
    view, whole = show_square(notebook, renderer)
    view.page.mouse.click(*view.at(0.5, 0.5))
    for _ in range(3):
        view.page.mouse.wheel(0, -200)
    # Only the middle point is left, and it is drawn afresh, not magnified.
    settled_on(view, lambda picture: len(dots(picture)) == 1 and (picture[..., 3] > 60).sum() < 130)
    view.drag((0.5, 0.5), (0.4, 0.6))
    settled_on(view, lambda picture: np.allclose(dots(picture), [(0.4, 0.6)], atol=0.01))
    view.page.keyboard.press("0")
    view.page.keyboard.press("0")  # twice is JupyterLab's key for restarting the kernel
    settled_on(view, lambda picture: len(dots(picture)) == 5 and np.allclose(dots(picture), dots(whole), atol=0.005))
    expect(view.page.locator(".jp-Dialog")).to_have_count(0)


@both_renderers
def test_selecting_and_the_legend_dim_the_rest(notebook, renderer):
    view, _ = show_square(notebook, renderer)

    def expect_bright(count):
        settled_on(view, lambda picture: (len(dots(colorful(picture))), len(dots(picture))) == (count, 5))

    view.button("Select with a box").click()
    view.drag((0.02, 0.005), (0.98, 0.3))
    notebook.wait_for("view.selection.tolist() == [2, 3]")
    view.page.keyboard.press("l")
    view.page.keyboard.down("Shift")
    view.drag((0.45, 0.45), (0.55, 0.45), (0.5, 0.6))
    view.page.keyboard.up("Shift")
    expect(view.root.locator(".tm-selection")).to_have_text("3 selected")
    expect_bright(3)
    view.page.keyboard.press("Escape")
    expect_bright(5)
    view.root.locator(".tm-entry", has_text="east").click()
    view.root.locator(".tm-entry", has_text="north").hover()
    expect_bright(2)


def test_the_renderers_look_alike(notebook):
    view = notebook.show(
        "labels = np.repeat([0, 1, 2], 10_000)\n"
        "cloud = np.random.default_rng(0).normal(size=(30_000, 2)) + 2 * labels[:, None]\n"
        "view = tm.watch(cloud, layout=cloud, color=labels, height=400)"
    )
    points = view.settled()
    notebook.run("view.renderer = 'datashader'")
    raster = view.settled(unlike=points)
    first, second = (gaussian_filter(p[..., :3] * (p[..., 3:] / 255), (3, 3, 0)) for p in (points, raster))
    inked = first.sum(axis=2) > 20
    assert inked.sum() > 20_000
    assert np.abs(first - second)[inked].mean() < 6


def test_the_theme_follows_the_notebook(notebook):
    view, light = show_square(notebook, "webgl")
    notebook.set_theme("JupyterLab Dark")
    expect(view.root).to_have_attribute("data-theme", "dark")
    assert view.settled(unlike=light)[..., :3].sum() > light[..., :3].sum()
    notebook.set_theme("JupyterLab Light")
    expect(view.root).to_have_attribute("data-theme", "light")
