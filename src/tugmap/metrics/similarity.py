"""How alike two maps of the same rows are, whatever their rotation, reflection and scale."""

from typing import Any

import numpy as np

from tugmap.metrics.positions import distances_between, positions_of
from tugmap.metrics.sampling import MOST_PAIRED, check_sample, draw
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.space.matrices import as_matrix, check_finite, dense


def distance_correlation(A: Any, B: Any, *, sample: int = MOST_PAIRED, seed: int = 0) -> float:
    """Székely's distance correlation of two maps: 1 if they are the same up to rotation and scale, near 0 if unrelated.

    Up to `sample` rows it is exact; above that a seeded sample of so many rows is used. No square array is held.
    """
    first, second, rows = _read(A, B, sample, seed)
    return float(_correlation(_centred_products(first[rows], second[rows], np.arange(len(rows))).sum(axis=0)))


def distance_correlation_per_point(A: Any, B: Any, *, sample: int = 1000, seed: int = 0) -> Floats:
    """For each row, the correlation of its double-centred distances to `sample` rows on the two maps, from 0 to 1.

    Low values mark the points that the two maps place differently.
    """
    return _correlation(_centred_products(*_read(A, B, sample, seed))).astype(np.float32)


def _read(A: Any, B: Any, sample: int, seed: int) -> tuple[Floats, Floats, Ints]:
    check_sample(sample, seed)
    first, second = _read_map(A, "The first map"), _read_map(B, "The second map")
    if len(first) != len(second):
        raise ValueError(f"The maps must be of the same rows, but have {len(first):,} and {len(second):,}.")
    return first, second, draw(len(first), sample, seed)


def _read_map(Y: Any, what: str) -> Floats:
    positions = dense(as_matrix(positions_of(Y), what)).astype(np.float64, order="C")
    if positions.shape[1] != 2:
        raise ValueError(f"{what} must have the shape (n, 2), not {positions.shape}.")
    check_finite(positions, what)
    return positions


def _centred_products(first: Floats, second: Floats, columns: Ints) -> Floats:
    """Per row, the sums of ab, a² and b², where a and b are its double-centred distances to the columns."""
    job, block = Job(), max(1, (1 << 17) // len(columns))

    def column_means(places: Floats) -> Floats:
        def means(rows: range) -> Floats:
            return distances_between(places[rows.start : rows.stop], places).mean(axis=1)

        return np.concatenate(job.over_rows(len(places), means, block=block))

    maps = [(positions, positions[columns], column_means(positions[columns])) for positions in (first, second)]

    def products(rows: range) -> Floats:
        a, b = (distances_between(every[rows.start : rows.stop], places) - means for every, places, means in maps)
        a -= a.mean(axis=1, keepdims=True)
        b -= b.mean(axis=1, keepdims=True)
        return np.column_stack([np.einsum("ij,ij->i", u, v) for u, v in ((a, b), (a, a), (b, b))])

    return np.vstack(job.over_rows(len(first), products, block=block))


def _correlation(products: Floats) -> Floats:
    ab, aa, bb = products.T
    spread = np.sqrt(aa) * np.sqrt(bb)
    return np.sqrt(np.clip(ab / np.where(spread > 0, spread, np.inf), 0, 1))  # 0 for a collapsed map, by convention
