import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(FOLDER.glob("*.ipynb"))
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def pictured(cell):
    return any(output.get("data", {}).keys() & {"image/png", "text/html"} for output in cell.get("outputs", []))


def test_the_readme_lists_all_ten_lessons():
    assert re.findall(r"\((\d\d-.*?\.ipynb)\)", (FOLDER / "README.md").read_text("utf-8")) == [
        path.name for path in LESSONS
    ]
    assert len(LESSONS) == 10


@each_lesson
def test_a_lesson_runs_and_shows_something_wherever_it_has_a_picture(path, tmp_path):
    lesson = nbformat.read(path, as_version=4)
    stored = list(map(pictured, lesson.cells))
    NotebookClient(lesson, timeout=600, store_widget_state=False, resources={"metadata": {"path": tmp_path}}).execute()
    assert list(map(pictured, lesson.cells)) == stored
    warnings = [
        out.text for cell in lesson.cells for out in cell.get("outputs", []) if "Warning" in out.get("text", "")
    ]
    assert not warnings


@each_lesson
def test_a_lesson_stores_small_pictures_only(path):
    lesson = nbformat.read(path, as_version=4)
    kinds = {tuple(output.get("data", ["text"])) for cell in lesson.cells for output in cell.get("outputs", [])}
    assert kinds == {("image/png",)}, "Run notebooks/refresh.py before committing a lesson."
    assert list(lesson.metadata) == ["kernelspec"]
    assert path.stat().st_size < 400_000
