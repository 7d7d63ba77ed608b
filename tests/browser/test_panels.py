"""Comparisons, and many views on a page."""

import numpy as np
from playwright.sync_api import expect

# Notes every WebGL context that the page makes from now on.
COUNT_CONTEXTS = """() => {
    window.contexts = new Set();
    const get = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
        const context = get.call(this, kind, ...rest);
        if (kind === "webgl2") window.contexts.add(context);
        return context;
    };
}"""


def test_twelve_panels_play_are_scored_and_are_linked(notebook):
    view = notebook.show(
        "view = tm.compare(X, sweep={'dof': [0.5, 1, 2], 'exaggeration': [1, 2, 4, 8]}, color=y,"
        " steps=120, early_steps=40, speed=4, height=160)"
    )
    view.wait_finished()
    expect(view.root.locator(".tm-scores .tm-statistic")).to_have_count(24)
    expect(view.root.locator(".tm-marker")).to_have_count(12)
    before = view.settled(panel=11)

    first = view.pixels()
    row, column = np.argwhere(first[..., 3] > 200)[0]
    view.page.mouse.move(*view.at(column / first.shape[1], row / first.shape[0]))
    notebook.until(lambda: all(view.pixels(panel, "tm-overlay").any() for panel in range(12)), "a ring in every panel")

    view.button("Select with a box").click()
    view.drag((0.01, 0.01), (0.5, 0.99), panel=5)
    notebook.wait_for("0 < len(view.selection) < 600")
    dimmed = view.settled(panel=11, unlike=before)
    notebook.run("view.selection = None")
    assert np.array_equal(view.settled(panel=11, unlike=dimmed), before)


def test_twenty_views_share_one_context_and_survive_its_loss(notebook):
    notebook.page.evaluate(COUNT_CONTEXTS)
    cell = notebook.run("views = [tm.watch(X, layout=X[:, :2], color=y, height=80) for _ in range(20)]")
    expect(notebook.views(cell)).to_have_count(20)
    pictures = [notebook.view(cell, index).changed(None) for index in range(20)]
    assert all(np.array_equal(picture, pictures[0]) for picture in pictures)
    assert notebook.page.evaluate("window.contexts.size") == 1

    notebook.page.evaluate("[...window.contexts][0].getExtension('WEBGL_lose_context').loseContext()")
    last = notebook.view(cell, 19)
    last.root.press("+")
    assert last.settled(unlike=pictures[0]).any()
    notebook.clear()
    notebook.page.wait_for_function("[...window.contexts].every(context => context.isContextLost())")


def test_a_view_in_a_box_shows_once_and_follows_a_linked_slider(notebook):
    cell = notebook.run(
        "view = tm.compare(X, ['eigenmaps', 'tsne'], speed=math.inf)\n"
        "slider = ipywidgets.FloatSlider(1, min=1, max=8)\n"
        "ipywidgets.link((slider, 'value'), (view, 'exaggeration'))\n"
        "ipywidgets.VBox([slider, view])"
    )
    expect(notebook.views(cell)).to_have_count(2)
    expect(notebook.views(cell).first).to_be_hidden()
    view = notebook.view(cell, 1)
    view.wait_finished()
    notebook.page.locator(".noUi-handle").press("End")
    expect(view.root.locator('[data-dial="exaggeration"] output')).to_have_text("8")

    before = view.settled()
    view.root.get_by_label("Vertical eigenvector").select_option("4")
    notebook.wait_for("next(iter(view.runs.values())).settings.axes == (0, 3)")
    assert view.settled(unlike=before).any()
