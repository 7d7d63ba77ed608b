"""phi(y) = sum_j m_j w(|y - y_j|²) and its force -grad(phi) / 2, in time proportional to the number of points.

The kernel is split at three mesh spacings: a mesh carries the smooth outside, and the sharp inside is summed directly.
Where points crowd (duplicates, or a map squeezed into a corner by a far outlier), the inside gets a finer field of its
own, so the direct sums never turn quadratic.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tugmap.forces.field.kernels import Kernel
from tugmap.forces.field.mesh import Band, Mesh, Spectra
from tugmap.forces.field.near import CellList, sum_near
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

EXACT_UP_TO = 1200  # points, below which all pairs are summed
CELLS_PER_POINT = 0.85
_SPACING_RATIO = 1.12  # spacings are powers of this, so that a kernel's spectrum is reused
_SPLIT = 3  # spacings
_MOST_DENSER = 4  # times as many cells, for a map of tight clusters
_THINNING = 16  # points for each one in the sample that tells how tight they are
_LEAST_NODES = 40  # across a map that is smaller than the kernel
_CROWDED = 128  # points in a cell
# What a finer field costs, in directly summed pairs: to set up, for each point, and for each mesh cell.
_FIXED_COST, _POINT_COST, _CELL_COST = 2e6, 300, 150


class Potential:
    """The field of `sources`, to be read at themselves or at other points within `box` (default: their bounds)."""

    def __init__(
        self,
        kernel: Kernel,
        sources: Floats,
        masses: Floats,
        spectra: Spectra = Band.spectrum,
        box: tuple[float, ...] | None = None,
        outer: float = 0.0,
    ) -> None:
        self.kernel, self.sources, self.masses, self.spectra, self.outer = kernel, sources, masses, spectra, outer
        self.box = box or bounds(sources)
        self.mesh: Mesh | None = None
        self.cells: CellList | None = None
        self.radius = math.inf
        self.finer: list[tuple[Ints, Potential]] = []  # crowded cells, and the field of their points and those around
        self._solved = False
        if outer or len(sources) > EXACT_UP_TO:
            spacing = _spacing(kernel, self.box, sources, outer)
            self.radius = _SPLIT * spacing if spacing > kernel.smooth_within else 0.0
            self.mesh = Mesh(kernel, self.box, spacing, self.radius, outer)

    def read(self, job: Job, targets: Floats | None = None) -> Floats:
        """(m, 3): the potential and the force at `targets`, or at each source from all the others.

        A target outside the box reads the field at the box's edge.
        """
        if targets is not None:
            targets = np.clip(targets, self.box[:2], self.box[2:]).astype(np.float32)
        points = self.sources if targets is None else targets
        masses = self.masses if targets is None else np.zeros(len(targets), np.float32)
        out = np.zeros((len(points), 3), np.float32)
        tasks: list[Callable[[], None]] = []
        if self.mesh and not self._solved:
            tasks.append(partial(self.mesh.solve, self.sources, self.masses, self.spectra, job))
        if self.radius:
            tasks.append(partial(self._write_near, targets, out, job))
        job.together(*tasks)
        self._solved = True
        if self.mesh:
            peak = self._peak(self.radius) - (self.outer and self._peak(self.outer))
            job.share_rows(len(points), partial(self.mesh.add_at, points, masses, peak, out), least=8192)
        return out

    def _peak(self, radius: float) -> float:
        """What a mesh makes of a point's effect on itself."""
        return self.kernel.cap(radius)[0]

    def _write_near(self, targets: Floats | None, out: Floats, job: Job) -> None:
        if self.cells is None:
            self.cells = CellList.of(self.sources, self.masses, self.box, self.radius)
            self.finer = self._refine(self.cells) if self.mesh else []
        listed = self.cells
        if targets is not None:
            listed = CellList.of(targets, np.zeros(len(targets), np.float32), self.box, self.radius)
        skipped = np.zeros(len(listed.starts), bool)
        for crowd, field in self.finer:
            skipped[crowd] = True
            rows = listed.members(crowd)
            out[rows] = field.read(job)[: len(rows)] if targets is None else field.read(job, targets[rows])
        write = partial(sum_near, self.kernel, self.radius, self.cells, listed, skipped, out=out)
        job.over_rows(len(out), write, block=max(len(out) // (4 * job.threads), 2048 if self.mesh else 400))

    def _refine(self, cells: CellList) -> list[tuple[Ints, "Potential"]]:
        counts = cells.counts
        if counts.max() <= _CROWDED:
            return []
        from scipy import ndimage

        square = np.ones((3, 3), bool)
        labels, count = ndimage.label(counts > _CROWDED, square)
        pairs = counts * ndimage.correlate(counts.astype(float), square, mode="constant")
        costs, windows = np.bincount(labels.ravel(), pairs.ravel(), count + 1)[1:], ndimage.find_objects(labels)
        finer = []
        for label in np.flatnonzero(costs > _FIXED_COST):
            window = tuple(slice(side.start - 1, side.stop + 1) for side in windows[label])
            inside = labels[window] == label + 1
            numbers = np.add.outer(np.r_[window[0]] * cells.shape[1], np.r_[window[1]])
            crowd, halo = numbers[inside], numbers[ndimage.binary_dilation(inside, square) & ~inside]
            around = cells.members(np.concatenate([crowd, halo]))
            field = Potential(self.kernel, self.sources[around], self.masses[around], self.spectra, outer=self.radius)
            nodes = math.prod(field.mesh.shape) if field.mesh else 0
            if costs[label] > _FIXED_COST + _POINT_COST * len(around) + _CELL_COST * nodes:
                finer.append((crowd, field))
        return finer


def _spacing(kernel: Kernel, box: tuple[float, ...], sources: Floats, outer: float) -> float:
    width, height, n = box[2] - box[0], box[3] - box[1], len(sources)
    most = 1e6 + n / 2  # a huge mesh is dear in memory too
    cells = min(CELLS_PER_POINT * n, most)
    spacing = max(math.sqrt(width * height / cells), 8 * (width + height) / cells)
    if spacing > kernel.smooth_within and cells < most:
        # Twice the cells halve the pairs, so the total is least where the two cost the same.
        imbalance = kernel.pair_cost * _near_pairs(sources, box, _SPLIT * spacing) / (_CELL_COST * cells)
        spacing /= min(max(imbalance, 1) ** 0.5, _MOST_DENSER, most / cells) ** 0.5
    if outer:
        spacing = min(spacing, outer / _SPLIT / 2)
    if spacing < 1.3 * kernel.smooth_within:  # a somewhat finer mesh costs less than a near field
        spacing = min(kernel.smooth_within, max(width, height, 1e-15) / _LEAST_NODES)
    steps = math.floor(math.log(spacing / kernel.smooth_within, _SPACING_RATIO))
    return kernel.smooth_within * _SPACING_RATIO**steps


def _near_pairs(points: Floats, box: tuple[float, ...], size: float) -> float:
    """About how many pairs lie in adjacent cells of this size, from a sample. Crowded cells have another remedy."""
    sample = points[::_THINNING].copy()
    cells = CellList.of(sample, np.ones(len(sample), np.float32), box, size)
    counts = np.minimum(cells.counts, 2 * _CROWDED // _THINNING).astype(float)
    return 9 * _THINNING**2 * float((counts * (counts - 1)).sum())


@kernel
def bounds(points: Array) -> tuple[float, float, float, float]:
    """(left, bottom, right, top)"""
    left = right = points[0, 0]
    bottom = top = points[0, 1]
    for i in range(len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        bottom, top = min(bottom, points[i, 1]), max(top, points[i, 1])
    return left, bottom, right, top
