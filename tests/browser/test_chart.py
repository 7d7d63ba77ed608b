"""Charts in a notebook."""

import io
from base64 import b64decode

import numpy as np
from PIL import Image
from playwright.sync_api import expect


def test_a_chart_is_live_and_the_notebook_keeps_only_its_picture(notebook):
    cell = notebook.run("tm.plots.kernels()")
    expect(notebook.page.frame_locator(".jp-Cell iframe").get_by_text("dof 1 (t-SNE)")).to_be_visible()
    png = notebook.until(lambda: notebook.outputs(cell)[1]["data"].get("image/png"), "the picture")
    red, _, blue = np.asarray(Image.open(io.BytesIO(b64decode(png))).convert("RGB")).astype(int).T
    assert np.count_nonzero(blue - red > 100) > 300  # the first curve
    expect(notebook.page.locator(".jp-RenderedImage img")).to_be_hidden()
    assert len(str(notebook.save())) < 80_000
