"""Scores of the distances between pairs of rows: CPD and stress against the data, and distance correlation of maps."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tugmap.metrics.inputs import ScoredMap, distances_between, positions_of
from tugmap.metrics.reference import (
    MOST_PAIRED,
    Estimate,
    Reference,
    Undefined,
    check_sample,
    condensed,
    draw,
    error_by_batches,
)
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.space.matrices import as_matrix, check_finite, dense

# Takes distances in the data and on the map, and reduces their last axis.
Statistic = Callable[[Floats, Floats], Floats]


def pairs_in_data(reference: Reference) -> Floats:
    """The distance of each pair of sampled rows, in the user's units."""
    return np.multiply(reference.pair_distances(), reference.space.unit, dtype=np.float64)


def pairs_on_map(scored: ScoredMap) -> Floats:
    """The distances of the same pairs on the map."""
    return scored.pair_distances


def best_scale(in_data: Floats, on_map: Floats) -> float:
    """The factor on the map's distances that brings them closest to the data's."""
    return float(_dot(in_data, on_map) / (_dot(on_map, on_map) or 1.0))


def overall_cpd(scored: ScoredMap) -> Estimate:
    """Spearman's correlation between the pairs' distances in the data and on the map."""
    in_data = scored.reference.pair_distances()
    data_ranks = scored.reference.cached("pair ranks", lambda: _centred_ranks(in_data))
    value = _cosine(data_ranks, _centred_ranks(scored.pair_distances))
    if np.isnan(value):
        raise Undefined("all distances are equal, in the data or on the map")
    return Estimate(float(value), _error(scored, _spearman))


def cpd_per_row(scored: ScoredMap) -> Floats:
    """Spearman's correlation of a row's distances to the sampled rows."""
    return _per_row(scored, _spearman)


def overall_stress(scored: ScoredMap, *, rescale: bool) -> Estimate:
    """sqrt(sum (L - c d)² / sum L²), with the best scale c, or with the map taken to be in the data's units."""
    in_data = scored.reference.pair_distances()
    statistic = partial(_stress, scale=None if rescale else 1 / scored.reference.space.unit)
    if not in_data.any():
        raise Undefined("all rows are equal")
    return Estimate(float(statistic(in_data, scored.pair_distances)), _error(scored, statistic))


def stress_per_row(scored: ScoredMap, *, rescale: bool) -> Floats:
    """The stress of a row's distances to the sampled rows, at the scale of the whole map."""
    reference = scored.reference
    scale = best_scale(reference.pair_distances(), scored.pair_distances) if rescale else 1 / reference.space.unit
    return _per_row(scored, partial(_stress, scale=scale))


def _error(scored: ScoredMap, statistic: Statistic) -> float:
    reference = scored.reference

    def of_batch(batch: slice) -> float:
        rows = reference.paired_rows[batch]
        in_data = reference.cached(("pairs", batch.start), lambda: condensed(reference.space.distances, rows))
        return float(statistic(in_data, condensed(scored.distances, rows)))

    return error_by_batches(of_batch, len(reference.paired_rows), reference.n)


def _per_row(scored: ScoredMap, statistic: Statistic) -> Floats:
    reference, columns = scored.reference, scored.reference.paired_rows
    reference.require_distances()
    reference.require_rows(2)

    def of_block(block: range) -> Floats:
        rows = reference.rows[block.start : block.stop]
        # Every row leaves out one column, so that the block stays a rectangle: itself, or else the first.
        kept = np.arange(len(columns)) != (rows[:, None] == columns).argmax(axis=1)[:, None]
        in_data, on_map = reference.space.distances(rows, columns), scored.distances(rows, columns)
        return statistic(in_data[kept].reshape(len(rows), -1), on_map[kept].reshape(len(rows), -1))

    return np.concatenate(reference.job.over_rows(len(reference.rows), of_block, block=256))


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b, dtype=np.float64)


@np.errstate(invalid="ignore")
def _cosine(a: Floats, b: Floats) -> Floats:
    return _dot(a, b) / np.sqrt(_dot(a, a) * _dot(b, b))


@np.errstate(invalid="ignore", divide="ignore")
def _stress(in_data: Floats, on_map: Floats, scale: float | None) -> Floats:
    misfit = in_data - on_map * (best_scale(in_data, on_map) if scale is None else scale)
    return np.sqrt(_dot(misfit, misfit) / _dot(in_data, in_data))


def _spearman(in_data: Floats, on_map: Floats) -> Floats:
    return _cosine(_centred_ranks(in_data), _centred_ranks(on_map))


def _centred_ranks(values: Floats) -> Floats:
    """Ranks along the last axis, less their mean; ties share their average. scipy.stats is slow to import."""
    table = np.atleast_2d(values)
    # Several times faster than argsort: a distance's bits sort as it does, and its last ones give way to its place.
    # At most 24 are needed, so a float32 loses nothing.
    place_bits = table.shape[1].bit_length()
    keys = np.abs(table, dtype=np.float64).view(np.int64)
    keys &= -1 << place_bits
    keys |= np.arange(table.shape[1])
    keys.sort(axis=1)
    return _rank_rows(keys, place_bits).reshape(values.shape)


@kernel
def _rank_rows(keys: Ints, place_bits: int) -> Floats:
    rows, count = keys.shape
    ranks = np.empty((rows, count), np.float32)
    for i in range(rows):
        first = 0
        for last in range(1, count + 1):
            if last == count or keys[i, last] >> place_bits != keys[i, first] >> place_bits:
                for tied in range(first, last):
                    ranks[i, keys[i, tied] & (1 << place_bits) - 1] = (first + last - count) / 2
                first = last
    return ranks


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
