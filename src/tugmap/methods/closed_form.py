"""Maps in closed form, which are runs of zero steps. Isomap and LLE are scikit-learn's."""

import threading
import warnings
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

import numpy as np
from scipy import sparse

from tugmap.graph.affinities import NeighborSettings, PerplexitySettings
from tugmap.graph.cache import DatasetCache
from tugmap.methods.method import Method, Plan, graph_neighbors, graph_of
from tugmap.runtime.arrays import Floats
from tugmap.runtime.child import in_child
from tugmap.runtime.job import Job, serial_blas
from tugmap.runtime.memory import ensure_fits
from tugmap.settings import Config, Setting, declared, number, several


class AxesDials(TypedDict, total=False):
    """The live setting of a closed form that has more than two components."""

    axes: Annotated[
        tuple[int, int],
        Setting(
            "The two components shown, counted from 0.", (0, 1), several(number(0, whole=True), count=2), live=True
        ),
    ]


class ComponentSettings(AxesDials, total=False):
    """Of PCA and eigenmaps."""

    dims: Annotated[int, Setting("Components computed, of which `axes` are shown.", 10, number(2, whole=True))]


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


PCA = Method("pca", "PCA", _pca, declared(ComponentSettings), needs="distances")
EIGENMAPS = Method(
    "eigenmaps",
    "Laplacian eigenmaps",
    _eigenmaps,
    declared(PerplexitySettings, ComponentSettings),
    neighbors=graph_neighbors,
)
GIVEN = Method("layout", "given layout", _given)


_one_at_a_time = threading.Lock()  # catch_warnings swaps a global, and two at once would leave it swapped
_BRIEF = 1000  # rows that take under a second; more go to a child process, which can be stopped


def _isomap(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space = cache.space(job)
    ensure_fits(32 * space.n**2, f"Isomap on {space.n:,} rows")
    table = np.vstack(job.over_rows(space.n, space.distances, 256))
    return Plan(np.arange(space.n), _solve("Isomap", _geodesic_layout, table, cache, settings, job), unit=space.unit)


def _lle(cache: DatasetCache, settings: Config, job: Job) -> Plan:
    space = cache.space(job)
    if not space.follows_squares:
        raise ValueError("LLE rebuilds rows from their neighbours, so it needs Euclidean or cosine distances.")
    points: Any = space.points
    if sparse.issparse(points):  # scikit-learn's takes only dense rows
        ensure_fits(16 * space.n * points.shape[1], f"LLE on {points.shape[1]:,} columns (reduce=50 takes less)")
        points = points.toarray()
    return Plan(np.arange(space.n), _solve("LLE", _linear_layout, points, cache, settings, job))


def _solve(
    name: str, layout: Callable[..., Floats], data: Any, cache: DatasetCache, settings: Config, job: Job
) -> Floats:
    job.stage("eigenvectors")
    n = len(data)
    if n <= 3 or not np.ptp(data, axis=0).any():  # the rows lie in a plane, and the solvers would refuse
        return cache.principal(2, job).layout
    arguments = data, min(settings.n_neighbors, n - 1), settings.seed
    if n > _BRIEF:
        return in_child(name, job, layout, *arguments)
    with _one_at_a_time, serial_blas(), warnings.catch_warnings(action="ignore"):  # of pieces being joined
        return layout(*arguments)


def _geodesic_layout(table: Floats, k: int, seed: int) -> Floats:
    from sklearn.manifold import Isomap

    solver = "arpack" if len(table) > _BRIEF else "dense"
    if solver == "arpack":
        np.random.seed(seed)  # noqa: NPY002  (Isomap takes no seed; this is the child's own generator)
    return Isomap(n_neighbors=k, metric="precomputed", eigen_solver=solver).fit_transform(table.astype(float))


def _linear_layout(points: Floats, k: int, seed: int) -> Floats:
    from sklearn.manifold import LocallyLinearEmbedding

    points = np.pad(points.astype(float), ((0, 0), (0, max(0, 2 - points.shape[1]))))
    # ARPACK factorises a matrix that is singular, exactly so where rows repeat.
    large = len(points) > 3 * _BRIEF and len(np.unique(points, axis=0)) == len(points)
    solver = "arpack" if large else "dense"
    return LocallyLinearEmbedding(n_neighbors=k, eigen_solver=solver, random_state=seed).fit_transform(points)


ISOMAP = Method(
    "isomap", "Isomap", _isomap, declared(NeighborSettings), {"n_neighbors": 10}, needs="distances", most_rows=10_000
)
LLE = Method("lle", "LLE", _lle, declared(NeighborSettings), {"n_neighbors": 10}, needs="points", most_rows=10_000)
