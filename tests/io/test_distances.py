import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.metrics.pairwise import cosine_similarity, haversine_distances
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from tugmap.io.load import open_data
from tugmap.space.space import Neighbors

SCIPY_NAMES = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "canberra", "braycurtis"]


def counts(rng, n=140, width=12):
    return rng.poisson(1.5, (n, width)) * 1000.0


@pytest.mark.parametrize("metric", [*SCIPY_NAMES, "hamming", "jaccard", "dice", "rogerstanimoto", "yule"])
def test_distances_equal_scipy(metric, rng, space_of):
    X = counts(rng)
    compared = X if metric in (*SCIPY_NAMES, "hamming") else X > 0
    expected = cdist(compared, compared, metric)
    space = space_of(X, metric=metric)
    close = {"rtol": 1e-5, "atol": 1e-6}
    assert space.distances([0]).dtype == space.paired([0], [1]).dtype == np.float32
    assert_allclose(space.distances(range(140)) * space.unit, expected, **close)
    assert_allclose(space.distances([5, 2], [9, 0, 9]) * space.unit, expected[np.ix_([5, 2], [9, 0, 9])], **close)
    i, j = rng.integers(140, size=(2, 300))
    assert_allclose(space.paired(i, j) * space.unit, expected[i, j], **close)
    assert_allclose(space.distances([1], queries=space.project(X[7:9])) * space.unit, expected[8:9], **close)


def test_metrics_that_scipy_lacks(rng, distances_of):
    X = counts(rng, 20)
    roots = np.sqrt(X / X.sum(axis=1, keepdims=True))
    assert_allclose(distances_of(X, metric="hellinger"), cdist(roots, roots) / np.sqrt(2), atol=1e-3)
    assert_allclose(distances_of(X, metric="spearmanr"), 1 - spearmanr(X, axis=1).statistic, atol=1e-6)


def test_haversine_takes_degrees_and_gives_radians(rng, distances_of):
    places = rng.uniform([-90, -180], [90, 180], (50, 2))
    assert_allclose(distances_of(places, metric="haversine"), haversine_distances(np.radians(places)), atol=1e-4)


def test_round_off_in_precomputed_distances_is_clipped(rng, distances_of):
    D = 1 - cosine_similarity(np.repeat(rng.normal(size=(10, 5)), 2, axis=0))
    D[0, 1] = D[3, 3] = -1e-7
    before = D.copy()
    found = distances_of(D, metric="precomputed")
    assert found.min() == 0 == found.trace()
    assert_array_equal(found, found.T)
    assert_allclose(found, D, atol=2e-7)
    assert_array_equal(D, before)


@pytest.mark.parametrize("factor", [1e-40, 1, 1e40])
def test_square_condensed_and_triangular_distances_agree(factor, rng, distances_of):
    X = rng.normal(size=(12, 3)) * factor
    for given in (cdist(X, X), pdist(X), np.tril(cdist(X, X))):
        assert_allclose(distances_of(given, metric="precomputed"), cdist(X, X), rtol=1e-6)


def test_distances_that_differ_by_direction_are_averaged(distances_of):
    dataset = open_data(np.array([[0, 200], [100, 0]], np.uint8), metric="precomputed")
    assert "averaged" in dataset.notes[0]
    assert distances_of(dataset)[0, 1] == 150


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((3, 4)), "square"),
        (sparse.csr_array(np.ones((3, 4))), "square"),
        (np.ones(4), "fits no n"),
        ([[0, -0.5], [-0.5, 0]], "-0.5 at row 0, column 1"),
        (sparse.csr_array([[0, -0.5], [1, 0]]), "-0.5 at row 0, column 1"),
        ([[1, -0.2], [-0.2, 1]], "similarity"),
        (sparse.csr_array([[1, 0.2], [0.2, 1]]), "similarity"),
        ([[0, np.nan], [1, 0]], "NaN at row 0, column 1"),
        (sparse.csr_array((3, 3)), "no neighbours"),
    ],
)
def test_bad_distances_are_named(X, message):
    with pytest.raises(ValueError, match=message):
        open_data(X, metric="precomputed")


def test_labelled_distances_are_matched_by_name(rng, tmp_path, distances_of):
    X, names = rng.normal(size=(4, 2)), ["Oslo", "Bern", "Rome", "Riga"]
    D = cdist(X, X)
    frame = pd.DataFrame(D, names, names)
    frame.where(np.tril(np.ones((4, 4), bool), -1)).to_csv(tmp_path / "triangle.csv")
    with_column = frame.reset_index(names="city").assign(side=list("nssn"))
    for given in (frame, frame[names[::-1]], with_column, tmp_path / "triangle.csv"):
        for settings in ({}, {"metric": "precomputed"}):
            dataset = open_data(given, **settings)
            assert list(dataset.index) == names
            assert "Rome" in dataset.metadata.row(2).values()
            assert_allclose(distances_of(dataset), D, rtol=1e-6)
    assert_array_equal(open_data(frame).encode(frame[names[::-1]][:2]), D[:2])
    assert open_data(pdist(X), metric="precomputed", id=names).metadata.row(1) == {"id": "Bern"}


@pytest.mark.parametrize("include_self", [False, True])
def test_a_sparse_neighbour_graph_keeps_its_lists(include_self, rng, space_of):
    X = rng.normal(size=(60, 4))
    X[1] = X[0]  # a stored zero is a neighbour
    graph = kneighbors_graph(X, 5 + include_self, mode="distance", include_self=include_self)
    space = space_of(graph, metric="precomputed")
    distances, _ = NearestNeighbors(n_neighbors=5).fit(X).kneighbors()
    assert_allclose(space.given.distances * space.unit, distances, atol=1e-6)
    assert_allclose(np.take_along_axis(cdist(X, X), space.given.indices, 1), distances)
    assert space.given.indices[:2, 0].tolist() == [1, 0]
    assert not space.has_distances
    with pytest.raises(ValueError, match="needs distances between all rows"):
        space.distances([0])


def test_short_lists_are_filled_along_the_graph_and_lone_rows_parked(space_of):
    line = np.arange(40.0)[:, None] ** 1.1
    graph = kneighbors_graph(line, 3, mode="distance").toarray()
    graph[0, 2:] = 0
    dataset = open_data(sparse.csr_array(np.pad(graph, (1, 0))), metric="precomputed")
    space = space_of(dataset)
    assert dataset.usable.tolist() == list(range(1, 41))
    assert space.given.indices[0].tolist() == [1, 2, 3]
    assert_allclose(space.given.distances[0] * space.unit, line[1:4, 0], rtol=1e-6)


def test_neighbors_stand_in_for_their_data(rng, space_of):
    X = rng.normal(size=(30, 4)) * 1e6
    distances, indices = NearestNeighbors(n_neighbors=4).fit(X).kneighbors()
    with_self = NearestNeighbors(n_neighbors=5).fit(X).kneighbors(X)[::-1]
    for given in (Neighbors(indices, distances), Neighbors(*with_self), Neighbors(indices, distances, open_data(X))):
        space = space_of(given)
        assert_array_equal(space.given.indices, indices)
        assert_allclose(space.given.distances * space.unit, distances, rtol=1e-6)
        assert space.has_distances == (given.dataset is not None)
    with pytest.raises(ValueError, match="Row 0 lists the neighbour 30"):
        open_data(Neighbors(np.full((30, 1), 30), np.ones((30, 1))))
    with pytest.raises(ValueError, match="metric= does not apply"):
        open_data(Neighbors(indices, distances, open_data(X)), metric="cosine")


def test_the_neighbors_of_a_single_row(space_of):
    assert space_of(Neighbors(np.empty((1, 0), int), np.empty((1, 0)))).given.indices.shape == (1, 0)


@pytest.mark.parametrize("name", ["d.txt", "d.dist", "d.tsv"])
@pytest.mark.parametrize(
    "part", [lambda i: slice(i), lambda i: slice(i + 1), lambda i: slice(None), lambda i: slice(i + 1, None)]
)
def test_phylip(name, part, rng, tmp_path, distances_of):
    D, names = cdist(*[rng.normal(size=(5, 3))] * 2).round(4), ["ant", "bee", "Squir Monk", "Sample 4", "5"]
    rows = ("\t".join([names[i], *(f"{value:.4f}" for value in D[i, part(i)])]) for i in range(5))
    (tmp_path / name).write_text("   5\n" + "\n".join(rows) + "\n")
    assert list(open_data(tmp_path / name).index) == names
    assert_allclose(distances_of(tmp_path / name), D, rtol=1e-6)


def test_distances_whose_header_r_rewrote(rng, tmp_path, distances_of):
    D, names = cdist(*[rng.normal(size=(4, 2))] * 2), ["New York", "St. Louis", "Oslo", "3 Rivers"]
    frame = pd.DataFrame(D, names, ["New.York", "St..Louis", "Oslo", "X3.Rivers"])
    for given in (frame, frame.reset_index(names="city")):
        assert list(open_data(given).index) == names
        assert_allclose(distances_of(given), D, rtol=1e-6)


def test_inner_products_and_radians_are_refused(rng):
    X = rng.normal(size=(30, 4))
    indices = np.argsort(-X @ X.T, axis=1)[:, :5]
    with pytest.raises(ValueError, match="look like similarities"):
        open_data(Neighbors(indices, np.take_along_axis(X @ X.T, indices, 1)))
    with pytest.raises(ValueError, match="look like radians"):
        open_data(np.radians(rng.uniform([-90, -180], [90, 180], (30, 2))), metric="haversine")
