import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler

from tugmap.io.load import encode_rows, open_data


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("names", ["V{}", "X{}", "{}", "column {}", "kind{0}of{0}"])
@pytest.mark.parametrize(
    "spreads", [[3e4, 2e4, 9e4, 12, 1], [14, 2.6, 1.2, 1, 0.9], [1000, 1, 1], np.geomspace(1, 100, 20), [1] * 20 + [15]]
)
def test_different_units_get_an_equal_say_whatever_they_are_called(names, spreads, rng):
    X = rng.normal(size=(300, len(spreads))) * spreads
    frame = pd.DataFrame(X, columns=[names.format(place) for place in range(len(spreads))])
    assert_allclose(open_data(frame).matrix, StandardScaler().fit_transform(X))


def test_components_embeddings_coordinates_and_shares_keep_their_scale_unnamed(rng, tmp_path):
    digits, cancer = load_digits().data, load_breast_cancer().data
    embedding = rng.normal(size=(200, 96)) * np.r_[8, rng.uniform(0.5, 1.5, 95)]
    for X in (
        PCA(4).fit_transform(cancer),
        PCA(30).fit_transform(digits)[::3],
        embedding,
        rng.normal(size=(200, 5)) + 12 * np.eye(5)[np.arange(200) % 3],
        rng.normal(size=(200, 3)) * [30, 100, 90] + 500,
        rng.dirichlet([20, 5, 1, 0.2], 200),
        np.log1p(rng.poisson(rng.uniform(0.05, 2, 40), (200, 40))),
    ):
        np.savetxt(tmp_path / "X.txt", X)
        assert_array_equal(open_data(tmp_path / "X.txt").matrix, X)
    assert_allclose(open_data(pd.DataFrame(cancer)).matrix, StandardScaler().fit_transform(cancer))


@pytest.mark.parametrize(("centre", "marker"), [(1500, -9999), (1000, -999), (40, -99)])
def test_markers_for_missing_values_are_refused(centre, marker, rng):
    frame = pd.DataFrame({"a": np.r_[marker, rng.normal(centre, centre / 10, 50)], "b": rng.normal(size=51)})
    with pytest.raises(ValueError, match=f"'a' holds {marker}"):
        open_data(frame)
    assert open_data(frame.assign(a=np.linspace(marker, -marker, 51))).n == 51


def test_weights_multiply_standardised_columns(rng):
    frame = pd.DataFrame(rng.normal(size=(50, 3)) * [1, 1000, 1], columns=list("abc"))
    dataset = open_data(frame, features={"a": 100, "b": 1, "c": 0})
    assert_allclose(dataset.matrix, StandardScaler().fit_transform(frame[["a", "b"]]) * [100, 1])
    assert_allclose(open_data(frame, features={"a": 2, "b": 1}, scale=False).matrix, frame[["a", "b"]] * [2, 1])


def test_categories_count_without_cutting_the_neighbour_graph(rng):
    frame = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["mass", "length"])
    frame = frame.assign(**{name: rng.choice(list("abc"), 1500) for name in ("sex", "site", "diet")})

    def graph(weight):
        weights = {"mass": 1, "length": 1, "sex": weight, "site": weight, "diet": weight}
        return kneighbors_graph(open_data(frame, features=weights).matrix, 10)

    alike = [np.mean(frame.sex.values[graph(weight).indices] == frame.sex.repeat(10)) for weight in (0.01, 0.5, 1, 20)]
    assert alike == sorted(alike)
    assert (alike[0] < 0.4, alike[2] > 0.55, alike[3]) == (True, True, 1)
    assert connected_components(graph(1))[0] == 1


def test_categories_and_dates_of_new_rows(rng):
    days = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, 30), "D")
    frame = pd.DataFrame({"mass": rng.normal(size=30), "sex": ["f", "m", None] * 10, "seen": days})
    dataset = open_data(frame, features={"mass": 1, "sex": 0.3, "seen": 0.5})
    assert dataset.feature_names == ["mass", "seen", "sex=f", "sex=m"]
    assert dataset.metadata.resolve("sex=m").values[:3].tolist() == [0, 1, 0]
    assert_allclose(dataset.matrix[:, 1], 0.5 * StandardScaler().fit_transform(days.asi8[:, None])[:, 0])
    assert_allclose(dataset.encode(frame.assign(seen=days.strftime("%Y-%m-%d"))[1:2]), dataset.matrix[1:2])
    assert dataset.encode(frame[:1].assign(sex="other"))[0, 2:].tolist() == [0, 0]
    with pytest.raises(ValueError, match="days and months"):
        open_data(frame.assign(seen=days.strftime("%d/%m/%Y")), features=["mass", "seen"])


def test_counts_with_genes_as_rows(rng, tmp_path):
    counts = rng.poisson(rng.uniform(1, 9, (12, 1)), (12, 8))
    expected = np.log1p(np.median(counts.sum(axis=1)) * counts / counts.sum(axis=1, keepdims=True))
    genes, samples = [*"abcdef", "R-7 group", "ID2"], [f"s{number}" for number in range(12)]
    frame = pd.DataFrame(counts.T, genes, samples)
    frame.rename_axis("gene").assign(about="text", length=900).to_csv(tmp_path / "counts.tsv", sep="\t")
    for given in (counts.T, sparse.csr_array(counts.T), frame, tmp_path / "counts.tsv"):
        settings = {"exclude": "length"} if given is not frame and not hasattr(given, "shape") else {}
        dataset = open_data(given, transpose=True, counts=True, **settings)
        assert_allclose(sparse.csr_array(dataset.matrix).toarray(), expected, rtol=1e-6)
        assert_allclose(sparse.csr_array(encode_rows(dataset, given)).toarray()[:12], expected, rtol=1e-6)
    assert (list(dataset.index), dataset.feature_names) == (samples, genes)
    assert dataset.metadata.resolve("a").text(3) == str(counts[3, 0])
    assert open_data(frame, transpose=True, exclude=["a", "s0"]).matrix.shape == (11, 7)
    with pytest.raises(ValueError, match="cannot be negative"):
        open_data(counts - 1.0, counts=True)
