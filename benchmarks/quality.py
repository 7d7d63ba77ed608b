"""The default map beside openTSNE's default, as means of three seeds. Nothing here is timed.

The peers' maps take half an hour, so they are kept in .benchmark_cache; remove it after upgrading a peer.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import tugmap as tm
from benchmarks import contenders, data
from benchmarks.measure import THREADS, table

SETS = ("digits", "genomes", "cortex", "posts", "pallium", "mammoth", "mnist", "hierarchical")
SEEDS, SAMPLE = range(3), 4000
CACHE = Path(".benchmark_cache")


def kept(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    path = CACHE / f"{name}.npy"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        np.save(path, make())
    return np.load(path)


def scores(run: tm.Run, y: np.ndarray, labels: np.ndarray | None) -> list[float]:
    recalls = [tm.metrics.recall(run, y, k=k, sample=SAMPLE) for k in (10, 50, 200)]
    if labels is None:
        return recalls
    found = tm.score(run, y, labels, only=["accuracy", "wholeness"])
    return [*recalls, found["accuracy"], found["wholeness"]]


def beside_opentsne() -> Iterator[tuple]:
    for name in SETS:
        X, labels = data.load(name)
        run = tm.Run(X)
        ours = np.mean([scores(run, contenders.tugmap(X, seed=seed), labels) for seed in SEEDS], axis=0)
        peers = (kept(f"opentsne-{name}-{seed}", partial(contenders.opentsne, X, seed=seed)) for seed in SEEDS)
        theirs = np.mean([scores(run, y, labels) for y in peers], axis=0)
        tied = (contenders.tugmap(X, seed=seed, tether=0.25) for seed in SEEDS)
        cost = np.mean([tm.metrics.recall(run, y, sample=SAMPLE) for y in tied]) / ours[0] - 1
        cells = [f"{one:.3f} ({one - other:+.3f})" for one, other in zip(ours, theirs, strict=True)]
        yield name, *cells, *[""] * (5 - len(cells)), f"{cost:+.1%}"


def posts() -> Iterator[tuple]:
    """Each library from the raw texts. The peers get scikit-learn's tf-idf, and are told to use cosine."""
    import openTSNE
    import umap
    from sklearn.feature_extraction.text import TfidfVectorizer

    frame, labels = tm.datasets.newsgroups()
    texts = (frame["title"].fillna("") + "\n" + frame["text"].fillna("")).tolist()
    rows = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(texts)
    run, vectors = tm.Run(texts), data.load("posts")[0]
    tsne = openTSNE.TSNE(metric="cosine", initialization="spectral", n_jobs=THREADS, random_state=0)
    maps = {
        "texts, tugmap": tm.embed(run, progress=False),
        "texts, openTSNE": kept("opentsne-texts", lambda: tsne.fit(rows)),
        "texts, umap-learn": kept("umap-texts", lambda: umap.UMAP(metric="cosine").fit_transform(rows)),
    }
    for label, y in maps.items():
        yield label, *scores(run, np.nan_to_num(y), labels)
    y = kept("umap-posts", partial(contenders.umap_learn, vectors))
    yield "embeddings, umap-learn", *scores(tm.Run(vectors), y, labels)


def main() -> None:
    names = "recall@10, recall@50, recall@200, accuracy, wholeness"
    table(f"tugmap (less openTSNE), {names}, recall@10 at tether 0.25", beside_opentsne())
    table(f"Posts, {names}", posts())
