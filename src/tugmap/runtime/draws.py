"""Random numbers hashed from (seed, step, row), so that no order of work can change them."""

import numpy as np

from tugmap.runtime.compiled import inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def mix(key: int, salt: int) -> int:
    """64 well-mixed bits from a key and a counter (the finaliser of Steele, Lea and Flood's SplitMix64)."""
    bits = np.uint64(key) + (np.uint64(salt) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))  # type: ignore[return-value]


@inline
def below(bits: int, n: int) -> int:
    """A whole number in [0, n) from the top half of mixed bits."""
    return ((np.uint64(bits) >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)  # type: ignore[return-value]


@inline
def fraction(bits: int) -> float:
    """A number in [0, 1) from the bottom of mixed bits."""
    return np.float32(np.int32(np.uint64(bits) & np.uint64(0xFFFFFF))) * np.float32(2.0**-24)  # type: ignore[return-value]
