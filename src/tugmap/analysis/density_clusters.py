"""The islands of a map: peaks of density that a deep valley parts from any higher one."""

import numpy as np

from tugmap.metrics.grid import Grid
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

_MOST_POINTS = 20_000  # in a larger map, the others join their nearest point of a sample
_NEIGHBORS = 15
_VALLEY = np.log(3)  # the pass between two islands has at most a third of the lower peak's density
_HIGHEST_PEAK = np.log(1.75)  # a peak over the median density, at most; or UMAP's tight knots would be islands
_TOO_LONG = 4  # a link this many times longer than is usual at both its ends joins nothing
_CLOSE = 4  # neighbours that a stranded clump has of its own


def island_codes(positions: Floats, job: Job) -> Ints:
    """Each point's island, numbered from the largest."""
    n = len(positions)
    sample = np.sort(np.random.default_rng(0).choice(n, min(n, _MOST_POINTS), replace=False))
    # Copies of a row lie on one spot, which would be a peak of its own.
    sample = sample[np.sort(np.unique(positions[sample], axis=0, return_index=True)[1])]
    if n < 8:
        return np.zeros(n, np.int32)
    grid = Grid(positions[sample])
    codes = _cluster_by_density(grid, job) if len(sample) >= 8 else np.arange(len(sample))
    if len(sample) < n:

        def nearest(rows: range) -> Ints:
            return grid.near(positions[rows.start : rows.stop].astype(np.float64), 1, skip=np.full(len(rows), -1))

        codes = codes[np.concatenate(job.over_rows(n, nearest, block=1 << 15)).ravel()]
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)[codes]


def log_density(positions: Floats, nearest: Ints) -> Floats:
    """The natural log of points per unit area, from the distance to each point's last neighbour, lightly smoothed."""
    radius = np.hypot(*(positions - positions[nearest[:, -1]]).astype(np.float64).T)
    least = 1e-6 * float(np.ptp(positions, axis=0).max()) or 1.0  # coincident points
    raw = np.log(nearest.shape[1] / np.pi) - 2 * np.log(np.maximum(radius, least))
    return np.asarray((raw + raw[nearest].mean(axis=1)) / 2)


def _cluster_by_density(grid: Grid, job: Job) -> Ints:
    n = len(grid.positions)
    k = int(np.clip(n // 10, 3, _NEIGHBORS))
    nearest = grid.all_neighbors(k, job)
    height = log_density(grid.positions, nearest)
    rank = np.argsort(np.argsort(height, kind="stable"))

    # A clump of fewer than k points has neighbours on another island, however far that is.
    lengths = np.linalg.norm(grid.positions[:, None] - grid.positions[nearest], axis=2)
    usual = np.maximum(lengths[:, min(_CLOSE, k) - 1, None], lengths[nearest, -1])
    nearest = np.where(lengths > _TOO_LONG * usual, np.arange(n)[:, None], nearest)

    # Each point climbs to its nearest higher neighbour, and so on to a peak.
    higher = rank[nearest] > rank[:, None]
    peak = np.where(higher.any(axis=1), nearest[np.arange(n), higher.argmax(axis=1)], np.arange(n))
    while not np.array_equal(peak, peak[peak]):
        peak = peak[peak]

    # Peaks merge from the highest pass down, unless the valley is deep and both sides are large enough.
    starts, slots = np.nonzero(peak[nearest] != peak[:, None])
    ends = nearest[starts, slots]
    height = np.minimum(height, np.median(height) + _HIGHEST_PEAK)
    passes = np.minimum(height[starts], height[ends])
    order = np.argsort(-passes, kind="stable")
    order = order[np.sort(np.unique(peak[starts[order]] * n + peak[ends[order]], return_index=True)[1])]
    owner, sizes = np.arange(n), np.bincount(peak, minlength=n)
    for edge in order:
        low, high = sorted((owner[peak[starts[edge]]], owner[peak[ends[edge]]]), key=rank.__getitem__)
        if low != high and (height[low] - passes[edge] < _VALLEY or min(sizes[low], sizes[high]) < k):
            owner[owner == low] = high
            sizes[high] += sizes[low]
    return np.asarray(owner[peak])
