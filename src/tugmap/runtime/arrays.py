"""Names for array types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# Loose on purpose: NumPy's stubs lose the dtype in most arithmetic. The names tell the reader what is held.
Floats = NDArray[Any]
Ints = NDArray[Any]
