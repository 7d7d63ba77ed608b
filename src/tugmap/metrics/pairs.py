"""Scores of the distances between pairs of rows: CPD and stress."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tugmap.metrics.pairing import Pairing
from tugmap.metrics.reference import Reference
from tugmap.metrics.sampling import Estimate, Undefined, each_pair, error_by_batches
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel

# Takes distances in the data and on the map, and reduces their last axis.
Statistic = Callable[[Floats, Floats], Floats]


def pairs_in_data(reference: Reference) -> Floats:
    """The distance of each pair of sampled rows, in the user's units."""
    return np.multiply(reference.pair_distances(), reference.space.unit, dtype=np.float64)


def pairs_on_map(pairing: Pairing) -> Floats:
    """The distances of the same pairs on the map."""
    return pairing.pair_distances


def best_scale(in_data: Floats, on_map: Floats) -> float:
    """The factor on the map's distances that brings them closest to the data's."""
    return float(_dot(in_data, on_map) / (_dot(on_map, on_map) or 1.0))


def overall_cpd(pairing: Pairing) -> Estimate:
    """Spearman's correlation between the pairs' distances in the data and on the map."""
    in_data = pairing.reference.pair_distances()
    data_ranks = pairing.reference.kept("pair ranks", lambda: _centred_ranks(in_data))
    value = _cosine(data_ranks, _centred_ranks(pairing.pair_distances))
    if np.isnan(value):
        raise Undefined("all distances are equal, in the data or on the map")
    return Estimate(float(value), _error(pairing, _spearman))


def cpd_per_row(pairing: Pairing) -> Floats:
    """Spearman's correlation of a row's distances to the sampled rows."""
    return _per_row(pairing, _spearman)


def overall_stress(pairing: Pairing, *, rescale: bool) -> Estimate:
    """sqrt(sum (L - c d)² / sum L²), with the best scale c, or with the map taken to be in the data's units."""
    in_data = pairing.reference.pair_distances()
    statistic = partial(_stress, scale=None if rescale else 1 / pairing.reference.space.unit)
    if not in_data.any():
        raise Undefined("all rows are equal")
    return Estimate(float(statistic(in_data, pairing.pair_distances)), _error(pairing, statistic))


def stress_per_row(pairing: Pairing, *, rescale: bool) -> Floats:
    """The stress of a row's distances to the sampled rows, at the scale of the whole map."""
    reference = pairing.reference
    scale = best_scale(reference.pair_distances(), pairing.pair_distances) if rescale else 1 / reference.space.unit
    return _per_row(pairing, partial(_stress, scale=scale))


def _error(pairing: Pairing, statistic: Statistic) -> float:
    reference = pairing.reference

    def of_batch(batch: slice) -> float:
        rows = reference.paired_rows[batch]
        in_data = reference.kept(("pairs", batch.start), lambda: each_pair(reference.space.distances, rows))
        return float(statistic(in_data, each_pair(pairing.distances, rows)))

    return error_by_batches(of_batch, len(reference.paired_rows), reference.n)


def _per_row(pairing: Pairing, statistic: Statistic) -> Floats:
    reference, columns = pairing.reference, pairing.reference.paired_rows
    reference.require_distances()
    reference.require_rows(2)

    def of_block(block: range) -> Floats:
        rows = reference.rows[block.start : block.stop]
        # Every row leaves out one column, so that the block stays a rectangle: itself, or else the first.
        kept = np.arange(len(columns)) != (rows[:, None] == columns).argmax(axis=1)[:, None]
        in_data, on_map = reference.space.distances(rows, columns), pairing.distances(rows, columns)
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
