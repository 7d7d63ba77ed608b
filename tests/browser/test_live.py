"""A map forms, answers its controls, and stops when it should."""

import io
from base64 import b64decode

import numpy as np
from PIL import Image
from playwright.sync_api import expect

OUR_THREADS = "[thread.name for thread in threading.enumerate() if thread.name.startswith('tugmap ')]"


def see_motion(view, times=4):
    picture = None
    for _ in range(times):
        picture = view.changed(picture)


def test_the_points_move_and_the_map_finishes(notebook):
    view = notebook.show("view = tm.watch(X, color=y, speed=0.05)")  # or a busy machine could miss the motion
    expect(view.root.locator(".tm-status")).to_contain_text("step")
    see_motion(view)
    notebook.run("view.speed = 1")
    view.wait_finished()
    expect(notebook.views(view.cell)).to_have_count(1)
    expect(view.root.locator(".tm-entry-count")).to_have_text(["200"] * 3)
    assert 0.2 < float(view.root.locator(".tm-curve b").inner_text()) < 1
    assert view.root.locator(".tm-curve-line").get_attribute("d").count("L") > 3


def test_buttons_keys_and_dials(notebook):
    view = notebook.show("view = tm.watch(X, paused=True, steps=300, show_repulsion=True)")
    status = view.root.locator(".tm-status")
    expect(status).to_contain_text("step 0 of 300")
    view.button("Step").click()
    expect(status).to_contain_text("step 1 of")
    view.root.press("Shift+ArrowRight")
    expect(status).to_contain_text("step 11 of")
    view.button("Restart").click()
    expect(status).to_contain_text("step 0 of")
    view.root.press(" ")
    expect(view.button("Pause")).to_be_visible()
    view.root.get_by_label("speed").press("End")
    view.wait_finished()
    expect(view.root.locator(".tm-repulsion")).to_contain_text("e")

    view.root.locator('[data-dial="exaggeration"]').get_by_text("UMAP").click()
    notebook.wait_for("view.exaggeration == 4 and view.run.iteration > 300 and view.speed == math.inf")
    view.root.locator('[data-dial="dof"] input').press("End")
    notebook.wait_for("view.run.settings.dof == math.inf")
    notebook.run("view.run.set(exaggeration=30)")
    expect(view.root.locator('[data-dial="exaggeration"] output')).to_have_text("30")


def test_the_phase_and_an_error_in_the_worker_are_shown(notebook):
    view = notebook.show(
        "from unittest import mock\n"
        "go = threading.Event()\n"
        "def failing(space, k, job, **_):\n"
        "    job.stage('neighbours'); go.wait(); raise OSError('<i>gone</i>')\n"
        "patch = mock.patch('tugmap.graph.cache.find_neighbors', failing); patch.start()\n"
        "view = tm.watch(X)"
    )
    expect(view.root.locator(".tm-status")).to_have_text("neighbours")
    notebook.run("patch.stop(); go.set()")
    expect(view.root.locator(".tm-notice")).to_have_text("OSError: <i>gone</i>")
    view.button("Play").click()
    see_motion(view)
    expect(view.root.locator(".tm-notice")).to_be_hidden()


def test_it_animates_while_a_cell_waits_and_an_interrupt_keeps_the_layout(notebook):
    cell = notebook.add("view = tm.watch(X, steps=FOREVER)\nview.run.wait()")
    notebook.start(cell)
    view = notebook.view(cell)
    see_motion(view, times=20)
    notebook.command("notebook:interrupt-kernel")
    expect(view.root.locator(".tm-status")).to_contain_text("paused")
    assert notebook.value("view.run.iteration > 0 and bool(np.isfinite(view.run.positions).all())")
    assert view.settled().any()


def test_run_all_shows_finished_and_moving_maps(notebook):
    cells = [notebook.add(code) for code in ["tm.watch(X, method='pca', wait=True)", "tm.watch(X, steps=FOREVER)"]]
    last = notebook.add("while True: pass")
    notebook.command("notebook:run-all-cells")
    assert notebook.view(cells[0]).settled().any()
    see_motion(notebook.view(cells[1]), times=12)
    expect(notebook.views(cells[0])).to_have_count(1)
    notebook.command("notebook:interrupt-kernel")
    notebook.wait_done(last)


def test_rerunning_and_clearing_leave_nothing_working(notebook):
    notebook.run("made = []")
    cell = notebook.add("view = tm.watch(X, steps=FOREVER); made.append(view)")
    for count in range(1, 11):
        notebook.start(cell)
        notebook.wait_for(f"len(made) == {count}")
    notebook.wait_for("[v.run.status.running for v in made] == [False] * 9 + [True]")
    see_motion(notebook.view(cell))
    notebook.wait_for("[v.comm is None for v in made] == [True] * 9 + [False]")
    notebook.command("notebook:clear-all-cell-outputs")
    notebook.wait_for(f"not view.run.status.running and not {OUR_THREADS}")


def test_a_reloaded_page_and_a_notebook_without_its_kernel_show_the_map(own_notebook):
    notebook = own_notebook()
    view = notebook.show("tm.watch(X, color=y, speed=math.inf, wait=True)")
    drawn, picture = view.settled(), notebook.page.locator(".jp-RenderedImage img")
    expect(picture).to_be_attached()
    expect(picture).to_be_hidden()
    saved = notebook.save().cells[view.cell].outputs[1].data["image/png"]
    assert len(np.unique(np.asarray(Image.open(io.BytesIO(b64decode(saved)))).reshape(-1, 3), axis=0)) > 300

    notebook.reload()
    assert np.array_equal(notebook.view(view.cell).settled(), drawn)

    notebook.page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    notebook.reload()
    expect(picture).to_be_visible()


def test_without_webgl_and_with_reduced_motion(own_notebook):
    no_webgl = """const get = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
            return kind.startsWith("webgl") ? null : get.call(this, kind, ...rest);
        };"""
    notebook = own_notebook(before_load=no_webgl, reduced_motion="reduce")
    view = notebook.show("view = tm.watch(X, color=y)")
    view.wait_finished()
    assert (view.settled()[..., 3] > 128).sum() > 2000
    assert notebook.value("view.renderer") == "datashader"
