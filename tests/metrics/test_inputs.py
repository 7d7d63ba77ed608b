from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.metrics.api import SCORERS
from tugmap.runtime.job import Job

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

X = np.random.default_rng(0).normal(size=(120, 5))
Y = X[:, :2]
LABELS = np.digitize(X[:, 0] + X[:, 2], [-1, 0, 1])


def same(scores, expected, tolerance=1e-5):
    return dict(scores) == pytest.approx(dict(expected), abs=tolerance)


def test_scores_are_a_mapping_that_shows_as_a_table():
    scores = tm.score(X, Y)
    assert list(scores) == ["recall", "trustworthiness", "continuity", "rnx_area", "cpd", "stress"]
    assert list(tm.score(X, Y, LABELS))[6:] == ["accuracy", "class_recall", "wholeness"]
    for shown in (repr(scores), scores._repr_html_()):
        assert all(name in shown and f"{value:.3f}" in shown for name, value in scores.items())
        assert "5 columns, euclidean" in shown
    with pytest.raises(KeyError, match="'kl' was not computed"):
        scores["kl"]


def test_the_reduced_space_is_named():
    assert "50 PCs" in tm.score(np.random.default_rng(0).normal(size=(120, 150)), Y, reduce=50).space


def test_labels_may_be_a_column_which_is_then_no_feature_and_text_stays_text():
    table = pd.DataFrame(X, columns=list("abcde")).assign(**{"kind": 100 * LABELS, "<b>x</b>": "word"})
    scores = tm.score(table, Y, "kind", scale=False)
    assert same(scores, tm.score(X, Y, LABELS))
    assert "<b>x</b>" in repr(scores)
    assert "<b>" not in scores._repr_html_()


def test_labels_and_maps_align_by_index():
    table = pd.DataFrame(X, index=np.arange(120)[::-1])
    labels, layout = pd.Series(LABELS, table.index).sort_index(), pd.DataFrame(Y, table.index).sort_index()
    assert same(tm.score(table, layout, labels, scale=False), tm.score(X, Y, LABELS))


def test_a_map_may_be_two_columns():
    table = pd.DataFrame(X, columns=list("abcde")).assign(across=Y[:, 0], up=Y[:, 1])
    assert same(tm.score(table, ("across", "up"), features=list("abcde"), scale=False), tm.score(X, Y))


@pytest.mark.parametrize(("other", "message"), [(Y[:9], "120 and 9"), (X, "shape"), (Y * np.inf, "row 0")])
def test_maps_that_cannot_be_compared(other, message):
    with pytest.raises(ValueError, match=message):
        tm.metrics.distance_correlation(Y, other)


@pytest.mark.parametrize("layout", [Y.tolist(), pd.DataFrame(Y), SimpleNamespace(positions=Y), Y * 1e-20, Y + 1e6])
def test_forms_of_a_map(layout):
    assert same(tm.score(X, layout), tm.score(X, Y))


@pytest.mark.parametrize(
    ("data", "settings"),
    [(X * 1e30, {}), (X + 1e6, {}), (sparse.csr_array(X), {}), (squareform(pdist(X)), {"metric": "precomputed"})],
)
def test_forms_of_data(data, settings):
    assert same(tm.score(data, Y, LABELS, **settings), tm.score(X, Y, LABELS))


def test_a_run_is_scored_in_its_own_space():
    run = tm.Run(X, layout=Y, metric="cosine").start().wait()
    assert same(tm.score(run), tm.score(X, Y, metric="cosine"))
    assert same(tm.score(X, run), tm.score(X, Y))


@pytest.mark.parametrize("n", [1, 2, 3, 4, 11])
def test_a_perfect_map_of_few_rows(n):
    scores = tm.score(Y[:n], Y[:n], LABELS[:n], only=list(SCORERS))
    for name in ("recall", "trustworthiness", "continuity", "rnx_area", "cpd"):
        if n >= (2 if name == "recall" else 3):
            assert scores[name] == pytest.approx(1)
            np.testing.assert_allclose(tm.metrics.per_point(name, Y[:n], Y[:n]), 1, atol=1e-6)
        else:
            assert np.isnan(scores[name])
            assert name in " ".join(scores.notes)
    assert np.isnan(tm.metrics.RecallProbe(DatasetCache.of(Y[:n]), Job())(Y[:n])) == (n == 1)


def test_a_perfect_map_of_duplicates():
    copies = np.repeat(Y[:4], 50, axis=0)
    scores = tm.score(copies, copies)
    assert same(scores, {name: float(name != "stress") for name in scores}, 1e-3)


def test_a_collapsed_map_scores_as_chance():
    scores = tm.score(X, np.zeros((120, 2)))
    assert scores["recall"] < 0.15
    assert scores["trustworthiness"] == pytest.approx(0.53, abs=0.06)
    assert scores["continuity"] == pytest.approx(0.53, abs=0.06)
    assert scores["stress"] == 1
    assert np.isnan(scores["cpd"])


def test_data_without_extent():
    scores = tm.score(np.ones((120, 3)), Y, LABELS)
    assert [name for name, value in scores.items() if np.isnan(value)] == ["cpd", "stress"]


def test_rows_without_a_label_neither_vote_nor_count():
    known = np.arange(120) % 3 > 0
    labels = [f"class {label}" if has else None for label, has in zip(LABELS, known, strict=True)]
    only = ["accuracy", "class_recall", "wholeness"]
    scores = tm.score(X, Y, labels, only=only)
    assert same(scores, tm.score(X[known], Y[known], LABELS[known], only=only))
    assert "40 of 120" in scores.notes[-1]
    np.testing.assert_array_equal(np.isnan(tm.metrics.per_point("accuracy", X, Y, labels)), ~known)
    assert np.isnan(list(tm.score(X, Y, [None] * 120, only=only).values())).all()


def test_rows_without_distances_are_left_out():
    data, layout = X.copy(), Y.copy()
    data[[3, 50]], layout[[3, 50]] = 0, 99
    rest = data.any(axis=1)
    scores = tm.score(data, layout, LABELS, metric="cosine")
    assert same(scores, tm.score(X[rest], Y[rest], LABELS[rest], metric="cosine"))
    assert "2 of 120" in repr(scores)
    np.testing.assert_array_equal(np.isnan(tm.metrics.per_point("recall", data, layout, metric="cosine")), ~rest)
    assert tm.metrics.RecallProbe(DatasetCache.of(data, metric="cosine"), Job())(layout) == pytest.approx(
        scores["recall"]
    )


def test_a_bare_neighbour_list_has_recall_and_no_cpd():
    from sklearn.neighbors import kneighbors_graph

    lists = kneighbors_graph(X, 6, mode="distance")
    scores = tm.score(lists, Y, LABELS, metric="precomputed")
    assert scores["recall"] == pytest.approx(tm.metrics.recall(X, Y, k=6))
    assert [name for name, value in scores.items() if not np.isnan(value)] == ["recall", "accuracy", "wholeness"]
    with pytest.raises(ValueError, match=r"No cpd.*no distances"):
        tm.metrics.cpd(lists, Y, metric="precomputed")


def test_recall_of_a_graph_counts_a_nodes_strongest_edges():
    import networkx as nx

    line = np.column_stack([np.arange(30.0), np.zeros(30)])
    graph = nx.path_graph(30)
    assert tm.metrics.recall(graph, line, k=4) == 1
    graph.add_edge(0, 29, weight=0.5)
    np.testing.assert_array_equal(tm.metrics.per_point("recall", graph, line, k=2), [0.5, *[1] * 28, 0.5])
    assert tm.metrics.recall(graph, line, k=1) == 1  # the weak edge is left out, and either tied edge counts


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X,), {}, "needs a map"),
        ((X, Y[:-1]), {}, r"\(120, 2\).*not \(119, 2\)"),
        ((X, X), {}, r"not \(120, 5\)"),
        ((X, "map"), {}, "stored map"),
        ((X, np.where(np.arange(120)[:, None] == 7, np.nan, Y)), {}, "row 7, column 0"),
        ((X, Y, X[:, 0]), {}, "fractions"),
        ((X, Y, LABELS[:5]), {}, "120 rows"),
        ((X, Y), {"only": ["recal"]}, "no score called 'recal'"),
        ((X, Y), {"only": ["accuracy"]}, "needs labels"),
        ((X, Y), {"k": 0}, "k must be"),
        ((X, Y), {"sample": 5}, "at least 100"),
        ((X, Y), {"dof": 0}, "dof must be"),
        ((X, Y), {"sampel": 500}, "Did you mean 'sample'"),
        ((DatasetCache.of(X), Y), {"metric": "cosine"}, "read already"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        tm.score(*arguments, **options)


def test_the_columns_of_a_map_are_no_part_of_its_data():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)), columns=["a", "b", "c", "u", "v"])
    assert tm.metrics.cpd(table, ["u", "v"]) == tm.metrics.cpd(table[["a", "b", "c"]], table[["u", "v"]])


def test_the_divergence_of_a_run_is_its_own_loss():
    X = np.random.default_rng(0).normal(size=(60, 5))
    run = tm.Run(X, perplexity=5, dof=0.5).step(20)
    assert tm.metrics.kl(run) == tm.metrics.kl(X, run.positions, perplexity=5, dof=0.5)
    assert tm.metrics.kl(run, n_neighbors=7) == tm.metrics.kl(X, run.positions, n_neighbors=7, dof=0.5)


def test_a_run_is_scored_when_it_has_ended_or_was_paused(blobs):
    X, _ = blobs
    final = tm.score(X, tm.embed(X), only="recall")
    assert tm.score(tm.Run(X).start(), only="recall") == final
    assert tm.score(X, tm.Run(X), only="recall") == final
    paused = tm.Run(X).step(5)
    assert tm.score(paused, only="recall") != final
    assert paused.iteration == 5
    tm.score(paused.rewind(0), only="recall")
    assert paused.iteration == 0
