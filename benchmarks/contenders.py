"""tugmap and its peers, each as a function from X to a map. `briefly` shortens a warm-up call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.measure import THREADS


def _warms_up_with(**keywords: Any) -> Callable[[Any], Any]:
    def mark(function: Any) -> Any:
        function.briefly = keywords
        return function

    return mark


def tugmap(X: np.ndarray, threads: int = THREADS, **settings: Any) -> np.ndarray:
    import tugmap as tm

    return tm.embed(X, threads=threads, progress=False, **settings)


@_warms_up_with(epochs=10)
def manifolds(X: np.ndarray, kind: str = "TSNE", epochs: int | None = None, **settings: Any) -> np.ndarray:
    import manifolds_rs

    if kind in ("TSNE", "DREAMS"):
        settings = {"approx": "fft_3k", "n_epochs": 750, **settings}
    if epochs:
        settings["n_epochs"] = epochs
    return getattr(manifolds_rs, kind)(**{"ann": "hnsw", **settings}).fit_transform(X)


@_warms_up_with(steps=250)
def h2pack(X: np.ndarray, steps: int = 750) -> np.ndarray:
    import tsne_h2pack

    return tsne_h2pack.TSNE(max_iter=steps, n_jobs=THREADS, random_state=0).fit_transform(X)


@_warms_up_with(steps=1)
def opentsne(X: np.ndarray, steps: int = 500, seed: int = 0) -> np.ndarray:
    import openTSNE

    tsne = openTSNE.TSNE(n_jobs=THREADS, random_state=seed, n_iter=steps, early_exaggeration_iter=min(250, steps))
    return np.asarray(tsne.fit(X))


@_warms_up_with(epochs=20)
def umap_learn(X: np.ndarray, epochs: int | None = None) -> np.ndarray:
    import umap

    return umap.UMAP(n_jobs=THREADS, n_epochs=epochs).fit_transform(X)


@_warms_up_with(steps=(2, 2, 2))
def pacmap(X: np.ndarray, steps: tuple[int, ...] = (100, 100, 250)) -> np.ndarray:
    import pacmap

    return pacmap.PaCMAP(num_iters=steps).fit_transform(X)


@_warms_up_with(steps=2)
def smacof(X: np.ndarray, steps: int = 300) -> np.ndarray:
    from sklearn.manifold import smacof
    from sklearn.metrics import pairwise_distances

    return smacof(pairwise_distances(X), n_init=1, max_iter=steps, random_state=0)[0]
