"""Whole t-SNE runs, neighbour search included. Peers run as they usually do, and with as few neighbours as ours."""

from collections.abc import Iterator

import tugmap as tm
from benchmarks import contenders, data
from benchmarks.measure import measure, table

FEW = 3.4  # a perplexity of about ten neighbours
PEERS = {
    "manifolds-rs": (contenders.manifolds, {}),
    "manifolds-rs, 10 neighbours": (contenders.manifolds, {"perplexity": FEW}),
    "tsne-h2pack": (contenders.h2pack, {}),
    "tsne-h2pack, 10 neighbours": (contenders.h2pack, {"perplexity": FEW}),
    "openTSNE": (contenders.opentsne, {}),
    "openTSNE, 10 neighbours": (contenders.opentsne, {"uniform": True}),
    "tsne-h2pack, 10 neighbours, 500 steps": (contenders.h2pack, {"perplexity": FEW, "steps": 500}),
}
# openTSNE is several times slower than the other two, so it runs on MNIST alone; so do 90 neighbours on the words.
SETS = {
    "mnist": list(PEERS)[:6],
    **{name: list(PEERS)[:4] for name in ("cortex", "posts", "pallium", "mammoth")},
    # Only here does a peer match our recall in 750 steps, so only here might it do so in fewer.
    "words": [*list(PEERS)[1:4:2], list(PEERS)[6]],
}


def rows(name: str) -> Iterator[tuple]:
    X, labels = data.load(name)
    run, ours = tm.Run(X), None
    entries = {"tugmap": (contenders.tugmap, {})} | {peer: PEERS[peer] for peer in SETS[name]}
    if name == "mnist":
        entries["tugmap, perplexity 30"] = contenders.tugmap, {"perplexity": 30}
    for label, (function, settings) in entries.items():
        found = measure(function, X, **settings)
        ours = ours or found.seconds
        near = tm.score(
            run, found.result, labels, only=["recall", "cpd", *["accuracy"] * (labels is not None)], sample=3000
        )
        wide = tm.metrics.recall(run, found.result, k=50)
        timing = f"{found.seconds:.2f}", f"{found.seconds / ours:.1f}", round(found.peak_mib)
        yield label, *timing, near["recall"], wide, near.get("accuracy", ""), near["cpd"]


def main() -> None:
    for name in SETS:
        shape = data.load(name)[0].shape
        table(f"{name}: {shape[0]:,} x {shape[1]}, s, × ours, MiB, recall@10, recall@50, accuracy, CPD", rows(name))
