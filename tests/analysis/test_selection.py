import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.analysis.find import find
from tugmap.analysis.selection import annotate, remap


def test_a_sub_map_keeps_ids_settings_and_annotations(table):
    run = tm.Run(table, dof=0.7)
    annotate(run, [130], "first")
    part = remap(run, table.kind.iloc[::-1] != "a")
    inner = remap(part, range(5, 50), method="pca")
    assert part.settings.dof == 0.7
    assert part.dataset.parent_rows.tolist() == list(range(120, 300))
    assert inner.dataset.index.equals(table.index[125:170])
    assert inner.dataset.metadata.row(5, "annotation") == {"annotation": "first"}
    annotate(inner, [0], "second")
    assert find(run, "second").rows.tolist() == [125]
    annotate(run, [125, 130], None)
    assert "annotation" not in inner.dataset.metadata.names()


@pytest.mark.parametrize("form", ["array", "wide", "texts", "distances", "graph", "lists", "neighbors"])
def test_every_input_can_be_remapped(form, table, posts):
    X = table.iloc[:, :5].to_numpy()
    run = {
        "array": lambda: tm.Run(X, init=X[:, :2]),
        "wide": lambda: tm.Run(X @ np.random.default_rng(0).standard_normal((5, 200))),
        "texts": lambda: tm.Run(posts[:60] * 2 + posts[60:120] * 3),
        "distances": lambda: tm.Run(cdist(X, X), metric="precomputed"),
        "graph": lambda: tm.Run(kneighbors_graph(X, 10), metric="graph"),
        "lists": lambda: tm.Run(kneighbors_graph(X, 10, mode="distance"), metric="precomputed"),
        "neighbors": lambda: tm.Run(tm.neighbors(X)),
    }[form]()
    part = remap(run, range(60, 200)).start().wait()
    assert part.dataset.index.tolist() == list(range(60, 200))
    assert tm.score(part, labels=np.arange(60, 200) < 120, only=["accuracy"])["accuracy"] > 0.9
