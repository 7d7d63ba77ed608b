"""Colours, names, images and springs."""

import io
from base64 import b64decode

import networkx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import tugmap as tm
from tugmap.data.chaos import chaos_image, words


def ink(url):
    return np.asarray(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))))[..., 3]


def stretched(image):
    return (image - image.min()) / np.ptp(image) * 255


def texts(browser):
    return [tag["text"] for tag in browser.latest("_labels")[0]]


def test_the_colour_menu_is_searched_and_keeps_given_values(watch, blobs):
    X, labels = blobs
    frame = pd.DataFrame(X, columns=["recalled", "density", *"abcdef"])
    browser = watch(frame, layout=X[:, :2], color=labels)
    found = browser.ask("choices", menu="color", query="RECALL")["items"]
    assert [item["label"] for item in found] == ["recall", "recalled"]
    browser.say("choose", menu="color", value="density")
    assert browser.state("_encoding")["legend"]["title"] == "density"
    assert np.corrcoef(np.frombuffer(browser.state("_encoding")["codes"], np.uint16), X[:, 1])[0, 1] > 0.999
    [given] = browser.ask("choices", menu="color", query="color, as given")["items"]
    browser.say("choose", menu="color", value=given["value"])
    assert list(legend(browser)) == ["0", "1", "2"]


def test_recall_follows_the_map_of_the_panel_that_is_named(compare, blobs):
    X = blobs[0]
    browser = compare(X, {"flat": X[:, 4:6], "PCA": {"method": "pca", "dims": 4}}, color="recall in PCA")
    for axes in ((0, 1), (2, 3)):
        browser.view.runs["PCA"].set(axes=axes)
        codes = np.frombuffer(browser.state("_encoding")["codes"], np.uint16)
        true, mapped = (np.argsort(cdist(each, each))[:, 1:11] for each in (X, browser.view.runs["PCA"].positions))
        kept = [len(np.intersect1d(a, b)) for a, b in zip(true, mapped, strict=True)]
        assert np.corrcoef(codes, kept)[0, 1] > 0.999


def test_clusters_are_named_where_they_are_and_mixed_labels_are_not(watch, blobs):
    X, labels = blobs
    browser = watch(X, method="pca", color=np.array(["a" * 99, "<i>", "c"])[labels])
    tags = browser.latest("_labels")[0]
    assert {tag["text"]: labels[tag["anchor"][0]] for tag in tags} == {"a" * 31 + "…": 0, "<i>": 1, "c": 2}
    browser.say("select_label", panel=0, label=tags[0]["select"])
    assert np.array_equal(browser.view.selection, np.flatnonzero(labels == labels[tags[0]["anchor"][0]]))
    browser.view.color = np.arange(300) // 150
    assert texts(browser) == []


def test_islands_have_mean_images_and_names_that_can_be_edited(watch, blobs):
    X, labels = blobs
    browser = watch(X, color=np.array(list("abc"))[labels], names="islands", images=(2, 4))
    tag = next(tag for tag in browser.latest("_labels")[0] if tag["text"] == "b")
    np.testing.assert_allclose(ink(tag["image"]), stretched(X[labels == 1].mean(axis=0).reshape(2, 4)), atol=3)
    browser.say("select_label", panel=0, label=tag["select"])
    browser.say("annotate", name="bee")
    assert sorted(texts(browser)) == ["a", "bee", "c"]
    browser.view.names = np.array(list("xyz"))[labels]
    assert sorted(browser.view.islands().names) == ["bee", "x", "z"]


def test_points_are_named_and_pictured_in_the_part_that_is_in_sight(watch, blobs):
    X = blobs[0]
    browser = watch(X, layout=X[:, :2], names=[f"point {row}" for row in range(300)], images=(2, 4))
    assert browser.latest("_thumbnails") == [None]
    viewport = {"width": 4000, "height": 4000, "window": [5, -1, 7, 1]}
    browser.say("viewport", panels=[viewport], ratio=1, theme="light", highlight=[], navigating=False)
    inside = np.flatnonzero((np.abs(X[:, :2] - [6, 0]) <= 1).all(axis=1))
    assert texts(browser) == [f"point {row}" for row in inside]
    [thumbnails] = browser.latest("_thumbnails")
    assert [row for row, _ in thumbnails["anchors"]] == inside.tolist()
    second = np.asarray(Image.open(io.BytesIO(thumbnails["atlas"])))[:2, 4:8, 3]
    np.testing.assert_allclose(second, stretched(X[inside[1]].reshape(2, 4)), atol=1)
    browser.view.selection = inside[-1:]
    assert browser.latest("_thumbnails")[0]["anchors"][0][0] == inside[-1]


def test_signatures_show_their_chaos_game_image(watch):
    signatures = pd.DataFrame(np.random.default_rng(0).random((40, 16)), columns=words(2))
    info = watch(signatures, method="pca", wait=True).ask("describe", row=3)
    np.testing.assert_allclose(ink(info["image"]), stretched(chaos_image(signatures.iloc[3])), atol=1)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"images": (3, 3)}, "rows of 9 values"),
        ({"images": np.zeros((5, 2, 2))}, "300 such images"),
        ({"images": "yes"}, "shape of a row"),
        ({"names": "nothing"}, "nothing"),
        ({"palette": "tab10"}, "list of colours"),
        ({"palette": ["reddish"]}, "reddish"),
        ({"palette": {"cat": "red"}, "color": ["cats"] * 300}, "Did you mean 'cats'"),
        ({"edges": np.eye(2)}, "True or False"),
        ({"springs": True}, "spring methods"),
    ],
)
def test_bad_keywords_name_their_cause(blobs, keywords, message):
    with pytest.raises(ValueError, match=message):
        tm.watch(blobs[0], **keywords)


def test_a_torn_neighbour_and_false_ones_are_told_apart(watch, blobs):
    X = blobs[0]
    layout = tm.pca(X)
    layout[0] = layout[1] + 0.01  # among another cluster
    links = watch(X, layout=layout, wait=True).ask("neighbors", panel=0, row=0)
    assert [row for row, _ in links["true"][0]] == np.argsort(cdist(X[:1], X)[0])[1:11].tolist()
    assert all(links["torn"])
    assert len(links["false"]) == 10


def test_metric_mds_shows_its_springs_too(watch, blobs):
    [springs] = watch(blobs[0], method="mds", springs=True).latest("_springs")
    assert len(np.unique(np.frombuffer(springs["rows"], np.uint32))) == len(blobs[0])


def test_fdp_mds_shows_its_stages_springs_stiffness_and_temperature(watch, blobs):
    X = 40 * blobs[0]
    browser = watch(X, method="fdp-mds", prototypes=100, springs=True, color="temperature")
    stages = [name for _, name in browser.latest("_timeline")["phases"]]
    assert {"choosing prototypes", "placing prototypes", "learning the space"} <= set(stages)

    [springs], positions = browser.latest("_springs"), browser.view.run.positions
    a, b = np.frombuffer(springs["rows"], np.uint32).reshape(-1, 2).T
    ratios = np.linalg.norm(positions[a] - positions[b], axis=1) / np.linalg.norm(X[a] - X[b], axis=1)
    np.testing.assert_allclose(np.frombuffer(springs["strains"], np.float32), ratios - 1, atol=1e-3)
    codes = np.frombuffer(browser.state("_encoding")["codes"], np.uint16)
    assert np.corrcoef(codes, browser.view.run.snapshot().point_values["temperature"])[0, 1] > 0.999

    short = browser.latest("_stiffness")["curve"]
    browser.view.reach = 0.8
    assert sum(browser.latest("_stiffness")["curve"]) > 1.5 * sum(short)
    browser.view.rewind(200)
    assert 3 < np.count_nonzero(np.frombuffer(browser.state("_frame_0")["data"], np.float32)[::2]) < 100


def legend(browser):
    paint = browser.state("_encoding")
    table = np.frombuffer(paint["tables"]["light"], np.uint8).reshape(-1, 3)
    return {entry["label"]: "#" + table[entry["code"]].tobytes().hex() for entry in paint["legend"]["entries"]}


def test_a_palette_colours_categories_by_name_or_in_turn_and_numbers_along_it(watch, blobs):
    X, labels = blobs
    browser = watch(X, layout=X[:, :2], color=labels, palette={1: "red", "elsewhere": "blue"})
    view = browser.view
    assert legend(browser) == {"0": "#0072b2", "1": "#ff0000", "2": "#009e73"}
    view.palette = ["#123", (0, 1, 0)]
    assert legend(browser) == {"0": "#112233", "1": "#00ff00", "2": "#112233"}
    view.color = "x0"
    assert browser.state("_encoding")["tables"]["light"][6:9].hex() == "440154"  # still viridis
    view.palette = ["white", "red"]
    table = browser.state("_encoding")["tables"]["light"]
    assert (table[6:9].hex(), table[-3:].hex()) == ("ffffff", "ff0000")


def test_hex_colours_take_their_legend_from_labels_that_match_them(watch, blobs):
    X, labels = blobs
    colors = np.array(["#ff0000", "#00ff00", "#0000ff"])[labels]
    browser = watch(X, layout=X[:, :2], color=colors, hover=np.arange(300) // 150)
    assert legend(browser) == {color: color for color in colors}
    browser.view.names = np.array(list("abc"))[labels]
    assert legend(browser) == {"a": "#ff0000", "b": "#00ff00", "c": "#0000ff"}


def test_a_frame_of_hover_fields_can_be_coloured_by(watch, blobs):
    X, labels = blobs
    browser = watch(X, layout=X[:, :2], hover=pd.DataFrame({"kind": labels, "half": np.arange(300) < 150}))
    [item] = browser.ask("choices", menu="color", query="half")["items"]
    browser.say("choose", menu="color", value=item["value"])
    assert list(legend(browser)) == ["False", "True"]


def test_an_example_brings_its_colours_and_images(watch):
    browser = watch(tm.datasets.digits(), method="pca")
    assert list(legend(browser)) == list("0123456789")
    assert ink(browser.ask("describe", row=0)["image"]).any()


def test_a_graph_shows_its_edges_then_the_selection_s_and_all_of_a_hovered_node_s(watch):
    graph = networkx.karate_club_graph()
    browser = watch(graph, method="eigenmaps")

    def drawn():
        pairs = np.frombuffer(browser.state("_selected")["edges"]["pairs"], np.uint32).reshape(-1, 2)
        return sorted(map(sorted, pairs.tolist()))

    assert drawn() == sorted(map(sorted, graph.edges))
    browser.view.selection = [0, 1, 33]
    assert drawn() == sorted(map(sorted, graph.edges([0, 1, 33])))
    assert sorted(row for row, _ in browser.ask("neighbors", panel=0, row=33)["true"][0]) == sorted(graph[33])
    [item] = browser.ask("choices", menu="names", query="edges")["items"]
    browser.say("choose", menu="names", value=item["value"])
    assert (browser.view.edges, browser.state("_selected")["edges"]) == (False, None)
