import numpy as np
import pandas as pd
import polars as pl
import pytest

from tugmap.io.load import open_data


def field_of(values):
    return open_data(np.zeros((len(values), 1))).metadata.resolve(values)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.arange(600) % 10, "category"),
        (np.arange(600) % 300 - 1, "category"),
        (np.arange(600) % 5 * 100, "category"),
        ([1, 2, None] * 9, "category"),
        (np.arange(600) % 2 == 0, "category"),
        (pd.Series(np.arange(600.0) % 40 * 3, name="cluster_id"), "category"),
        (np.arange(600), "number"),
        (np.arange(600) % 60 + 18, "number"),
        (np.arange(600.0) % 10, "number"),
        ([0.5, None, 2], "number"),
        (pd.date_range("2020", periods=5, tz="UTC"), "number"),
        ([f"type {i % 300}" for i in range(600)], "category"),
        ([f"name {i}" for i in range(600)], "text"),
        (["#f00", "#00FF00"], "color"),
    ],
)
def test_kinds(values, kind):
    assert field_of(values).kind == kind


@pytest.mark.parametrize("form", [list, pd.Series, lambda cells: pd.Series(cells, dtype="string"), pl.Series])
def test_categories_sort_naturally_and_keep_missing_apart(form):
    field = field_of(form(["c10", None, "c2", "<b>x</b>", "c2"]))
    assert field.levels == ["<b>x</b>", "c2", "c10"]
    assert field.values.tolist() == [2, -1, 1, 0, 1]
    assert field.values.dtype == np.int32


def test_nan_among_strings_is_missing():
    assert field_of(["a", np.nan, "a"]).values.tolist() == [0, -1, 0]


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical(["low", None, "high"], ["low", "unused", "high"]),
        pl.Series(["low", None, "high"], dtype=pl.Enum(["low", "unused", "high"])),
    ],
)
def test_declared_levels_keep_their_order(values):
    field = field_of(values)
    assert (field.levels, field.values.tolist()) == (["low", "unused", "high"], [0, -1, 2])


def test_hex_colours_are_used_as_given():
    assert field_of(["#F00", "#00ff0080", None]).values.tolist() == ["#ff0000", "#00ff00", ""]


def test_a_series_aligns_by_index():
    frame = pd.DataFrame({"a": [0.1, 0.2, 0.3], "key": list("pqr")}, index=[20, 0, 1])
    fields = open_data(frame, id="key").metadata
    assert fields.resolve(frame["a"].sort_index()).values.tolist() == [0.1, 0.2, 0.3]
    assert fields.resolve(pd.Series({"r": 3.5, "other": 0, "p": 1.5, "q": 2.5})).values.tolist() == [1.5, 2.5, 3.5]
    with pytest.raises(ValueError, match=r"lacks 20.*to_numpy"):
        fields.resolve(pd.Series([1, 2, 3]))


def test_wrong_names_and_lengths_are_named():
    fields = open_data(pd.DataFrame({"height": [1.5, 2.5], "species": ["a", "b"]})).metadata
    with pytest.raises(ValueError, match="Did you mean 'species'"):
        fields.resolve("Species")
    with pytest.raises(ValueError, match="2 rows, but got 3 values"):
        fields.resolve([1, 2, 3])


def test_hover_shows_names_before_measurements():
    frame = pd.DataFrame({"size": [1234567.0, np.nan], "share": [1 / 3, 0], "name": ["Ada", "Bo"]}, index=["r1", "r2"])
    fields = open_data(frame).metadata
    assert list(fields.row(0).items()) == [("id", "r1"), ("name", "Ada"), ("size", "1234567"), ("share", "0.333333")]
    assert fields.row(1, ["size"]) == {"size": ""}
    assert open_data([[1, 2.5]]).metadata.row(0) == {"x0": "1", "x1": "2.5"}
