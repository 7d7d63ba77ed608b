import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.preprocessing import StandardScaler

from tugmap.data.subset import subset
from tugmap.io.load import open_data


@pytest.fixture
def towns(rng):
    return pd.DataFrame(
        {
            "name": [f"town {i}" for i in range(60)],
            "longitude": rng.uniform(-180, 180, 60),
            "latitude": rng.uniform(-60, 60, 60),
            "population": rng.integers(10**5, 10**7, 60),
            "zone": rng.integers(0, 4, 60),
            "geonameid": rng.permutation(10**6)[:60],
        }
    )


@pytest.mark.parametrize(
    "form", [lambda frame: frame, pd.DataFrame.convert_dtypes, pl.from_pandas, pl.LazyFrame, pa.table, dict]
)
def test_the_defaults_for_a_table_of_mixed_units(form, towns):
    before = towns.copy()
    dataset = open_data(form(towns), labels=["zone", "population"])
    assert dataset.feature_names == ["longitude", "latitude", "population"]
    assert_allclose(dataset.matrix, StandardScaler().fit_transform(towns[dataset.feature_names]))
    assert dataset.notes[:4] == [
        "used 3 columns: longitude, latitude, population",
        "ignored as text: name",
        "ignored as labels: zone",
        "ignored as ids: geonameid",
    ]
    assert dataset.notes[4].startswith("standardised, since population spreads")
    assert dataset.metadata.resolve("population").values.tolist() == towns["population"].tolist()
    pd.testing.assert_frame_equal(towns, before)


def test_wine_is_standardised_but_iris_and_pixels_are_not():
    wine, iris, digits = (load(as_frame=True) for load in (load_wine, load_iris, load_digits))
    assert_allclose(open_data(wine.frame).matrix, StandardScaler().fit_transform(wine.data))
    assert_array_equal(open_data(iris.frame).matrix, iris.data)
    assert_array_equal(open_data(digits.frame).matrix, digits.data)
    assert_array_equal(open_data(wine.frame, scale=False).matrix, wine.data)
    assert_allclose(open_data(iris.frame, scale=True).matrix, StandardScaler().fit_transform(iris.data))
    assert_array_equal(open_data(wine.data.to_numpy()).matrix, wine.data)


@pytest.mark.parametrize(
    "names",
    [["x", "y", "z"], ["PC1", "PC2", "PC3"], ["".join(w) for w in itertools.product("ACGT", repeat=2)]],
)
def test_columns_that_share_a_unit_are_left_alone(names, rng):
    frame = pd.DataFrame(rng.normal(size=(40, len(names))), columns=names)
    frame[names[0]] *= 1000
    assert_array_equal(open_data(frame).matrix, frame)
    spreads = open_data(frame.assign(income=rng.normal(size=40) * 1e7)).matrix.std(axis=0)
    assert_allclose(spreads[0] / spreads[1], frame[names[0]].std() / frame[names[1]].std())
    assert_allclose([spreads[-1], np.mean(spreads[:-1] ** 2)], 1)


@pytest.mark.parametrize(("missing", "value"), [("auto", 2), ("mean", 4), (0, 0)])
def test_empty_cells_are_filled_and_counted(missing, value):
    frame = pd.DataFrame({"a": pd.array([1, None, 2, 9, None]), "b": [1.0, 2, 3, 4, 5]})
    dataset = open_data(frame, missing=missing, scale=False)
    assert dataset.matrix[:, 0].tolist() == [1, value, 2, 9, value]
    assert dataset.notes[-1].startswith("filled 2 empty cells")
    assert np.isnan(frame["a"].to_numpy(float, na_value=np.nan)).sum() == 2


def test_rows_keep_their_order_and_index(towns):
    shuffled = towns.sample(frac=1, random_state=0)
    dataset = open_data(shuffled, features=["latitude", "longitude"])
    assert dataset.index.equals(shuffled.index)
    assert_array_equal(dataset.matrix, shuffled[["latitude", "longitude"]])
    assert_array_equal(dataset.layout(towns[["latitude", "longitude"]]), dataset.matrix)
    assert_array_equal(dataset.layout(["latitude", "longitude"]), dataset.matrix)
    assert list(open_data(pl.from_pandas(shuffled), id="name").index) == list(shuffled["name"])


@pytest.mark.parametrize("form", [lambda frame: frame, pl.from_pandas])
def test_a_column_of_vectors_is_an_array(form, towns, rng):
    vectors = rng.normal(size=(60, 4)) * [1, 1, 1, 1000]
    frame = form(towns.assign(embedding=list(vectors)))
    dataset = open_data(frame, features="embedding")
    assert_array_equal(dataset.matrix, vectors)
    assert_array_equal(dataset.encode(frame[:2]), vectors[:2])
    assert_array_equal(open_data(frame["embedding"]).matrix, vectors)
    assert dataset.metadata.row(3)["name"] == "town 3"


def test_haversine_finds_its_columns_and_is_never_scaled(towns):
    assert_array_equal(open_data(towns, metric="haversine").matrix, towns[["latitude", "longitude"]])


def test_new_rows_reuse_the_fitted_filling_and_scaling(towns):
    towns.loc[1, "latitude"] = np.nan
    dataset = pickle.loads(pickle.dumps(open_data(towns)))
    for new in (
        towns[1:2],
        towns.iloc[1:2, ::-1],
        pl.from_pandas(towns[1:2]),
        towns[dataset.feature_names][1:2].values,
    ):
        assert_array_equal(dataset.encode(new), dataset.matrix[1:2])
    with pytest.raises(ValueError, match=r"lacks columns.*population"):
        dataset.encode(towns.drop(columns="population"))


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t[:0], {}, "no rows"),
        (lambda t: t[["name"]], {}, "text="),
        (lambda t: t.assign(latitude=t.latitude.where(t.index > 0, np.inf)), {}, "inf at row 0, column 'latitude'"),
        (lambda t: t.assign(latitude=t.latitude.where(t.index != 3)), {"missing": "error"}, "row 3, column 'latitude'"),
        (lambda t: t.assign(latitude=t.latitude.astype(object).where(t.index != 3, "north")), {}, "'north' at row 3"),
        (lambda t: t.assign(latitude=t.latitude.astype(str).str.replace(".", ",")), {}, "not a plain number"),
        (lambda t: t, {"features": ["latitud"]}, "Did you mean 'latitude'"),
        (lambda t: t, {"features": ["name"]}, "60 different texts.*text="),
        (lambda t: t, {"id": "zone"}, "must be unique"),
        (lambda t: t, {"scale": "yes"}, "scale must be"),
        (lambda t: t, {"missing": "drop"}, "missing must be"),
        (lambda t: t, {"use": "X"}, "does not apply to a table"),
    ],
)
def test_bad_tables_are_named(change, settings, message, towns):
    with pytest.raises(ValueError, match=message):
        open_data(change(towns), **settings)


def test_rows_without_values_are_parked_here_and_in_a_part():
    frame = pd.DataFrame({"a": [1.5, None, 2.5, None, 4.0], "b": [1.5, None, None, 3.5, 2.0]})
    dataset = open_data(frame)
    assert dataset.usable.tolist() == [0, 2, 3, 4]
    assert dataset.notes[-1] == "1 row with no values parked at the map's edge: 1"
    assert subset(dataset, np.array([1, 2, 4])).usable.tolist() == [1, 2]
    assert len(open_data(frame, missing=0).usable) == 5
    with pytest.raises(ValueError, match="New row 1 has no values"):
        dataset.encode(frame)


def test_the_row_numbers_of_r_are_no_axis(rng):
    frame = pd.DataFrame({"X": range(1, 21), "size": rng.normal(size=20), "y": rng.normal(size=20)})
    assert open_data(frame).feature_names == ["size", "y"]


def test_a_column_of_vectors_is_used_if_it_holds_most_of_the_numbers(rng):
    frame = pd.DataFrame({"year": [1999, 2004, 2001], "tags": [["a", "b"]] * 3, "v": list(rng.normal(size=(3, 5)))})
    np.testing.assert_array_equal(open_data(frame).matrix, np.stack(frame["v"]))
    assert open_data(frame.assign(v=[[1, 2]] * 3, size=[0.5, 2, 1])).feature_names == ["year", "size"]
