import inspect
import itertools
import re
import subprocess
import sys
from xml.etree import ElementTree

import jedi
import matplotlib
import numpy as np
import pypdfium2
import pytest
from PIL import Image

import tugmap as tm
from tugmap.export.files import FORMATS
from tugmap.export.options import ExportOptions
from tugmap.render.labels import find_room
from tugmap.render.matplotlib_canvas import MatplotlibCanvas

from .svg import BARE, SVG, export, svg_texts


def pdf_text(path):
    return pypdfium2.PdfDocument(path)[0].get_textpage().get_text_range()


def test_the_page_has_the_size_asked_for(watch, blobs, tmp_path):
    view = watch(blobs[0], color=blobs[1], method="pca")
    with matplotlib.rc_context({"savefig.bbox": "tight", "savefig.dpi": 10, "text.usetex": True}):
        png, svg, pdf = (export(view, tmp_path / f"a.{kind}", size=(89, 60), dpi=254) for kind in ("PNG", "svg", "pdf"))
    points = pytest.approx(np.array([89, 60]) * 72 / 25.4, abs=0.01)
    assert Image.open(png).size == (890, 600)
    assert Image.open(png).info["dpi"] == pytest.approx((254, 254))
    assert [float(ElementTree.parse(svg).getroot().get(side)[:-2]) for side in ("width", "height")] == points
    assert pypdfium2.PdfDocument(pdf)[0].get_size() == points
    assert len(list(ElementTree.parse(svg).iter(f"{SVG}image"))) == 1
    assert b"Type3" not in pdf.read_bytes()


@pytest.mark.parametrize("suffix", [".png", ".pdf"])
def test_points_keep_their_colours_and_equal_scales(watch, tmp_path, suffix):
    layout, colors = np.array([[0.0, 0], [4, 0], [0, 1]]), ["#ff0000", "#00ff00", "#0000ff"]
    view = watch(np.repeat(layout, 5, axis=0), layout=np.repeat(layout, 5, axis=0), color=np.repeat(colors, 5))
    path = export(view, tmp_path / f"a{suffix}", size=(80, 80), dpi=300, **BARE)
    image = Image.open(path) if suffix == ".png" else pypdfium2.PdfDocument(path)[0].render(scale=5).to_pil()
    pixels = np.asarray(image.convert("RGB")).astype(int)
    red, green, blue = (np.argwhere(np.abs(pixels - 255 * pure).max(axis=2) < 9).mean(axis=0) for pure in np.eye(3))
    across = green[1] - red[1]
    assert across > 0.8 * image.width
    assert [*(green - red), *(blue - red)] == pytest.approx([0, across, -across / 4, 0], abs=1.5)


def test_text_stays_text(watch, blobs, tmp_path):
    labels = np.array(["$x^2$", "<b>&\\frac{", "a\x01\nb"])[blobs[1]]
    view = watch(blobs[0], color=labels, method="pca")
    for names in (False, True):
        texts = svg_texts(export(view, tmp_path / "a.svg", title="costs $5 or $6", names=names))
        assert sorted(texts) == sorted(["$x^2$", "<b>&\\frac{", "a b", "costs $5 or $6"])
    assert "$x^2$" in pdf_text(export(view, tmp_path / "a.pdf"))


def test_numbers_get_a_colour_bar(watch, blobs, tmp_path):
    view = watch(blobs[0], color=np.r_[np.nan, np.linspace(0, 10, 299)], method="pca")
    assert {"0", "4", "10", "missing"} <= set(svg_texts(export(view, tmp_path / "a.svg")))


@pytest.mark.slow
def test_many_clusters_are_named_on_the_map(watch, tmp_path):
    rng = np.random.default_rng(0)
    centres, cluster = rng.uniform(0, 100, (130, 2)), np.arange(2600) % 130
    layout, names = centres[cluster] + rng.normal(size=(2600, 2)), [f"cell type {number}" for number in range(130)]
    view = watch(layout, layout=layout, color=np.array(names)[cluster])
    elements = ElementTree.parse(export(view, tmp_path / "a.svg", title="", caption=False)).iter(f"{SVG}text")
    places = {element.text: (float(element.get("x")), -float(element.get("y"))) for element in elements}
    assert sorted(places) == sorted(names)
    for axis in range(2):
        assert np.corrcoef(centres[:, axis], [places[name][axis] for name in names])[0, 1] > 0.98

    *named, note = svg_texts(export(view, tmp_path / "a.svg", title="", size=60))
    assert note == f"{130 - len(named)} of 130 names did not fit"
    view.names = None
    *listed, more = svg_texts(export(view, tmp_path / "a.svg", title="", size=60, legend=True))
    assert more == f"+ {130 - len(listed)} more"


def test_the_views_own_names_are_written(watch, blobs, tmp_path):
    view = watch(blobs[0], color=blobs[1], names=np.array(["ant", "bee", "cat"])[blobs[1]], method="pca")
    view.annotate("mine", range(0, 30, 3))
    assert sorted(svg_texts(export(view, tmp_path / "a.svg", title=""))) == ["0", "1", "2", "ant", "bee", "cat", "mine"]
    assert svg_texts(export(view, tmp_path / "a.svg", title="", names=False)) == ["0", "1", "2"]


def test_names_never_overlap_or_leave_the_map():
    rng = np.random.default_rng(1)
    anchors, widths = rng.uniform(0, 150, (80, 2)) * (1, 0.5), rng.uniform(8, 30, 80)
    centres = find_room(anchors, np.full(80, 1 / 80), widths, 4, rng.random((150, 150)))
    boxes = [(x - w / 2, y - 2, x + w / 2, y + 2) for (x, y), w in zip(centres, widths, strict=True) if x == x]
    assert len(boxes) > 40
    assert 0 <= np.min(boxes) < np.max(boxes) <= 150
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_comparison_has_titles_settings_and_scores(compare, blobs, tmp_path):
    view = compare(blobs[0], {"flat": "pca", "mine": {"dof": 0.5, "steps": 40}}, color=blobs[1])
    texts = svg_texts(export(view, tmp_path / "a.svg", title="Both"), scores=True)
    scores = view.scores["mine"]
    assert {"Both", "flat", "mine", f"recall {scores['recall']:.2f} · CPD {scores['cpd']:.2f} · dof 0.5"} <= set(texts)


def test_a_single_map_has_its_scores_and_a_long_caption_is_wrapped(watch, blobs, tmp_path):
    view = watch(blobs[0], steps=30, dof=0.5, perplexity=12, init="random", seed=3, wait=True)
    title, *lines = svg_texts(export(view, tmp_path / "a.svg", size=40), scores=True)
    scores = tm.score(blobs[0], view.run.positions)
    assert (title, len(lines) > 1) == ("t-SNE", True)
    for part in (f"recall {scores['recall']:.2f}", f"CPD {scores['cpd']:.2f}", "dof 0.5", "init random", "seed 3"):
        assert part in " ".join(lines)


def test_long_legend_labels_are_wrapped_and_stay_on_the_page(watch, blobs, tmp_path):
    labels = ["CD4+/CD45RA+/CD25- naive T cells of the peripheral blood", "comp.sys.ibm.pc.hardware.video", "x" * 40]
    view = watch(blobs[0], color=np.array(labels)[blobs[1]], names=None, method="pca")
    page = pypdfium2.PdfDocument(export(view, tmp_path / "a.pdf", size=89, title="", caption=False))[0]
    text = page.get_textpage()
    assert "".join(text.get_text_range().replace("\ufffe", "-").split()) == "".join(labels).replace(" ", "")
    boxes = np.array([text.get_rect(index) for index in range(text.count_rects())])
    assert ((boxes > 0) & (boxes < 2 * page.get_size())).all()


def test_a_name_beside_its_cluster_has_a_line_to_it(watch, tmp_path, monkeypatch):
    starts, line = [], MatplotlibCanvas.line
    monkeypatch.setattr(MatplotlibCanvas, "line", lambda *given: starts.append(given[1]) or line(*given))
    centres, cluster = np.argwhere(np.ones((7, 7))), np.arange(490) % 49
    layout = centres[cluster] + np.random.default_rng(0).normal(0, 0.02, (490, 2))
    export(watch(layout, layout=layout, color=[f"kind {each}" for each in cluster]), tmp_path / "a.svg", dpi=72)
    cells = 6 * (starts - np.min(starts, axis=0)) / np.ptp(starts, axis=0)
    assert sorted(np.rint(cells).tolist()) == centres.tolist()
    assert np.abs(cells - np.rint(cells)).max() < 0.1


def test_a_graph_has_its_edges(watch, tmp_path):
    layout = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    view = watch(np.array([[0, 1], [1, 2], [2, 3], [0, 2]]), metric="graph", layout=layout)
    pixels = np.asarray(Image.open(export(view, tmp_path / "a.png", size=(30, 30), dpi=300, **BARE)).convert("L")) < 245
    middle = len(pixels) // 2
    assert pixels[middle, middle - 3 : middle + 3].any()
    assert pixels[middle, middle + 50 :].any()
    assert not pixels[middle, : middle - 50].any()
    assert "edges" not in pdf_text(export(view, tmp_path / "a.pdf"))
    view.selection = [3]
    assert "1 of 4 edges drawn" in pdf_text(export(view, tmp_path / "a.pdf"))


def test_a_running_map_is_waited_for_and_a_paused_one_says_so(watch, blobs, tmp_path):
    view = watch(blobs[0])
    assert svg_texts(export(view, tmp_path / "a.svg")) == ["t-SNE"]
    assert view.run.status.finished
    view.run.rewind(20)
    assert any(re.match(r"paused at step 20\b", text) for text in svg_texts(export(view, tmp_path / "a.svg")))


def test_an_edited_map_is_marked_even_when_bare(watch, blobs, tmp_path):
    view = watch(blobs[0], steps=30, wait=True)
    before = np.asarray(Image.open(export(view, tmp_path / "a.png", **BARE)))
    view.run.pause().pin([0])
    assert svg_texts(export(view, tmp_path / "a.svg", size=30, **BARE)) == ["edited by hand"]
    assert "edited by hand" in pdf_text(export(view, tmp_path / "a.pdf", **BARE))
    assert len(np.asarray(Image.open(export(view, tmp_path / "a.png", **BARE)))) > len(before)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, ", ".join(FORMATS)),
        ("a", {}, "is missing"),
        ("a.png", {"sizes": 80}, "Did you mean 'size'"),
        ("a.pdf", {"seconds": 3}, "no setting 'seconds'"),
        ("a.png", {"size": (6, 4)}, "25 to 1,200 mm"),
        ("a.png", {"size": (80, 80, 80)}, "width, height"),
        ("a.png", {"size": 25, "font_size": 40}, "no room"),
        ("a.png", {"dpi": float("nan")}, "dpi must be"),
        ("a.png", {"legend": "left"}, "True or False"),
        ("a.png", {"font": "No Such Font"}, "no font"),
        ("a.mp4", {"sweep": {"exaggeration": 4}}, "two or more values"),
        ("a.mp4", {"sweep": {"seed": (1, 2)}}, "No map here has the dial 'seed'"),
        ("a.mp4", {"sweep": {"dof": (1, 2)}}, "No map here has the dial"),
        ("a.gif", {}, "nothing to film"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(watch, blobs, tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        watch(blobs[0], method="pca").export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_sweep_s_values_are_checked_by_the_run_s_own_dial(watch, blobs, tmp_path):
    with pytest.raises(ValueError, match="dof must be"):
        watch(blobs[0], paused=True).export(tmp_path / "a.mp4", sweep={"dof": (1, -1)})


def test_every_option_shows_in_the_signature_the_help_and_completions(watch, blobs):
    view, names = watch(blobs[0], method="pca"), list(ExportOptions.__annotations__)
    parameters = inspect.signature(view.export).parameters
    assert (list(parameters), parameters["dpi"].default) == (["path", *names], 300)
    assert re.findall(r"^(\w+) : .*\n    \S", view.export.__doc__, re.MULTILINE) == ["path", *names]
    found = jedi.Interpreter("view.export('a.pdf', font_s", [{"view": view}]).complete()
    assert [completion.name for completion in found] == ["font_size="]


@pytest.mark.parametrize(
    ("name", "module", "line"),
    [("a.pdf", "matplotlib", "pip install matplotlib.*figures"), ("a.gif", "imageio_ffmpeg", "pip install.*clips")],
)
def test_a_missing_extra_is_named(watch, blobs, tmp_path, monkeypatch, name, module, line):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=line):
        watch(blobs[0], method="pca").export(tmp_path / name)


def test_a_failed_export_leaves_the_old_file(watch, blobs, tmp_path, monkeypatch):
    view = watch(blobs[0], method="pca")
    old = export(view, tmp_path / "a.pdf").read_bytes()
    assert export(view, tmp_path / "a.pdf").read_bytes() == old

    def fail(self, format):
        raise OSError("The disk is full.")

    monkeypatch.setattr(MatplotlibCanvas, "paint", fail)
    with pytest.raises(OSError, match="full"):
        export(view, tmp_path / "a.pdf")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.mark.slow
def test_a_plain_script_can_export(tmp_path):
    script = """
import sys, numpy as np, tugmap as tm
view = tm.watch(np.random.default_rng(0).normal(size=(50, 4)), method="pca")
view.export("open.png")
view.close()
view.export("closed.png")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=300)
    assert (tmp_path / "open.png").read_bytes() == (tmp_path / "closed.png").read_bytes()


def test_a_figure_says_that_rows_are_parked(watch, blobs, tmp_path):
    view = watch(np.vstack([blobs[0], np.zeros((2, 8))]), metric="cosine", steps=20)
    assert "2 unplaced rows parked under the map" in pdf_text(export(view, tmp_path / "a.pdf"))
    assert "parked" not in pdf_text(export(view, tmp_path / "a.pdf", caption=False))
