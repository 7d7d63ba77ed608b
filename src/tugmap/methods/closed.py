"""Maps in closed form: runs of zero steps."""

import numpy as np

from tugmap.graph.study import Study
from tugmap.methods.method import Method, Plan
from tugmap.methods.tsne import TSNE
from tugmap.runtime.job import Job
from tugmap.settings import Config


def _pca(study: Study, settings: Config, job: Job) -> Plan:
    space = study.space(job)
    axes = study.principal(settings.dims, job)
    return Plan(
        np.arange(space.n),
        axes.layout,
        place=lambda new, positions, now, job: axes.place(new)[:, list(now.axes)],
        unit=space.unit,
    )


def _eigenmaps(study: Study, settings: Config, job: Job) -> Plan:
    graph = study.graph(job, settings.n_neighbors, settings.perplexity, settings.seed)
    job.stage("eigenvectors")
    return Plan(np.arange(graph.shape[0]), study.eigenvectors(graph, settings.dims, settings.seed, job))


def _given(study: Study, settings: Config, job: Job) -> Plan:
    return Plan(np.arange(len(study.dataset.usable)), settings.init[study.dataset.usable])


PCA = Method("pca", "PCA", _pca, ("dims", "axes"), needs="distances")
EIGENMAPS = Method(
    "eigenmaps",
    "Laplacian eigenmaps",
    _eigenmaps,
    ("n_neighbors", "perplexity", "dims", "axes"),
    neighbors=TSNE.neighbors,
)
GIVEN = Method("layout", "given layout", _given)
