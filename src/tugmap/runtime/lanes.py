"""Eight float32 values as one numba type, so that a kernel says what is vectorised instead of hoping for it.

The operations are portable LLVM vector instructions. `+ - * /` work between lanes, and between lanes and numbers.
Loads and stores take a position in a C-ordered array's flat memory and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from tugmap.runtime.compiled import inline

WIDTH = 8
Lanes = Any  # for annotations; numba infers the real type

_F32, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLOATS, _INTS = ir.VectorType(_F32, WIDTH), ir.VectorType(_I32, WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, len(picks)), list(picks)))


def _call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v8f32"), values)


def _operand(context: Any, builder: Any, value: Any, kind: Any, code: str) -> Any:
    """Lower an argument: `v` lanes (a number is repeated), `a` an array's memory, `i` an index."""
    if code == "a":
        return context.make_array(kind)(context, builder, value).data
    if code == "i":
        return context.cast(builder, value, kind, types.intp)
    if kind is _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(ir.Constant(_FLOATS, None), number, _I32(0))
    return _shuffle(builder, one, one, [0] * WIDTH)


def _instruction(codes: str, result: Any = _lanes) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *operands)` into a function that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = zip(values, signature.args, codes, strict=True)
            return emit(builder, *(_operand(context, builder, *operand) for operand in operands))

        # numba reads the number of arguments from the signature.
        typers: list[Callable[..., Any]] = [
            lambda _, a: (result(a), generate),
            lambda _, a, b: (result(a, b), generate),
            lambda _, a, b, c: (result(a, b, c), generate),
        ]
        return intrinsic(typers[len(codes) - 1])

    return define


def _address(builder: Any, memory: Any, at: Any, kind: Any = _FLOATS) -> Any:
    return builder.bitcast(builder.gep(memory, [at]), kind.as_pointer())


@_instruction("v")
def splat(builder: Any, value: Any) -> Any:
    """One number in every lane."""
    return value


@_instruction("ai")
def load(builder: Any, memory: Any, at: Any) -> Any:
    """Eight consecutive values."""
    return builder.load(_address(builder, memory, at), align=4)


@_instruction("aiv", types.none)
def store(builder: Any, memory: Any, at: Any, value: Any) -> Any:
    """Write eight consecutive values."""
    builder.store(value, _address(builder, memory, at), align=4)
    return ir.Constant(ir.IntType(8).as_pointer(), None)


@_instruction("ai")
def repeat(builder: Any, memory: Any, at: Any) -> Any:
    """One stored value in every lane."""
    one = builder.insert_element(ir.Constant(_FLOATS, None), builder.load(builder.gep(memory, [at])), _I32(0))
    return _shuffle(builder, one, one, [0] * WIDTH)


@_instruction("aai", types.UniTuple(_lanes, 2))
def gather_xy(builder: Any, points: Any, rows: Any, at: Any) -> Any:
    """The x and the y of the (n, 2) points at eight consecutive uint32 `rows`."""
    pairs = builder.bitcast(points, _I64.as_pointer())
    halves = []
    # This order lets one in-register shuffle part x from y.
    for picks in ((0, 1, 4, 5), (2, 3, 6, 7)):
        half = ir.Constant(ir.VectorType(_I64, 4), None)
        for lane, pick in enumerate(picks):
            row = builder.zext(builder.load(builder.gep(rows, [builder.add(at, at.type(pick))])), _I64)
            half = builder.insert_element(half, builder.load(builder.gep(pairs, [row]), align=4), _I32(lane))
        halves.append(builder.bitcast(half, _FLOATS))
    x = _shuffle(builder, halves[0], halves[1], (0, 2, 8, 10, 4, 6, 12, 14))
    y = _shuffle(builder, halves[0], halves[1], (1, 3, 9, 11, 5, 7, 13, 15))
    return cgutils.pack_array(builder, [x, y])


@_instruction("vv", types.UniTuple(_lanes, 2))
def interleave(builder: Any, x: Any, y: Any) -> Any:
    """x0 y0 x1 y1 ... as two sets of lanes."""
    halves = ([side + first + index for index in range(4) for side in (0, WIDTH)] for first in (0, 4))
    return cgutils.pack_array(builder, [_shuffle(builder, x, y, picks) for picks in halves])


@_instruction("v", types.float32)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    for half in (4, 2, 1):
        low, high = (_shuffle(builder, value, value, range(first, first + half)) for first in (0, half))
        value = builder.fadd(low, high)
    return builder.extract_element(value, _I32(0))


@_instruction("vi", types.float32)
def lane(builder: Any, value: Any, index: Any) -> Any:
    """One lane's value."""
    return builder.extract_element(value, index)


@_instruction("vv")
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; b where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction("vv")
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane; b where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction("vvv")
def if_less(builder: Any, a: Any, b: Any, value: Any) -> Any:
    """`value` in the lanes where a < b, and 0 in the others."""
    return builder.select(builder.fcmp_ordered("<", a, b), value, ir.Constant(_FLOATS, None))


@_instruction("vv", types.intp)
def less_bits(builder: Any, a: Any, b: Any) -> Any:
    """Bit i is set where lane i has a < b."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH)), _I64)


@_instruction("i", types.intp)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit, for walking through `less_bits`."""
    return builder.cttz(bits, ir.IntType(1)(1))


@_instruction("v")
def sqrt(builder: Any, value: Any) -> Any:
    return _call(builder, "sqrt", value)


@_instruction("v")
def floor(builder: Any, value: Any) -> Any:
    return _call(builder, "floor", value)


@_instruction("v")
def _from_bits(builder: Any, whole: Any) -> Any:
    return builder.bitcast(builder.fptosi(whole, _INTS), _FLOATS)


@_instruction("v")
def _exponent(builder: Any, value: Any) -> Any:
    """The e for which value / 2^e lies in [√½, √2)."""
    shifted = builder.sub(builder.bitcast(value, _INTS), ir.Constant(_INTS, [0x3F3504F3] * WIDTH))
    return builder.sitofp(builder.ashr(shifted, ir.Constant(_INTS, [23] * WIDTH)), _FLOATS)


def _overload(symbols: tuple[Any, ...], name: str) -> None:
    emit = _instruction("vv")(lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",)))
    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: emit(a, b)) if _lanes in (a, b) else None
        )


_overload((operator.add, operator.iadd), "fadd")
_overload((operator.sub, operator.isub), "fsub")
_overload((operator.mul, operator.imul), "fmul")
_overload((operator.truediv, operator.itruediv), "fdiv")

_LN2 = math.log(2)


@inline
def _two_to(whole: Lanes) -> Lanes:
    return _from_bits((whole + 127.0) * 8388608.0)


@inline
def exp(x: Lanes) -> Lanes:
    """e^x to about 1e-6. It stops falling at e^-60, since subnormal products are slow."""
    x = maximum(x, -60.0)
    whole = floor(x * (1 / _LN2) + 0.5)
    r = x - whole * _LN2
    return _two_to(whole) * (1.0 + r * (1.0 + r * (0.5 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))))))


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm of positive, normal x, to about 1e-7."""
    whole = _exponent(x)
    rest = x * _two_to(0.0 - whole)
    s = (rest - 1.0) / (rest + 1.0)
    s2 = s * s
    return whole * _LN2 + s * (2.0 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7))))
