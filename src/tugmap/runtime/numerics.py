"""Random numbers and powers for kernels.

Random numbers are hashed from (seed, step, row), so that no order of work can change them. Powers of vectors are good
to about 1e-5; their polynomials are minimax fits, split so that their parts run together.
"""

import math
from typing import Any

import numpy as np

from tugmap.runtime import simd
from tugmap.runtime.compiled import inline
from tugmap.runtime.simd import FLOATS, INTS, Vector, instruction, whole_numbers

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOG2_E = 1 / math.log(2)
_ROOT_HALF_BITS = 0x3F3504F3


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


@instruction("v")
def _exponent(builder: Any, value: Any) -> Any:
    """The e for which value / 2^e lies in [√½, √2)."""
    shifted = builder.sub(builder.bitcast(value, INTS), whole_numbers(_ROOT_HALF_BITS))
    return builder.sitofp(builder.ashr(shifted, whole_numbers(23)), FLOATS)


@instruction("v")
def _mantissa(builder: Any, value: Any) -> Any:
    """value / 2^e, for that e."""
    shifted = builder.sub(builder.bitcast(value, INTS), whole_numbers(_ROOT_HALF_BITS))
    bits = builder.add(builder.and_(shifted, whole_numbers(0x7FFFFF)), whole_numbers(_ROOT_HALF_BITS))
    return builder.bitcast(bits, FLOATS)


@instruction("v")
def _from_bits(builder: Any, whole: Any) -> Any:
    return builder.bitcast(builder.fptosi(whole, INTS), FLOATS)


@inline
def _two_to(x: Vector) -> Vector:
    x = simd.maximum(x, -86.0)  # it stops falling here, since subnormal products are slow
    whole = simd.floor(x)
    r = x - whole
    rest = 1.00000259 + 0.693003847 * r + r * r * (0.241442709 + 0.0520115238 * r + 0.0135341415 * (r * r))
    return _from_bits(whole * 8388608.0 + 127 * 8388608.0) * rest


@inline
def exp(x: Vector) -> Vector:
    """e^x, or 1e-26 if that is larger."""
    return _two_to(x * _LOG2_E)


@inline
def power(x: Vector, exponent: float) -> Vector:
    """x^exponent for positive, normal x, or 1e-26 if that is larger."""
    t = _mantissa(x) - 1.0
    t2 = t * t
    slope = 1.44270162 - 0.721206362 * t + t2 * (0.479811991 - 0.366492642 * t + t2 * (0.318198514 - 0.206184605 * t))
    return _two_to((_exponent(x) + t * slope) * exponent)
