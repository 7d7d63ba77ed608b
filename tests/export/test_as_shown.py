"""Titles and captions state what the runs have, and an export shows what is on the screen."""

import matplotlib
import numpy as np
import pytest
from PIL import Image

import tugmap as tm
from tugmap.render.colors import FIRST_CODE

from .svg import BARE, export, svg_texts

QUICK = {"steps": 30, "early_steps": 10}
KINDS = np.array(["ant", "bee", "cat"])


def look(view, window=None, picked=()):
    seen = {"panels": [{"width": 400, "height": 400, "window": window}], "highlight": list(picked)}
    view._handle_custom_msg({"type": "viewport", "ratio": 1, "theme": "light", "navigating": False, **seen}, [])


def titles(view):
    return [panel["title"] for panel in view.wait()._report["panels"]]


def caption(view, folder):
    return " ".join(svg_texts(export(view, folder / "a.svg", size=180), scores=True))


def test_a_title_follows_the_dial_and_the_run_keeps_its_key(compare, blobs, tmp_path):
    view = compare(blobs[0], [{"dof": 0.5}, {"dof": 0.5}, "pca"], **QUICK)
    view.dof = 2
    assert titles(view) == ["t-SNE, dof 2", "t-SNE, dof 2 (2)", "PCA"]
    assert view.runs["t-SNE, dof 0.5"].settings.dof == 2
    assert (caption(view, tmp_path).count("dof 2"), "dof 0.5" in caption(view, tmp_path)) == (2, False)


def test_a_sweep_goes_before_an_entry_and_leaves_a_given_run_as_it_is(compare, blobs):
    run = tm.Run(blobs[0], dof=3, **QUICK)
    view = compare(blobs[0], {"own": {"dof": 5}, "given": run}, sweep={"dof": [0.5, 1]}, **QUICK)
    assert titles(view) == ["own, dof 0.5", "own, dof 1", "given, dof 3", "given, dof 3 (2)"]
    assert [each.settings.dof for each in view.runs.values()] == [0.5, 1, 3, 3]
    assert view._report["gridTitles"][1::2] == [["own", "", "dof 1"], ["given, dof 3", "", ""]]


def test_a_grid_has_row_and_column_headings(compare, blobs, tmp_path):
    view = compare(blobs[0], sweep={"perplexity": [5, 30], "exaggeration": [1, 4, 12, 30]}, **QUICK)
    texts = svg_texts(export(view, tmp_path / "a.svg", caption=False))
    assert sorted(texts) == sorted(["perplexity 5", "perplexity 30", *(f"exaggeration {x}" for x in (1, 4, 12, 30))])


def test_captions_count_components_from_one_and_give_the_metric(watch, blobs, tmp_path):
    assert "PC 1, PC 3 · metric cosine" in caption(
        watch(blobs[0], method="pca", axes=(0, 2), metric="cosine"), tmp_path
    )
    said = caption(watch(blobs[0], perplexity=12, affinity="gaussian", **QUICK), tmp_path)
    assert ("perplexity 12" in said, "affinity" in said, "metric" in said) == (True, False, False)


def test_a_map_with_unplaced_rows_has_no_scores(compare, blobs, tmp_path):
    view = compare(blobs[0], ["fdp-mds"], prototypes=100, wait=True)
    assert "recall" in caption(view, tmp_path)
    view.rewind(200)
    assert "recall" not in caption(view, tmp_path)
    assert (view.scores, view.to_frame()["recall"].isna().all()) == ({}, True)
    with pytest.raises(ValueError, match=r"only \d\d rows have a place"):
        tm.score(view.run)


def test_a_figure_has_the_names_the_pick_and_the_region_of_the_screen(watch, blobs, tmp_path):
    X, labels = blobs
    view = watch(X, layout=X[:, :2], color=KINDS[labels])

    def names(**options):
        texts = svg_texts(export(view, tmp_path / "a.svg", legend=True, title="", **options))
        return [text for text in texts if text.isalpha() or "zoomed" in text]

    assert sorted(names()) == sorted([*KINDS, *KINDS])
    look(view, picked=[FIRST_CODE + 1])
    assert names() == [*KINDS, "bee"]
    pixels = np.asarray(Image.open(export(view, tmp_path / "a.png", **BARE)).convert("RGB")).astype(int)
    assert (pixels[..., 0] - pixels[..., 2]).min() > -20  # no blue is left
    assert (pixels[..., 0] - pixels[..., 2]).max() > 150

    view.color = X[:, 5]
    assert sorted(names()) == list(KINDS)
    look(view, window=[3, -3, 9, 3])
    assert names() == ["zoomed in on part of the map", "ant"]
    assert sorted(names(whole=True)) == list(KINDS)


@pytest.mark.parametrize("name", ["a.pdf", pytest.param("a.gif", marks=pytest.mark.slow)])
def test_an_export_never_sets_rcparams(watch, blobs, tmp_path, monkeypatch, name):
    view = watch(blobs[0], color=blobs[1], **QUICK)
    options = {"seconds": 1} if name == "a.gif" else {}
    plain = view.export(tmp_path / name, **options).read_bytes()
    with matplotlib.rc_context({"font.family": "serif", "font.style": "italic", "text.usetex": True}):
        monkeypatch.setattr(matplotlib.RcParams, "__setitem__", lambda *_: pytest.fail("rcParams was changed"))
        styled = view.export(tmp_path / name, **options).read_bytes()
        monkeypatch.undo()
    assert styled == plain
