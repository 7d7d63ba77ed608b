from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tugmap as tm
from tugmap.model.coloring import ColorUpdater
from tugmap.model.labels import Labeler
from tugmap.model.messages import timeline
from tugmap.model.panels import Panel, PanelViewport
from tugmap.model.view_model import ViewModel
from tugmap.run.commands import Pin
from tugmap.runtime.job import Job


@pytest.fixture
def model(blobs):
    model = ViewModel([Panel("", tm.Run(blobs[0], layout=blobs[0][:, :2]).step(0))])
    model.arrange()
    return model


def test_a_change_leaves_earlier_encodings_and_copies_as_they_were(model, blobs):
    before, copy = model.encodings, model.copy(theme="dark")
    ColorUpdater(model).set_color(blobs[1])
    model.update(selected=blobs[1] == 0)
    assert (model.scene.coloring.legend, model.scene.selected.sum(), model.encodings.theme) == ("category", 100, "auto")
    for kept in (before, copy.encodings):
        assert (kept.color, kept.scene.selected, kept.scene.coloring.legend) == (None, None, "none")


def test_threads_that_change_different_encodings_lose_no_change(model):
    def count(name):
        for value in range(2000):
            model.update(**{name: value})
            assert getattr(model.encodings, name) == value

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count, ["theme", "names", "springs"]))


def test_annotations_come_first_and_one_that_names_a_category_is_written_once(model, blobs):
    model.update(names=model.dataset.metadata.resolve(np.array(["ant", "bee", "cat"])[blobs[1]]))
    model.annotate(np.flatnonzero(blobs[1] == 1), "bee")
    model.annotate([0, 3, 6], "mine")
    labels, omitted = Labeler(model, model.panels[0]).labels(PanelViewport(500, 500), Job(1))
    assert ([label.text for label in labels if not label.repeat], omitted) == (["mine", "ant", "bee", "cat"], 0)


def test_a_drag_is_one_mark_whatever_its_commands_are_called(blobs, monkeypatch):
    monkeypatch.setattr(Pin, "__str__", lambda pin: "moved")
    run = tm.Run(blobs[0]).step(5).pin([0], (1, 1)).step(30).pin([0], (2, 2)).step(30).unpin().set(dof=2.0)
    marks = timeline(ViewModel([Panel("", run)]))["marks"]
    assert [(mark["kind"], mark["step"], mark["until"]) for mark in marks] == [("drag", 5, 65), ("dial", 65, 65)]
