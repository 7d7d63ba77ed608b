"""Fresh processes, timed from outside."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.measure import ENVIRONMENT, table, timed

DIGITS = "import numpy as np; X = np.load({path!r}); "
# tsne-h2pack is left out: it compiles pynndescent in every process, which takes half a minute.
SCRIPTS = {
    "python alone": "pass",
    "import tugmap": "import tugmap",
    "digits, tugmap": DIGITS + "import tugmap as tm; tm.embed(X, progress=False)",
    "digits, manifolds-rs": DIGITS + "import manifolds_rs as m; m.TSNE(n_epochs=750).fit_transform(X)",
    "digits, manifolds-rs, 10 neighbours": DIGITS
    + "import manifolds_rs as m; m.TSNE(n_epochs=750, perplexity=3.4, approx='qd').fit_transform(X)",
    "digits, openTSNE": DIGITS + "import openTSNE; openTSNE.TSNE(n_jobs=2).fit(X)",
}
FIRST_STEP = DIGITS + "import tugmap as tm; tm.Run(X).step(1)"


def rows(folder: str) -> Iterator[tuple]:
    import numpy as np

    import tugmap as tm

    def run(script: str, **variables: str) -> None:
        command = [sys.executable, "-c", script.format(path=f"{folder}/X.npy")]
        subprocess.run(command, env=ENVIRONMENT | variables, check=True, capture_output=True)

    np.save(f"{folder}/X.npy", tm.datasets.digits().X)
    run(SCRIPTS["digits, tugmap"])
    for label, script in SCRIPTS.items():
        yield label, f"{timed(lambda script=script: run(script))[1]:.2f}"
    cold = timed(lambda: run(FIRST_STEP, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))[1]
    yield "digits, first step with nothing compiled", f"{cold:.1f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table("Fresh process, s", rows(folder))
