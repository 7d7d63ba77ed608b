"""Eight float32 values as one numba type, so that a kernel says what is vectorised instead of hoping for it.

The operations are portable LLVM vector instructions. `+ - * /` work between lanes, and between lanes and numbers.
Loads and stores take a position in a C-ordered array's flat memory and check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tugmap.runtime.simd import FLOATS, I8, I32, I64, INTS, LANES, NOTHING, WIDTH, address, instruction, shuffle

Lanes = Any  # for annotations; numba infers the real type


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


@instruction("aai", types.UniTuple(LANES, 2))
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


@instruction("vv", types.UniTuple(LANES, 2))
def interleave(builder: Any, x: Any, y: Any) -> Any:
    """x0 y0 x1 y1 ... as two sets of lanes."""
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
