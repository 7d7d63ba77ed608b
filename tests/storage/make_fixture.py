"""Writes version1.tug. Once that format has been released, keep the file as it is and add one for the next."""

from pathlib import Path

import numpy as np
import pandas as pd

import tugmap as tm
from tugmap.analysis.annotate import annotate

X = np.random.default_rng(0).standard_normal((40, 3)) * [1, 1, 100]
table = pd.DataFrame(X, index=[f"row{i}" for i in range(40)], columns=["a", "b", "c"]).assign(kind=["p", "q"] * 20)
run = tm.Run(table).step(12).set(dof=0.5).step(3).pin([4], (1, 2)).step(3)
annotate(run, [0, 1], "first two")
run.save(Path(__file__).with_name("version1.tug"))
