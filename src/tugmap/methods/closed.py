"""Maps in closed form: runs of zero steps."""

import numpy as np

from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan, graph_neighbors, graph_of
from tugmap.runtime.job import Job
from tugmap.settings import Config


def _pca(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space = cache.space(job)
    axes = cache.principal(settings.dims, job)
    return Plan(
        np.arange(space.n),
        axes.layout,
        place=lambda new, positions, now, job: axes.place(new)[:, list(now.axes)],
        unit=space.unit,
    )


def _eigenmaps(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    graph = graph_of(cache, settings, job)
    job.stage("eigenvectors")
    return Plan(np.arange(graph.shape[0]), cache.eigenvectors(graph, settings.dims, settings.seed, job))


def _given(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    return Plan(np.arange(len(cache.dataset.usable)), settings.init[cache.dataset.usable])


PCA = Method("pca", "PCA", _pca, ("dims", "axes"), needs="distances")
EIGENMAPS = Method(
    "eigenmaps",
    "Laplacian eigenmaps",
    _eigenmaps,
    ("affinity", "duplicates", "n_neighbors", "perplexity", "dims", "axes"),
    neighbors=graph_neighbors,
)
GIVEN = Method("layout", "given layout", _given)
