"""A selection: sorted row positions, from whatever names some rows."""

from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.data.series import alignment
from tugmap.run.checks import row_positions
from tugmap.runtime.arrays import Ints


def as_rows(dataset: Dataset, spec: Any) -> Ints:
    """Check row positions, a mask (a Series aligns by its index) or None, and return read-only sorted positions."""
    given = [] if spec is None else list(spec) if isinstance(spec, set) else spec
    if np.asarray(given).dtype == np.bool_ and np.shape(given) == (dataset.n,):
        places = alignment(given, dataset.fields.index, "A selection mask")
        rows = np.flatnonzero(given if places is None else np.asarray(given)[places])
    else:
        rows = np.unique(row_positions(given, dataset.n))
    rows.flags.writeable = False
    return rows
