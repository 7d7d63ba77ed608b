import threading
import time

import numpy as np
import pytest

from tugmap.data.space import build_space
from tugmap.io.load import open_data
from tugmap.runtime.job import Job

_WORKERS = {f"tugmap {name}" for name in ("frames", "scores", "preview", "colours", "overlays", "side panel")}


@pytest.fixture
def blobs():
    labels = np.arange(300) % 3
    return np.random.default_rng(0).normal(size=(300, 8)) + 6 * np.eye(8)[labels], labels


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait


@pytest.fixture
def closing(until):
    """`closing(view)` gives the view back. After the test it is closed, and its threads must end."""
    views = []
    yield lambda view: views.append(view) or view
    for view in views:
        view.close()
    until(lambda: not _WORKERS & {thread.name for thread in threading.enumerate()})


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def space_of():
    return lambda X, threads=1, **settings: build_space(open_data(X, **settings), Job(threads))


@pytest.fixture
def distances_of(space_of):
    """All distances between the usable rows, in the user's units."""

    def distances(X, **settings):
        space = space_of(X, **settings)
        return space.distances(range(space.n)).astype(np.float64) * space.unit

    return distances
