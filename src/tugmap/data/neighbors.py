"""Each row's nearest rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each row's k nearest rows, nearest first and without the row itself. Accepted wherever X is.

    A row that has no defined distances, such as an empty text, lists the index -1.
    """

    indices: Ints  # (n, k) int32
    distances: Floats  # (n, k) float32
    dataset: Any = field(default=None, repr=False)  # the Dataset that was searched, if known

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self.indices.shape[0])

    @property
    def k(self) -> int:
        """The number of neighbours that each row lists."""
        return int(self.indices.shape[1])

    def first(self, k: int) -> "Neighbors":
        """The lists cut to k columns, C-ordered."""
        return Neighbors(np.ascontiguousarray(self.indices[:, :k]), np.ascontiguousarray(self.distances[:, :k]))
