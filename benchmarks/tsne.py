"""Whole t-SNE runs, neighbour search included, beside peers at their usual perplexity of 30 and 750 steps."""

from collections.abc import Iterator

import tugmap as tm
from benchmarks import contenders, data
from benchmarks.measure import measure, table

SETS = ("mnist", "cortex", "posts", "pallium", "mammoth")
ENTRIES = {
    "tugmap": (contenders.tugmap, {}),
    "manifolds-rs": (contenders.manifolds, {}),
    "tsne-h2pack": (contenders.h2pack, {}),
}
# openTSNE is several times slower than the other two, so it is timed on MNIST alone.
ON_MNIST = {
    "openTSNE": (contenders.opentsne, {}),
    "tugmap, perplexity 30": (contenders.tugmap, {"perplexity": 30}),
    "tugmap, 10 uniform neighbours": (contenders.tugmap, {"affinity": "uniform"}),
}


def rows(name: str) -> Iterator[tuple]:
    X, labels = data.load(name)
    run, ours = tm.Run(X), None
    wanted = ["recall", "cpd"] if labels is None else ["recall", "cpd", "accuracy"]
    for label, (function, settings) in (ENTRIES | ON_MNIST if name == "mnist" else ENTRIES).items():
        found = measure(function, X, **settings)
        ours = ours or found.seconds
        near = tm.score(run, found.result, labels, only=wanted, sample=3000)
        wide = tm.metrics.recall(run, found.result, k=50, sample=3000)
        timing = f"{found.seconds:.2f}", f"{found.seconds / ours:.1f}", round(found.peak_mib)
        yield label, *timing, near["recall"], wide, near.get("accuracy", ""), near["cpd"]


def main() -> None:
    for name in SETS:
        shape = data.load(name)[0].shape
        table(f"{name}: {shape[0]:,} x {shape[1]}, s, × ours, MiB, recall@10, recall@50, accuracy, CPD", rows(name))
