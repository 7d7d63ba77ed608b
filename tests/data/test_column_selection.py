import numpy as np
import pandas as pd
import pytest

import tugmap as tm
from tugmap.io.load import open_data

N = 40
DISTINCT = np.random.default_rng(0).permutation(5000)[:N]
SHUFFLED = np.random.default_rng(0).permutation(N) + 1
MEASURED = ["myeloid", "NO2", "NO", "ID2", "foreign_aid", "sales_to_date", "target", "date", "malic_acid", "key"]


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        *((name, DISTINCT, True) for name in MEASURED),
        ("shots_on_target", np.arange(N) % 6, True),
        ("students per class", np.arange(N) % 6 + 20, True),
        ("cost_rank", SHUFFLED, True),
        ("cost_rank", np.arange(N) + 1, True),
        ("refractive index", np.linspace(1, 2, N), True),
        ("smoker", pd.array([True, False, None, True] * 10), True),
        ("patientID", np.arange(N) // 4 * 7, False),
        ("geonameid", DISTINCT, False),
        ("sample no", SHUFFLED, False),
        ("Unnamed: 0", np.arange(N) * 3, False),
        ("n", np.arange(N)[::-1] + 1.0, False),
        ("target", np.arange(N) % 3, False),
        ("date_of_birth", 19900101 + np.arange(N) % 20, False),
        ("postcode", [f"{i:05}" for i in range(N)], False),
        ("chromosome", [*map(str, range(1, 20)), "X"] * 2, False),
        ("seen", pd.date_range("2020", periods=N), False),
        ("nothing", np.nan, False),
    ],
)
def test_a_name_counts_only_as_a_whole_word_with_values_that_agree(name, values, is_feature):
    dataset = open_data(pd.DataFrame({"size": np.sin(np.arange(N)), name: values}))
    assert (name in dataset.feature_names) == is_feature
    assert any(name in note for note in dataset.notes)


@pytest.fixture
def homes():
    rng = np.random.default_rng(0)
    columns = {"a": rng.normal(size=N), "b": rng.normal(size=N), "site": np.arange(N) % 4, "rooms": np.arange(N) % 5}
    return pd.DataFrame(columns)


def test_only_classes_given_as_the_colour_are_no_features(homes):
    def features(**looks):
        view = tm.watch(homes, steps=0, **looks)
        view.close()
        return view.run.dataset.feature_names

    for color in ("site", homes.site, homes.site.astype(str), homes.site[::-1]):
        assert features(color=color) == ["a", "b", "rooms"]
    for looks in ({"hover": "rooms"}, {"names": "rooms"}, {"color": "a"}, {"color": homes.site.astype(float)}):
        assert features(**looks) == list(homes)


def test_the_columns_of_a_compared_layout_are_no_features(homes):
    view = tm.compare(
        homes.assign(u1=homes.a[::-1].values, u2=np.cos(np.arange(N))), {"theirs": {"layout": ["u1", "u2"]}}
    )
    view.close()
    assert view.runs["theirs"].dataset.feature_names == list(homes)


def test_exclude_and_masks(homes):
    assert open_data(homes, exclude=["site", "a"]).feature_names == ["b", "rooms"]
    assert open_data(homes, features=["a", "b"], exclude="a").feature_names == ["b"]
    assert open_data(homes, features=[True, False, False, True]).feature_names == ["a", "rooms"]
    assert open_data(homes, features=(homes.std() > 1.3)[::-1]).feature_names == ["rooms"]
    for settings, message in [
        ({"exclude": "room"}, "Did you mean 'rooms'"),
        ({"features": [True, False]}, "mask has 2 values, but there are 4 columns"),
        ({"features": {"a": -1}}, "weight of 'a'"),
    ]:
        with pytest.raises(ValueError, match=message):
            open_data(homes, **settings)


def test_a_series_whose_index_and_position_disagree_is_refused(homes):
    ordered = homes.sort_values("a")
    with pytest.raises(ValueError, match="index and position disagree"):
        open_data(pd.DataFrame(ordered[["a", "b"]].to_numpy())).metadata.resolve(ordered.site)
    assert open_data(homes).metadata.resolve(ordered.site).values.tolist() == homes.site.tolist()
