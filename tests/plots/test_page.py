"""Charts draw in a browser that has no network."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import tugmap as tm

X, LABELS = tm.datasets.ten_clusters(200)
ODD = "<b>x</b> $$y$$ {z} </script>"
RECORD_TEXT = """
    window.drawn = [];
    const fillText = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        window.drawn.push(text);
        fillText.call(this, text, ...rest);
    };
"""


def shown_text(frame):
    """Bokeh paints most text on a canvas, and makes elements for legends."""
    return " ".join(frame.evaluate("drawn") + frame.locator(".bk-label").all_inner_texts())


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need Chromium on PATH. On Debian: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.slow
def test_all_charts_draw_offline_with_their_text_as_text(browser, tmp_path, caplog):
    plots = tm.plots
    chart = plots.shepard(X, {f"1{ODD}": X[:, :2]}) + plots.distances({f"2{ODD}": X}, curve=lambda d: np.exp(-d))
    chart += plots.rnx(X, {f"3{ODD}": X[:, :2]}) + plots.kernels(log=True) + plots.steps(X, steps=300, every=100)
    chart += plots.sweep(X, {f"4{ODD}": {"5$$y$$": X[:, :2], "other": X[:, 2:4]}}, scores=["recall"])
    chart += plots.eigenvectors(X, 2, color=[f"6$$y$$ {label}" for label in LABELS])
    chart += plots.chaos(tm.signatures("ACGGTACCATGCAGGGT", k=2), names=[f"7{ODD}"])
    output = chart._repr_html_()
    assert len(output) < 800_000
    assert not caplog.records
    (tmp_path / "notebook.html").write_text(output, encoding="utf-8")
    page, trouble = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
    page.add_init_script(RECORD_TEXT)
    page.goto((tmp_path / "notebook.html").as_uri())
    frame = page.frames[1]
    frame.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    frame.wait_for_function("Math.abs(innerHeight - document.getElementById('chart').offsetHeight) < 30")
    picture = Image.open(io.BytesIO(page.locator("iframe").screenshot())).convert("L")
    assert np.mean(np.asarray(picture) < 200) > 0.004
    shown = shown_text(frame)
    for text in ("refining", "5$$y$$", "6$$y$$", *(f"{number}<b>x</b> $$y$$ {{z}}" for number in (1, 2, 3, 4, 7))):
        assert text in shown
    assert not trouble
    page.close()


@pytest.mark.slow
def test_a_saved_chart_opens_on_its_own(browser, tmp_path):
    tm.plots.kernels().save(tmp_path / "chart.html")
    page = browser.new_page(offline=True)
    page.add_init_script(RECORD_TEXT)
    page.goto((tmp_path / "chart.html").as_uri())
    page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    assert "dof ∞ (SNE)" in shown_text(page)
    page.close()
