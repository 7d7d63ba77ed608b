"""Fresh processes, timed from outside."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data
from benchmarks.measure import ENVIRONMENT, table, timed

DIGITS = "import numpy as np; X = np.load({folder!r} + '/X.npy'); "


def _mapping(imports: str, call: str) -> str:
    return f"{DIGITS}import {imports}; np.save({{folder!r}} + '/Y.npy', {call})"


# tsne-h2pack is left out: it compiles pynndescent in every process, which takes half a minute.
SCRIPTS = {
    "python alone": "pass",
    "import tugmap": "import tugmap",
    "digits, tugmap": _mapping("tugmap as tm", "tm.embed(X, progress=False)"),
    "digits, manifolds-rs": _mapping("manifolds_rs as m", "m.TSNE(n_epochs=750).fit_transform(X)"),
    "digits, manifolds-rs, tuned": _mapping(
        "manifolds_rs as m", "m.TSNE(n_epochs=500, perplexity=15.0, approx='qd').fit_transform(X)"
    ),
    "digits, openTSNE": _mapping("openTSNE", "openTSNE.TSNE(n_jobs=2).fit(X)"),
}
FIRST_STEP = DIGITS + "import tugmap as tm; tm.Run(X).step(1)"


def rows(folder: str) -> Iterator[tuple]:
    import numpy as np

    import tugmap as tm

    def run(script: str, **variables: str) -> None:
        command = [sys.executable, "-c", script.format(folder=folder)]
        subprocess.run(command, env=ENVIRONMENT | variables, check=True, capture_output=True)

    X, answer = tm.datasets.digits().X, Path(folder, "Y.npy")
    np.save(f"{folder}/X.npy", X)
    compileall.compile_dir(Path(tm.__file__).parent, quiet=1)  # as pip does, but not for an editable install
    run(SCRIPTS["digits, tugmap"])
    for label, script in SCRIPTS.items():
        answer.unlink(missing_ok=True)
        seconds = timed(lambda script=script: run(script))[1]
        yield label, f"{seconds:.2f}", tm.metrics.recall(X, np.load(answer)) if answer.exists() else ""
    cold = timed(lambda: run(FIRST_STEP, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))[1]
    yield "digits, first step with nothing compiled", f"{cold:.1f}", ""
    np.save(f"{folder}/X.npy", data.load("mnist")[0])
    cold = timed(lambda: run(FIRST_STEP, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))[1]
    yield "MNIST, first step with nothing compiled", f"{cold:.1f}", ""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table("Fresh process, s, recall@10", rows(folder))
