"""Instructions that read each lane's 32 bits as four bytes, or as two 16-bit halves."""

from typing import Any

from llvmlite import ir
from numba import types

from tugmap.runtime.simd import FLOATS, I8, I16, I32, INTS, NOTHING, WIDTH, address, instruction, shuffle, whole_numbers


@instruction("aiv", types.none)
def store_bytes(builder: Any, memory: Any, at: Any, value: Any) -> Any:
    """Write the lanes, which lie in [0, 256), as eight bytes rounded down."""
    eight = builder.trunc(builder.fptosi(value, INTS), ir.VectorType(I8, WIDTH))
    builder.store(eight, address(builder, memory, at, eight.type), align=4)
    return NOTHING


@instruction("vvv")
def add_byte_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Add to each half the two products of its bytes."""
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
