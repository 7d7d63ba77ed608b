import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.analysis.neighbors import neighbors


@pytest.mark.parametrize("form", ["features", "distances", "graph"])
def test_a_stranded_row_has_torn_and_false_neighbours(form, run, table):
    X, Y = table.iloc[:, :5].to_numpy(), run.positions
    Y[0] = Y[-1] + 0.01
    data = {"features": X, "distances": cdist(X, X), "graph": kneighbors_graph(X, 10)}[form]
    given = tm.Run(data, layout=Y, metric={"distances": "precomputed", "graph": "graph"}.get(form))
    near = neighbors(given, 0)
    assert near.true.torn.all()
    assert near.on_map["false"].all()
    assert near.on_map.row.tolist() == np.argsort(cdist(Y[:1], Y)[0])[1:11].tolist()
    if form != "graph":
        assert near.true.distance.to_numpy() == pytest.approx(np.sort(cdist(X[:1], X)[0])[1:11], rel=1e-4)
    json.dumps(near.to_json(), allow_nan=False)


def test_a_faithful_map_has_neither():
    X = np.random.default_rng(0).random((200, 2))
    near = neighbors(tm.Run(X, layout=X), 3)
    assert near.true.shared.all()
    assert not (near.true.torn | near.on_map["false"]).any()


def test_a_hub_lists_the_neighbours_that_are_nearest_on_the_map():
    star = [(0, leaf) for leaf in range(1, 200)]
    run = tm.Run(star, metric="graph", steps=0)
    positions = np.column_stack([np.r_[0, np.arange(199, 0, -1)], np.zeros(200)])
    found = neighbors(run, 0, positions=positions)
    assert found.true.row.tolist() == list(range(199, 189, -1))
    assert not found.true.torn.any()
