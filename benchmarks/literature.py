"""Published findings at full size. Nothing here is timed."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import tugmap as tm
from benchmarks import data
from benchmarks.measure import table
from tugmap.analysis.islands import islands
from tugmap.graph.cache import DatasetCache
from tugmap.runtime.job import Job

EXAGGERATIONS = (1, 2, 4, 6, 10, 30, 60, 100, 300)
likeness = tm.metrics.distance_correlation


def embed(X: object, **settings: object) -> np.ndarray:
    return tm.embed(X, progress=False, **settings)


def spectrum(cache: DatasetCache) -> None:
    """Böhm, Berens and Kobak (2022). All start from PCA, as a shared start is what makes maps comparable."""
    maps = {rho: embed(cache, exaggeration=rho, steps=750) for rho in EXAGGERATIONS}
    recalls = [tm.metrics.recall(cache, y) for y in maps.values()]
    table(
        "MNIST at exaggeration, " + ", ".join(map(str, maps)),
        [["recall@10", *recalls]],
    )
    others = {
        f"UMAP, {rate} negative samples": {"method": "umap", "negative_samples": rate, "init": "pca"}
        for rate in (1, 5, 25, 100)
    }
    others |= {name: {"method": name} for name in ("pacmap", "forceatlas2")}
    others["eigenmaps"] = {"method": "eigenmaps", "dims": 2}

    def rows() -> Iterator[tuple]:
        for label, settings in others.items():
            y = embed(cache, **settings)
            alike = {rho: likeness(y, other) for rho, other in maps.items()}
            recall = tm.metrics.recall(cache, y)
            level = np.exp(np.interp(-recall, np.negative(recalls), np.log(EXAGGERATIONS)))
            yield label, recall, f"{level:.1f}", max(alike, key=alike.get), max(alike.values()), alike[4]

    table(
        "MNIST, recall@10, exaggeration of equal recall, closest by distance correlation, that correlation, at 4",
        rows(),
    )


def digit_findings(cache: DatasetCache, labels: np.ndarray) -> None:
    own = np.isin(labels, (4, 7, 9))
    vectors = tm.eigenmaps(cache, dims=12)[own]
    accuracy = {
        pair: tm.metrics.accuracy(vectors, vectors[:, pair], labels[own]) for pair in combinations(range(12), 2)
    }
    best = max(accuracy, key=accuracy.get)
    table(
        "4 / 7 / 9 in eigenvectors, kNN accuracy", [(f"{a + 1} and {b + 1}", accuracy[a, b]) for a, b in ((0, 1), best)]
    )

    def rows() -> Iterator[tuple]:
        for label, settings in {
            "default": {},
            "dof 0.5": {"dof": 0.5},
            "random start": {"init": "random"},
            "random start, no early exaggeration": {"init": "random", "early_steps": 0, "steps": 400},
            **{
                f"random start, 1,000 steps at rate {rate}": {"init": "random", "learning_rate": rate, "steps": 1000}
                for rate in (200, 50, 10)
            },
        }.items():
            run = tm.Run(cache, **settings).start().wait()
            scores = tm.score(run, None, labels, only=["recall", "wholeness"])
            yield label, scores["recall"], scores["wholeness"], len(islands(run))

    table("MNIST, recall@10, wholeness, islands", rows())


def trajectories() -> Iterator[tuple]:
    """Order is Spearman's correlation of map distance with distance along the trajectory."""
    X, link = tm.datasets.chain()
    sets = {"chain": (X, link)} | {name: (data.load(name)[0], None) for name in ("blood", "pallium")}
    for name, (X, link) in sets.items():
        cache, rows = DatasetCache.of(X), np.random.default_rng(0).choice(len(X), 500, replace=False)
        if link is None:  # no pseudotime comes with the cells, so it is the path along their neighbour graph
            graph = cache.graph(Job()).tocoo()
            lengths = type(graph)((np.linalg.norm(X[graph.row] - X[graph.col], axis=1), graph.coords), graph.shape)
            along = shortest_path(lengths.tocsr(), indices=rows)[:, rows][np.triu_indices(500, 1)]
        else:
            along = pdist(link[rows, None])
        maps = [embed(cache, exaggeration=rho, steps=750) for rho in (1, 4, 30)]
        yield name, *(f"{spearmanr(along, pdist(y[rows]))[0]:.3f} / {tm.metrics.recall(cache, y):.3f}" for y in maps)


def circles() -> Iterator[tuple]:
    """Kobak and Linderman (2021). A tear is a step along the circle of more than a twentieth of the map's SD."""
    X = tm.datasets.circle().X
    for init in ("random", "pca"):
        maps = [embed(X, init=init, perplexity=30, seed=seed) for seed in range(3)]
        yield init, ", ".join(str((np.hypot(*(y - np.roll(y, 1, axis=0)).T) > y.std() / 20).sum()) for y in maps)


def hierarchy() -> Iterator[tuple]:
    """Kobak and Berens (2019), who ran 1,000 steps with a learning rate of 200 unless they say otherwise."""
    X, labels = tm.datasets.hierarchical()
    cache, base, n = DatasetCache.of(X), {"perplexity": 30, "learning_rate": 200, "steps": 1000}, len(X)
    for label, settings, published in (
        ("PCA", {"method": "pca"}, ".00 / 1.00 / .85"),
        ("random start (seed-dependent but for recall)", base | {"init": "random"}, ".13 / .23 / .51"),
        ("PCA start", base, ".13 / .70 / .62"),
        (
            "multiscale, PCA start, rate n/12",
            base | {"perplexity": [30, n / 100], "learning_rate": n / 12},
            ".11 / .82 / .74",
        ),
        ("tugmap's defaults", {}, ""),
        ("tether 0.5", {"tether": 0.5}, ""),
    ):
        scores = tm.score(cache, embed(cache, **settings), labels, class_k=4, only=["recall", "class_recall", "cpd"])
        yield label, " / ".join(f"{scores[key]:.2f}" for key in ("recall", "class_recall", "cpd")), published


def main() -> None:
    X, labels = data.load("mnist")
    cache = DatasetCache.of(X)
    spectrum(cache)
    digit_findings(cache, labels)
    table("Order / recall at exaggeration, 1, 4, 30", trajectories())
    table("Circle from, tears at three seeds", circles())
    table("Hierarchical Gaussians, recall / class recall / CPD, published", hierarchy())
