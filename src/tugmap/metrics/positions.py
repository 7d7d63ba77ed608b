"""Maps, and distances on them."""

from typing import Any

import numpy as np

from tugmap.graph.cache import BaseRun
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel


def positions_of(Y: Any) -> Any:
    """The map of a Run, or of anything else with `.positions`. A map stands for itself."""
    return Y.finish().positions if isinstance(Y, BaseRun) else getattr(Y, "positions", Y)


@kernel
def distances_between(places: Floats, others: Floats) -> Floats:
    """The distance from each place to each of the others."""
    distances = np.empty((len(places), len(others)))
    for i in range(len(places)):
        for j in range(len(others)):
            dx, dy = places[i, 0] - others[j, 0], places[i, 1] - others[j, 1]
            distances[i, j] = np.sqrt(dx * dx + dy * dy)
    return distances
