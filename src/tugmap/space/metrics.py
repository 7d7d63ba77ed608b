"""The metrics by name, what each asks of the data, and their distances between prepared float32 points."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from scipy import sparse

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.messages import unknown
from tugmap.space.kernels import sparse_squared_distances, squared_distances
from tugmap.space.matrices import Matrix


@dataclass(frozen=True)
class Metric:
    """How a metric treats its rows."""

    reads: Literal["differences", "directions", "profiles", "places", "shares", "presence", "values"]
    scipy: str | None = None  # its name in scipy.spatial.distance; otherwise pynndescent computes it
    power: int = 0  # distances grow as the data's scale to this power
    sparse: bool = True
    root_of: str | None = None  # pynndescent has only this metric's square, under this name


METRICS = {
    "euclidean": Metric("differences", power=1),
    "sqeuclidean": Metric("differences", power=2),
    "manhattan": Metric("differences", "cityblock", power=1),
    "chebyshev": Metric("differences", "chebyshev", power=1),
    "cosine": Metric("directions"),
    "correlation": Metric("profiles"),
    "spearmanr": Metric("profiles", sparse=False),
    "haversine": Metric("places", sparse=False),
    "canberra": Metric("values", "canberra"),
    "braycurtis": Metric("values", "braycurtis"),
    "hamming": Metric("values", "hamming"),
    "hellinger": Metric("shares"),
    "jensenshannon": Metric("shares", "jensenshannon", root_of="jensen_shannon"),  # SciPy's distance
    "jensen_shannon": Metric("shares", "jensenshannon"),  # UMAP's divergence, the square of that
    "symmetric_kl": Metric("shares"),
    "wasserstein_1d": Metric("shares"),
    "circular_kantorovich": Metric("shares", sparse=False),
    "jaccard": Metric("presence", "jaccard"),
    "dice": Metric("presence", "dice"),
    "matching": Metric("presence", "hamming"),
    "rogerstanimoto": Metric("presence", "rogerstanimoto"),
    "russellrao": Metric("presence"),
    "kulsinski": Metric("presence"),
    "sokalmichener": Metric("presence", "rogerstanimoto"),
    "sokalsneath": Metric("presence", "sokalsneath"),
    "yule": Metric("presence", "yule", sparse=False),
}

ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "taxicab": "manhattan",
    "cityblock": "manhattan",
    "linf": "chebyshev",
    "linfty": "chebyshev",
    "linfinity": "chebyshev",
    "circular_wasserstein": "circular_kantorovich",
}

# These two say what X is, rather than how to compare its rows.
FORMS = ("precomputed", "graph")


def metric_name(given: object) -> str:
    """Return a metric's usual name, or raise a ValueError that lists the names."""
    name = given.lower().replace("-", "_") if isinstance(given, str) else ""
    name = ALIASES.get(name, name)
    if name not in METRICS and name not in FORMS:
        raise unknown("metric", given, [*FORMS, *METRICS])
    return name


def squared_block(a: Matrix, b: Matrix, unit: bool = False) -> Floats:
    """Return squared Euclidean distances (len(a), len(b)) in float32. `unit` says that all rows have length 1."""
    if sparse.issparse(a):
        return sparse_squared_distances(a, b, unit)
    return squared_distances(np.ascontiguousarray(a), np.ascontiguousarray(b))


def squared_pairs(a: Matrix, b: Matrix) -> Floats:
    """Return the squared Euclidean distance from each row of a to the same row of b."""
    gap = a - b
    return np.asarray((gap * gap).sum(axis=1) if sparse.issparse(gap) else np.einsum("ij,ij->i", gap, gap))


def metric_block(metric: str, a: Matrix, b: Matrix) -> Floats:
    """Return the distances (len(a), len(b)) of a metric that is no function of the Euclidean distance."""
    name = METRICS[metric].scipy
    if name is None or sparse.issparse(a):
        i, j = np.indices((a.shape[0], b.shape[0]), dtype=np.int32).reshape(2, -1)
        return _by_pynndescent(metric, a, b, i, j).reshape(a.shape[0], b.shape[0])
    from scipy.spatial.distance import cdist

    if METRICS[metric].reads == "presence":
        a, b = a != 0, b != 0
    # SciPy gives 0/0 for two empty rows under some metrics; they are equal.
    block = np.nan_to_num(cdist(a, b, name), copy=False, posinf=1.0)
    return np.asarray(block**2 if metric == "jensen_shannon" else block, dtype=np.float32)


def metric_pairs(metric: str, points: Matrix, i: Ints, j: Ints) -> Floats:
    """Return such a metric's distances from points[i] to points[j]."""
    if METRICS[metric].scipy is None or sparse.issparse(points):
        return _by_pynndescent(metric, points[i], points[j], np.arange(len(i)), np.arange(len(i)))
    out = np.empty(len(i), np.float32)
    order = np.argsort(i, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(i[order])) + 1):
        out[group] = metric_block(metric, points[i[group[:1]]], points[j[group]])[0]
    return out


def _by_pynndescent(metric: str, a: Matrix, b: Matrix, i: Ints, j: Ints) -> Floats:
    if squared := METRICS[metric].root_of:
        return np.sqrt(_by_pynndescent(squared, a, b, i, j))
    out = np.empty(len(i), np.float32)
    i, j = i.astype(np.int32, copy=False), j.astype(np.int32, copy=False)
    if sparse.issparse(a):
        _sparse_loop(metric)(*_parts(a), *_parts(b), a.shape[1], i, j, out)
    else:
        _dense_loop(metric)(np.ascontiguousarray(a), np.ascontiguousarray(b), i, j, out)
    return np.maximum(np.nan_to_num(out, copy=False), 0)


def _parts(matrix: Matrix) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data


@cache
def _dense_loop(metric: str) -> Any:
    from numba import njit
    from pynndescent.distances import named_distances

    distance = named_distances[metric]

    def loop(a: Floats, b: Floats, i: Ints, j: Ints, out: Floats) -> None:
        for pair in range(len(out)):
            out[pair] = distance(a[i[pair]], b[j[pair]])

    return njit(nogil=True)(loop)  # numba cannot cache a closure over another compiled function


@cache
def _sparse_loop(metric: str) -> Any:
    from numba import njit
    from pynndescent.sparse import sparse_named_distances, sparse_need_n_features

    plain = sparse_named_distances[metric]
    distance = plain if metric in sparse_need_n_features else njit(lambda p, x, q, y, _: plain(p, x, q, y))

    def loop(
        a_starts: Ints, a_columns: Ints, a: Floats, b_starts: Ints, b_columns: Ints, b: Floats,
        width: int, i: Ints, j: Ints, out: Floats,
    ) -> None:  # fmt: skip
        for pair in range(len(out)):
            p = slice(a_starts[i[pair]], a_starts[i[pair] + 1])
            q = slice(b_starts[j[pair]], b_starts[j[pair] + 1])
            out[pair] = distance(a_columns[p], a[p], b_columns[q], b[q], width)

    return njit(nogil=True)(loop)
