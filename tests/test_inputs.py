"""Every kind of input that users bring, through every method and through the scores."""

import pickle

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import cosine_similarity, haversine_distances
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.methods.registry import METHODS


def R(n, d, seed=0):
    return np.random.default_rng(seed).standard_normal((n, d))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


GROUPS = np.repeat(np.arange(3), 30)
X = R(90, 5) + 8 * np.eye(5)[GROUPS]
WHOLE = np.clip(np.rint(X * 20 + 60), 0, 255)
TABLE = pd.DataFrame(X, columns=["alpha", "beta", "gamma", "delta", "omega"], index=np.argsort(R(90, 1).ravel()))
TOPICS = ["shuttle orbit rocket launch moon", "goal puck hockey skate rink", "bread flour yeast oven dough"]
TEXTS = [" ".join(np.random.default_rng(i).choice(TOPICS[group].split(), 9)) for i, group in enumerate(GROUPS)]
WIDE = sparse.random_array((200, 10**6), density=1e-5, rng=0)
PRECOMPUTED = {"metric": "precomputed"}

AWKWARD = {
    "duplicates": (np.repeat(R(4, 5), 50, 0), {}),
    "many copies among clusters": (np.vstack([X, np.repeat(X[:1], 400, 0)]), {}),
    "one row": (R(1, 4), {}),
    "two rows": (R(2, 4), {}),
    "three rows": (R(3, 4), {}),
    "few wide rows": (R(8, 300), {}),
    "no extent": (np.ones((50, 3)), {}),
    "one column": (R(50, 1), {}),
    "groups far apart": (X + 1e6 * (GROUPS == 0)[:, None], {}),
    "far outlier": (np.vstack([X, np.full(5, 1e6)]), {}),
    "ties": (np.eye(30), {}),
    "sparse": (WIDE.tocsr(), {}),
    "cosine round-off": (1 - cosine_similarity(X) - 1e-7 * np.eye(90), PRECOMPUTED),
}
GROUPED = {
    "tiny": (X * 1e-30, {}),
    "huge": (X * 1e30, {}),
    "offset": (X + 1e9, {}),
    "distances": (cdist(X, X), PRECOMPUTED),
    "condensed": (pdist(X), PRECOMPUTED),
    "neighbours with their data": (tm.neighbors(X), {}),
    "ids and units": (TABLE.assign(geonameid=R(90, 1).ravel().argsort() * 977, omega=TABLE.omega * 1e6), {}),
    "empty cells": (TABLE.assign(delta=TABLE.delta.mask(TABLE.omega > 1)), {}),
    "texts": (TEXTS, {}),
}
GRAPHS = {
    "neighbour graph": (kneighbors_graph(X, 10, mode="distance"), PRECOMPUTED),
    "weighted graph": (kneighbors_graph(X, 10), {"metric": "graph"}),
    "edge list": (np.argwhere(kneighbors_graph(X, 10).toarray()), {"metric": "graph"}),
    "networkx with a lone node": (nx.disjoint_union(nx.caveman_graph(3, 30), nx.empty_graph(1)), {}),
}
SAME = {  # as this float64 array
    "uint8": (WHOLE.astype(np.uint8), WHOLE),
    "bool": (X > 0, (X > 0).astype(float)),
    "float16": (WHOLE.astype(np.float16), WHOLE),
    "Fortran": (np.asfortranarray(X), X),
    "strided": (np.repeat(X, 2, axis=1)[:, ::2], X),
    "read-only": (read_only(X), X),
    "lists": (X.tolist(), X),
    "constant columns": (np.column_stack([X, np.full(90, 7.0)]), X),
    "shuffled index": (TABLE, X),
    "integer column names": (pd.DataFrame(X), X),
    "nullable": (TABLE.astype("Float64"), X),
    "polars": (pl.from_pandas(TABLE), X),
    "AnnData's components": (anndata.AnnData(R(90, 7), obsm={"X_pca": X}), X),
}
BAD = {
    "no rows": (np.empty((0, 3)), {}, "no rows"),
    "NaN": (np.where(X[4, 2] == X, np.nan, X), {}, "row 4, column 2"),
    "inf": (np.where(X[4, 2] == X, np.inf, X), {}, "row 4, column 2"),
    "negative distance": (cdist(X, X) * np.where(np.eye(90, k=1), -1, 1), PRECOMPUTED, "negative"),
    "not square": (np.abs(X), PRECOMPUTED, "square"),
    "similarities": (cosine_similarity(X), PRECOMPUTED, "similarity"),
    "not degrees": (X[:, :2] * 100, {"metric": "haversine"}, "degrees"),
}

every_method = pytest.mark.parametrize("method", METHODS)


def quick(method):
    return {"method": method, **({"steps": 40} if METHODS[method].iterative else {})}


def embed(data, method, **settings):
    Y = tm.embed(data, progress=False, **quick(method), **settings)
    assert Y.dtype == np.float32
    assert np.isfinite(Y).all()
    return Y


def accuracy(Y):
    """Of the nearest neighbour on the map, by plain distances."""
    distances = cdist(Y[:90], Y[:90]) + np.diag(np.full(90, np.inf))
    return np.mean(GROUPS[distances.argmin(axis=1)] == GROUPS)


@every_method
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_a_finite_map(case, method):
    data, settings = AWKWARD[case]
    if settings and METHODS[method].needs == "points":
        with pytest.raises(ValueError, match="needs the rows' features"):
            embed(data, method, **settings)
    else:
        assert embed(data, method, **settings).shape == (data.shape[0], 2)


@every_method
@pytest.mark.parametrize("case", [*GROUPED, *GRAPHS])
def test_groups_stay_apart_or_the_method_refuses(case, method):
    data, settings = (GROUPED | GRAPHS)[case]
    needs = METHODS[method].needs
    if (case in GRAPHS and needs != "graph") or (settings and needs == "points"):
        with pytest.raises(ValueError, match="needs"):
            embed(data, method, **settings)
    else:
        assert accuracy(embed(data, method, **settings).astype(float)) > 0.85


@every_method
@pytest.mark.parametrize("case", SAME)
def test_the_form_changes_nothing(case, method):
    data, plain = SAME[case]
    before = pickle.dumps(data)
    assert np.array_equal(embed(data, method), embed(plain, method))
    assert not isinstance(data, np.ndarray | list) or pickle.dumps(data) == before


@every_method
@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_refused_at_once(case, method):
    data, settings, message = BAD[case]
    with pytest.raises(ValueError, match=message):
        tm.Run(data, method=method, **settings)


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if "init" in method.uses])
def test_a_start_is_checked_and_may_have_a_far_point(method):
    start = R(90, 2)
    start[4, 1] = np.nan
    with pytest.raises(ValueError, match="row 4, column 1"):
        tm.Run(X, method=method, init=start)
    start[4, 1] = 1e6
    assert embed(X, method, init=start).shape == (90, 2)


@every_method
def test_sparse_formats_agree(method):
    small = sparse.coo_array(X * (X > 1))
    maps = [embed(small.asformat(form), method) for form in ("csr", "csc", "coo")]
    assert np.array_equal(maps[0], maps[1])
    assert np.array_equal(maps[0], maps[2])


@every_method
@pytest.mark.parametrize("form", ["zero row", "empty text"])
def test_a_row_with_no_distances_is_parked(form, method):
    data, without = (np.insert(X, 9, 0, axis=0), X) if form == "zero row" else ([*TEXTS[:9], "", *TEXTS[9:]], TEXTS)
    run = tm.Run(data, metric="cosine", **quick(method)).start().wait()
    assert run.parked.tolist() == [9]
    assert np.isfinite(run.positions).all()
    assert "parked" in run.notes[-1]
    rest = tm.score(without, np.delete(run.positions, 9, axis=0), metric="cosine", only=["recall"])
    assert tm.score(run, only=["recall"])["recall"] == pytest.approx(rest["recall"], abs=0.03)


@every_method
def test_seeds_threads_and_pickles_change_nothing(method):
    Y = embed(X, method, threads=1)
    runs = [tm.Run(X, threads=4, **quick(method)).start() for _ in range(2)]
    runs.append(pickle.loads(pickle.dumps(tm.Run(X, **quick(method)).step(17))).start())
    assert all(np.array_equal(run.wait().positions, Y) for run in runs)


@every_method
@pytest.mark.parametrize("data", [X, TABLE.assign(omega=TABLE.omega * 1e6), TEXTS], ids=["array", "table", "texts"])
def test_new_rows_do_not_depend_on_their_batch(data, method):
    run = tm.Run(data, **quick(method)).start().wait()
    before = run.positions
    if not (run.method.iterative or method == "pca") and run.plan.place is None:
        with pytest.raises(ValueError, match="cannot place"):
            run.place(data[:1])
        return
    placed = run.place(data)
    assert run.place(data[:1]) == pytest.approx(placed[:1], abs=1e-3 * float(np.ptp(before)))
    assert np.mean(GROUPS[cdist(placed, before).argmin(axis=1)] == GROUPS) > 0.85
    assert np.array_equal(run.positions, before)
    with pytest.raises(ValueError, match=r"column|texts"):
        run.place(X[:, :3])


@every_method
def test_haversine_takes_degrees(method):
    places = np.array([[0, 180], [89, 0], [-30, 20]])[GROUPS] + R(90, 2) * [0.2, 3]
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    Y = embed(places, method, metric="haversine")
    assert accuracy(Y) > 0.85
    exact = tm.score(haversine_distances(np.radians(places)), Y, only=["recall"], **PRECOMPUTED)
    assert tm.score(places, Y, only=["recall"], metric="haversine")["recall"] == pytest.approx(
        exact["recall"], abs=0.01
    )


@pytest.mark.parametrize("case", [*AWKWARD, *GROUPED, *GRAPHS])
def test_scores_are_finite_or_say_why_not(case):
    data, settings = (AWKWARD | GROUPED | GRAPHS)[case]
    scores = tm.score(data, embed(data, "tsne", **settings), **settings)
    assert all(np.isfinite(value) or (np.isnan(value) and scores.notes) for value in scores.values())
    assert case == "one row" or 0 <= scores["recall"] <= 1


@pytest.mark.parametrize("case", [*SAME, "tiny", "huge", "offset", "distances", "condensed"])
def test_scores_do_not_depend_on_form_or_scale(case):
    data, plain, settings = (*SAME[case], {}) if case in SAME else (GROUPED[case][0], X, GROUPED[case][1])
    names = ["recall", "trustworthiness", "cpd"]
    expected = dict(tm.score(plain, X[:, :2], only=names))
    assert dict(tm.score(data, X[:, :2], only=names, **settings)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("case", BAD)
def test_scores_refuse_bad_input(case):
    data, settings, message = BAD[case]
    with pytest.raises(ValueError, match=message):
        tm.score(data, X[:, :2], **settings)


def test_labels_align_by_index():
    labels = pd.Series(GROUPS, index=TABLE.index).sort_index()
    assert tm.score(TABLE, X[:, :2], labels)["accuracy"] == tm.score(X, X[:, :2], GROUPS)["accuracy"] > 0.95
