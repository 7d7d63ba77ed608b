"""UMAP, PaCMAP, ForceAtlas2, MDS and eigenmaps, beside their peers."""

from collections.abc import Iterator

import tugmap as tm
from benchmarks import contenders, data
from benchmarks.measure import THREADS, measure, table, timed
from tugmap.runtime.job import Job

RIVALS = {
    "umap": {
        "umap-learn": (contenders.umap_learn, {}),
        "manifolds-rs": (contenders.manifolds, {"kind": "UMAP", "min_dist": 0.1, "n_epochs": 200}),
    },
    "pacmap": {"pacmap": (contenders.pacmap, {})},
    "forceatlas2": {"manifolds-rs": (contenders.manifolds, {"kind": "ForceAtlas2"})},
    "fdp-mds": {},
    "mds": {},
}


def neighbour_methods() -> Iterator[tuple]:
    X, labels = data.load("mnist")
    run = tm.Run(X)
    for method, peers in RIVALS.items():
        ours = None
        for label, (function, settings) in ({"tugmap": (contenders.tugmap, {"method": method})} | peers).items():
            found = measure(function, X, **settings)
            ours = ours or found.seconds
            scores = tm.score(run, found.result, labels, only=["recall", "accuracy", "cpd"], sample=3000)
            timing = f"{found.seconds:.2f}", f"{found.seconds / ours:.1f}", round(found.peak_mib)
            yield method, label, *timing, scores["recall"], scores["accuracy"], scores["cpd"]


def stress_methods() -> Iterator[tuple]:
    for name in ("mnist", "cortex"):
        X, ours = data.load(name)[0][:2000], None
        for label, function, settings in (
            ("tugmap mds", contenders.tugmap, {"method": "mds"}),
            ("tugmap fdp-mds", contenders.tugmap, {"method": "fdp-mds"}),
            ("scikit-learn SMACOF", contenders.smacof, {}),
        ):
            found = measure(function, X, **settings)
            ours = ours or found.seconds
            scores = tm.score(X, found.result, only=["raw_stress", "recall"])
            timing = f"{found.seconds:.2f}", f"{found.seconds / ours:.1f}"
            yield name, label, *timing, f"{scores['raw_stress']:.4f}", scores["recall"]


def eigenmaps() -> Iterator[tuple]:
    from scipy import sparse
    from sklearn.manifold import spectral_embedding

    graph = sparse.csr_matrix(tm.Run(data.load("mnist")[0]).cache.graph(Job()), dtype=float)
    exact, ours = timed(lambda: tm.eigenmaps(graph, metric="graph", threads=THREADS))
    yield "tugmap", f"{ours:.2f}", "1.0", 1.0
    for solver in ("lobpcg", "amg"):  # its default, ARPACK, factorises the matrix, and is far slower here
        found, seconds = timed(
            lambda solver=solver: spectral_embedding(graph, n_components=2, eigen_solver=solver, random_state=0)
        )
        yield (
            f"scikit-learn, {solver}",
            f"{seconds:.2f}",
            f"{seconds / ours:.1f}",
            tm.metrics.distance_correlation(exact, found),
        )


def main() -> None:
    table("MNIST, by, s, × ours, MiB, recall@10, accuracy, CPD", neighbour_methods())
    table("2000 rows of, by, s, × ours, stress, recall@10", stress_methods())
    table("Eigenmaps of MNIST's graph, s, × ours, likeness to ours", eigenmaps())
