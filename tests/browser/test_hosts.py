"""The view in hosts other than JupyterLab: its points move, and a dial reaches the run."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from textwrap import indent

import nbformat
from playwright.sync_api import expect

from .lab import PATIENCE_SECONDS, MapView, Notebook, until

SHOW = "view = tm.watch(X, color=y, steps=10**7)"
# The legend tells what the run was set to, which the dial alone would not prove.
ECHO = "view.observe(lambda _: view.set_trait('color', [f'at {view.run.settings.exaggeration}'] * 300), 'exaggeration')"
DATA = """import numpy as np
import tugmap as tm

y = np.arange(300) % 3
X = np.random.default_rng(0).normal(size=(300, 8)) + 6 * np.eye(8)[y]"""

# Colab as far as it is known: its module, and a front end that hears only the main thread.
COLAB = """import sys, threading
from unittest import mock

sys.modules["google.colab"] = mock.Mock()
sys.modules["google.colab.output"] = mock.Mock(_widgets=mock.Mock(_installed_url=None))
session, lost = get_ipython().kernel.session, []

def send(stream, message, *arguments, send=session.send, **keywords):
    kind = message if isinstance(message, str) else message["msg_type"]
    if kind in ("comm_msg", "update_display_data") and threading.current_thread() is not threading.main_thread():
        return lost.append(kind)
    return send(stream, message, *arguments, **keywords)

session.send = send"""


@contextmanager
def serve(lab, folder, *command, path=""):
    """Start `python -m <command>` on a free loopback port, and open it in a page that can reach nothing else."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    places += ["XDG_CONFIG_HOME", "XDG_STATE_HOME"]
    environment = os.environ | {name: str(folder / name) for name in places} | {"MARIMO_SERVER_SKIP_UPDATE_CHECK": "1"}
    log = folder / "server.log"
    with log.open("w") as output:
        arguments = [sys.executable, "-m", *command, f"--port={port}"]
        server = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT)

    def listening():
        assert server.poll() is None, log.read_text()
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    page = lab._browser.new_page(viewport={"width": 1200, "height": 900})
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    try:
        until(listening, command[0])
        page.goto(f"http://127.0.0.1:{port}/{path}")
        yield Notebook(page, None)
    finally:
        page.close()
        server.terminate()
        server.wait()


def write_notebook(folder):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(code) for code in (DATA, SHOW, ECHO)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "map.ipynb")


def see_motion(view):
    picture = None
    for _ in range(5):
        picture = view.changed(picture)


def check_live(host):
    view = MapView(host, host.page.locator(".tugmap"), None)
    view.root.scroll_into_view_if_needed()
    see_motion(view)
    view.root.locator('[data-dial="exaggeration"]').get_by_text("UMAP").click()
    expect(view.root.get_by_text("at 4.0").first).to_be_visible()
    see_motion(view)


def test_notebook_7(lab, tmp_path):
    write_notebook(tmp_path)
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--IdentityProvider.token=test"]
    command = ["notebook", *options, "--expose-app-in-browser"]
    with serve(lab, tmp_path, *command, path="notebooks/map.ipynb?token=test") as host:
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        host.page.wait_for_function(f"{kernel}?.status === 'idle'")
        host.command("notebook:run-all-cells")
        check_live(host)


def test_voila(lab, tmp_path):
    write_notebook(tmp_path)
    with serve(lab, tmp_path, "voila", "map.ipynb", "--no-browser", "--Voila.ip=127.0.0.1") as host:
        check_live(host)


def test_marimo(lab, tmp_path):
    cells = [
        f"{DATA}\nimport marimo as mo\nagain, runs = mo.ui.button(label='Once more'), []\nagain",
        f"again.value\n{SHOW}\n{ECHO}\nruns.append(view.run)\nview",
        "view\nmo.md(f'{len([run.wait() for run in runs[:-1]])} stopped')",
    ]
    app = "".join(f"@app.cell\ndef _():\n{indent(cell, '    ')}\n    return\n" for cell in cells)
    (tmp_path / "map.py").write_text(f"import marimo\napp = marimo.App()\n{app}")
    with serve(lab, tmp_path, "marimo", "run", "map.py", "--headless", "--host=127.0.0.1") as host:
        check_live(host)
        host.page.get_by_role("button", name="Once more").click()
        expect(host.page.get_by_text("1 stopped")).to_be_visible()


def test_a_mock_of_colab_animates_from_the_running_cell(own_notebook):
    notebook = own_notebook()
    notebook.run(COLAB)
    finished = notebook.run("held = tm.watch(X, speed=math.inf).run.status.finished")
    assert notebook.value("held")
    assert "image/png" in notebook.outputs(finished)[1]["data"]
    notebook.clear()

    cell = notebook.add("run = tm.Run(X, steps=FOREVER)\ntm.watch(run)")
    notebook.start(cell)
    view = notebook.view(cell)
    see_motion(view)
    notebook.command("notebook:interrupt-kernel")
    expect(view.root.locator(".tm-status")).to_contain_text("paused")

    view.button("Play").click()  # the kernel is idle now
    see_motion(view)
    view.root.locator('[data-dial="exaggeration"]').get_by_text("UMAP").click()
    notebook.wait_for("run.settings.exaggeration == 4")
    assert notebook.value("lost") == []
