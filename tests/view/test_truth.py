"""The curve and the saved picture show what happened, and no assignment is ignored."""

import io

import numpy as np
import pytest
from PIL import Image

import tugmap as tm
from tugmap.render.canvas import PillowCanvas

QUICK = {"steps": 120, "early_steps": 40}


def check_curve(browser, X):
    """Each point is the recall of the map that a rewind gives, and no long stretch lacks one."""
    curve, run = browser.state("_report")["panels"][0]["curve"], browser.view.run.fork()
    steps = [step for step, _ in curve]
    assert (steps[0], steps[-1]) == (0, run.iteration)
    assert np.diff(steps).max(initial=0) <= max(20, run.iteration / 10)
    for step, recall in curve[::-4]:
        assert recall == pytest.approx(tm.score(X, run.rewind(step).positions, only=["recall"])["recall"], abs=0.003)


@pytest.mark.slow
def test_the_curve_is_what_happened_after_dials_jumps_branches_and_undo(watch, blobs, tmp_path):
    X = blobs[0]
    browser = watch(X, wait=True, **QUICK)
    view = browser.view
    for value in (30, 1):
        view.exaggeration = value
        view.wait()
    end = view.run.iteration
    view.rewind(0)
    check_curve(browser, X)
    view.rewind(end)
    check_curve(browser, X)
    view.rewind(75)
    view.exaggeration = 4
    view.play()
    check_curve(browser, X)
    view.undo()
    view.rewind(end)
    check_curve(browser, X)
    view.run.save(tmp_path / "map.tug")
    check_curve(watch(tm.load(tmp_path / "map.tug")), X)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("size", "has no trait 'size'. These can be assigned: color"),
        ("colour", "Did you mean 'color'"),
        ("exaggeration", "The panels differ in exaggeration"),
        ("perplexity", "fixed when a view is made"),
        ("height", "fixed when a view is made"),
        ("wait", "fixed when a view is made"),
        ("pause", "has no trait 'pause'"),
        ("reach", "no setting of t-SNE"),
    ],
)
def test_an_assignment_that_cannot_act_is_refused_with_the_reason(compare, blobs, name, reason):
    view = compare(blobs[0], sweep={"exaggeration": [1, 4]}, paused=True).view
    with pytest.raises(AttributeError, match=reason):
        setattr(view, name, 3)
    assert name not in vars(view)


def test_a_run_and_a_keyword_refuse_too(blobs):
    with pytest.raises(AttributeError, match=r"run\.set"):
        tm.Run(blobs[0]).exaggeration = 4
    with pytest.raises(ValueError, match="show_repulsion needs"):
        tm.watch(blobs[0], method="pca", show_repulsion=True)


def test_the_saved_picture_has_letters_beyond_ascii():
    def drawn(letter):
        canvas = PillowCanvas("light")
        canvas.resize(30, 30)
        canvas.write(5, 15, letter, 14, "#000000")
        return canvas.page.tobytes()

    letters = "ïγδé∞Жß\U0010fffd"  # the last is in no font
    assert len({drawn(letter) for letter in letters}) == len(letters)


def test_the_saved_picture_has_the_settings_and_the_forks_that_are_open(watch, blobs, monkeypatch):
    written, write, pictures = [], PillowCanvas.write, []
    monkeypatch.setattr(PillowCanvas, "write", lambda *a, **k: written.append(a[3]) or write(*a, **k))
    browser = watch(blobs[0], **QUICK)
    browser.view._presenter.preview.send_to(lambda png, _: pictures.append(Image.open(io.BytesIO(png))))
    browser.view.exaggeration = 4
    browser.view.wait()
    assert "exaggeration 4" in " ".join(written)
    alone = pictures[-1]
    browser.say("fork")
    [child] = browser.latest("_child_views")
    assert pictures[-1].height > 1.9 * alone.height
    assert "forked at step" in " ".join(written)
    browser.say("close_child_view", ref=child)
    browser.view.wait()
    assert pictures[-1].tobytes() == alone.tobytes()
