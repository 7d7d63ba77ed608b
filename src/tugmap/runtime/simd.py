"""Eight float32 values as one numba type, so that a kernel says what is vectorised instead of hoping for it.

The operations are portable LLVM vector instructions. `+ - * /` work between vectors, and between vectors and numbers.
Loads and stores take a position in a C-ordered array's flat memory and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
Vector = Any  # for annotations; numba infers the real type

F32, I8, I16, I32, I64 = ir.FloatType(), *map(ir.IntType, (8, 16, 32, 64))
NOTHING = ir.Constant(I8.as_pointer(), None)
FLOATS, INTS = ir.VectorType(F32, WIDTH), ir.VectorType(I32, WIDTH)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Vector")


VECTOR = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(picks)), list(picks)))


def _operand(context: Any, builder: Any, value: Any, kind: Any, code: str) -> Any:
    """Lower an argument: `v` a vector (a number is repeated), `a` an array's memory, `i` an index."""
    if code == "a":
        return context.make_array(kind)(context, builder, value).data
    if code == "i":
        return context.cast(builder, value, kind, types.intp)
    if kind is VECTOR:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(ir.Constant(FLOATS, None), number, I32(0))
    return shuffle(builder, one, one, [0] * WIDTH)


def instruction(codes: str, result: Any = VECTOR) -> Callable[[Callable[..., Any]], Any]:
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
            lambda _, a, b, c, d: (result(a, b, c, d), generate),
        ]
        return intrinsic(typers[len(codes) - 1])

    return define


def address(builder: Any, memory: Any, at: Any, kind: Any = FLOATS) -> Any:
    return builder.bitcast(builder.gep(memory, [at]), kind.as_pointer())


def whole_numbers(value: int, kind: Any = INTS) -> Any:
    """A constant in every element."""
    return ir.Constant(kind, [value] * kind.count)


def _overload(symbols: tuple[Any, ...], name: str) -> None:
    emit = instruction("vv")(lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",)))
    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True})(
            lambda a, b: (lambda a, b: emit(a, b)) if VECTOR in (a, b) else None
        )


_overload((operator.add, operator.iadd), "fadd")
_overload((operator.sub, operator.isub), "fsub")
_overload((operator.mul, operator.imul), "fmul")
_overload((operator.truediv, operator.itruediv), "fdiv")


def _call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(FLOATS, [FLOATS] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v8f32"), values)


@instruction("v")
def splat(builder: Any, value: Any) -> Any:
    """One number in every lane."""
    return value


@instruction("ai")
def load(builder: Any, memory: Any, at: Any) -> Any:
    """Eight consecutive values."""
    return builder.load(address(builder, memory, at), align=4)


@instruction("aiv", types.none)
def store(builder: Any, memory: Any, at: Any, value: Any) -> Any:
    """Write eight consecutive values."""
    builder.store(value, address(builder, memory, at), align=4)
    return NOTHING


@instruction("ai")
def repeat(builder: Any, memory: Any, at: Any) -> Any:
    """One stored value in every lane."""
    one = builder.insert_element(ir.Constant(FLOATS, None), builder.load(builder.gep(memory, [at])), I32(0))
    return shuffle(builder, one, one, [0] * WIDTH)


@instruction("aai", types.UniTuple(VECTOR, 2))
def gather_xy(builder: Any, points: Any, rows: Any, at: Any) -> Any:
    """The x and the y of the (n, 2) points at eight consecutive uint32 `rows`."""
    pairs = builder.bitcast(points, I64.as_pointer())
    halves = []
    # This order lets one in-register shuffle part x from y.
    for picks in ((0, 1, 4, 5), (2, 3, 6, 7)):
        half = ir.Constant(ir.VectorType(I64, 4), None)
        for lane, pick in enumerate(picks):
            row = builder.zext(builder.load(builder.gep(rows, [builder.add(at, at.type(pick))])), I64)
            half = builder.insert_element(half, builder.load(builder.gep(pairs, [row]), align=4), I32(lane))
        halves.append(builder.bitcast(half, FLOATS))
    x = shuffle(builder, halves[0], halves[1], (0, 2, 8, 10, 4, 6, 12, 14))
    y = shuffle(builder, halves[0], halves[1], (1, 3, 9, 11, 5, 7, 13, 15))
    return cgutils.pack_array(builder, [x, y])


@instruction("vv", types.UniTuple(VECTOR, 2))
def interleave(builder: Any, x: Any, y: Any) -> Any:
    """x0 y0 x1 y1 ... as two vectors."""
    halves = ([side + first + index for index in range(4) for side in (0, WIDTH)] for first in (0, 4))
    return cgutils.pack_array(builder, [shuffle(builder, x, y, picks) for picks in halves])


@instruction("v", types.float32)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    for half in (4, 2, 1):
        low, high = (shuffle(builder, value, value, range(first, first + half)) for first in (0, half))
        value = builder.fadd(low, high)
    return builder.extract_element(value, I32(0))


@instruction("vi", types.float32)
def lane(builder: Any, value: Any, index: Any) -> Any:
    """One lane's value."""
    return builder.extract_element(value, index)


@instruction("vv")
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; b where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@instruction("vv")
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane; b where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@instruction("vvv")
def if_less(builder: Any, a: Any, b: Any, value: Any) -> Any:
    """`value` in the lanes where a < b, and 0 in the others."""
    return builder.select(builder.fcmp_ordered("<", a, b), value, ir.Constant(FLOATS, None))


@instruction("vvvv")
def where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the others."""
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@instruction("vv")
def shift_in(builder: Any, before: Any, value: Any) -> Any:
    """The last lane of `before`, then the first seven of `value`."""
    return shuffle(builder, before, value, range(WIDTH - 1, 2 * WIDTH - 1))


@instruction("i")
def splat_int(builder: Any, number: Any) -> Any:
    """The bits of an int32 in every lane, to be moved and stored but not computed with."""
    one = builder.insert_element(ir.Constant(INTS, None), builder.trunc(number, I32), I32(0))
    return builder.bitcast(shuffle(builder, one, one, [0] * WIDTH), FLOATS)


@instruction("vv", types.intp)
def less_bits(builder: Any, a: Any, b: Any) -> Any:
    """Bit i is set where lane i has a < b."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH)), I64)


@instruction("i", types.intp)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit, for walking through `less_bits`."""
    return builder.cttz(bits, ir.IntType(1)(1))


@instruction("v")
def sqrt(builder: Any, value: Any) -> Any:
    return _call(builder, "sqrt", value)


@instruction("v")
def floor(builder: Any, value: Any) -> Any:
    return _call(builder, "floor", value)


@instruction("ai", types.none)
def prefetch(builder: Any, memory: Any, at: Any) -> Any:
    """Ask for a value that will soon be read."""
    pointer = address(builder, memory, at, I8)
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, I32, I32, I32])
    builder.call(
        builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], signature), [pointer, *map(I32, (0, 3, 1))]
    )
    return NOTHING


@instruction("aiv", types.none)
def store_bytes(builder: Any, memory: Any, at: Any, value: Any) -> Any:
    """Write the lanes, which lie in [0, 256), as eight bytes rounded down."""
    eight = builder.trunc(builder.fptosi(value, INTS), ir.VectorType(I8, WIDTH))
    builder.store(eight, address(builder, memory, at, eight.type), align=4)
    return NOTHING


@instruction("vvv")
def add_byte_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Read each lane as four bytes, and add to each 16-bit half of `sums` the two products of its bytes."""
    wide, halves = ir.VectorType(I32, 2 * WIDTH), ir.VectorType(I16, 2 * WIDTH)
    unsigned, signed = (builder.bitcast(value, ir.VectorType(I8, 4 * WIDTH)) for value in (unsigned, signed))
    even, odd = (
        builder.mul(
            builder.zext(_every_other(builder, unsigned, first), wide),
            builder.sext(_every_other(builder, signed, first), wide),
        )
        for first in (0, 1)
    )
    pairs = builder.add(even, odd)
    for comparison, limit in (("<", 32767), (">", -32768)):  # with this clamp, all of it is one x86 instruction
        limits = whole_numbers(limit, wide)
        pairs = builder.select(builder.icmp_signed(comparison, pairs, limits), pairs, limits)
    return builder.bitcast(builder.add(builder.bitcast(sums, halves), builder.trunc(pairs, halves)), FLOATS)


@instruction("v")
def sum_halves(builder: Any, value: Any) -> Any:
    """65,536 times the sum of each lane's signed halves, plus less than 65,536. The sum must fit in a half."""
    bits = builder.bitcast(value, INTS)
    return builder.sitofp(builder.add(bits, builder.shl(bits, whole_numbers(16))), FLOATS)


def _every_other(builder: Any, value: Any, first: int) -> Any:
    return shuffle(builder, value, value, range(first, value.type.count, 2))
