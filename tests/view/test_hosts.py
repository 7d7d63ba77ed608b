import nbformat
import pytest
from nbclient import NotebookClient


@pytest.mark.slow
def test_a_batch_run_saves_the_picture_of_each_finished_map(tmp_path):
    cells = [
        "import numpy as np, tugmap as tm\nX = np.random.default_rng(0).normal(size=(200, 5))",
        "tm.compare(X, ['pca', 'tsne'])",
        "view = tm.watch(X, wait=False)",
        "view.run.wait();",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells[1:3]:
        widget, picture, _note = cell.outputs
        assert "application/vnd.jupyter.widget-view+json" in widget.data
        assert len(picture.data["image/png"]) > 5000
