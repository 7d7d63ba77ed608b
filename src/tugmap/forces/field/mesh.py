"""The smooth part of the potential: spread masses with cubic B-splines, convolve by FFT, and read it back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from tugmap.forces.field.kernels import Kernel
from tugmap.runtime import simd
from tugmap.runtime.arrays import Array, Floats
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job

_MARGIN = 3  # spare nodes, which keep the seam of the periodic kernel away from the points
_LEAST_SPREAD = 18_000  # points
_LINES = 192  # the fewest that one thread transforms at once

# The weights of a point's four nodes as cubics in its offset t: rows are the coefficients of t³, t², t and 1.
_SPLINE = np.pad(np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6, ((0, 0), (0, 4)))
_SPLINE = _SPLINE.astype(np.float32)


@dataclass(frozen=True)
class Band:
    """The part of a kernel that one mesh carries: capped within `inner`, less its cap within `outer` (0: no cap)."""

    kernel: Kernel
    spacing: float
    inner: float
    outer: float
    half: tuple[int, int]  # half the padded mesh's rows and columns

    def spectrum(self) -> tuple[Floats, float]:
        """The transform of the band, less a constant, divided by the splines' twice; and that constant."""
        from scipy import fft

        rows, columns = (np.arange(half + 1) for half in self.half)
        r2 = (rows[:, None] ** 2 + columns**2) * self.spacing**2
        # In a tiny map w rounds to 1, and its variation, which is the force, would be lost.
        less_one = not (self.inner or self.outer)
        values = self.kernel.capped(r2, self.inner) if self.inner else self.kernel.values(r2, less_one)
        if self.outer:
            values -= self.kernel.capped(r2, self.outer)
        constant = float(values[-1, -1])
        quarter = fft.dctn((values - constant).astype(np.float32), type=1)  # an even function's transform
        blur_y, blur_x = ((2 + np.cos(np.pi * index / index[-1])) ** 2 / 9 for index in (rows, columns))
        quarter = quarter / blur_y[:, None].astype(np.float32) / blur_x.astype(np.float32)
        return np.concatenate([quarter, quarter[-2:0:-1]]), constant + less_one


Spectra = Callable[[Band], tuple[Floats, float]]


class Mesh:
    """The potential of one band on a grid that covers `box` = (left, bottom, right, top)."""

    def __init__(self, kernel: Kernel, box: tuple[float, ...], spacing: float, inner: float, outer: float) -> None:
        self.shape = int((box[3] - box[1]) / spacing) + 5, int((box[2] - box[0]) / spacing) + 5
        rows, columns = (_fast_length(size + _MARGIN) for size in self.shape)
        self.band = Band(kernel, spacing, inner, outer, (rows, columns))
        self.rescaling = np.float32(box[0]), np.float32(box[1]), np.float32(1 / spacing)

    def solve(self, sources: Floats, masses: Floats, spectra: Spectra, job: Job) -> None:
        """Find the potential of these masses."""
        from scipy import fft  # slow to import, and small maps need no mesh

        rows, (half_rows, half_columns) = self.shape[0], self.band.half
        spectrum, constant = spectra(self.band)

        def spread(part: range) -> tuple[Floats, float]:
            grid, own = np.zeros((rows, 2 * half_columns), np.float32), slice(part.start, part.stop)
            return grid, _spread(sources[own], masses[own], self.rescaling, grid)

        # A mesh that is small beside its points is cheap to fill in parts and add up.
        parts = job.over_rows(len(sources), spread, max(_LEAST_SPREAD, 8 * rows * half_columns, len(sources) // 16))
        density, mass = (reduce(add, values) for values in zip(*parts, strict=True))
        self.offset = constant * mass

        # Rows of padding are neither transformed on the way in nor on the way out.
        def down_and_back(waves: Array, part: slice) -> Array:
            waves = fft.fft(waves[:, part], 2 * half_rows, axis=0)
            waves *= spectrum[:, part]
            return fft.ifft(waves, axis=0, overwrite_x=True)[:rows]

        waves = _in_parts(lambda part: fft.rfft(density[part]), rows, 0, job)
        product = _in_parts(lambda part: down_and_back(waves, part), half_columns + 1, 1, job)
        self.potential = _in_parts(lambda part: fft.irfft(product[part]), rows, 0, job)

    def add_at(self, targets: Floats, masses: Floats, peak: float, out: Floats, rows: range) -> None:
        """Add (potential - peak * mass, force x, force y) to out[rows]. Targets must lie in the box."""
        own = slice(rows.start, rows.stop)
        _gather(targets[own], masses[own], self.rescaling, self.potential, self.offset, peak, out[own])


def _fast_length(size: int) -> int:
    """Few lengths are used, so that a spectrum is reused while the map grows."""
    return min(base << max(0, (-(-size // base) - 1).bit_length()) for base in (8, 9, 10, 12, 15))


def _in_parts(transform: Callable[[slice], Array], lines: int, axis: int, job: Job) -> Array:
    if lines < 2 * _LINES:
        return transform(slice(None))
    block = 8 * -(-lines // (lines // _LINES) // 8)
    return np.concatenate(job.over_rows(lines, lambda part: transform(slice(part.start, part.stop)), block), axis)


@inline
def _locate(coordinate: float, origin: float, per_unit: float) -> tuple:
    """A coordinate's first node, the weights of its four nodes, and their derivatives."""
    scaled = (coordinate - origin) * per_unit
    node = np.int32(scaled)
    t = simd.splat(scaled - np.float32(node))
    a, b, c, d = simd.load(_SPLINE, 0), simd.load(_SPLINE, 8), simd.load(_SPLINE, 16), simd.load(_SPLINE, 24)
    return node, ((a * t + b) * t + c) * t + d, (a * 3.0 * t + b * 2.0) * t + c


@kernel
def _spread(sources: Floats, masses: Floats, rescaling: tuple, density: Floats) -> float:
    width, total = density.shape[1], 0.0
    for i in range(len(sources)):
        column, along_x, _ = _locate(sources[i, 0], rescaling[0], rescaling[2])
        row, along_y, _ = _locate(sources[i, 1], rescaling[1], rescaling[2])
        along_x = along_x * masses[i]
        total += masses[i]
        for node in range(4):
            at = (row + node) * width + column
            simd.store(density, at, simd.load(density, at) + along_x * simd.lane(along_y, node))
    return total


@kernel
def _gather(
    targets: Floats, masses: Floats, rescaling: tuple, potential: Floats, offset: float, peak: float, out: Floats
) -> None:
    width, to_force = potential.shape[1], np.float32(-0.5) * rescaling[2]
    for i in range(len(targets)):
        column, along_x, slope_x = _locate(targets[i, 0], rescaling[0], rescaling[2])
        row, along_y, slope_y = _locate(targets[i, 1], rescaling[1], rescaling[2])
        level = rise = simd.splat(0.0)
        for node in range(4):
            line = simd.load(potential, (row + node) * width + column)
            level, rise = level + line * simd.lane(along_y, node), rise + line * simd.lane(slope_y, node)
        out[i, 0] += simd.total(level * along_x) + (np.float32(offset) - np.float32(peak) * masses[i])
        out[i, 1] += simd.total(level * slope_x) * to_force
        out[i, 2] += simd.total(rise * along_x) * to_force
