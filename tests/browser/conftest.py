import pytest

from .lab import open_lab

PRELUDE = """
import math, threading, time
import ipywidgets, numpy as np
import tugmap as tm

y = np.arange(600) % 3
X = np.random.default_rng(0).normal(size=(600, 8)) + 6 * np.eye(8)[y]
square = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [0.5, 0.5]])
names = ["<b>x</b>", "east", "north", "far", "middle"]
FOREVER = 10**7
"""


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="package")
def shared_notebook(lab):
    notebook = lab.new_notebook()
    notebook.run(PRELUDE)
    return notebook


@pytest.fixture
def notebook(shared_notebook):
    """An empty notebook whose kernel has run PRELUDE. Tests share the page and the kernel, which are slow to start."""
    shared_notebook.clear()
    shared_notebook.page.mouse.move(0, 0)
    shared_notebook.errors.clear()
    yield shared_notebook
    assert not shared_notebook.errors


@pytest.fixture
def own_notebook(lab):
    """Opens notebooks with a page and a kernel of their own, for tests that spoil them."""
    opened = []

    def open_one(**options):
        opened.append(lab.new_notebook(**options))
        opened[-1].run(PRELUDE)
        return opened[-1]

    yield open_one
    for notebook in opened:
        notebook.close()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "lab" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
