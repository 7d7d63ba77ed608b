import numpy as np
import pandas as pd
import pytest

import tugmap as tm


@pytest.fixture
def table():
    """Three groups under a shuffled index. `shared` parts a and b from c, and only `marker` parts a from b."""
    rng = np.random.default_rng(0)
    kind = np.repeat(["a", "b", "c"], [120, 100, 80])
    frame = pd.DataFrame(rng.standard_normal((300, 5)), columns=["shared", "marker", "u", "v", "w"])
    frame["shared"] += 14 * (kind != "c")
    frame["marker"] += 8 * (kind == "b")
    frame["kind"] = kind
    return frame.set_axis(pd.Index([f"cell{i}" for i in rng.permutation(300)], name="cell"))


@pytest.fixture
def run(table):
    return tm.Run(table).start().wait()


@pytest.fixture
def posts():
    """Sixty texts on each of two topics, and an empty one."""
    rng, topics = np.random.default_rng(0), ["shuttle orbit rocket launch moon", "goal puck hockey skate rink"]
    return [" ".join(rng.choice(topic.split(), 8)) for topic in topics for _ in range(60)] + [""]
