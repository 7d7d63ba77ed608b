import numpy as np
import pandas as pd
import pytest

import tugmap as tm
from tugmap.graph import cache as cache

QUICK = {"steps": 60, "early_steps": 20}


def titles(browser):
    return [panel["title"] for panel in browser.state("_report")["panels"]]


def test_methods_share_one_search_and_take_the_settings_they_use(compare, blobs, monkeypatch):
    searches, search = [], cache.find_neighbors
    monkeypatch.setattr(cache, "find_neighbors", lambda *a, **k: searches.append(a[1]) or search(*a, **k))
    view = compare(blobs[0], ["pca", "eigenmaps", "tsne", "umap"], dof=0.7, min_dist=0.3, steps=300, wait=True).view
    assert len(searches) == 1
    assert [run.method.name for run in view.runs.values()] == ["pca", "eigenmaps", "tsne", "umap"]
    assert (view.runs["t-SNE"].settings.dof, view.runs["UMAP"].settings.min_dist) == (0.7, 0.3)
    for title, run in view.runs.items():
        assert view.scores[title] == dict(tm.score(blobs[0], run.positions, only=["recall", "cpd"]))
    with pytest.raises(AttributeError, match=r"view\.runs"):
        _ = view.run


@pytest.mark.slow
def test_a_grid_has_a_row_for_each_value_of_the_first_setting(compare, blobs):
    browser = compare(blobs[0], sweep={"dof": [0.5, np.inf], "exaggeration": [1, 2.5, 30]}, **QUICK)
    assert titles(browser)[::4] == ["dof 0.5, exaggeration 1", "dof ∞, exaggeration 2.5"]
    assert browser.state("_setup")["columns"] == 3
    assert [run.settings.exaggeration for run in browser.view.runs.values()] == [1, 2.5, 30] * 2
    assert not {"dof", "exaggeration"} & set(browser.view.trait_names())
    alone = tm.embed(blobs[0], dof=0.5, exaggeration=30, **QUICK)
    assert np.array_equal(browser.view.runs["dof 0.5, exaggeration 30"].positions, alone)


def test_a_dial_reaches_every_panel(compare, blobs):
    view = compare(blobs[0], sweep={"seed": range(3)}, init="random", **QUICK).view
    view.exaggeration = 3
    assert [run.settings.exaggeration for run in view.wait().runs.values()] == [3] * 3


def test_panels_are_aligned_and_scaled_apart_and_the_runs_are_untouched(compare, blobs):
    X = blobs[0]
    mine = X[:, :2] - X[:, :2].mean(axis=0)
    theirs = 100 * mine @ [[0.6, 0.8], [0.8, -0.6]]
    browser = compare(X, {"mine": mine, "theirs": theirs})
    np.testing.assert_allclose(browser.positions(1), 100 * browser.positions(0), atol=0.01)
    np.testing.assert_allclose(browser.view.runs["theirs"].positions, theirs, atol=1e-3)
    browser.say("select", panel=1, outline=[[0, -1e4], [1e4, 0], [0, 1e4]], mode="replace")
    assert np.array_equal(browser.view.selection, np.flatnonzero(mine[:, 0] > 0))


def test_entries_of_every_kind(compare, blobs):
    X = blobs[0]
    run = tm.Run(X, **QUICK)
    browser = compare(X, ["pca", "pca", {"dof": 2.0}, run, {"method": "pca", "metric": "cosine"}], **QUICK)
    assert titles(browser) == ["PCA", "PCA (2)", "t-SNE, dof 2", "t-SNE", "PCA, metric cosine"]
    assert browser.view.runs["t-SNE"] is run
    assert browser.view.runs["PCA, metric cosine"].dataset.metric == "cosine"


def test_the_picker_changes_one_panel(compare, blobs):
    browser = compare(blobs[0], ["pca", "eigenmaps"], wait=True)
    browser.say("axes", panel=1, axes=[2, 3])
    assert [tuple(panel["axes"]["shown"]) for panel in browser.state("_report")["panels"]] == [(0, 1), (2, 3)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Say what to compare"),
        ({"methods": "tsne"}, "must be a list"),
        ({"methods": []}, "must be a list"),
        ({"methods": [None]}, "not None"),
        ({"methods": ["tsnee"]}, "tsnee"),
        ({"methods": ["pca", "tsne"], "min_dist": 0.5}, "no setting 'min_dist'"),
        ({"methods": {"a": {"method": "pca", "dof": 1}}}, "no setting 'dof'"),
        ({"methods": {"a": np.zeros((7, 2))}}, "shape"),
        ({"sweep": {"exageration": [1, 2]}}, "Did you mean 'exaggeration'"),
        ({"sweep": {"dof": 1}}, "list of one or more"),
        ({"sweep": {"dof": [1]}, "dof": 2}, "is swept"),
        ({"sweep": {"dof": [1], "seed": [1], "steps": [1]}}, "one or two"),
        ({"sweep": {"seed": range(25)}}, "up to 24 panels"),
    ],
)
def test_bad_comparisons_are_named(blobs, arguments, message):
    with pytest.raises(ValueError, match=message):
        tm.compare(blobs[0], **arguments)


def test_a_run_on_other_data_is_refused(blobs):
    with pytest.raises(ValueError, match="same rows"):
        tm.compare(blobs[0], ["pca", tm.Run(blobs[0][:50])])


def test_columns_that_hold_a_layout_are_features_on_no_path(watch, compare, blobs):
    X, names = blobs[0], list("abcdefgh")
    noise = 50 * np.random.default_rng(1).normal(size=(300, 2))
    frame, layout = pd.DataFrame(np.hstack([X, noise]), columns=[*names, "u1", "u2"]), ["u1", "u2"]
    view = compare(frame, {"theirs": {"layout": layout}, "ours": "pca"}, wait=True).view
    for run in (*view.runs.values(), watch(frame, layout=layout).view.run):
        assert list(run.dataset.feature_names) == names
    expected = tm.score(frame[names], noise)["recall"]
    assert view.scores["theirs"]["recall"] == tm.score(frame, layout)["recall"] == expected < 0.1


def test_a_run_stands_for_its_data(compare, blobs):
    run = tm.Run(blobs[0], metric="cosine")
    assert compare(run, ["pca"]).view.run.cache is run.cache
    with pytest.raises(ValueError, match="read already, so metric"):
        tm.compare(run, ["pca"], metric="euclidean")
