"""Writes the files of format 1. Run it with the release that wrote that format, and never with a later one."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import tugmap as tm
from tugmap.analysis.selection import annotate

FOLDER = Path(__file__).parent

X = np.random.default_rng(0).standard_normal((40, 3)) * [1, 1, 100]
table = pd.DataFrame(X, index=[f"row{i}" for i in range(40)], columns=["a", "b", "c"]).assign(kind=["p", "q"] * 20)
run = tm.Run(table).step(12).set(dof=0.5).step(3).pin([4], (1, 2)).step(3)
annotate(run, [0, 1], "first two")
run.save(FOLDER / "version1.tug")

twice, ties = np.tile(X[:15], (2, 1)), sparse.random_array((30, 30), density=0.2, rng=0)
for name, run in {
    "uniform": tm.Run(twice),
    "perplexity": tm.Run(twice, perplexity=30),
    "umap": tm.Run(twice, method="umap"),
    "forceatlas2": tm.Run(twice, method="forceatlas2"),
    "graph": tm.Run(ties + ties.T, metric="graph"),
}.items():
    run.step(13).save(FOLDER / f"version1-{name}.tug")
