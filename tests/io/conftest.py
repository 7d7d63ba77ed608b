import numpy as np
import pytest

from tugmap.data.space import build_space
from tugmap.io.load import open_data
from tugmap.runtime.job import Job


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
