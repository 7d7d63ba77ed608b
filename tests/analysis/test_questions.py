import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.analysis.explain import explain
from tugmap.analysis.export import coloring
from tugmap.analysis.find import find
from tugmap.analysis.islands import islands
from tugmap.analysis.neighbors import neighbors
from tugmap.analysis.selection import annotate, remap

TOPICS = ["shuttle orbit rocket launch moon", "goal puck hockey skate rink"]


def posts():
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(topic.split(), 8)) for topic in TOPICS for _ in range(60)] + [""]


def test_find_agrees_with_a_plain_scan():
    rng = np.random.default_rng(0)
    words = ["Straße", "<b>x</b>", "a.b", "aab", "宇宙船", "Orbit", "orbital"]
    notes = [" ".join([*rng.choice(words, 2), str(i)]) for i in range(5000)]
    frame = pd.DataFrame({"x": rng.random(5000), "note": notes, "kind": rng.choice(["red", "blue", None], 5000)})
    run = tm.Run(frame.set_axis([f"id{i}" for i in range(5000)]))
    lines = [f"id{i} {note} {kind or ''}".casefold() for i, (note, kind) in enumerate(frame.values[:, 1:])]
    for query in ["STRASSE", "<b>", "a.b", "ab", "宇宙", "orbit red", "id499", "4999", "nothing", "none"]:
        expected = [i for i, line in enumerate(lines) if all(word in line for word in query.casefold().split())]
        assert sorted(find(run, query).rows) == expected
    assert find(run, "  ").count == find(run, "orbit", within="kind").count == 0
    assert "<b>x" not in find(run, "<b>x")._repr_html_()


def test_find_puts_exact_matches_first_and_sees_annotations(run, table):
    found = find(run, "cell2")
    assert (table.index[found.rows[0]], found.exact, found.count) == ("cell2", 1, 111)
    annotate(run, [5, 7], "Odd ones")
    assert find(run, "odd").rows.tolist() == [5, 7]
    with pytest.raises(ValueError, match="no ids"):
        find(tm.Run(np.eye(3)), "x")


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


def test_explain_also_compares_with_the_nearest_island(run, table):
    answer = explain(run, table.kind == "b")
    assert answer.nearest == "a"
    best = answer.against_nearest.iloc[0]
    a, b = (table.marker[table.kind == kind] for kind in "ab")
    assert best.feature == "marker"
    assert best.effect == pytest.approx((b.mean() - a.mean()) / np.sqrt((a.var() + b.var()) / 2))
    assert (best.inside, best.outside) == pytest.approx((b.mean(), a.mean()))
    assert explain(run, table.kind == "c").against_rest.feature[0] == "shared"
    assert run.dataset.metadata.resolve(best.feature).kind == "number"


def test_islands_are_found_named_and_renamed(run, table):
    found = islands(run)
    assert adjusted_rand_score(table.kind, found.codes) == 1
    assert found.names == ["a", "b", "c"]
    found.rename("b", "T cells")
    assert islands(run).names == ["a", "T cells", "c"]
    found.keep()
    assert run.dataset.metadata.row(0, "annotation") == {"annotation": "a"}


def test_one_cloud_is_one_island_and_a_large_map_is_sampled():
    X = np.random.default_rng(0).standard_normal((30_000, 2))
    assert len(islands(tm.Run(X[:2000], layout=X[:2000]))) == 1
    X[:9000] += 10
    assert islands(tm.Run(X, layout=X)).sizes.tolist() == [21_000, 9000]


def test_means_are_in_the_datas_own_units(table):
    table["w"] = table.w * 1000 + 1e9
    found = islands(tm.Run(table).start().wait())
    expected = table.iloc[:, :5].groupby(found.codes).mean().to_numpy()
    assert found.means().to_numpy() == pytest.approx(expected)
    assert found.mean_images((1, 5)).shape == (len(found), 1, 5)


def test_texts_are_named_and_explained_by_their_words():
    run = tm.Run(posts()).start().wait()
    found = islands(run)
    assert found.codes[-1] == -1
    assert set(found.names[found.codes[0]].split(", ")) <= set(TOPICS[0].split())
    effects = explain(run, range(60)).against_rest
    assert set(effects.feature[effects.effect > 0]) == set(TOPICS[0].split())
    with pytest.raises(ValueError, match="no defined distances"):
        neighbors(run, 120)


def test_colourings(run):
    for name in ("recall", "trustworthiness"):
        assert coloring(run, name).values.mean() == pytest.approx(tm.score(run)[name], abs=1e-5)
    X = np.random.default_rng(0).random((4000, 2)) * 2
    assert np.median(coloring(tm.Run(X, layout=X), "density").values) == pytest.approx(3, abs=0.05)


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
def test_every_input_can_be_remapped(form, table):
    X = table.iloc[:, :5].to_numpy()
    run = {
        "array": lambda: tm.Run(X, init=X[:, :2]),
        "wide": lambda: tm.Run(X @ np.random.default_rng(0).standard_normal((5, 200))),
        "texts": lambda: tm.Run(posts()[:60] * 2 + posts()[60:120] * 3),
        "distances": lambda: tm.Run(cdist(X, X), metric="precomputed"),
        "graph": lambda: tm.Run(kneighbors_graph(X, 10), metric="graph"),
        "lists": lambda: tm.Run(kneighbors_graph(X, 10, mode="distance"), metric="precomputed"),
        "neighbors": lambda: tm.Run(tm.neighbors(X)),
    }[form]()
    part = remap(run, range(60, 200)).start().wait()
    assert part.dataset.index.tolist() == list(range(60, 200))
    assert tm.score(part, labels=np.arange(60, 200) < 120, only=["accuracy"])["accuracy"] > 0.9


def test_a_small_stranded_clump_is_an_island():
    X = np.random.default_rng(0).random((400, 2))
    X[:8] = X[:8] / 20 + 3
    assert islands(tm.Run(X, layout=X)).sizes.tolist() == [392, 8]


def test_find_reads_ids_of_any_type_and_a_column_called_id(table):
    assert find(tm.Run(table.assign(key=np.arange(300) + 7000), id="key"), "7012").rows.tolist() == [12]
    assert find(tm.Run(table.reset_index(names="id")), table.index[4]).rows[0] == 4


def test_a_hub_lists_the_neighbours_that_are_nearest_on_the_map():
    star = [(0, leaf) for leaf in range(1, 200)]
    run = tm.Run(star, metric="graph", steps=0)
    positions = np.column_stack([np.r_[0, np.arange(199, 0, -1)], np.zeros(200)])
    found = neighbors(run, 0, positions=positions)
    assert found.true.row.tolist() == list(range(199, 189, -1))
    assert not found.true.torn.any()
