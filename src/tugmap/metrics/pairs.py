"""Scores of the distances between pairs of rows: CPD and stress."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tugmap.metrics.pairing import Pairing
from tugmap.metrics.reference import Reference
from tugmap.metrics.sampling import Estimate, Undefined, error_by_batches
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel

# Takes distances in the data and on the map, and reduces their last axis.
Statistic = Callable[[Floats, Floats], Floats]


def pairs_in_data(reference: Reference) -> Floats:
    """The distance of each pair of sampled rows, in the user's units."""
    return _pairs(reference.pair_distances()).astype(np.float64) * reference.space.unit


def pairs_on_map(pairing: Pairing) -> Floats:
    """The distances of the same pairs on the map."""
    return _pairs(_squares(pairing)[1])


def best_scale(in_data: Floats, on_map: Floats) -> float:
    """The factor on the map's distances that brings them closest to the data's."""
    return float(_dot(in_data, on_map) / (_dot(on_map, on_map) or 1.0))


def overall_cpd(pairing: Pairing) -> Estimate:
    """Spearman's correlation between the pairs' distances in the data and on the map."""
    in_data, on_map = _squares(pairing)
    data_ranks = pairing.reference.kept("pair ranks", lambda: _centred_ranks(_pairs(in_data)))
    value = _cosine(data_ranks, _centred_ranks(_pairs(on_map)))
    if np.isnan(value):
        raise Undefined("all distances are equal, in the data or on the map")
    return Estimate(float(value), _error(pairing, _spearman, in_data, on_map))


def cpd_per_row(pairing: Pairing) -> Floats:
    """Spearman's correlation of a row's distances to the sampled rows."""
    return _per_row(pairing, _spearman)


def overall_stress(pairing: Pairing, *, rescale: bool) -> Estimate:
    """sqrt(sum (L - c d)² / sum L²), with the best scale c, or with the map taken to be in the data's units."""
    in_data, on_map = _squares(pairing)
    statistic = partial(_stress, scale=None if rescale else 1 / pairing.reference.space.unit)
    if not in_data.any():
        raise Undefined("all rows are equal")
    return Estimate(float(statistic(_pairs(in_data), _pairs(on_map))), _error(pairing, statistic, in_data, on_map))


def stress_per_row(pairing: Pairing, *, rescale: bool) -> Floats:
    """The stress of a row's distances to the sampled rows, at the scale of the whole map."""
    scale = best_scale(*map(_pairs, _squares(pairing))) if rescale else 1 / pairing.reference.space.unit
    return _per_row(pairing, partial(_stress, scale=scale))


def _squares(pairing: Pairing) -> tuple[Floats, Floats]:
    reference = pairing.reference
    return reference.pair_distances(), pairing.distances(reference.paired_rows, reference.paired_rows)


def _pairs(square: Floats) -> Floats:
    return square[~np.tri(len(square), dtype=bool)]


def _error(pairing: Pairing, statistic: Statistic, in_data: Floats, on_map: Floats) -> float:
    def of_batch(batch: slice) -> float:
        return float(statistic(_pairs(in_data[batch, batch]), _pairs(on_map[batch, batch])))

    return error_by_batches(of_batch, len(in_data), pairing.reference.n)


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
    table = np.atleast_2d(values).astype(np.float64, copy=False)
    return _rank_rows(table, np.argsort(table, axis=1)).reshape(values.shape)


@kernel
def _rank_rows(table: Floats, order: Ints) -> Floats:
    rows, count = table.shape
    ranks = np.empty((rows, count), np.float32)
    for i in range(rows):
        first = 0
        for last in range(1, count + 1):
            if last == count or table[i, order[i, last]] != table[i, order[i, first]]:
                for tied in range(first, last):
                    ranks[i, order[i, tied]] = (first + last - count) / 2
                first = last
    return ranks
