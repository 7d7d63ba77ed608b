"""Execute the lessons, and store each output as one small picture.

    python notebooks/refresh.py [notebooks/04-many-bodies.ipynb ...]

A view leaves its own picture. Charts and tables are photographed in the Chromium on PATH. Nothing else is kept.
"""

import io
import shutil
import sys
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from PIL import Image, ImageChops, ImageOps
from playwright.sync_api import Page, sync_playwright

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
STYLE = """<style>
body { font: 13px sans-serif; background: white } p { max-width: 60em }
table { border: 0; border-collapse: collapse } th, td { border: 0; padding: 3px 10px; text-align: left }
thead { border-bottom: 1px solid #999 }
</style>"""


def photograph(html: str, page: Page) -> bytes:
    """HTML as a browser shows it."""
    page.set_content(STYLE + html)
    for frame in page.main_frame.child_frames:
        frame.locator("canvas").first.wait_for()
        page.wait_for_timeout(1000)  # Bokeh paints after it has laid out
    return page.screenshot(full_page=True)


def shrunk(png: bytes) -> str:
    """A picture without its white margin, in 128 colours, as base64."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image = ImageOps.expand(image.crop(ImageChops.invert(image).getbbox()), 6, "white")
    buffer = io.BytesIO()
    image.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2).save(buffer, "png", optimize=True)
    return b64encode(buffer.getvalue()).decode()


def pictures(cell: NotebookNode, page: Page) -> list[NotebookNode]:
    """What is kept of a cell's outputs."""
    bundles = [output.get("data", {}) for output in cell.outputs]
    pngs = [
        b64decode(bundle["image/png"]) if "image/png" in bundle else photograph(bundle["text/html"], page)
        for bundle in bundles
        if bundle.keys() & {"image/png", "text/html"} and "tugmap-saved" not in bundle.get("text/html", "")
    ]
    return [nbformat.v4.new_output("display_data", {"image/png": shrunk(png)}) for png in pngs]


def refresh(path: Path) -> None:
    """Execute a lesson in an empty folder, and write it back with its new pictures."""
    lesson = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(lesson, store_widget_state=False, resources={"metadata": {"path": folder}}).execute()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 400}, offline=True)
        for cell in lesson.cells:
            cell.metadata = {}
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = pictures(cell, page), None
    lesson.metadata = KERNEL
    nbformat.write(lesson, path)


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb")):
        refresh(Path(name))
