"""The door for maps, and distances on them."""

from typing import Any

import numpy as np

from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel


def read_positions(Y: Any, n: int | None = None) -> Floats:
    """A map as (n, 2) float64, from an array, a table of two columns or anything with `.positions`."""
    try:
        positions = np.ascontiguousarray(getattr(Y, "positions", Y), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"A map is an (n, 2) array of numbers, or has one as .positions: {error}") from error
    if positions.ndim != 2 or positions.shape[1] != 2:
        raise ValueError(f"A map has shape (n, 2), but this one has shape {positions.shape}.")
    if n is not None and len(positions) != n:
        raise ValueError(f"The map has {len(positions):,} rows where {n:,} are expected.")
    return positions


def require_finite(positions: Floats, rows: Any = None) -> None:
    """Refuse NaN and inf. `rows` are the numbers by which the user knows these positions."""
    if not np.isfinite(positions).all():
        row, column = np.argwhere(~np.isfinite(positions))[0]
        raise ValueError(
            f"The map has {positions[row, column]} in row {row if rows is None else rows[row]}, column {column}."
        )


@kernel
def distances_between(places: Floats, others: Floats) -> Floats:
    """The distance from each place to each of the others."""
    distances = np.empty((len(places), len(others)))
    for i in range(len(places)):
        for j in range(len(others)):
            dx, dy = places[i, 0] - others[j, 0], places[i, 1] - others[j, 1]
            distances[i, j] = np.sqrt(dx * dx + dy * dy)
    return distances
