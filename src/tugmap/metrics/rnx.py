"""The R_NX curve: recall above chance at every neighbourhood size K (Lee and Verleysen).

    R_NX(K) = ((n - 1) recall(K) - K) / (n - 1 - K)

Small data is sorted whole. Large data climbs a ladder: the 100 nearest among all rows, then among a random tenth of
them, which stand for the 1,000 nearest, and so on, until few enough rows are left to sort.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tugmap.metrics.grid import Grid
from tugmap.metrics.overlap import shared_by_depth
from tugmap.metrics.pairing import Pairing
from tugmap.metrics.reference import nearest_columns
from tugmap.metrics.sampling import EXACT_ROWS, MOST_PAIRED, Undefined, error_of_mean
from tugmap.runtime.arrays import Floats, Ints

DEPTH = 100
MOST_ROWS = 10_000
_THINNING = 10


@dataclass(frozen=True)
class RnxCurve:
    """R_NX (`values`, with standard `errors`) at the neighbourhood sizes `k`, and its `area` on a log axis."""

    k: Ints
    values: Floats
    errors: Floats
    area: float


def rnx_of(pairing: Pairing) -> RnxCurve:
    """The mean curve of the scored rows."""
    k, curves = _curves(pairing)
    values = curves.mean(axis=0, dtype=np.float64)
    errors = error_of_mean(curves, len(curves) / pairing.reference.n)
    return RnxCurve(k, values, errors, float(values @ _weights(k, pairing.reference.n)))


def rnx_area_per_row(pairing: Pairing) -> Floats:
    """The mean of a row's R_NX(K), weighted by 1 / K."""
    k, curves = _curves(pairing)
    return np.einsum("ij,j->i", curves, _weights(k, pairing.reference.n))


def _weights(k: Ints, n: int) -> Floats:
    """Each measured K stands for the sizes nearest to it, and gets the sum of their 1 / K."""
    firsts = np.concatenate([[1], (k[:-1] + k[1:]) // 2 + 1])
    weights = np.add.reduceat(1 / np.arange(1, n - 1), firsts - 1)
    return weights / weights.sum()


def _curves(pairing: Pairing) -> tuple[Ints, Floats]:
    reference = pairing.reference
    reference.require_distances()
    reference.require_rows(3)
    if len(reference.rows) > MOST_ROWS:
        raise Undefined(f"R_NX is computed for at most {MOST_ROWS:,} rows at a time")
    sizes = [reference.n]
    while sizes[-1] > np.clip(reference.size, EXACT_ROWS, MOST_PAIRED):
        sizes.append(sizes[-1] // _THINNING)
    all_k, curves, reached = [], [], 0
    for size in sizes:
        columns = reference.others(size)
        depth = size - 2 if size == sizes[-1] else DEPTH
        shared = shared_by_depth(*_neighbor_lists(pairing, columns, depth), reference.n)
        local_k = np.arange(1, depth + 1, dtype=np.float32)
        others = (size - np.isin(reference.rows, columns)).astype(np.float32)[:, None]
        k = np.arange(1, depth + 1) * (reference.n - 1) // (size - 1)
        new = slice(np.searchsorted(k, reached, side="right"), None)
        curve = np.divide(shared[:, new], local_k[new], dtype=np.float32)
        curve *= others
        curve -= local_k[new]
        curve /= others - local_k[new]
        curves.append(curve)
        all_k.append(k[new])
        reached = k[-1]
    return np.concatenate(all_k), np.hstack(curves)


def _neighbor_lists(pairing: Pairing, columns: Ints, depth: int) -> tuple[Ints, Ints]:
    """The scored rows' nearest among `columns`, in the data and on the map."""
    reference, rows = pairing.reference, pairing.reference.rows
    if depth == DEPTH and len(columns) == reference.n:
        return np.ascontiguousarray(reference.nearest(depth)), pairing.nearest_on_map(depth)
    sort_data = partial(nearest_columns, reference.space.distances, rows, columns, depth, reference.job)
    in_data = reference.kept(("ladder", len(columns)), sort_data)
    if depth != DEPTH:
        return in_data, nearest_columns(pairing.distances, rows, columns, depth, reference.job)
    itself = np.where(np.isin(rows, columns), np.searchsorted(columns, rows), -1)
    on_map = Grid(pairing.positions[columns]).near(pairing.positions[rows], depth, skip=itself)
    return in_data, columns[on_map].astype(np.int32)
