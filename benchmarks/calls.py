"""Every other public call, at a small and a large size, through each way in."""

import gzip
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import tugmap as tm
from benchmarks import data
from benchmarks.measure import table, timed


def calls(X: np.ndarray, labels: np.ndarray, folder: Path) -> dict[str, Callable[[], object]]:
    import anndata
    import pandas as pd
    import polars as pl

    frame = pd.DataFrame(X).add_prefix("PC")
    frame.to_csv(folder / "X.csv", index=False)
    frame.to_parquet(folder / "X.parquet")
    np.save(folder / "X.npy", X)
    inputs = {"array": X, "pandas": frame, "polars": pl.from_pandas(frame), "AnnData": anndata.AnnData(X)}
    inputs |= {suffix: folder / f"X{suffix}" for suffix in (".npy", ".parquet", ".csv")}
    view = tm.watch(X, color=labels, wait=True, show=False, speed=np.inf)
    run, rows = view.run, np.flatnonzero(labels == 3)
    layout = run.positions
    return {
        **{f"embed, {name}": lambda given=given: tm.embed(given, progress=False) for name, given in inputs.items()},
        "Embedding.fit_transform": lambda: tm.Embedding().fit_transform(X),
        "watch, until it shows": lambda: tm.watch(X, color=labels, paused=True, show=False).close(),
        "pca": lambda: tm.pca(X),
        "neighbors": lambda: tm.neighbors(X),
        "eigenmaps": lambda: tm.eigenmaps(X),
        "score": lambda: tm.score(X, layout, labels),
        "run.place, 1,000 rows": lambda: run.place(X[:1000]),
        "run.rewind": lambda: run.fork().rewind(333),
        "run.save": lambda: run.save(folder / "run.tug"),
        "load": lambda: tm.load(folder / "run.tug").positions,
        "view.to_frame": view.to_frame,
        "view.explain": lambda: view.explain(rows),
        "view.check": lambda: view.check(rows),
        "plots.shepard": lambda: tm.plots.shepard(X, layout),
        **{
            f"view.export, {suffix}": lambda suffix=suffix: view.export(folder / f"map{suffix}")
            for suffix in (".png", ".html", ".mp4")
        },
    }


def signatures(folder: Path) -> Iterator[tuple]:
    text = gzip.decompress((data.folder() / "genomes.fasta.gz").read_bytes())
    (folder / "genomes.fasta").write_bytes(b"".join(text.replace(b">", b">%d_" % copy) for copy in range(8)))
    for path, size in ((folder / "genomes.fasta", 8 * len(text)), (data.folder() / "genomes.fasta.gz", len(text))):
        for k in (4, 6):
            yield path.name, k, round(size / 1e6 / timed(lambda path=path, k=k: tm.signatures(path, k=k))[1])


def others() -> Iterator[tuple]:
    images, posts = tm.datasets.mnist().X, tm.datasets.newsgroups().X
    X, labels = data.sheets(1_000_000)
    layout = tm.pca(X)
    for label, call in {
        "embed, 70,000 x 784 pixels": lambda: tm.embed(images, progress=False),
        "embed, 18,828 texts": lambda: tm.embed(posts, text="text", progress=False),
        "score, 1,000,000 x 50": lambda: tm.score(X, layout, labels),
    }.items():
        yield label, f"{timed(call)[1]:.2f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        X, labels = data.load("mnist")
        small, large = (
            {label: f"{timed(call)[1]:.2f}" for label, call in calls(X[:n], labels[:n], Path(name)).items()}
            for n in (2000, 70_000)
        )
        table("Seconds for MNIST on 50 PCs, 2000 rows, 70000 rows", ((key, small[key], large[key]) for key in small))
        table("Call, s", others())
        table("signatures of, k, MB/s of plain text", signatures(Path(name)))
