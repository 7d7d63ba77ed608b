"""Files of format 1 place new rows as they did. Running this file with that release writes them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose

import tugmap as tm

FOLDER = Path(__file__).parent
X = np.random.default_rng(0).poisson(3, (12, 4)).astype(float)
NAMES = list("abcdefghijkl")
INPUTS = {
    "table": pd.DataFrame(
        {"a": [np.nan, *X[1:, 0]], "b": X[:, 1] * 1000, "c": X[:, 2] * 3, "myeloid": range(0, 60, 5)}
    ),
    "texts": [" ".join(["ข้าวผัด", "น้ำตาล", "größe", "rice"][: 1 + int(row[0]) % 4] * int(1 + row[1])) for row in X],
    "vectors": pd.DataFrame({"name": NAMES, "vector": list(X)}),
    "counts": AnnData(X, var=pd.DataFrame({"highly_variable": [True, True, True, False]}, list("pqrs"))),
    "distances": pd.DataFrame(np.linalg.norm(X[:, None] - X, axis=2), NAMES, NAMES),
}


@pytest.mark.parametrize("name", INPUTS)
def test_a_saved_encoder_places_rows_as_it_did(name):
    placed = tm.load(FOLDER / f"version1-{name}.tug").place(INPUTS[name])
    assert_allclose(placed, np.load(FOLDER / "version1-placed.npz")[name], rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    runs = {name: tm.Run(data, method="pca").start().wait() for name, data in INPUTS.items()}
    for name, run in runs.items():
        run.save(FOLDER / f"version1-{name}.tug")
    np.savez(FOLDER / "version1-placed.npz", **{name: run.place(INPUTS[name]) for name, run in runs.items()})
