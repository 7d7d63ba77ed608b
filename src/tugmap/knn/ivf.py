"""Dense Euclidean neighbours, by a search through k-means cells that tunes itself on a sample.

A query q whose nearest centre is c0 looks into cell c if |q - c|² - |q - c0|² < margin * r², where r is the distance
to its k-th neighbour so far. The true neighbours of a sample tell which margin gives the recall wanted.
"""

from dataclasses import dataclass

import numpy as np

from tugmap.knn.heaps import empty_heaps
from tugmap.knn.quantize import Sketches, padded, probe, sketch
from tugmap.knn.refine import refine
from tugmap.knn.scan import scan
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.space.dense_kernels import PANEL, squared_distances

SAMPLE = 384
# (recall aimed at, cells that a query may look into to reach it): easy data is searched more thoroughly.
# The first aim is never met: misses lie along the cells' borders, where a few would cut a curve into pieces.
AIMS = ((1.01, 4), (0.97, 28), (0.9, 200))
_CELL_SIZES = 144, 400  # between these, about half the root of the number of points
_PIECE = 576  # queries of one cell that are searched together
_COVERED, _MOST_BREADTH = 0.99, 4000  # the share of true neighbours in the cells considered, and the most cells
_REFINING_ROUNDS = 2
_FEW_CENTRES = 1000  # above this, the nearest centre is itself found through cells


@dataclass(frozen=True)
class _Effort:
    margin: float
    breadth: int  # cells around a query's own that are considered


def cell_search(
    points: Floats, k: int, job: Job, *, seed: int = 0, queries: Floats | None = None, report: bool = True
) -> tuple[Ints, Floats]:
    """Nearly exact neighbours of the points, or of `queries`, whose answers do not depend on one another."""
    random = np.random.default_rng(seed)
    cells = _Cells.build(points, random, job)
    sample = random.choice(len(points), min(len(points), SAMPLE), replace=False)
    true, true_squares = scan(points, k, job, rows=sample)
    effort = _calibrate(points, cells, sample, true, true_squares)
    found, squares = _search(points, cells, k, effort, job, queries, report)
    for _ in range(_REFINING_ROUNDS if queries is None else 0):
        if np.mean(squares[sample] <= true_squares[:, -1:] * np.float32(1 + 1e-5)) >= AIMS[-1][0]:
            break
        # Very hard data: the rest of the neighbours are cheaper to find along the graph than in further cells.
        refine(points, found, squares, _grouped(cells.homes, len(cells.centres))[0], job)
    return found, squares


def _search(
    points: Floats, cells: "_Cells", k: int, effort: _Effort, job: Job, queries: Floats | None, report: bool
) -> tuple[Ints, Floats]:
    source = points if queries is None else queries
    homes = cells.homes if queries is None else _nearest_centre(cells.centres, queries, job)
    order, starts = _grouped(homes, len(cells.centres))
    found, squares = empty_heaps(len(source), k)
    around = _around(cells.centres, effort.breadth, job)

    def search(piece: tuple[int, int]) -> None:
        home, first = piece
        rows = order[first : min(first + _PIECE, starts[home + 1])]
        selves = rows if queries is None else np.full(len(rows), -1, np.int32)
        asking, heaps = padded(source[rows]), empty_heaps(len(rows), k)
        to_centres = squared_distances(cells.sketches.centres.take(around[home], axis=0), asking)
        probe(points, cells.sketches, asking, selves, around[home], to_centres, effort.margin, *heaps)
        found[rows], squares[rows] = heaps

    pieces = [(home, first) for home in range(len(around)) for first in range(starts[home], starts[home + 1], _PIECE)]
    job.map(search, pieces, report)
    short = np.flatnonzero(found[:, -1] < 0)  # their cells held fewer than k points
    if len(short):
        found[short], squares[short] = scan(points, k, job, rows=short, queries=queries)
    return found, squares


def _around(centres: Floats, breadth: int, job: Job) -> Ints:
    """The centres nearest to each, itself first."""
    if breadth < len(centres) // 32:
        return scan(centres, breadth, job, queries=centres)[0]

    def nearest(part: range) -> Ints:  # sorting everything beats a heap that keeps most of it
        keys = squared_distances(centres[part.start : part.stop], centres).view(np.int32).astype(np.int64) << 32
        return np.sort(keys | np.arange(len(centres)), axis=1)[:, :breadth].astype(np.int32)

    return np.concatenate(job.over_rows(len(centres), nearest, 128))


@dataclass(frozen=True)
class _Cells:
    centres: Floats
    homes: Ints  # each point's cell
    sketches: Sketches

    @classmethod
    def build(cls, points: Floats, random: np.random.Generator, job: Job) -> "_Cells":
        size = int(np.clip(0.55 * len(points) ** 0.5, *_CELL_SIZES))
        centres = _k_means(points, max(1, len(points) // size), random, job)
        homes = _nearest_centre(centres, points, job)
        return cls(centres, homes, sketch(points, centres, *_grouped(homes, len(centres)), job))


def _k_means(points: Floats, count: int, random: np.random.Generator, job: Job) -> Floats:
    sample = points[np.sort(random.choice(len(points), min(len(points), 16 * count), replace=False))]
    centres = sample[random.choice(len(sample), count, replace=False)]
    for _ in range(3):
        order, starts = _grouped(_nearest_centre(centres, sample, job), len(centres))
        starts = np.unique(starts)  # a centre that won no point is dropped
        sums = np.add.reduceat(sample[order], starts[:-1], dtype=np.float64)
        centres = (sums / np.diff(starts)[:, None]).astype(np.float32)
    return centres


def _nearest_centre(centres: Floats, points: Floats, job: Job) -> Ints:
    if len(centres) > _FEW_CENTRES:
        return cell_search(centres, 1, job, queries=points, report=False)[0][:, 0]
    return scan(centres, 1, job, queries=points)[0][:, 0]


def _calibrate(points: Floats, cells: _Cells, rows: Ints, true: Ints, squares: Floats) -> _Effort:
    """The least effort that meets an aim for these rows, whose `true` neighbours are known."""
    count, sizes = len(cells.centres), np.diff(cells.sketches.starts) * PANEL
    from_point, from_home = (
        squared_distances(at, cells.centres) for at in (points[rows], cells.centres[cells.homes[rows]])
    )
    with np.errstate(all="ignore"):
        margins = (from_point - from_point.min(axis=1, keepdims=True)) / squares[:, -1:]
    margins[~(margins < np.inf)] = 0  # a point with k duplicates needs no margin
    ranks = np.argsort(np.argsort(from_home, axis=1), axis=1)
    needed, needed_ranks = (np.take_along_axis(table, cells.homes[true], axis=1) for table in (margins, ranks))
    breadth = int(min(np.quantile(needed_ranks, _COVERED) + 8, _MOST_BREADTH, count))
    within, tried = ranks < breadth, np.geomspace(1e-3, 1e4, 512)
    weights = (within * sizes)[within] / sizes.mean() / max(1.0, true.shape[1] / 10) ** 0.5
    costs = np.cumsum(np.histogram(margins[within], [-1, *tried], weights=weights)[0]) / len(rows)
    recalls = np.searchsorted(np.sort(np.where(needed_ranks < breadth, needed, np.inf), axis=None), tried) / true.size
    last = max(int(np.sum((recalls < recall) & (costs < budget))) for recall, budget in AIMS)
    return _Effort(float(tried[min(last, len(tried) - 1)]), breadth)


def _grouped(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """Rows sorted by label, and where each label starts."""
    narrow = labels.astype(np.min_scalar_type(count))  # NumPy sorts small integers by radix
    starts = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=count))])
    return np.argsort(narrow, kind="stable").astype(np.int32), starts
