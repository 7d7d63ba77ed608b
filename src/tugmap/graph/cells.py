"""Dense Euclidean neighbours, by a search through k-means cells that tunes itself on a sample.

A query q whose nearest centre is c0 looks into cell c if |q - c|² - |q - c0|² < margin * r², where r is the distance
to its k-th neighbour so far. The true neighbours of a sample tell which margin gives the recall wanted.
"""

from dataclasses import dataclass

import numpy as np

from tugmap.data.panels import PANEL, squared_distances
from tugmap.graph.heaps import empty_heaps
from tugmap.graph.refine import refine
from tugmap.graph.scan import scan
from tugmap.graph.sketches import Sketches, padded, probe, sketch
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

CELL_SIZE = 144
SAMPLE = 384
# (recall aimed at, points that a query may be compared with to reach it): easy data is searched more thoroughly.
# The first aim is never met: misses lie along the cells' borders, where a few would cut a curve into pieces.
AIMS = ((1.01, 600), (0.97, 4_000), (0.915, 50_000))
_HARD = 6_000  # comparisons a query, above which a rough search is refined instead
_BEFORE_REFINING, _REFINING_ROUNDS = 0.78, 2
_FEW_CENTRES = 3000  # above this, the nearest centre is itself found through cells


@dataclass(frozen=True)
class _Effort:
    margin: float
    breadth: int  # cells around a query's own that are considered
    comparisons: float  # for each query, as if k were 10


def cell_search(
    points: Floats, k: int, job: Job, *, seed: int = 0, queries: Floats | None = None, report: bool = True
) -> tuple[Ints, Floats]:
    """Nearly exact neighbours of the points, or of `queries`, whose answers do not depend on one another."""
    random = np.random.default_rng(seed)
    cells = _Cells.build(points, random, job)
    sample = random.choice(len(points), min(len(points), SAMPLE), replace=False)
    true, true_squares = scan(points, k, job, rows=sample)
    full, rough = _calibrate(points, cells, sample, true, true_squares)
    if queries is None and full.comparisons > _HARD:
        # Hard data: the rest of the neighbours are cheaper to find along the graph than in further cells.
        found, squares = _search(points, cells, k, rough, job, None, report)
        for _ in range(_REFINING_ROUNDS):
            refine(points, found, squares, _grouped(cells.homes, len(cells.centres))[0], job)
            if np.mean(squares[sample] <= true_squares[:, -1:] * np.float32(1 + 1e-5)) >= AIMS[-1][0]:
                return found, squares
    return _search(points, cells, k, full, job, queries, report)


def _search(
    points: Floats, cells: "_Cells", k: int, effort: _Effort, job: Job, queries: Floats | None, report: bool
) -> tuple[Ints, Floats]:
    source = points if queries is None else queries
    homes = cells.homes if queries is None else _nearest_centre(cells.centres, queries, job)
    order, starts = _grouped(homes, len(cells.centres))
    found, squares = empty_heaps(len(source), k)
    around = scan(cells.centres, effort.breadth, job, queries=cells.centres)[0]

    def search(piece: tuple[int, int]) -> None:
        home, first = piece
        rows = order[first : min(first + 4 * CELL_SIZE, starts[home + 1])]
        selves = rows if queries is None else np.full(len(rows), -1, np.int32)
        asking, heaps = source[rows], empty_heaps(len(rows), k)
        to_centres = squared_distances(cells.centres[around[home]], asking)
        probe(points, cells.sketches, padded(asking), selves, around[home], to_centres, effort.margin, *heaps)
        found[rows], squares[rows] = heaps

    pieces = [
        (home, first) for home in range(len(around)) for first in range(starts[home], starts[home + 1], 4 * CELL_SIZE)
    ]
    job.map(search, pieces, report)
    short = np.flatnonzero(found[:, -1] < 0)  # their cells held fewer than k points
    if len(short):
        found[short], squares[short] = scan(points, k, job, rows=short, queries=queries)
    return found, squares


@dataclass(frozen=True)
class _Cells:
    centres: Floats
    homes: Ints  # each point's cell
    sketches: Sketches

    @classmethod
    def build(cls, points: Floats, random: np.random.Generator, job: Job) -> "_Cells":
        centres = _k_means(points, max(1, len(points) // CELL_SIZE), random, job)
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


def _calibrate(points: Floats, cells: _Cells, rows: Ints, true: Ints, squares: Floats) -> tuple[_Effort, _Effort]:
    """The effort for a search that stands alone, and for one that is then refined."""
    count, sizes = len(cells.centres), np.diff(cells.sketches.starts) * PANEL
    from_point, from_home = (
        squared_distances(at, cells.centres) for at in (points[rows], cells.centres[cells.homes[rows]])
    )
    with np.errstate(all="ignore"):
        margins = (from_point - from_point.min(axis=1, keepdims=True)) / squares[:, -1:]
    margins[~(margins < np.inf)] = 0  # a point with k duplicates needs no margin
    ranks = np.argsort(np.argsort(from_home, axis=1), axis=1)
    needed, needed_ranks = (np.take_along_axis(table, cells.homes[true], axis=1) for table in (margins, ranks))
    tried, scale = np.geomspace(1e-3, 1e4, 512), max(1.0, true.shape[1] / 10) ** 0.5

    def effort(aims: tuple[tuple[float, float], ...], covered: float) -> _Effort:
        # Comparing a query with the centres is work too.
        breadth = int(min(np.quantile(needed_ranks, covered) + 8, AIMS[-1][1] / 12, count))
        within = ranks < breadth
        costs = np.cumsum(np.histogram(margins[within], [-1, *tried], weights=(within * sizes)[within])[0]) / len(rows)
        recalls = (
            np.searchsorted(np.sort(np.where(needed_ranks < breadth, needed, np.inf), axis=None), tried) / true.size
        )
        last = max(int(np.sum((recalls < recall) & (costs < budget * scale))) for recall, budget in aims)
        last = min(last, len(tried) - 1)
        return _Effort(float(tried[last]), breadth, costs[last] / scale)

    return effort(AIMS, 0.995), effort(((_BEFORE_REFINING, AIMS[-1][1]),), 0.97)


def _grouped(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """Rows sorted by label, and where each label starts."""
    narrow = labels.astype(np.min_scalar_type(count))  # NumPy sorts small integers by radix
    starts = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=count))])
    return np.argsort(narrow, kind="stable").astype(np.int32), starts
