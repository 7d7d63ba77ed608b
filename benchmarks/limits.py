"""Where the engine might fall off a cliff."""

import time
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
        "50,000 duplicates": (duplicates, {}),
        "heavy ties (every value 0 or 1)": ((X[:, :20] > 0).astype(np.float32), {}),
        "a far outlier": (outlier, {}),
        "exaggeration 100": (X, {"exaggeration": 100}),
        **{f"dof {dof}": (X, {"dof": dof}) for dof in (0.2, 0.5, 3, np.inf)},
    }
    ordinary = min(measure(contenders.tugmap, X).seconds for _ in range(3))  # a slow one would flatter all the others
    yield "ordinary", f"{ordinary:.2f}", "1.00"
    for label, (rows, settings) in cases.items():
        seconds = measure(contenders.tugmap, rows, **settings).seconds
        yield label, f"{seconds:.2f}", f"{seconds / ordinary:.2f}"
    seconds = measure(dragged, X).seconds
    yield "a point held a million units away", f"{seconds:.2f}", f"{seconds / ordinary:.2f}"


def by_threads(X: np.ndarray, rounds: int) -> np.ndarray:
    """The best seconds on one thread and on two. They take turns, since a shared machine's speed drifts."""
    seconds = np.empty((rounds, 2))
    for turn, threads in np.ndindex(seconds.shape):
        began = time.perf_counter()
        contenders.tugmap(X, threads=threads + 1)
        seconds[turn, threads] = time.perf_counter() - began
    return seconds.min(axis=0)


def threads() -> Iterator[tuple]:
    for name in ("cortex", "posts", "pallium", "mammoth", "mnist"):
        X = data.load(name)[0]
        one, two = by_threads(X, rounds=3)
        yield name, f"{len(X):,}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"


def growth() -> Iterator[tuple]:
    for n in (100_000, 1_000_000):
        X, labels = data.sheets(n)
        found = measure(contenders.tugmap, X)
        scores = tm.score(X, found.result, labels, only=["recall", "accuracy"])
        yield (f"{n:,}", f"{found.seconds:.2f}", round(found.peak_mib), scores["recall"], scores["accuracy"])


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
    table("Ten neighbours of, s, recall@10", search())
    table("t-SNE of MNIST, s, × ordinary", cliffs())
    table("t-SNE of, rows, one thread, two, ratio", threads())
    table("Generated rows x 50, s, MiB, recall@10, accuracy", growth())
