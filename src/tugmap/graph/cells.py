"""Dense Euclidean neighbours: an exact scan, and a search through k-means cells that tunes itself on a sample.

A query q whose nearest centre is c0 looks into cell c if |q - c|² - |q - c0|² < margin * r², where r is the distance
to its k-th neighbour so far. The true neighbours of a sample tell which margin gives the recall wanted.
"""

from dataclasses import dataclass

import numpy as np

from tugmap.graph.panels import PANEL, all_distances, offer, pack, sort_heaps
from tugmap.graph.refine import refine
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

CELL_SIZE = 144
SAMPLE = 384
# (recall aimed at, points that a query may be compared with to reach it): easy data is searched more thoroughly.
# The first aim is never met: misses lie along the cells' borders, where a few would cut a curve into pieces.
AIMS = ((1.01, 600), (0.97, 4_000), (0.915, 50_000))
_HARD = 6_000  # comparisons a query, above which a rough search is refined instead
_BEFORE_REFINING, _REFINING_ROUNDS = 0.78, 2
_CACHED_VALUES = 1 << 16  # packed values that stay in the second-level cache while a block of queries passes
_ITEM_WORK = 1 << 31  # multiplications in one parallel item, so that a search can be stopped promptly
_FEW_CENTRES = 3000  # above this, the nearest centre is itself found through cells


@dataclass(frozen=True)
class _Effort:
    margin: float
    breadth: int  # cells around a query's own that are considered
    comparisons: float  # for each query, as if k were 10


def scan(
    points: Floats, k: int, job: Job, *, rows: Ints | None = None, queries: Floats | None = None
) -> tuple[Ints, Floats]:
    """The exact k nearest points and their squared distances, for `rows` of `queries` (default: of the points)."""
    source = points if queries is None else queries
    rows = np.arange(len(source)) if rows is None else np.asarray(rows)
    selves = rows.astype(np.int32) if queries is None else np.full(len(rows), -1, np.int32)
    found, squares = _empty_heaps(len(rows), k)
    span = max(1, _CACHED_VALUES // points.shape[1] // PANEL) * PANEL
    block = int(np.clip(len(rows) // job.threads + 1, 4, 2048))
    stretch = max(1, _ITEM_WORK // (block * span * points.shape[1])) * span

    def search(part: range) -> None:
        own = slice(part.start, part.stop)
        asking, everyone = source[rows[own]], np.arange(len(part), dtype=np.int32)
        for first in range(0, len(points), span):
            ids = np.arange(first, min(first + span, len(points)), dtype=np.int32)
            offer(asking, selves[own], everyone, pack(points, ids), ids, squares[own], found[own])
            if first % stretch == 0:
                job.check()
        sort_heaps(squares[own], found[own])

    job.over_rows(len(rows), search, block)
    return found, squares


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
            refine(points, found, squares, cells.ids[cells.ids >= 0], job)
            if np.mean(squares[sample] <= true_squares[:, -1:] * np.float32(1 + 1e-5)) >= AIMS[-1][0]:
                return found, squares
    return _search(points, cells, k, full, job, queries, report)


def _search(
    points: Floats, cells: "_Cells", k: int, effort: _Effort, job: Job, queries: Floats | None, report: bool
) -> tuple[Ints, Floats]:
    source = points if queries is None else queries
    homes = cells.homes if queries is None else _nearest_centre(cells.centres, queries, job)
    order, starts = _grouped(homes, len(cells.centres))
    found, squares = _empty_heaps(len(source), k)
    around = scan(cells.centres, effort.breadth, job, queries=cells.centres)[0]

    def search(piece: tuple[int, int]) -> None:
        home, first = piece
        rows = order[first : min(first + 4 * CELL_SIZE, starts[home + 1])]
        selves = rows if queries is None else np.full(len(rows), -1, np.int32)
        asking, heaps = source[rows], _empty_heaps(len(rows), k)
        centres = pack(cells.centres, around[home])
        to_centres = np.empty((len(rows), len(centres) * PANEL), np.float32)
        all_distances(asking, centres, to_centres)
        _probe(asking, selves, around[home], to_centres, effort.margin, cells.starts, cells.panels, cells.ids, *heaps)
        found[rows], squares[rows] = heaps

    pieces = [
        (home, first) for home in range(len(around)) for first in range(starts[home], starts[home + 1], 4 * CELL_SIZE)
    ]
    job.map(search, pieces, report)
    short = np.flatnonzero(found[:, -1] < 0)  # their cells held fewer than k points
    if len(short):
        found[short], squares[short] = scan(points, k, job, rows=short, queries=queries)
    return found, squares


@kernel
def _probe(
    queries: Floats,
    selves: Ints,
    around: Ints,
    to_centres: Floats,
    margin: float,
    starts: Ints,
    panels: Floats,
    ids: Ints,
    found: Ints,
    squares: Floats,
) -> None:
    askers = np.empty(len(queries), np.int32)
    for rank, cell in enumerate(around):
        count = 0
        for row in range(len(queries)):
            askers[count] = row
            count += to_centres[row, rank] - to_centres[row, 0] < margin * squares[row, 0]
        if count:
            first, last = starts[cell], starts[cell + 1]
            offer(queries, selves, askers[:count], panels[first:last], ids[first * PANEL :], squares, found)
    sort_heaps(squares, found)


@dataclass(frozen=True)
class _Cells:
    centres: Floats
    homes: Ints  # each point's cell
    starts: Ints  # each cell's first panel
    panels: Floats
    ids: Ints  # the point in each slot of the panels

    @classmethod
    def build(cls, points: Floats, random: np.random.Generator, job: Job) -> "_Cells":
        centres = _k_means(points, max(1, len(points) // CELL_SIZE), random, job)
        homes = _nearest_centre(centres, points, job)
        order, firsts = _grouped(homes, len(centres))
        starts = np.concatenate([[0], np.cumsum(-(-np.diff(firsts) // PANEL))])
        ids = np.full(starts[-1] * PANEL, -1, np.int32)
        ids[np.arange(len(points)) + (starts * PANEL - firsts)[homes[order]]] = order
        return cls(centres, homes, starts, pack(points, ids), ids)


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
    count, sizes = len(cells.centres), np.diff(cells.starts) * PANEL
    packed = pack(cells.centres, np.arange(count))
    to_centres = np.empty((2 * len(rows), len(packed) * PANEL), np.float32)
    all_distances(np.concatenate([points[rows], cells.centres[cells.homes[rows]]]), packed, to_centres)
    from_point, from_home = np.split(to_centres[:, :count], 2)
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


def _empty_heaps(rows: int, k: int) -> tuple[Ints, Floats]:
    return np.full((rows, k), -1, np.int32), np.full((rows, k), np.inf, np.float32)
