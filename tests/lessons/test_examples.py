"""The ```python blocks of a page run from top to bottom, in one namespace and an empty folder.

A block that needs the reader's own files, or a package that the tests do not have, opens with ```py instead. It is
only compiled.
"""

import re
from pathlib import Path

import ipywidgets
import pytest

from tugmap.view.widget import View

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    """Each block, compiled so that a traceback points at its line in the page."""
    text = page.read_text(encoding="utf-8")
    found = re.finditer(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [compile("\n" * text.count("\n", 0, match.start(1)) + match[1], page, "exec") for match in found]


PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) if "```py" in page.read_text("utf-8")]


@pytest.fixture
def views(monkeypatch):
    """The views that a test makes. They are closed afterwards."""
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    yield lambda: [widget for widget in made if isinstance(widget, View) and widget.comm is not None]
    for widget in made:
        widget.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, views):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python") + blocks(page, "py")
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(block, names)
        for view in views():
            view.wait()  # raises what went wrong in the background
