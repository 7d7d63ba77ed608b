"""No work is lost: what a change replaces comes back, bit for bit."""

import threading
from unittest import mock

import numpy as np
import pytest

import tugmap as tm
from tugmap.model import undo

QUICK = {"steps": 60, "early_steps": 20}


def drag(browser):
    browser.ask("grab", panel=0, row=0, selection=False)
    for x in (3, 4, 5):
        browser.ask("drag", to=[x, 5])
    browser.say("drop", to=[6, 5], pin=False)


def turn(browser):
    for value in (2, 3, browser.view.exaggeration + 3):
        browser.say("dial", name="exaggeration", value=value)


def first_run(browser):
    return next(iter(browser.view.runs.values()))


ACTIONS = {
    "select": lambda browser: setattr(browser.view, "selection", [len(browser.view.selection), 100, 200]),
    "name": lambda browser: browser.view.annotate(f"named at {state(browser)[1]}", [1, 2]),
    "drag": drag,
    "pin from Python": lambda browser: first_run(browser).pin([7], (9, 9)),
    "dial": turn,
    "restart": lambda browser: browser.say("restart"),
}


def state(browser):
    view = browser.view.wait()
    names = first_run(browser).dataset.metadata.annotated()
    runs = [
        (run.positions.tobytes(), run.timeline, run.pinned.tolist(), run.status.edited) for run in view.runs.values()
    ]
    return view.selection.tolist(), names and (names.levels, names.values[:4].tolist()), runs, view.exaggeration


@pytest.mark.slow
@pytest.mark.parametrize("panels", [1, 2])
def test_a_chain_of_all_actions_is_undone_and_redone(watch, compare, blobs, panels):
    X = blobs[0][:210]
    browser = watch(X, **QUICK) if panels == 1 else compare(X, sweep={"seed": [0, 1]}, renderer="datashader", **QUICK)
    states = [state(browser)]
    for name in [*ACTIONS, *reversed(ACTIONS), "drag", "drag", "restart", "name", "dial"]:
        ACTIONS[name](browser)
        states.append(state(browser))
    for kind, expected in (("undo", states[-2::-1]), ("redo", states[1:])):
        for each in expected:
            browser.say(kind)
            assert state(browser) == each
        assert not getattr(browser.view, kind)()


def test_play_on_a_finished_map_or_its_fork_keeps_the_edits_and_the_timeline(watch, opened, blobs):
    browser = watch(blobs[0], wait=True, **QUICK)
    drag(browser)
    browser.view.run.pin([3], (9, 9))
    edited = state(browser)
    for each in (browser, opened(browser.view.fork())):
        for _ in range(2):
            each.view.wait()
            each.say("play")
            assert state(each) == edited


def test_the_buttons_know_what_they_would_do_and_a_new_change_ends_redo(watch, blobs):
    browser = watch(blobs[0], method="pca")
    view = browser.view
    assert browser.latest("_history") == {"undo": None, "redo": None}
    view.selection = [1]
    view.selection = [1]
    view.annotate("one")
    assert view.undo()
    assert browser.latest("_history") == {"undo": "the selection", "redo": "the naming"}
    view.selection = None
    assert not view.redo()
    assert [view.undo(), view.undo(), view.undo()] == [True, True, False]


def test_the_axes_of_a_closed_form_are_undone(watch, blobs):
    browser = watch(blobs[0], method="pca", dims=4, wait=True)
    before = browser.positions()
    browser.say("axes", panel=0, axes=[2, 3])
    browser.say("undo")
    assert np.array_equal(browser.positions(), before)
    assert browser.view.axes == (0, 1)


def test_a_wait_outlasts_a_drag_a_restart_and_an_undo_from_the_browser(watch, blobs, until):
    browser = watch(blobs[0], steps=10**7)
    until(lambda: browser.view.run.iteration > 5)
    browser.view._model.arrange()
    waiting = threading.Thread(target=browser.view.run.wait)
    waiting.start()
    drag(browser)
    for kind in ("restart", "undo", "undo", "redo"):
        browser.say(kind)
    waiting.join(0.3)
    assert waiting.is_alive()
    browser.say("pause")
    waiting.join()


def test_a_refused_change_is_not_on_the_list(watch, blobs):
    view = watch(blobs[0], wait=True, **QUICK).view
    for change in (lambda: view.annotate(" ", [0]), lambda: view.run.set(dof=-1), lambda: view.run.pin([999])):
        with pytest.raises((ValueError, IndexError)):
            change()
    assert not view.undo()


def test_undoing_a_name_keeps_those_given_in_a_sub_map(watch, closing, blobs):
    view = watch(blobs[0], method="pca").view
    view.annotate("old", [0, 1])
    view.annotate("new", [1, 2])
    part = closing(view.remap(range(100, 200)))
    part.annotate("theirs", [0])
    view.undo()
    names = view.run.dataset.metadata.annotated()
    assert {row: names.levels[code] for row, code in enumerate(names.values) if code >= 0} == {
        0: "old",
        1: "old",
        100: "theirs",
    }


def test_a_loaded_run_gets_its_edits_back_after_a_restart(watch, blobs, tmp_path):
    run = tm.Run(blobs[0], **QUICK).step(30).pin([0], (9, 9)).start().wait()
    run.save(tmp_path / "map.tug")
    browser = watch(tm.load(tmp_path / "map.tug"), wait=True)
    browser.say("restart")
    assert not browser.view.wait().run.status.edited
    browser.view.undo()
    assert np.array_equal(browser.view.wait().run.positions, run.positions)
    browser.view.close()
    assert browser.view.run.before_change == []


def test_the_oldest_changes_go_when_memory_is_short_but_never_the_last(watch, blobs, monkeypatch):
    monkeypatch.setattr(undo, "_MOST_BYTES", 1)
    view = watch(blobs[0], wait=True, **QUICK).view
    view.run.pin([0]).pin([1])
    assert [view.undo(), view.undo()] == [True, False]
    assert view.run.pinned.tolist() == [0]


def test_steps_that_are_asked_for_while_the_run_prepares_add_up(watch, blobs):
    go, search = threading.Event(), tm.graph.cache.find_neighbors
    with mock.patch("tugmap.graph.cache.find_neighbors", lambda *a, **k: go.wait() and search(*a, **k)):
        browser = watch(blobs[0], paused=True, **QUICK)
        browser.say("step", steps=1)
        browser.say("step", steps=1)
        go.set()
        assert browser.view.wait().run.iteration == 2
