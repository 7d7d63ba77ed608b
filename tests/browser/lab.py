"""Drive real JupyterLab in Chromium.

with open_lab(folder) as lab:
    notebook = lab.new_notebook()
    view = notebook.show("tm.watch(X)")
    view.wait_finished()
    view.root.screenshot(path="map.png")
"""

import ast
import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from base64 import b64decode
from contextlib import contextmanager

import nbformat
import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PATIENCE_SECONDS = float(os.environ.get("TUGMAP_TEST_PATIENCE", 120))  # the first run compiles
PANEL = "window.jupyterapp.shell.currentWidget"
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}

expect.set_options(timeout=1000 * PATIENCE_SECONDS)


def until(condition, what, pause=time.sleep):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        pause(0.05)
    return result


@contextmanager
def open_lab(folder):
    """A server on a free loopback port, with its notebooks and all its settings in `folder`, and a browser."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need Chromium on PATH. On Debian: apt-get install chromium"
    with lab_server(folder) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        yield Lab(folder, url, browser)


@contextmanager
def lab_server(folder):
    """Start JupyterLab, and give the address of its notebook `{name}`."""
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    places += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    homes = {name: folder / ".home" / name for name in places}
    for plugin, values in SETTINGS.items():
        path = homes["JUPYTERLAB_SETTINGS_DIR"] / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    log = folder / ".server.log"
    with log.open("w") as output:
        environment = os.environ | {name: str(path) for name, path in homes.items()}
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT)

    def address():
        assert server.poll() is None, log.read_text()
        for path in homes["JUPYTER_RUNTIME_DIR"].glob("jpserver-*.json"):
            if (text := path.read_text()).rstrip().endswith("}"):
                return "{url}lab/workspaces/{{name}}/tree/{{name}}.ipynb?token={token}".format(**json.loads(text))

    try:
        yield until(address, "JupyterLab")
    finally:
        server.terminate()
        server.wait()


class Lab:
    def __init__(self, folder, url, browser):
        self.folder, self._url, self._browser = folder, url, browser
        self._numbers = itertools.count()

    def new_notebook(self, *, width=1400, height=1000, before_load=None, **page_options):
        """An empty notebook with its own kernel, in a page that can reach nothing but the server."""
        name = f"notebook{next(self._numbers)}"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(nbformat.v4.new_notebook(metadata=kernel), self.folder / f"{name}.ipynb")
        page = self._browser.new_page(viewport={"width": width, "height": height}, **page_options)
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        if before_load:
            page.add_init_script(before_load)
        notebook = Notebook(page, self.folder / f"{name}.ipynb")
        page.goto(self._url.format(name=name))
        notebook.wait_connected()
        return notebook


class Notebook:
    def __init__(self, page, path):
        self.page, self.path = page, path
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))

    def wait_connected(self):
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel")
        self.page.wait_for_function(f"{PANEL}.sessionContext.session.kernel.status === 'idle'")
        self.page.evaluate("window.jupyterapp.restored.then(() => window.jupyterapp.shell.collapseLeft())")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def until(self, condition, what):
        return until(condition, what, lambda seconds: self.page.wait_for_timeout(1000 * seconds))

    def command(self, name, **arguments):
        """Start a JupyterLab command, without waiting for it."""
        self.page.evaluate("([name, args]) => { window.jupyterapp.commands.execute(name, args) }", [name, arguments])

    def add(self, code):
        """Append a cell and return its position."""
        script = f"""source => {{
            const cells = {PANEL}.model.sharedModel;
            cells.addCell({{cell_type: "code", source, metadata: {{trusted: true}}}});
            return cells.cells.length - 1;
        }}"""
        return self.page.evaluate(script, code)

    def start(self, cell):
        """Start a cell, as Ctrl+Enter does."""
        self.page.evaluate(f"index => {{ {PANEL}.content.activeCellIndex = index }}", cell)
        self.command("notebook:run-cell")

    def wait_done(self, cell):
        model = f"{PANEL}.model.cells.get({cell})"
        self.page.wait_for_function(f"{model}.executionCount !== null && {model}.executionState === 'idle'")

    def outputs(self, cell):
        return self.page.evaluate(f"{PANEL}.model.cells.get({cell}).outputs.toJSON()")

    def run(self, code):
        """Run code in a new cell, to its end and without error. Returns the cell's position."""
        cell = self.add(code)
        self.start(cell)
        self.wait_done(cell)
        for output in self.outputs(cell):
            assert output["output_type"] != "error", "\n".join(output["traceback"])
        return cell

    def value(self, expression):
        """The value of a Python expression whose repr is a literal. No cell runs."""
        script = f"""async expression => {{
            const request = {{code: "", silent: true, user_expressions: {{it: `repr(${{expression}})`}}}};
            let reply;
            do reply = await {PANEL}.sessionContext.session.kernel.requestExecute(request).done;
            while (reply.content.status === "aborted");  // as all requests are, just after a cell has failed
            return reply.content.user_expressions.it;
        }}"""
        answer = self.page.evaluate(script, expression)
        assert answer["status"] == "ok", answer
        return ast.literal_eval(ast.literal_eval(answer["data"]["text/plain"]))

    def wait_for(self, expression):
        return self.until(lambda: self.value(expression), expression)

    def views(self, cell):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(cell).locator(".tugmap")

    def view(self, cell, index=0):
        root = self.views(cell).nth(index)
        root.scroll_into_view_if_needed()
        return MapView(self, root, cell)

    def show(self, code):
        """Run a cell that makes a view, and return the view."""
        return self.view(self.run(code))

    def clear(self):
        """Delete every cell. The kernel keeps its variables."""
        self.page.evaluate(f"() => {{ const m = {PANEL}.model.sharedModel; m.deleteCellRange(0, m.cells.length) }}")

    def set_theme(self, name):
        self.page.evaluate("theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})", name)
        self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def save(self):
        self.page.evaluate(f"{PANEL}.context.save()")
        return nbformat.read(self.path, as_version=4)

    def reload(self):
        self.page.reload()
        self.wait_connected()

    def close(self):
        self.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
        self.page.close()


class MapView:
    """One view on the page."""

    def __init__(self, notebook, root, cell):
        self.notebook, self.page, self.root, self.cell = notebook, notebook.page, root, cell

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def wait_finished(self):
        expect(self.root.locator('.tm-card:not([data-state="finished"])')).to_have_count(0)

    def pixels(self, panel=0, canvas="tm-points"):
        """What a panel has drawn, as (height, width, 4) RGBA."""
        url = self.root.locator(f".{canvas}").nth(panel).evaluate("canvas => canvas.toDataURL()")
        return np.asarray(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))).convert("RGBA"))

    def changed(self, before, panel=0):
        """Wait for a picture that is not blank and differs from `before`."""

        def differs():
            now = self.pixels(panel)
            return [now] if now.any() and not np.array_equal(now, before) else None

        return self.notebook.until(differs, "the picture to change")[0]

    def settled(self, panel=0, unlike=None):
        """Wait until a panel shows something (other than `unlike`) and keeps still, and return that."""
        before = self.changed(unlike, panel)
        while True:
            self.page.wait_for_timeout(300)
            if np.array_equal(before, now := self.pixels(panel)):
                return now
            before = now

    def at(self, x, y, panel=0):
        """The page coordinates of a place in a panel, given as shares of its width and height."""
        box = self.root.locator(".tm-map").nth(panel).bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def place_of(self, positions, row, panel=0):
        """Where a row of a resting, fitted, unturned map is, as shares of the panel."""
        low, high = np.min(positions, axis=0), np.max(positions, axis=0)
        box = self.root.locator(".tm-map").nth(panel).bounding_box()
        size = np.array([box["width"], box["height"]])
        scale = (size / (high - low + 0.07 * (high - low).max())).min()
        return tuple((0.5 + (positions[row] - (low + high) / 2) * scale * (1, -1) / size).tolist())

    def choose(self, menu, item):
        self.button(menu).click()
        self.root.get_by_role("menuitemradio").filter(has_text=item).first.click()

    def drag(self, *places, panel=0):
        self.page.mouse.move(*self.at(*places[0], panel))
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*self.at(*place, panel), steps=3)
        self.page.mouse.up()
