"""`check` on mouse cortex cell types, beside islands that a heavy tail carves from Gaussian noise.

Usage: python benchmarks/islands.py DATA_FOLDER, where the folder holds tasic.npz (Tasic et al. 2018).
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import tugmap as tm
from tugmap.analysis.check import check
from tugmap.analysis.islands import islands


def survey(name: str, X: np.ndarray, labels: np.ndarray | None, dof: float, count: int) -> pd.DataFrame:
    """Check `count` islands, evenly spread from the largest to the smallest."""
    run = tm.Run(X, dof=dof).start().wait()
    found, records = islands(run, labels=labels), []
    for island in np.unique(np.linspace(0, len(found) - 1, count).round().astype(int)):
        evidence = check(run, found.rows(island), starts=0, labels=labels)
        records.append(
            {"data": f"{name}, dof {dof:g}", "islands": len(found), "island": found.names[island]}
            | {measure: getattr(evidence, measure) for measure in ("size", "nearest", "inside", "separation")}
        )
    return pd.DataFrame(records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=12, help="islands to check in each map")
    options = parser.parse_args()
    cells, rng = np.load(options.folder / "tasic.npz"), np.random.default_rng(0)
    surveys = [survey("cortex", cells["X"], cells["cluster"], dof, options.count) for dof in (1, 0.5)]
    surveys += [survey(f"{d}-D noise", rng.standard_normal((2000, d)), None, 0.5, options.count) for d in (10, 2)]
    table = pd.concat(surveys)
    print(table.round(2).to_string(index=False), end="\n\n")
    spans = table.groupby(["data", "islands"], sort=False)[["inside", "separation"]].agg(["min", "median", "max"])
    print(spans.round(2))


if __name__ == "__main__":
    main()
