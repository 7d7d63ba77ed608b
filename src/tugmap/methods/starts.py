"""Where the points begin."""

from typing import Annotated, Any, TypedDict

import numpy as np
from scipy.sparse import csr_array

from tugmap.graph.cache import DatasetCache
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job
from tugmap.settings import Config, Setting, choice, number

INLIERS, _SAMPLE = 0.98, 20_000


def _check_init(name: str, value: Any) -> Any:
    """Arrays are checked later, against the data."""
    if isinstance(value, str) and value == "spectral":
        raise ValueError("init='spectral' is called 'eigenmaps' here.")
    return choice("pca", "eigenmaps", "random")(name, value) if isinstance(value, str) else value


class IterationSettings(TypedDict, total=False):
    """Of every method that takes steps from a start."""

    init: Annotated[
        str | np.ndarray, Setting("The start: 'pca', 'eigenmaps', 'random' or an (n, 2) array.", "pca", _check_init)
    ]
    steps: Annotated[int | None, Setting("Steps in all phases together.", None, number(0, whole=True))]


class DescentSettings(IterationSettings, total=False):
    """Of those that descend a gradient."""

    learning_rate: Annotated[
        float | None, Setting("The step size. None: n / max(exaggeration, 1) for t-SNE, else 1.", None, number(1e-12))
    ]


def start(cache: DatasetCache, settings: Config, graph: csr_array | None, spread: float, job: Job) -> Floats:
    """`init` for the space's rows: an array as it is, and a named start with SD `spread` along its first axis."""
    space, init = cache.space(job), settings.init
    if not isinstance(init, str):
        return init[space.rows].astype(np.float32)
    job.stage("starting")
    noise = np.random.default_rng(settings.seed).standard_normal((space.n, 2), np.float32)
    if init == "random":
        return noise * np.float32(spread)
    if init == "pca" and space.has_distances:
        layout = draw_in_outliers(cache.principal(2, job).layout)
    else:
        layout = cache.eigenvectors(graph, 2, settings.seed, job, rough=True)
    layout = layout - layout.mean(axis=0, dtype=np.float64)
    # The jitter parts duplicates, and gives data on a line a second axis.
    return ((layout / (layout[:, 0].std() or 1) + 0.01 * noise) * spread).astype(np.float32)


def draw_in_outliers(layout: Floats) -> Floats:
    """Bring a few far rows to within twice the radius of the rest, which they would otherwise leave in a corner."""
    sample = slice(None, None, -(-len(layout) // _SAMPLE))
    layout = layout - np.median(layout[sample], axis=0)
    radii = np.hypot(*layout.T)
    if not (edge := np.quantile(radii[sample], INLIERS)):
        return layout
    beyond = np.maximum(radii / edge, 1)
    return layout * ((1 + np.tanh(beyond - 1)) / beyond)[:, None]


def start_to_scale(cache: DatasetCache, settings: Config, typical: float, job: Job) -> Floats:
    """`init` for a method whose map is in the space's units, in which distances are about `typical`."""
    space, init = cache.space(job), settings.init
    if not isinstance(init, str | None):
        return init[space.rows] / space.unit
    if init in ("pca", None):
        layout = cache.principal(2, job).layout
        return layout + np.random.default_rng(settings.seed).normal(0, 1e-4 * typical, layout.shape)
    graph = cache.graph(job, seed=settings.seed) if init == "eigenmaps" else None
    return start(cache, settings, graph, typical / 2, job)
