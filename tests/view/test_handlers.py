"""Dragging, pinning, rewinding and forking, as the browser asks for them."""

import numpy as np
import pytest

import tugmap as tm
from tugmap.methods.registry import METHODS

QUICK = {"steps": 60, "early_steps": 20}


def tug(browser, row, to, *, panel=0, selection=False, pin=False):
    browser.view.wait()
    browser.ask("grab", panel=panel, row=row, selection=selection)
    browser.ask("drag", to=list(map(float, to)))
    browser.say("drop", to=list(map(float, to)), pin=pin)
    assert browser.state("_report")["error"] is None


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.iterative])
@pytest.mark.slow
def test_a_dragged_point_is_held_then_springs_back_or_stays(watch, blobs, method):
    browser = watch(blobs[0], method=method)
    before, run = browser.positions(), browser.view.run
    far = before[0] + 0.7 * np.ptp(before, axis=0)
    tug(browser, 0, far, pin=True)
    np.testing.assert_allclose(run.positions[0], far, rtol=1e-4)
    [marks] = browser.latest("_markers")
    assert (marks["pinned"], marks["pins"][0][0]) == (1, 0)
    assert browser.state("_report")["panels"][0]["edited"]

    tug(browser, 0, far)
    assert run.pinned.tolist() == [0]
    browser.say("unpin", panel=0, row=0)
    assert browser.latest("_markers")[0]["pinned"] == 0
    assert not np.allclose(run.positions[0], far, rtol=1e-3)


def test_a_selection_lands_under_the_pointer_in_a_turned_panel(compare, blobs):
    X, labels = blobs
    browser = compare(X, {"given": tm.pca(X)[:, ::-1] * [1, -1], "live": QUICK})
    browser.view.selection = labels == 1
    before = browser.positions(1)
    assert not np.allclose(before, browser.view.runs["live"].positions, atol=0.1)
    offsets = browser.ask("grab", panel=1, row=1, selection=True)
    np.testing.assert_allclose(offsets, before[labels == 1] - before[1], atol=1e-3)
    browser.ask("drag", to=[30.0, -20.0])
    np.testing.assert_allclose(browser.positions(1)[labels == 1], np.add(offsets, [30, -20]), atol=1e-2)
    browser.say("drop", to=None, pin=False)
    assert not len(browser.view.runs["live"].pinned)
    assert [panel["edited"] for panel in browser.state("_report")["panels"]] == [False, True]


def test_a_press_without_a_move_edits_nothing(watch, blobs):
    browser = watch(blobs[0], wait=True, **QUICK)
    browser.ask("grab", panel=0, row=0, selection=False)
    browser.say("drop", to=None, pin=True)
    assert not browser.view.run.status.edited


def test_the_timeline_marks_changes_and_replays_them_exactly(watch, blobs):
    browser = watch(blobs[0], wait=True, **QUICK)
    browser.view.exaggeration = 2
    tug(browser, 0, (5, 5))
    end, timeline = browser.view.run.positions, browser.latest("_timeline")
    assert timeline["phases"][:2] == [[0, "early exaggeration"], [20, "refining"]]
    assert [name for _, name in timeline["phases"][2:]] == ["moving to the new setting", "refining"]
    assert [mark["text"] for mark in timeline["marks"]] == ["exaggeration 2", "held 1 point, let go"]

    for step in (50, 10, 33):
        browser.say("rewind", step=step)
    assert browser.state("_report")["panels"][0]["step"] == 33
    assert np.array_equal(browser.view.run.positions, tm.Run(blobs[0], **QUICK).step(33).positions)
    browser.say("rewind", step=5)
    browser.say("play")
    assert np.array_equal(browser.view.wait().run.positions, end)


def test_a_fork_leaves_its_parent_alone(watch, opened, blobs):
    browser = watch(blobs[0], color=blobs[1], wait=True, **QUICK)
    view = browser.view
    view.rewind(30)
    fork = opened(view.fork(exaggeration=3)).view.wait()
    assert (view.run.iteration, view.exaggeration, fork.exaggeration) == (30, 1, 3)
    assert fork.color is view.color
    with pytest.raises(ValueError, match="reach"):
        view.fork(reach=1)

    browser.say("fork")
    [ref] = browser.latest("_child_views")
    [child] = view.opened
    assert np.array_equal(child.wait().run.positions, view.run.positions)
    browser.say("close_child_view", ref=ref)
    assert (view.opened, child.comm) == ([], None)


def test_a_loaded_run_shows_its_timeline_and_annotations(watch, blobs, tmp_path):
    first = watch(blobs[0], wait=True, **QUICK)
    first.view.annotate("mine", blobs[1] == 2)
    tug(first, 0, (5, 5), pin=True)
    first.view.run.save(tmp_path / "map.tugmap")
    second = watch(tm.load(tmp_path / "map.tugmap"))
    for name in ("_timeline", "_labels", "_markers"):
        assert second.latest(name) == first.latest(name)
    assert second.latest("_labels")[0][0]["text"] == "mine"
