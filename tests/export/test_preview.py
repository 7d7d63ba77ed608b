"""The picture that a saved notebook keeps."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tugmap as tm
from tugmap.data.columns import Column
from tugmap.export.figure import preview_png
from tugmap.model.coloring import ColorUpdater
from tugmap.model.labels import Labeler
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.runtime.job import Job

CORNERS = np.array([(0, 0), (1, 1), (0.25, 0.75)])


def model_of(panels=1, title=""):
    return ViewModel([Panel(title, tm.Run(CORNERS, layout=CORNERS).step(0)) for _ in range(panels)])


def pixels(model):
    model.arrange()
    png = preview_png(model, [Labeler(model, panel) for panel in model.panels], Job(1))
    return np.asarray(Image.open(io.BytesIO(png))).astype(int)


@pytest.mark.parametrize(
    "color",
    [
        None,
        Column("kind", "category", np.array([0, 1, -1]), [f"level {level}" for level in range(300)]),
        Column("x" * 999, "number", np.array([0, 1, np.nan]), []),
    ],
)
@pytest.mark.parametrize("panels", [1, 12])
def test_it_shows_the_points(color, panels):
    model = model_of(panels, "A title\nthat is long " * 30)
    ColorUpdater(model).set_color(color)
    coloring = model.scene.coloring
    on_white = 255 - 0.72 * (255 - coloring.tables["light"][coloring.codes[0]])
    assert (np.abs(pixels(model) - on_white).max(axis=2) < 5).sum() > 30 * panels


@pytest.mark.parametrize(("panels", "lines"), [(1, 0), (3, 3)])
def test_each_of_several_maps_lies_under_a_line_of_its_own(panels, lines):
    inked = (pixels(model_of(panels)) < 255).any(axis=2)
    assert np.count_nonzero(np.diff(inked[inked.mean(axis=1) > 0.8].ravel().astype(int)) == 1) == lines


@pytest.mark.parametrize("marked", ["pin", "label"])
def test_it_has_labels_and_pins_at_their_points(marked, monkeypatch):
    model = model_of()
    plain = pixels(model)
    if marked == "pin":
        monkeypatch.setattr(model, "pinned", lambda panel: np.array([2]))
    else:
        model.update(names=Column("", "category", np.array([-1, -1, 0]), ["a name"]))
    y, x = np.argwhere((plain != pixels(model)).any(axis=2)).mean(axis=0) / plain.shape[:2]
    assert (x, y) == pytest.approx((0.28, 0.28), abs=0.07)


@pytest.mark.slow
def test_it_needs_neither_matplotlib_nor_a_widget():
    script = """if True:
        import sys
        sys.modules["matplotlib"] = sys.modules["anywidget"] = sys.modules["ipywidgets"] = None
        from test_preview import ColorUpdater, model_of, pixels
        model = model_of(2)
        ColorUpdater(model).set_color(["a", "b", "b"])
        model.update(names="auto")
        assert pixels(model).min() < 100
    """
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True, timeout=300)
