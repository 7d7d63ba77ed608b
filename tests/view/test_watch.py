import io
import json
import math
import subprocess
import sys
import threading

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

import tugmap as tm
from tugmap.methods.registry import METHODS
from tugmap.model import scores
from tugmap.view import options

QUICK = {"steps": 60, "early_steps": 20}
ENDLESS = {"steps": 10**7}


def test_watching_changes_no_bit(watch, blobs):
    browser = watch(blobs[0], paused=True, speed=8, **QUICK)
    browser.say("hello", viewer="a")
    browser.say("play")
    np.testing.assert_allclose(browser.positions(), browser.view.run.positions, atol=1e-4)
    assert np.array_equal(browser.view.run.positions, tm.embed(blobs[0], **QUICK))


def test_pca_and_a_given_layout_open_finished(watch, blobs):
    X = blobs[0]
    np.testing.assert_allclose(watch(X, method="pca").positions(), tm.pca(X), atol=1e-4)
    given = watch(X, layout=X[:, :2])
    np.testing.assert_allclose(given.positions(), X[:, :2], atol=1e-4)
    [panel] = given.state("_report")["panels"]
    assert panel["finished"]
    assert panel["curve"][-1][1] == pytest.approx(tm.score(X, X[:, :2])["recall"], abs=0.002)


def test_pause_step_play_and_restart(watch, blobs):
    browser = watch(blobs[0], paused=True, **QUICK)
    start, run = browser.positions(), browser.view.run
    assert run.iteration == 0
    browser.say("step", steps=3)
    assert browser.state("_report")["panels"][0]["step"] == 3
    browser.say("step", steps=-1)
    assert browser.state("_report")["panels"][0]["step"] == 2
    browser.say("restart")
    assert np.array_equal(browser.positions(), start)
    browser.say("play")
    end = browser.positions()
    assert run.iteration == 60
    browser.say("play")
    assert np.array_equal(browser.positions(), end)


def test_frames_wait_for_the_browser_and_the_run_does_not(watch, blobs, until):
    browser = watch(blobs[0], speed=math.inf, **ENDLESS)
    browser.say("hello", viewer="a")
    until(lambda: sum(update["confirm"] for update, _ in browser.received("update")) == 2)
    frames, reports, step = len(browser.moving_frames()), len(browser.messages), browser.view.run.iteration
    until(lambda: len(browser.messages) >= reports + 2)
    assert len(browser.moving_frames()) == frames
    assert browser.view.run.iteration > step
    browser.say("drawn", serial=browser.moving_frames()[-1]["serial"])
    until(lambda: len(browser.moving_frames()) > frames)
    assert {len(frame["data"]) for frame in browser.moving_frames()} == {4 * 300}


def test_the_last_viewer_to_leave_pauses_only_a_run_that_the_view_made(watch, blobs, until):
    ours, theirs = watch(blobs[0], **ENDLESS), watch(tm.Run(blobs[0], **ENDLESS))
    for browser in (ours, theirs):
        browser.say("hello", viewer="a")
        browser.say("hello", viewer="b")
        browser.say("goodbye", viewer="a")
        assert browser.view.run.status.running
        browser.say("goodbye", viewer="b")
    until(lambda: not ours.view.run.status.running)
    theirs.view.close()
    assert theirs.view.run.status.running
    assert theirs.view.run.pace is None
    theirs.view.run.pause()


def test_a_view_at_rest_has_no_thread(watch, blobs, until):
    watch(blobs[0], wait=True, **QUICK)
    until(lambda: not [thread for thread in threading.enumerate() if thread.name.startswith("tugmap ")])


def test_dials_are_traits_in_both_directions(watch, blobs, until):
    browser = watch(blobs[0], wait=True, **QUICK)
    view, slider = browser.view, ipywidgets.FloatSlider(1)
    ipywidgets.link((view, "exaggeration"), (slider, "value"))
    slider.value = 4
    assert view.wait().run.settings.exaggeration == 4
    assert view.run.iteration > 60
    view.run.set(exaggeration=2)
    until(lambda: slider.value == 2)
    browser.say("dial", name="dof", value=None)
    assert view.dof == view.run.settings.dof == math.inf
    assert browser.state("_report")["dials"]["dof"] is None
    json.dumps([browser.state("_report"), browser.state("_setup")], allow_nan=False)
    with pytest.raises(ValueError, match="exaggeration must be"):
        view.exaggeration = -1
    assert view.exaggeration == 2


def test_a_dial_that_was_never_read_still_reaches_the_run(watch, blobs):
    view = watch(blobs[0], method="pca").view
    view.axes = (2, 0)
    np.testing.assert_allclose(view.wait().run.positions, tm.pca(blobs[0], dims=3)[:, [2, 0]], atol=1e-3)


def test_a_command_that_fails_shows_in_the_view(watch, blobs):
    browser = watch(blobs[0], wait=True, **QUICK)
    browser.say("dial", name="dof", value=-1)
    assert "dof must be" in browser.state("_report")["error"]
    browser.say("pause")
    assert browser.state("_report")["error"] is None


def test_an_error_in_the_worker_shows_and_is_raised(watch, blobs, monkeypatch, until):
    def broken(*_, **__):
        raise OSError("the disk is gone")

    monkeypatch.setattr("tugmap.graph.cache.find_neighbors", broken)
    view = watch(blobs[0]).view
    with pytest.raises(OSError, match="disk is gone"):
        view.wait()
    until(lambda: view.get_state()["_report"]["panels"][0]["error"] == "OSError: the disk is gone")


def test_recolouring(watch, blobs):
    X, labels = blobs
    browser = watch(X, layout=X[:, :2], color=labels)
    assert [entry["count"] for entry in browser.state("_encoding")["legend"]["entries"]] == [100] * 3
    browser.view.color = X[:, 0]
    with pytest.raises(ValueError, match="300 rows"):
        browser.view.color = labels[:5]
    assert browser.state("_encoding")["legend"]["kind"] == "number"
    browser.view.color = None
    assert browser.state("_encoding")["legend"]["kind"] == "none"


def test_selection_by_outline_and_from_python(watch, blobs):
    X = blobs[0]
    browser = watch(X, layout=X[:, :2], wait=True)
    view, seen = browser.view, []
    view.observe(lambda change: seen.append(len(change.new)), "selection")
    right, upper = [[0, -99], [99, -99], [99, 99], [0, 99]], [[-99, 0], [99, 0], [99, 99], [-99, 99]]
    browser.say("select", panel=0, outline=right, mode="replace")
    assert np.array_equal(view.selection, np.flatnonzero(X[:, 0] > 0))
    browser.say("select", panel=0, outline=upper, mode="add")
    assert np.array_equal(view.selection, np.flatnonzero((X[:, :2] > 0).any(axis=1)))
    browser.say("select", panel=0, outline=right, mode="subtract")
    assert np.array_equal(view.selection, np.flatnonzero((X[:, 0] < 0) & (X[:, 1] > 0)))
    view.selection = [9, 2, 9]
    bits = np.unpackbits(np.frombuffer(browser.state("_selected")["bits"], np.uint8), bitorder="little")
    assert np.flatnonzero(bits).tolist() == view.selection.tolist() == [2, 9]
    browser.say("deselect")
    assert seen[-2:] == [2, 0]
    for wrong in ([300], [-1], [0.5], ["a"], [True, False], [[1]]):
        with pytest.raises(ValueError, match=r"no row|their positions"):
            view.selection = wrong


def test_a_table_is_coloured_described_and_selected_by_its_own_names(watch, blobs):
    X, labels = blobs
    frame = pd.DataFrame(X, columns=list("abcdefgh"), index=[f"cell{299 - row}" for row in range(300)])
    frame = frame.assign(kind=np.array(["<b>x</b>", "y", "z"])[labels], story="long " * 999)
    browser = watch(frame, method="pca", color="kind", hover=["story"], wait=True)
    browser.say("pick", id="q", panel=0, at=browser.positions()[3].tolist(), reach=1.0)
    [(answer, _)] = browser.received("answer")
    fields = dict(answer["info"]["fields"])
    assert (answer["info"]["title"], fields["kind"], len(fields["story"])) == ("cell296", "<b>x</b>", 280)
    browser.view.selection = (frame.kind == "y").iloc[::-1]
    assert np.array_equal(browser.view.selection, np.flatnonzero(labels == 1))


def test_the_notes_of_the_data_are_shown(watch):
    browser = watch(np.random.default_rng(0).normal(size=(200, 150)), method="pca", reduce=50)
    assert any("50 PCs" in note for note in browser.state("_report")["notes"])


@pytest.mark.parametrize("X", [np.ones((1, 3)), np.ones((50, 3)), np.arange(50.0)[:, None], np.eye(3)])
@pytest.mark.parametrize("renderer", ["webgl", "datashader"])
def test_data_without_extent_gets_a_usable_frame(watch, X, renderer):
    browser = watch(X, renderer=renderer, **QUICK)
    left, bottom, right, top = browser.state("_frame_0")["box"]
    assert 0 < min(right - left, top - bottom) < math.inf
    assert browser.state("_report")["error"] is None


@pytest.mark.slow
def test_rasters_follow_the_window_and_not_the_number_of_rows(watch):
    sizes = []
    for n in (40_000, 400_000):
        X = np.random.default_rng(0).uniform(size=(n, 2))
        browser = watch(X, layout=X, color=np.arange(n) % 3, renderer="datashader")
        viewport = {"width": 120, "height": 60, "window": [0.5, 0.25, 1.5, 0.75]}
        browser.say("viewport", panels=[viewport], ratio=1, theme="dark", highlight=[], navigating=False)
        browser.view.selection = X[:, 0] > 0.7
        data = browser.state("_frame_0")["data"]
        opacity = np.asarray(Image.open(io.BytesIO(data)))[..., 3]
        assert opacity.shape == (60, 120)
        assert opacity[:, :58].mean() > 150
        assert not opacity[:, 63:].any()
        assert browser.state("_encoding")["codes"] is browser.state("_selected")["bits"] is None
        sizes.append(len(data))
    assert sizes[1] < 1.2 * sizes[0]


def test_rasters_are_coarse_only_while_the_camera_moves(watch, blobs):
    browser, sizes = watch(blobs[0], layout=blobs[0][:, :2], renderer="datashader"), []
    for navigating in (True, False):
        viewport = {"width": 800, "height": 500, "window": [0, 0, 8, 5]}
        browser.say("viewport", panels=[viewport], ratio=2, theme="dark", highlight=[], navigating=navigating)
        browser.view.wait()
        sizes.append(Image.open(io.BytesIO(browser.state("_frame_0")["data"])).size)
    assert sizes[0][0] < 800
    assert sizes[1] == (1600, 1000)


def test_the_renderer_follows_the_size_and_the_browser(watch, blobs):
    chosen = [
        options.chosen_renderer("auto", *size) for size in [(300_000, 1), (300_001, 1), (70_000, 12), (90_000, 12)]
    ]
    assert chosen == ["webgl", "datashader", "webgl", "datashader"]
    with pytest.raises(ValueError, match="5,000,000"):
        options.chosen_renderer("webgl", 5_000_001, 1)
    free, forced = (watch(blobs[0], method="pca", renderer=renderer) for renderer in ("auto", "webgl"))
    for browser in (free, forced):
        browser.say("no_webgl")
    assert free.state("_frame_0")["format"] == "png"
    assert "no WebGL" in forced.state("_report")["error"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"colour": "a"}, "Did you mean 'color'"),
        ({"exageration": 2}, "Did you mean 'exaggeration'"),
        ({"color": [1, 2]}, "300 rows"),
        ({"hover": "nowhere"}, "nowhere"),
        ({"renderer": "svg"}, "renderer must be"),
        ({"speed": 0}, "speed must be"),
        ({"speed": math.nan}, "speed must be"),
        ({"theme": "pink"}, "theme must be"),
        ({"height": "tall"}, "height must be"),
        ({"paused": True, "wait": True}, "do not go together"),
        ({"layout": np.zeros((5, 2))}, "shape"),
    ],
)
def test_bad_input_is_named_before_any_thread_starts(blobs, keywords, message):
    before = set(threading.enumerate())
    with pytest.raises(ValueError, match=message):
        tm.watch(blobs[0], **keywords)
    assert set(threading.enumerate()) <= before


def test_a_run_keeps_its_own_settings(blobs):
    with pytest.raises(ValueError, match="has its settings already"):
        tm.watch(tm.Run(blobs[0]), dof=2)


@pytest.mark.slow
def test_python_exits_under_a_running_view_that_never_loaded_datashader():
    script = """if True:
        import sys, numpy as np, tugmap as tm
        X = np.random.default_rng(0).normal(size=(200, 5))
        tm.watch(X, method="pca", wait=True)
        view = tm.watch(X, steps=10**7)
        print("datashader" in sys.modules, view.run.status.running)
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=200, check=True)
    assert result.stdout.split() == ["False", "True"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_opens_with_its_own_dials(watch, blobs, method):
    browser = watch(blobs[0], method=method)
    run = browser.view.wait().run
    np.testing.assert_allclose(browser.positions(), run.positions, atol=1e-5 * np.ptp(run.positions))
    assert [dial["name"] for dial in browser.state("_setup")["dials"]] == [name for name in run.dials if name != "axes"]
    assert browser.state("_report")["error"] is None


def test_rows_that_have_no_place_yet_are_hidden(watch, blobs):
    browser = watch(blobs[0], method="fdp-mds", prototypes=50, paused=True)
    shares = np.frombuffer(browser.state("_frame_0")["data"], np.float32).reshape(-1, 2)
    assert np.array_equal(shares[:, 0] > 0, browser.view.run.snapshot().placed)


def test_data_without_distances_opens_and_is_compared(watch, compare, blobs):
    neighbors = tm.neighbors(blobs[0])
    graph = sparse.csr_array((np.ones(3000), neighbors.indices.ravel(), np.arange(0, 3001, 10)))
    for X in (neighbors, graph + graph.T):
        metric = {"metric": "precomputed"} if sparse.issparse(X) else {}
        for browser in (watch(X, **metric, **QUICK), compare(X, ["eigenmaps", "tsne"], **metric, **QUICK)):
            assert browser.state("_report")["error"] is None
            json.dumps(browser.state("_report"), allow_nan=False)


def test_the_curve_covers_the_steps_taken_while_its_probe_was_being_built(watch, blobs, monkeypatch, until):
    built, probe = threading.Event(), scores.RecallProbe
    monkeypatch.setattr(scores, "RecallProbe", lambda *arguments: built.wait() and probe(*arguments))
    browser = watch(blobs[0], paused=True, **ENDLESS)
    browser.say("hello", viewer="a")
    browser.say("play")
    until(lambda: browser.view.run.iteration > 100)
    browser.say("pause")
    built.set()
    steps = [step for step, _ in browser.state("_report")["panels"][0]["curve"]]
    assert len(steps) >= 4
    assert steps == sorted(set(steps))
    assert steps[-1] == browser.view.run.iteration
