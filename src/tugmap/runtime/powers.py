"""Powers of lanes, good to about 1e-5. The polynomials are minimax fits, split so that their parts run together."""

import math
from typing import Any

from tugmap.runtime import lanes
from tugmap.runtime.compiled import inline
from tugmap.runtime.lanes import Lanes
from tugmap.runtime.simd import FLOATS, INTS, instruction, whole_numbers

_LOG2_E = 1 / math.log(2)
_ROOT_HALF_BITS = 0x3F3504F3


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
def _two_to(x: Lanes) -> Lanes:
    x = lanes.maximum(x, -86.0)  # it stops falling here, since subnormal products are slow
    whole = lanes.floor(x)
    r = x - whole
    rest = 1.00000259 + 0.693003847 * r + r * r * (0.241442709 + 0.0520115238 * r + 0.0135341415 * (r * r))
    return _from_bits(whole * 8388608.0 + 127 * 8388608.0) * rest


@inline
def exp(x: Lanes) -> Lanes:
    """e^x, or 1e-26 if that is larger."""
    return _two_to(x * _LOG2_E)


@inline
def power(x: Lanes, exponent: float) -> Lanes:
    """x^exponent for positive, normal x, or 1e-26 if that is larger."""
    t = _mantissa(x) - 1.0
    t2 = t * t
    slope = 1.44270162 - 0.721206362 * t + t2 * (0.479811991 - 0.366492642 * t + t2 * (0.318198514 - 0.206184605 * t))
    return _two_to((_exponent(x) + t * slope) * exponent)
