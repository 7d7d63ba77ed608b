"""The questions, from Python and from the side panel."""

import threading

import anndata
import numpy as np
import pandas as pd
import pytest

from tugmap.view import side_panel

QUICK = {"steps": 150, "early_steps": 50}


@pytest.fixture
def table(blobs):
    X, labels = blobs
    frame = pd.DataFrame(X, columns=list("abcdefgh"), index=[f"cell{row}" for row in range(300)])
    return frame.assign(kind=np.array(["ant", "bee", "<b>cat</b>"])[labels])


def test_find_selects_and_flies(watch, table):
    browser = watch(table, color="kind", **QUICK)
    assert browser.view.find("BEE").count == 100
    assert browser.view.selection.tolist() == list(range(1, 300, 3))
    left, bottom, right, top = browser.latest("_zoom_target")["boxes"][0]
    places = browser.view.run.positions[browser.view.selection]
    assert ((places >= (left, bottom)) & (places <= (right, top))).all()
    assert right - left < np.ptp(browser.view.run.positions[:, 0])

    browser.say("find", query="cell299")
    [line] = browser.latest("_side_panel")["lists"][0]["lines"]
    browser.say(line["command"].pop("type"), **line["command"])
    sheet = browser.latest("_side_panel")
    assert (sheet["title"], [len(each["lines"]) for each in sheet["lists"]]) == ("cell299", [10, 10])
    browser.say("close_side_panel")
    assert browser.latest("_side_panel") is None


def test_matches_come_best_first_and_show_where_they_match(watch, blobs):
    texts = ["suborbital", "orbital", "far " * 40 + "from any ORBIT\nat all", "low orbit", " Orbit ", "none"]
    browser = watch(blobs[0][:6], method="pca", hover=texts)
    assert browser.view.find("orbit").rows.tolist() == [4, 3, 2, 1, 0]
    before, *rest = browser.latest("_side_panel")["lists"][0]["lines"][2]["match"]
    assert (before[0], before[-13:], rest) == ("…", "far from any ", ["ORBIT", " at all"])


def test_a_click_on_an_explanation_colours_all_points_by_the_feature(watch, table):
    browser = watch(table, color="kind", **QUICK)
    browser.view.selection = (table["kind"] == "bee").iloc[::-1]
    assert browser.view.explain().against_rest["feature"][0] == "b"
    command = browser.latest("_side_panel")["lists"][0]["lines"][0]["command"]
    browser.say(command.pop("type"), **command)
    assert browser.view.color == "b"
    assert (browser.state("_selected")["count"], browser.state("_selected")["dimsRest"]) == (100, False)


def test_the_browser_s_questions_leave_the_kernel_free_and_can_be_dropped(watch, table, monkeypatch, until):
    browser, threads = watch(table, wait=True, **QUICK), []

    def endless(run, rows, job, labels):
        threads.append(threading.current_thread())
        until(lambda: job.cancelled)
        job.check()

    monkeypatch.setattr(side_panel, "check", endless)
    browser.view.selection = [1, 4, 7]
    browser.say("analyze", name="check", panel=0)
    until(lambda: threads)
    assert threads != [threading.current_thread()]
    assert browser.view.get_state("_side_panel")["_side_panel"]["value"]["working"]
    browser.say("close_side_panel")
    assert browser.latest("_side_panel") is None


def test_check_gives_evidence_and_errors_reach_the_panel(compare, table):
    browser = compare(table, {"flat": "pca", "live": QUICK}, color="kind")
    evidence = browser.view.check(table["kind"] == "ant", panel="live", draws=1, starts=1)
    assert evidence.inside > 0.95
    assert browser.latest("_side_panel")["sentences"] == evidence.summary()
    browser.say("analyze", name="explain", panel=0)
    assert browser.latest("_side_panel")["sentences"] == ["No rows are selected."]
    with pytest.raises(ValueError, match="panel"):
        browser.view.neighbors(0, panel="other")


def test_a_sub_map_keeps_ids_and_its_annotations_reach_the_parent(watch, opened, table):
    browser = watch(table, color="kind", images=(2, 4), **QUICK)
    browser.view.selection = table["kind"] != "ant"
    part = opened(browser.view.remap()).view
    assert list(part.to_frame(scores=False).index[:2]) == ["cell1", "cell2"]
    browser.view.wait()
    part.annotate("few", [0, 1])
    assert "few" in [tag["text"] for tag in browser.latest("_labels")[0]]
    frame = browser.view.to_frame()
    assert list(frame.index[frame["annotation"] == "few"]) == ["cell1", "cell2"]
    assert frame["kind"].astype(str).equals(table["kind"])
    cells = browser.view.to_anndata(anndata.AnnData(obs=table[["kind"]].astype(object)), scores=False)
    assert np.array_equal(cells.obsm["X_tsne"], frame[["x", "y"]])


def test_new_points_are_marked_and_follow_the_map(watch, blobs):
    browser, new = watch(blobs[0], **QUICK), blobs[0][:5] + 0.1

    def marked():
        return np.frombuffer(browser.latest("_markers")[0]["newPoints"], np.float32).reshape(-1, 2)

    first = browser.view.place(new)
    assert np.array_equal(marked(), first)
    browser.view.exaggeration = 4
    assert np.array_equal(marked(), browser.view.run.place(new))
    assert not np.allclose(marked(), first)
    browser.view.place(None)
    assert browser.latest("_markers")[0]["placed"] == 0


def test_a_registered_analysis_gets_a_button_and_its_answer_is_shown(watch, blobs, monkeypatch):
    monkeypatch.setattr(side_panel, "ANALYSES", dict(side_panel.ANALYSES))

    @side_panel.register("count", button="Count", help="How many?")
    def count(model, panel, job, rows):
        return side_panel.Answer(len(rows), side_panel._content("Count", [f"{len(rows)} of {model.dataset.n}"]))

    browser = watch(blobs[0], method="pca")
    assert [button["label"] for button in browser.state("_setup")["analyses"]] == ["Check", "Explain", "Count"]
    browser.view.selection = [1, 2]
    browser.say("analyze", name="count", panel=0)
    assert browser.latest("_side_panel")["sentences"] == ["2 of 300"]
