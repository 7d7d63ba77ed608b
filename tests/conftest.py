import threading
import time

import numpy as np
import pytest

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
