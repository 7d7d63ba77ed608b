"""Where the engine might fall off a cliff."""

from collections.abc import Iterator

import numpy as np

import tugmap as tm
from benchmarks import contenders, data
from benchmarks.measure import THREADS, measure, table


def dragged(X: np.ndarray) -> np.ndarray:
    run = tm.Run(X, threads=THREADS).step(100)
    run.pin(0, (1e6, 1e6))
    return run.step(run.method.end(run.settings, len(X)) - 100).positions


def cliffs() -> Iterator[tuple]:
    X = data.load("mnist")[0]
    duplicates, outlier = X.copy(), X.copy()
    duplicates[:50_000], outlier[0] = X[0], 1e6 * X[0]
    cases = {
        "ordinary": (X, {}),
        "one thread": (X, {"threads": 1}),
        "50,000 duplicates": (duplicates, {}),
        "heavy ties (every value 0 or 1)": ((X[:, :20] > 0).astype(np.float32), {}),
        "a far outlier": (outlier, {}),
        "exaggeration 100": (X, {"exaggeration": 100}),
        **{f"dof {dof}": (X, {"dof": dof}) for dof in (0.2, 0.5, 3, np.inf)},
    }
    ordinary = None
    for label, (rows, settings) in cases.items():
        seconds = measure(contenders.tugmap, rows, **settings).seconds
        ordinary = ordinary or seconds
        yield label, f"{seconds:.2f}", f"{seconds / ordinary:.2f}"
    seconds = measure(dragged, X).seconds
    yield "a point held a million units away", f"{seconds:.2f}", f"{seconds / ordinary:.2f}"


def growth() -> Iterator[tuple]:
    for n in (100_000, 1_000_000):
        X, labels = data.sheets(n)
        found = measure(contenders.tugmap, X)
        scores = tm.score(X, found.result, labels, only=["recall", "accuracy"])
        alone = measure(contenders.tugmap, X, threads=1).seconds
        yield (
            f"{n:,}",
            f"{found.seconds:.2f}",
            f"{alone / found.seconds:.2f}",
            round(found.peak_mib),
            scores["recall"],
            scores["accuracy"],
        )


def search() -> Iterator[tuple]:
    from sklearn.neighbors import NearestNeighbors

    for name in ("mnist", "words", "posts"):
        X = data.load(name)[0]
        rows = np.random.default_rng(1).choice(len(X), 3000, replace=False)
        true = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X[rows], return_distance=False)
        found = measure(neighbors, X)
        shared = [len(set(ours) & set(exact)) for ours, exact in zip(found.result[rows], true, strict=True)]
        yield name, f"{found.seconds:.2f}", np.mean(shared) / 10


def neighbors(X: np.ndarray) -> np.ndarray:
    return tm.neighbors(X, 10, threads=THREADS).indices


def main() -> None:
    table("Ten neighbours of, s, recall", search())
    table("t-SNE of MNIST, s, × ordinary", cliffs())
    table("Generated rows x 50, s, one thread ÷ two, MiB, recall@10, accuracy", growth())
