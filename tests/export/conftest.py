import numpy as np
import pytest

import tugmap as tm


@pytest.fixture(scope="session")
def blobs():
    labels = np.arange(300) % 3
    return np.random.default_rng(0).normal(size=(300, 8)) + 6 * np.eye(8)[labels], labels


@pytest.fixture
def opened():
    views = []
    yield lambda view: views.append(view) or view
    for view in views:
        view.close()


@pytest.fixture
def watch(opened):
    return lambda *arguments, **keywords: opened(tm.watch(*arguments, **keywords))


@pytest.fixture
def compare(opened):
    return lambda *arguments, **keywords: opened(tm.compare(*arguments, **keywords))
