"""Dense Euclidean neighbours by an inverted file (IVF) of k-means clusters, which tunes itself on a sample.

A query q whose nearest centre is c0 probes cluster c if |q - c|² - |q - c0|² < margin * r², where r is the distance
to its k-th neighbour so far. The true neighbours of a sample tell which margin gives the recall wanted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tugmap.knn.exact import distance_keys, scan
from tugmap.knn.quantize import Codes, probe, quantize
from tugmap.knn.refine import Sample, rank_weights, refine
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.space.kernels import PANEL, squared_distances

# (recall aimed at, clusters that a query may probe to reach it): easy data is searched more thoroughly.
# The first aim is never met: misses lie along the clusters' borders, where a few would cut a curve into pieces.
AIMS = ((1.01, 4), (0.97, 28), (0.92, 200))
_CLUSTER_SIZES = 144, 400  # between these, about half the root of the number of points
_BATCH = 576  # queries of one cluster that are searched together
_COVERED, _MOST_BREADTH = 0.99, 4000  # the share of true neighbours in the clusters considered, and the most clusters
_FEW_CENTRES = 1000  # above this, the nearest centre is itself found through an index
_NARROW = 24  # up to this many columns, floats are compared as fast as bytes


@dataclass(frozen=True)
class _ClusterIndex:
    centres: Floats
    labels: Ints  # each point's cluster
    codes: Codes


@dataclass(frozen=True)
class _Effort:
    margin: float
    breadth: int  # clusters around a query's own that are considered


def ivf_search(
    points: Floats, k: int, job: Job, *, seed: int = 0, queries: Floats | None = None, report: bool = True
) -> tuple[Ints, Floats]:
    """Nearly exact neighbours of the points, or of `queries`, whose answers do not depend on one another."""
    random = np.random.default_rng(seed)
    size = int(np.clip(0.55 * len(points) ** 0.5, *_CLUSTER_SIZES))
    centres = _k_means(points, max(1, len(points) // size), random, job)
    labels = _nearest_centre(centres, points, job)
    index = _ClusterIndex(centres, labels, quantize(points, centres, *_grouped(labels, len(centres)), job))
    sample = Sample.draw(len(points), random, lambda rows: scan(points, k, job, rows=rows))
    found, squares = _search(points, index, k, _calibrate(points, index, sample), job, queries, report)
    if queries is None and sample.recall(squares[sample.rows]) < AIMS[-1][0]:
        # Very hard data: the rest of the neighbours are cheaper to find along the graph than in further clusters.
        refine(points, found, squares, _grouped(labels, len(centres))[0], sample, AIMS[-1][0], job)
    return found, squares


def _search(
    points: Floats, index: _ClusterIndex, k: int, effort: _Effort, job: Job, queries: Floats | None, report: bool
) -> tuple[Ints, Floats]:
    source = points if queries is None else queries
    labels = index.labels if queries is None else _nearest_centre(index.centres, queries, job)
    order, starts = _grouped(labels, len(index.centres))
    found, squares = np.empty((len(source), k), np.int32), np.empty((len(source), k), np.float32)
    around = _around(index.centres, effort.breadth, job)

    def search(batch: tuple[int, int]) -> None:
        own, first = batch
        rows = order[first : min(first + _BATCH, starts[own + 1])]
        selves = rows if queries is None else np.full(len(rows), -1, np.int32)
        found[rows], squares[rows] = probe(points, index.codes, source[rows], selves, around[own], effort.margin, k)

    batches = [(own, first) for own in range(len(around)) for first in range(starts[own], starts[own + 1], _BATCH)]
    job.map(search, batches, report)
    short = np.flatnonzero(found[:, -1] < 0)  # their clusters held fewer than k points
    if len(short):
        found[short], squares[short] = scan(points, k, job, rows=short, queries=queries)
    return found, squares


def _around(centres: Floats, breadth: int, job: Job) -> Ints:
    """The centres nearest to each, itself first."""
    if breadth < len(centres) // 32:
        return scan(centres, breadth, job, queries=centres)[0]

    def nearest(part: range) -> Ints:  # sorting everything beats a list that keeps most of it
        keys = distance_keys(squared_distances(centres[part.start : part.stop], centres), np.arange(len(centres)))
        return np.sort(keys, axis=1)[:, :breadth].astype(np.int32)

    return np.concatenate(job.over_rows(len(centres), nearest, 128))


def _k_means(points: Floats, count: int, random: np.random.Generator, job: Job) -> Floats:
    sample = points[np.sort(random.choice(len(points), min(len(points), 16 * count), replace=False))]
    centres = sample[random.choice(len(sample), count, replace=False)]
    for _ in range(3):
        labels = _nearest_centre(centres, sample, job)
        sizes = np.bincount(labels)
        members = csr_array((1 / sizes[labels], (labels, np.arange(len(sample)))))
        centres = (members @ sample)[sizes > 0].astype(np.float32)  # a centre that won no point is dropped
    return centres


def _nearest_centre(centres: Floats, points: Floats, job: Job) -> Ints:
    if len(centres) > _FEW_CENTRES:
        return ivf_search(centres, 1, job, queries=points, report=False)[0][:, 0]
    if centres.shape[1] <= _NARROW:
        return scan(centres, 1, job, queries=points)[0][:, 0]
    middle, only = np.median(centres, axis=0, keepdims=True), np.zeros(1, np.int32)
    codes = quantize(centres, middle, np.arange(len(centres)), np.array([0, len(centres)]), job)

    def nearest(part: range) -> Ints:
        nobody = np.full(len(part), -1, np.int32)
        return probe(centres, codes, points[part.start : part.stop], nobody, only, 1.0, 1)[0][:, 0]

    return np.concatenate(job.over_rows(len(points), nearest, 1024))


def _calibrate(points: Floats, index: _ClusterIndex, sample: Sample) -> _Effort:
    """The least effort that meets an aim for the sample."""
    count, sizes, k = len(index.centres), np.diff(index.codes.starts) * PANEL, sample.found.shape[1]
    from_point = squared_distances(points[sample.rows], index.centres)
    from_centre = squared_distances(index.centres[index.labels[sample.rows]], index.centres)
    with np.errstate(all="ignore"):
        margins = (from_point - from_point.min(axis=1, keepdims=True)) / sample.squares[:, -1:]
    margins[~(margins < np.inf)] = 0  # a point with k duplicates needs no margin
    ranks = np.argsort(np.argsort(from_centre, axis=1), axis=1)
    needed, needed_ranks = (np.take_along_axis(table, index.labels[sample.found], axis=1) for table in (margins, ranks))
    breadth = int(min(np.quantile(needed_ranks, _COVERED) + 8, _MOST_BREADTH, count))
    tried = np.geomspace(1e-3, 1e4, 512)

    def up_to_each_tried(values: Floats, weights: Floats) -> Floats:
        return np.cumsum(np.histogram(values, [-1, *tried], weights=weights)[0]) / len(values)

    costs = up_to_each_tried(margins, (ranks < breadth) * sizes / sizes.mean() / max(1.0, k / 10) ** 0.5)
    recalls = up_to_each_tried(needed, (needed_ranks < breadth) * rank_weights(k))
    last = max(int(np.sum((recalls < recall) & (costs < budget))) for recall, budget in AIMS)
    return _Effort(float(tried[min(last, len(tried) - 1)]), breadth)


def _grouped(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """Rows sorted by label, and where each label starts."""
    narrow = labels.astype(np.min_scalar_type(count))  # NumPy sorts small integers by radix
    starts = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=count))])
    return np.argsort(narrow, kind="stable").astype(np.int32), starts
