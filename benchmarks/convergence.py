"""A million rows from the usual start, and from the map of every sixteenth row."""

import time
from collections.abc import Iterator

import tugmap as tm
from benchmarks import data
from benchmarks.measure import THREADS, table


def progress(run: tm.Run, stops: tuple[int, ...], spent: float) -> Iterator[str]:
    for stop in stops:
        began = time.perf_counter()
        run.step(stop - run.iteration)
        spent += time.perf_counter() - began
        yield f"{tm.metrics.recall(run):.3f} at {spent:.1f} s"


def main() -> None:
    X = data.sheets(1_000_000)[0]
    tm.Run(X[:20_000]).start().wait().place(X[:10])
    rows = [("PCA", *progress(tm.Run(X, threads=THREADS), (300, 350, 400, 460), 0))]
    began = time.perf_counter()
    start = 3 * tm.Run(X[::16], threads=THREADS).start().wait().place(X)
    fine = tm.Run(X, init=start, early_steps=30, threads=THREADS)
    rows.append(("coarse", *progress(fine, (80, 130, 180, 240), time.perf_counter() - began)))
    table("Start; recall@10 after refining steps:, 50, 100, 150, 210", rows)
