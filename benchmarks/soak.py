"""Open, drag and close views in JupyterLab for a while, and count what is left in the kernel and the browser.

    python benchmarks/soak.py --minutes 15

It needs the `test` extra and Chromium. It fails if a count has grown by more than SLACK and KEPT_A_VIEW allow.
"""

import argparse
import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "browser"))
from lab import PANEL, open_lab

PRELUDE = """
import gc, math, threading
import ipywidgets, numpy as np, psutil
import tugmap as tm
from tugmap.graph.cache import DatasetCache
from tugmap.view.widget import View

y = np.arange(1500) % 5
def data():  # 6 MB, new each time, so that a view which stays behind shows in the memory
    return np.random.default_rng(0).normal(size=(1500, 500)) + 9 * np.eye(5, 500)[y]
quick = {"color": y, "steps": 120, "speed": math.inf, "height": 300, "threads": 1, "reduce": 10}

def counts():
    gc.collect()
    kinds, process = [type(thing) for thing in gc.get_objects()], psutil.Process()
    return {
        "kernel threads": process.num_threads(),
        "kernel files": process.num_fds(),
        "kernel MiB": round(process.memory_info().rss / 2**20, 1),
        "cell hooks": sum(map(len, get_ipython().events.callbacks.values())),
        **{
            f"live {kind.__name__}": sum(issubclass(other, kind) for other in kinds)
            for kind in (tm.Run, DatasetCache, View, ipywidgets.Widget)
        },
    }
"""
VIEWS = [
    "tm.watch(data(), **quick)",
    "tm.watch(data(), method='umap', renderer='datashader', **quick)",
    "tm.compare(data(), ['tsne', 'pca'], **quick)",
]
ENDINGS = ["view.close(); del view", "del view"]  # the second leaves it to the rerun of the view's cell
TRACK_CONTEXTS = """
window.contexts = [];
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...options) {
  const context = getContext.call(this, kind, ...options);
  if (context && kind.startsWith("webgl")) window.contexts.push(new WeakRef(context));
  return context;
};
"""
LIVE_CONTEXTS = "window.contexts.filter(held => held.deref()?.isContextLost() === false).length"
# Allocators keep some freed memory, and JupyterLab's own page is never quite still.
SLACK = {"kernel files": 5, "kernel MiB": 40, "page listeners": 20, "page nodes": 20}
# JupyterLab keeps a closed widget's model and empty element, and the browser keeps each widget's copy of the module.
KEPT_A_VIEW = {"page heap MiB": 0.6, "page nodes": 2}
REST_SECONDS = 3


def rerun(notebook, code):
    """Run other code in the first cell. A new cell each time would stay in JupyterLab's undo history."""
    cell = f"{PANEL}.model.cells.get(0)"
    before = notebook.page.evaluate(f"{cell}.executionCount")
    notebook.page.evaluate(f"code => {cell}.sharedModel.setSource(code)", code)
    notebook.start(0)
    notebook.page.wait_for_function(f"before => {cell}.executionCount > before", arg=before)
    assert not (errors := [output for output in notebook.outputs(0) if output["output_type"] == "error"]), errors


def use_a_view(notebook, opening, ending):
    rerun(notebook, f"view = {opening}")
    view, run = notebook.view(0), "[*view.runs.values()][0]"
    notebook.wait_for(f"{run}.status.finished")
    view.wait_finished()
    view.settled()
    view.button("Tug points").click()
    positions = np.array(notebook.value(f"{run}.positions.tolist()"))
    view.drag(view.place_of(positions, 0), (0.5, 0.5), (0.3, 0.6))
    notebook.wait_for(f"{run}.status.edited and not len({run}.pinned)")
    view.button("Tug points").click()
    view.drag((0.02, 0.02), (0.2, 0.2))
    rerun(notebook, ending)
    notebook.page.wait_for_timeout(1000 * REST_SECONDS)


def counts(notebook, devtools):
    rerun(notebook, "pass")
    notebook.page.wait_for_timeout(1000 * REST_SECONDS)
    for _ in range(3):  # what one collection finalises, the next one frees
        devtools.send("HeapProfiler.collectGarbage")
    page = devtools.send("Memory.getDOMCounters")
    return notebook.value("counts()") | {
        "page heap MiB": round(devtools.send("Runtime.getHeapUsage")["usedSize"] / 2**20, 1),
        "page listeners": page["jsEventListeners"],
        "page nodes": page["nodes"],
        "WebGL contexts": notebook.page.evaluate(LIVE_CONTEXTS),
    }


def soak(lab, minutes):
    """The counts before and after, and the views between. Two rounds, which import and compile, precede them."""
    notebook = lab.new_notebook(width=900, height=700, before_load=TRACK_CONTEXTS)
    devtools = notebook.page.context.new_cdp_session(notebook.page)
    notebook.clear()
    notebook.run(PRELUDE)
    uses = list(itertools.product(VIEWS, ENDINGS))
    for use in uses * 2:
        use_a_view(notebook, *use)
    before, end, opened = counts(notebook, devtools), time.monotonic() + 60 * minutes, 0
    while not opened or time.monotonic() < end:
        for use in uses:
            use_a_view(notebook, *use)
        opened += len(uses)
        print(f"After {opened} views:", after := counts(notebook, devtools), flush=True)
    assert not notebook.errors, notebook.errors
    return before, after, opened


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=15)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, open_lab(Path(folder)) as lab:
        before, after, opened = soak(lab, minutes)
    print(f"\n{'':16}{'before':>8}{'after':>8}")
    for name in before:
        print(f"{name:16}{before[name]:8}{after[name]:8}")
    allowed = {name: SLACK.get(name, 0) + opened * KEPT_A_VIEW.get(name, 0) for name in before}
    if grown := [name for name in before if after[name] > before[name] + allowed[name]]:
        sys.exit(f"These grew: {', '.join(grown)}.")


if __name__ == "__main__":
    main()
