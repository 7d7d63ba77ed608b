"""Tugging and rewinding, with a real pointer."""

import numpy as np
import pytest
from playwright.sync_api import expect

both_renderers = pytest.mark.parametrize("renderer", ["webgl", "datashader"])

# A finished map of the digits, with half of the zeros moved to its far side.
STRANDED = """
digits, digit = tm.datasets.digits()
start, zeros = tm.embed(digits), digit == 0
half = zeros & (start[:, 0] < np.median(start[zeros, 0]))
start[half] += 2.1 * (start.mean(axis=0) - start[zeros].mean(axis=0))
def gap(Y): return float(np.linalg.norm(Y[half].mean(0) - Y[zeros & ~half].mean(0)) / np.ptp(Y, axis=0).max())
"""


def resting_positions(notebook, view, run="view.run"):
    notebook.wait_for(f"{run}.status.finished")
    view.wait_finished()
    view.settled()
    return np.array(notebook.value(f"{run}.positions.tolist()"))


@both_renderers
def test_pulling_a_stranded_half_across_heals_the_cluster(notebook, renderer):
    notebook.run(STRANDED)
    view = notebook.show(
        f"view = tm.watch(digits, color=digit, init=start, early_steps=0, speed=math.inf, renderer={renderer!r})\n"
        "view.selection = half"
    )
    positions = resting_positions(notebook, view)
    assert notebook.value("gap(view.run.fork().step(500).positions)") > 0.5, "it must not heal by itself"
    stranded, home = notebook.value("[int(np.flatnonzero(rows)[0]) for rows in (half, zeros & ~half)]")

    view.button("Tug points").click()
    view.drag(view.place_of(positions, stranded), (0.5, 0.5), view.place_of(positions, home))
    notebook.wait_for("view.run.status.edited and not len(view.run.pinned) and view.run.status.finished")
    assert notebook.value("gap(view.run.positions)") < 0.12
    expect(view.root.get_by_text("edited by hand")).to_be_visible()
    expect(view.root.locator(".tm-by-drag").first).to_be_visible()


def test_a_held_point_follows_the_pointer_without_the_kernel(notebook):
    view = notebook.show("view = tm.watch(X, speed=math.inf, height=400)")
    positions = resting_positions(notebook, view)
    view.button("Tug points").click()
    busy = notebook.add("while not __import__('os').path.exists('released'): time.sleep(0.05)")
    view.page.mouse.move(*view.at(*view.place_of(positions, 0)))
    notebook.start(busy)
    view.root.scroll_into_view_if_needed()
    view.page.mouse.move(*view.at(*view.place_of(positions, 0)))
    view.page.mouse.down()
    view.page.mouse.move(*view.at(0.02, 0.5), steps=2)
    notebook.until(lambda: view.pixels()[195:205, :40, 3].any(), "the point at the left edge")
    view.page.mouse.up()
    (notebook.path.parent / "released").touch()
    notebook.wait_done(busy)
    notebook.wait_for("view.run.status.edited and not len(view.run.pinned)")


@both_renderers
def test_shift_pins_in_one_panel_of_a_comparison(notebook, renderer):
    view = notebook.show(f"view = tm.compare(X, ['umap', 'pca'], speed=math.inf, renderer={renderer!r})")
    positions = resting_positions(notebook, view, "view.runs['UMAP']")
    view.root.press("t")
    view.page.keyboard.down("Shift")
    view.drag(view.place_of(positions, 0), (0.5, 0.5))
    view.page.keyboard.up("Shift")
    expect(view.root.locator(".tm-edited:visible")).to_have_count(1)
    view.root.locator(".tm-chip", has_text="1 pinned").click()
    notebook.wait_for("not len(view.runs['UMAP'].pinned)")


def test_scrub_fork_and_resume(notebook):
    view = notebook.show("view = tm.watch(X, steps=200, early_steps=60, speed=math.inf, height=200)")
    end = resting_positions(notebook, view)
    expect(view.root.locator(".tm-phase")).to_have_text(["early exaggeration", "refining"])
    view.root.get_by_label("Timeline").fill("45")
    expect(view.root.locator(".tm-status")).to_have_text("early exaggeration · step 45 of 200 · paused")

    view.button("Fork from this step").click()
    fork = notebook.view(view.cell, 1)
    expect(fork.root.locator(".tm-title")).to_have_text("t-SNE, forked at step 45")
    assert fork.settled().any()
    fork.button("Play").click()
    assert np.array_equal(resting_positions(notebook, fork, "view.opened[0].run"), end)
    fork.button("Close this map").click()
    expect(notebook.views(view.cell)).to_have_count(1)

    assert notebook.value("view.run.iteration") == 45
    view.button("Play").click()
    assert np.array_equal(resting_positions(notebook, view), end)
