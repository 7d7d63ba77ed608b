"""The view and an exported page in Firefox and WebKit, with the loss of the WebGL context."""

import nbformat
import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.by import By

import tugmap as tm

from .engines import Window, firefox, webkit
from .lab import PANEL, lab_server, until

pytestmark = pytest.mark.slow

# The legend tells what the kernel was told, which the controls alone would not prove.
LIVE = """import numpy as np
import tugmap as tm

y = np.arange(300) % 3
view = tm.watch(np.random.default_rng(0).normal(size=(300, 8)) + 6 * np.eye(8)[y], color=y, steps=10**7, height=300)
echo = lambda _: view.set_trait("color", [f"{len(view.selection)} at {view.run.settings.exaggeration}"] * 300)
view.observe(echo, ["exaggeration", "selection"])"""


@pytest.fixture(scope="module", params=[firefox, webkit])
def window(request):
    with request.param() as driver:
        yield Window(driver)


def test_a_live_view(window, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(LIVE)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "map.ipynb")
    with lab_server(tmp_path) as url:
        window.driver.get(url.format(name="map"))
        idle = f"return window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
        until(lambda: window.script(idle) and not window.driver.find_elements(By.ID, "jupyterlab-splash"), "a kernel")
        window.script("jupyterapp.shell.collapseLeft(); jupyterapp.commands.execute('notebook:run-all-cells')")
        window.script("arguments[0].scrollIntoView()", window.find(".tugmap"))
        window.changed(window.changed())

        window.find('[data-dial="exaggeration"]').find_element(By.XPATH, ".//*[text()='UMAP']").click()
        window.wait_text(".tugmap", "0 at 4.0")

        window.lose_context()
        window.wait_context()
        window.changed(window.changed(window.pixels()))

        window.press("Pause")
        window.wait_text(".tm-status", "paused")
        window.settle()  # a zoom stops the camera where it is, and it may still be catching up with the map
        window.press("Zoom out")
        window.settle()
        window.press("Select with a box")
        window.pointer((0.01, 0.01), (0.5, 0.5), (0.99, 0.99), pressed=True)
        window.wait_text(".tugmap", "300 at 4.0")
        window.driver.get("about:blank")


def test_an_exported_page(window, tmp_path):
    square = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [0.5, 0.5]])
    table = pd.DataFrame(square, columns=["x", "y"]).assign(name=["sw", "se", "nw", "ne", "<b>middle</b>"])
    view = tm.watch(table, layout=square, features=["x", "y"], color=["#ff0000"] * 5, hover="name", names=None)
    window.driver.get(view.export(tmp_path / "map.html").as_uri())
    view.close()

    def middle_is_red():
        picture = window.pixels()
        red, green, _, alpha = picture[len(picture) // 2, picture.shape[1] // 2].tolist()
        return min(red, alpha) > 150 > green

    until(middle_is_red, "the middle point")
    window.pointer((0.5, 0.5))
    window.wait_text(".tm-tooltip", "<b>middle</b>")

    before = window.pixels()
    window.lose_context()
    window.press("Zoom out")
    window.wait_context()
    window.changed(before)
    until(middle_is_red, "the middle point, drawn by the new context")

    window.press("Select with a box")
    window.pointer((0.01, 0.01), (0.3, 0.5), (0.45, 0.99), pressed=True)
    window.wait_text(".tm-selection", "2 selected")
