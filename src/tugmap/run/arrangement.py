"""Between the engine's rows and units, and the user's."""

from dataclasses import dataclass

import numpy as np

from tugmap.data.dataset import parking
from tugmap.runtime.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The engine renumbers rows, and leaves out those with no defined distance: they are parked under the map."""

    inner: Ints  # each input row's row in the engine, or -1
    parked: Ints
    unit: float

    @classmethod
    def of(cls, n: int, usable: Ints, engine_rows: Ints, unit: float) -> "Arrangement":
        """From each usable row's row in the engine, which identical rows may share."""
        inner = np.full(n, -1, np.intp)
        inner[usable] = engine_rows
        return cls(inner, np.flatnonzero(inner < 0), unit if 1e-34 < unit < 1e34 else 1.0)  # it must fit float32

    def positions(self, positions: Floats) -> Floats:
        """A new (n, 2) array for the user."""
        out = positions.take(self.inner, axis=0)
        if len(self.parked):
            out[self.parked] = parking(positions, len(self.parked))
        return out if self.unit == 1 else out * np.float32(self.unit)

    def values(self, values: Array, missing: float | bool) -> Array:
        """One value a row, in input order."""
        out = values.take(self.inner)
        out[self.parked] = missing
        return out

    def outer(self, rows: Ints) -> Ints:
        """The input rows of some engine rows, ascending."""
        return np.flatnonzero(np.isin(self.inner, rows))
