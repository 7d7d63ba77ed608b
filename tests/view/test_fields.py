"""Columns, words, measures, annotations and given values are all found, and asking loses nothing."""

import anndata
import networkx
import numpy as np
import pandas as pd
import pytest

import tugmap as tm
from tugmap.analysis import annotate, find, neighbors, to_anndata

TOPICS = ["recall label text engine", "annotation island hockey puck", "orbit shuttle launch density"]


@pytest.fixture
def posts(watch, blobs):
    X, labels = blobs
    texts = [f"{TOPICS[topic]} filler{row}" for row, topic in enumerate(labels)]
    table = pd.DataFrame({"text": [*texts[:-1], "of the"], "label": np.array(["cars", "sport", "space"])[labels]})
    return watch(table, text="text", layout=X[:, :2], wait=True)


def legend(browser):
    shown = browser.state("_encoding")["legend"]
    return shown["title"], shown["kind"], [entry["label"] for entry in shown["entries"]]


def lit(browser):
    codes = np.frombuffer(browser.state("_encoding")["codes"], np.uint16)
    return np.flatnonzero(codes > codes.min())


def test_words_hide_no_measure_column_or_annotation_and_each_can_be_reached(posts, blobs):
    view = posts.view
    view.color = "annotation"
    view.annotate("mine", [0, 1])
    assert legend(posts) == ("annotation", "category", ["mine", "missing"])
    view.color = "island"
    assert legend(posts)[1] == "category"
    view.color = "recall"
    codes, recall = np.frombuffer(posts.state("_encoding")["codes"], np.uint16), view.to_frame()["recall"]
    assert recall.corr(pd.Series(codes)) > 0.999
    assert list(view.to_frame(scores=False)) == ["x", "y", "label", "annotation", "parked"]
    for word, topic in {"recall": 0, "label": 0, "text": 0, "annotation": 1, "island": 1}.items():
        first, second = posts.ask("choices", menu="color", query=word)["items"][:2]
        assert (first["value"], second["value"], second["hint"]) == (word, f"word:{word}", "word")
        view.color = second["value"]
        assert np.array_equal(lit(posts), np.flatnonzero(blobs[1] == topic))
    with pytest.raises(ValueError, match="word:recall"):
        view.hover = "recall"


def test_a_word_in_an_explanation_colours_by_the_word(posts, blobs):
    posts.view.explain(blobs[1] == 0)
    lines = posts.latest("_side_panel")["lists"][0]["lines"]
    posts.say("show_feature", name=next(line["command"]["name"] for line in lines if line["text"] == "text"))
    assert np.array_equal(lit(posts), np.flatnonzero(blobs[1] == 0))


def test_a_column_hides_no_measure_or_given_values(watch, blobs):
    X, labels = blobs
    browser = watch(pd.DataFrame(X[:, :2], columns=["density", "b"]), layout=X[:, :2], hover={"b": labels})
    browser.view.color = "map:density"
    codes = np.frombuffer(browser.state("_encoding")["codes"], np.uint16)
    assert np.corrcoef(codes, tm.analysis.coloring(browser.view.run, "density").values)[0, 1] > 0.999
    browser.view.color = "given:b"
    assert legend(browser)[2] == ["0", "1", "2"]


def test_values_once_given_stay_known(watch, opened, blobs):
    X, labels = blobs
    view = watch(X, method="pca", color=np.array(["ant", "bee", "cat"])[labels], hover={"loss": X[:, 0]}).view
    view.hover, view.color = None, labels % 2 == 0
    for shown in (view, opened(view.fork()).view, opened(view.remap(range(30))).view):
        shown.color = "loss"
        assert shown.find("bee").rows.tolist() == list(range(1, shown.run.dataset.n, 3))
        assert shown.to_frame(scores=False)["color, as given"].iloc[:3].tolist() == ["ant", "bee", "cat"]


def test_a_sub_map_has_its_parent_s_colours_and_lists_only_what_it_holds(watch, opened, blobs):
    table = pd.DataFrame(blobs[0]).assign(kind=[f"kind {row % 30}" for row in range(300)])
    parent = watch(table, method="pca", color="kind")
    rows = np.flatnonzero(np.arange(300) % 30 > 26)
    child = opened(opened(parent.view.remap(rows)).view.remap(range(20)))

    def colors(browser):
        shown = browser.state("_encoding")
        return np.frombuffer(shown["tables"]["dark"], np.uint8).reshape(-1, 3)[np.frombuffer(shown["codes"], np.uint16)]

    assert np.array_equal(colors(child), colors(parent)[rows[:20]])
    assert legend(child)[2] == ["kind 27", "kind 28", "kind 29"]


def test_an_old_name_lingers_nowhere(watch, blobs):
    browser = watch(blobs[0], method="pca", color="annotation", hover=["annotation"], names="annotation", wait=True)
    view, cells = browser.view, anndata.AnnData(blobs[0])
    for name in ("old", "new"):
        view.annotate(name, blobs[1] == 0)
        assert browser.ask("describe", row=0)["fields"] == [["annotation", name]]
        assert view.find(name, within="annotation").count == 100
        assert view.to_anndata(cells).obs["tugmap_pca_annotation"].cat.categories.tolist() == [name]
    assert view.find("old").count == 0
    assert [label["text"] for label in browser.latest("_labels")[0]] == ["new"]
    annotate(view.run, range(300), None)
    assert not list(to_anndata(view.run, cells, scores=False).obs)


def test_a_search_that_finds_nothing_and_an_empty_name_lose_nothing(posts):
    view = posts.view
    view.selection = [5, 6]
    view.annotate("mine")
    for query in ("", "hock", "hockx"):
        posts.say("find", query=query)
        assert len(view.wait().selection) == (100 if query == "hock" else 2)
    view.find("nothing")
    posts.say("annotate", name=" ")
    assert view.wait().find("mine").rows.tolist() == view.selection.tolist() == [5, 6]
    posts.say("annotate", name=None)
    assert view.wait().find("mine").count == 0


def test_an_answer_knows_which_rows_it_is_about(posts):
    posts.view.selection = [0, 3, 6]
    posts.say("analyze", name="explain", panel=0)
    about = posts.latest("_side_panel")["basis"]["digest"]
    for rows, fits in (([0, 3, 9], False), (None, False), ([0, 3, 6], True)):
        posts.view.selection = rows
        assert (posts.state("_selected")["digest"] == about) == fits


def test_a_box_takes_only_the_rows_that_the_legend_has_lit(posts, blobs):
    posts.view.color = "label"
    code = next(each["code"] for each in posts.state("_encoding")["legend"]["entries"] if each["label"] == "sport")
    panels = [{"width": 400, "height": 400, "window": None}]
    posts.say("viewport", panels=panels, ratio=1, theme="light", highlight=[code], navigating=False)
    posts.say("select", panel=0, outline=[[-99, -99], [99, -99], [99, 99], [-99, 99]], mode="replace")
    assert np.array_equal(posts.view.selection, np.flatnonzero(blobs[1] == 1))


def test_rows_are_found_by_number_phrase_and_id_and_a_parked_one_is_read(posts, watch, blobs):
    run = posts.view.run
    assert find(run, "row 3").rows.tolist() == [3]
    assert find(run, "25").rows[0] == 25
    assert (find(run, '"hockey puck"').count, find(run, '"puck hockey"').count) == (100, 0)
    assert find(tm.analysis.remap(run, range(100, 200)), "150").rows.tolist() == [50]
    posts.say("read", panel=0, row=299)
    assert ["text", "of the"] in posts.latest("_side_panel")["row"]["fields"]
    view = watch(pd.DataFrame(blobs[0], index=[f"cell{row}" for row in range(300)]), method="pca").view
    assert view.neighbors("cell7").row == 7
    with pytest.raises(ValueError, match="No row has the id 'cell300'"):
        view.neighbors("cell300")


def test_neighbours_are_told_apart_and_a_hub_counts_all_its_edges(watch, blobs):
    browser = watch(blobs[0], method="pca", color=blobs[1])
    browser.view.neighbors(0)
    for listed in browser.latest("_side_panel")["lists"]:
        assert len({line["text"] for line in listed["lines"]}) == 10
    graph = networkx.path_graph(100)
    graph.add_edges_from((0, node) for node in range(1, 100, 2))
    found = neighbors(tm.Run(graph, layout=np.column_stack([np.arange(100), np.zeros(100)])), 0)
    assert "25 of 50" in found.summary()[1]


def test_a_name_reaches_panels_that_read_the_data_differently(compare, opened, blobs):
    view = compare(blobs[0], {"plain": "pca", "cosine": {"method": "pca", "metric": "cosine"}}).view
    view.annotate("mine", [0, 1])
    assert opened(view.remap(range(9), panel="cosine")).view.find("mine").count == 2
    assert view.to_frame(panel="cosine", scores=False)["annotation"].count() == 2
    view.undo()
    assert not any("annotation" in view.to_frame(panel=title, scores=False) for title in view.runs)


def test_the_reading_pane_knows_that_rows_were_named_since(posts):
    posts.view.neighbors(0)
    basis = posts.latest("_side_panel")["basis"]
    posts.view.annotate("mine", [0])
    assert posts.state("_report")["annotations"] > basis["annotations"]
    posts.say(basis["again"].pop("type"), **basis["again"])
    assert ["annotation", "mine"] in posts.latest("_side_panel")["row"]["fields"]


def test_a_frame_s_label_is_the_classes_on_show(watch, blobs):
    view = watch(blobs[0], method="pca", color=blobs[1]).view
    view.color = blobs[1] == 0
    frame = view.to_frame(scores=False)
    assert (frame["label"].nunique(), frame["color, as given"].nunique()) == (2, 3)
