"""Methods declare their settings, and the public calls spell them out."""

import inspect
from dataclasses import replace

import jedi
import numpy as np
import pytest
from sklearn.base import clone

import tugmap as tm
from tugmap.methods.registry import METHODS, LiveSettings, Settings, all_settings
from tugmap.methods.tsne import TSNE
from tugmap.settings import Dial, Setting, number

X = np.random.default_rng(0).normal(size=(60, 5))
CALLS = ["watch", "compare", "embed", "Run", "Embedding"]


@pytest.fixture
def outsider(monkeypatch):
    def to_centre(context):
        def add(rows, force):
            force[rows.start : rows.stop] -= context.dials["gravity"] * context.positions[rows.start : rows.stop]

        return add

    def prepare(cache, settings, job):
        plan = TSNE.prepare(cache, settings, job)
        return replace(plan, system=replace(plan.system, forces=[*plan.system.forces, to_centre]))

    gravity = Setting("The pull to the centre.", 0.0, number(0, 1), Dial("gravity", 0, 0.1))
    method = replace(
        TSNE, name="round", label="round t-SNE", prepare=prepare, settings=TSNE.settings | {"gravity": gravity}
    )
    monkeypatch.setitem(METHODS, "round", method)


def test_a_method_from_outside_brings_its_own_setting(outsider, closing, tmp_path):
    tight = tm.embed(X, method="round", gravity=0.05)
    assert tight.std() < 0.8 * tm.embed(X, method="round").std()
    with pytest.raises(ValueError, match="gravity must be a number from 0 to 1"):
        tm.embed(X, method="round", gravity=2)
    with pytest.raises(ValueError, match="t-SNE has no setting 'gravity'"):
        tm.embed(X, gravity=0.05)
    np.testing.assert_array_equal(clone(tm.Embedding(method="round", gravity=0.05)).fit_transform(X), tight)

    view = closing(tm.watch(X, method="round", gravity=0.01, speed=np.inf, show=False))
    view.gravity = 0.05
    view.wait().run.save(tmp_path / "round.tug")
    loaded = tm.load(tmp_path / "round.tug")
    assert (loaded.settings.gravity, "gravity" in loaded.dials) == (0.05, True)
    np.testing.assert_array_equal(loaded.positions, tight)


@pytest.mark.parametrize("name", CALLS)
def test_help_and_completion_know_every_setting(name):
    call = getattr(tm, name)
    parameters = inspect.signature(call).parameters
    assert {setting for method in METHODS.values() for setting in method.settings} <= parameters.keys()
    assert [each for each in parameters if f"\n{each} : " not in call.__doc__] == []
    assert ">>> " in call.__doc__
    assert [each.name for each in jedi.Interpreter(f"tm.{name}(X, perp", [{"tm": tm}]).complete()] == ["perplexity="]


def test_type_checkers_are_told_of_every_setting():
    settings = all_settings()
    assert Settings.__annotations__.keys() == settings.keys()
    assert LiveSettings.__annotations__.keys() == {name for name, each in settings.items() if each.dial or each.live}


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_method_is_found_by_its_title(method):
    assert tm.Run(X, method=method.label).settings.method == method.name


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"random_state": 1}, "seed"),
        ({"n_jobs": 2}, "threads"),
        ({"n_epochs": 9}, "steps"),
        ({"max_iter": 9}, "steps"),
        ({"n_pcs": 3}, "reduce"),
        ({"init": "spectral"}, "eigenmaps"),
    ],
)
def test_another_librarys_word_gets_ours_in_reply(theirs, ours):
    calls = [tm.embed, tm.watch, tm.Run, lambda X, **settings: tm.compare(X, ["tsne", "umap"], **settings)]
    if ours != "seed":
        calls.append(lambda X, **settings: tm.Embedding(**settings).fit(X))
    for call in calls:
        with pytest.raises(ValueError, match=f"called '{ours}'") as error:
            call(X, **theirs)
        assert len(str(error.value)) < 90
