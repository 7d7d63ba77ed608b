"""A selection, from whatever names some rows."""

from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.run.checks import row_positions
from tugmap.runtime.arrays import Array


def as_mask(dataset: Dataset, spec: Any) -> Array:
    """A new mask from row positions, a mask (a Series aligns by its index) or None."""
    given = [] if spec is None else list(spec) if isinstance(spec, set) else spec
    if np.asarray(given).dtype == np.bool_ and np.shape(given) == (dataset.n,):
        places = dataset.metadata.align(given, "A selection mask")
        return np.array(given) if places is None else np.asarray(given)[places]
    mask = np.zeros(dataset.n, np.bool_)
    mask[row_positions(given, dataset.n)] = True
    return mask
