"""The view says whether its kernel hears it, and the notebook saves what the user saw."""

import io
from base64 import b64decode

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from .lab import PANEL
from .test_live import see_motion

# Ends when the browser has done all three, so it ends only if the kernel hears during a cell.
HELD_CELL = """
worker = threading.Thread(target=lambda: (heard.wait(), print("from a thread")))
worker.start()
while not (view.exaggeration == 4 and view.run.status.edited and not view.run.status.running):
    sum(range(1000))
heard.set()
worker.join()
"""


def umap(view):
    view.root.locator('[data-dial="exaggeration"]').get_by_text("UMAP").click()


def saved_picture(notebook, cell):
    data = notebook.save().cells[cell].outputs[1].data
    return data.get("image/png", "")


def size_of(png):
    return Image.open(io.BytesIO(b64decode(png))).size


def test_a_dial_a_drag_and_a_button_act_while_a_cell_runs_and_the_map_moves(notebook):
    view = notebook.show(
        "heard = threading.Event()\nview = tm.watch(X, color=y, steps=FOREVER)\nview.selection = y < 3"
    )
    cell = notebook.add(HELD_CELL)
    notebook.start(cell)
    notebook.page.wait_for_function(f"{PANEL}.sessionContext.session.kernel.status === 'busy'")
    view.root.scroll_into_view_if_needed()
    see_motion(view, times=8)
    umap(view)
    expect(view.button("Undo")).to_have_attribute("title", "Undo the change of exaggeration (Ctrl+Z)")
    expect(view.root.locator(".tm-connection")).to_have_text("live")
    view.button("Tug points").click()

    def tugged():
        opacity = view.pixels()[..., 3]
        row, column = np.argwhere(opacity == opacity.max())[0] / opacity.shape
        view.drag((column, row), (0.5, 0.5))
        return "hand edit" in view.button("Undo").get_attribute("title")

    notebook.until(tugged, "a moving point to be caught")
    assert notebook.page.evaluate(f"{PANEL}.sessionContext.session.kernel.status") == "busy"
    view.button("Pause").click()
    notebook.wait_done(cell)
    assert [output["text"] for output in notebook.outputs(cell)] == ["from a thread\n"]


def test_a_kernel_that_cannot_hear_says_so_and_acts_afterwards(notebook):
    view = notebook.show(
        "from unittest import mock\n"
        "with mock.patch('tugmap.view.hosts.reads_on_a_thread', lambda kernel: False):\n"
        "    view = tm.watch(X, speed=math.inf, wait=True)"
    )
    notebook.start(cell := notebook.add("while True: time.sleep(0.1)"))
    expect(view.root.locator(".tm-connection")).to_contain_text("Waiting for a cell")
    umap(view)
    notebook.page.wait_for_timeout(2500)  # past the time after which a dial goes back to what the kernel reports
    expect(view.root.locator('[data-dial="exaggeration"] output')).to_have_text("4", timeout=1)
    notebook.command("notebook:interrupt-kernel")
    notebook.wait_done(cell)
    notebook.wait_for("view.run.settings.exaggeration == 4")
    expect(view.root.locator(".tm-connection")).to_have_text("live")


def test_undo_and_redo_by_key_and_button(notebook):
    view = notebook.show("view = tm.watch(X, color=y, speed=math.inf, wait=True)")
    notebook.run("view.run.pin([0], (90, 90)); view.wait(); edited = view.run.positions")
    cells = notebook.page.locator(".jp-Notebook .jp-Cell").count()
    view.button("Restart").click()
    notebook.wait_for("not view.run.status.edited")
    view.root.press("Control+z")
    notebook.wait_for("np.array_equal(view.run.positions, edited)")
    view.button("Undo").click()
    notebook.wait_for("not view.run.status.edited")
    expect(view.button("Undo")).to_be_disabled()
    view.root.press("Control+Shift+z")
    notebook.wait_for("np.array_equal(view.run.positions, edited)")
    assert notebook.page.locator(".jp-Notebook .jp-Cell").count() == cells


def test_the_notebook_keeps_what_was_seen_through_a_reload_a_closed_tab_and_a_restart(own_notebook):
    notebook = own_notebook()
    view = notebook.show("view = tm.watch(X, color=np.array(['naïve B', 'γδ T', 'NK'])[y], steps=FOREVER)")
    cell, page = view.cell, notebook.page
    notebook.save()
    notebook.reload()  # while the map first forms
    view = notebook.view(cell)
    view.button("Pause").click()
    expect(view.root.locator(".tm-status")).to_contain_text("paused")
    notebook.value("bool(view.wait())")
    first = notebook.until(lambda: saved_picture(notebook, cell), "a picture")

    umap(view)
    view.button("Fork from this step").click()
    notebook.until(lambda: size_of(saved_picture(notebook, cell))[1] > 1.5 * size_of(first)[1], "the fork's picture")
    expect(page.locator(".jp-RenderedImage img")).to_be_hidden()
    expect(page.locator(".tugmap-saved")).to_be_hidden()

    notebook.save()
    page.evaluate(f"{PANEL}.close()")
    page.locator(".jp-Notebook").wait_for(state="detached")
    notebook.command("docmanager:open", path=notebook.path.name)
    notebook.wait_connected()
    view = notebook.view(cell)
    assert view.settled().any()
    expect(view.root.locator(".tm-connection")).to_contain_text("Disconnected")  # JupyterLab 4.7 does not reconnect it
    notebook.reload()
    view = notebook.view(cell)
    before = saved_picture(notebook, cell)
    notebook.run("view.color = None; view.wait();")
    notebook.until(lambda: saved_picture(notebook, cell) != before, "a new picture")
    view.button("Step").click()
    expect(view.root.locator(".tm-connection")).to_have_text("live")

    page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    expect(page.locator(".tm-connection")).to_contain_text(["Disconnected"] * 2)
    expect(view.root.locator(".tm-dials")).to_have_attribute("inert", "")
    assert view.settled().any()

    notebook.save()
    notebook.reload()
    expect(page.locator(".jp-RenderedImage img")).to_be_visible()
    expect(page.locator(".tugmap-saved")).to_be_visible()
    expect(page.get_by_text("model not found")).to_be_attached()
    expect(page.get_by_text("model not found")).to_be_hidden()


def test_a_kernel_that_is_shut_down_leaves_the_map_and_a_note(own_notebook):
    notebook = own_notebook()
    view = notebook.show("tm.watch(X, method='pca')")
    view.settled()
    notebook.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
    expect(view.root.locator(".tm-connection")).to_contain_text("Disconnected")
    view.button("Zoom in").click()
    assert view.settled().any()
    assert not notebook.errors
