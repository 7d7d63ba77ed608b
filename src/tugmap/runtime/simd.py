"""Teach numba a type of eight float32 values, with `+ - * /`, and a way to define further instructions on it."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

F32, I8, I16, I32, I64 = ir.FloatType(), *map(ir.IntType, (8, 16, 32, 64))
NOTHING = ir.Constant(I8.as_pointer(), None)
FLOATS, INTS = ir.VectorType(F32, WIDTH), ir.VectorType(I32, WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(picks)), list(picks)))


def _operand(context: Any, builder: Any, value: Any, kind: Any, code: str) -> Any:
    """Lower an argument: `v` lanes (a number is repeated), `a` an array's memory, `i` an index."""
    if code == "a":
        return context.make_array(kind)(context, builder, value).data
    if code == "i":
        return context.cast(builder, value, kind, types.intp)
    if kind is LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(ir.Constant(FLOATS, None), number, I32(0))
    return shuffle(builder, one, one, [0] * WIDTH)


def instruction(codes: str, result: Any = LANES) -> Callable[[Callable[..., Any]], Any]:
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
            lambda a, b: (lambda a, b: emit(a, b)) if LANES in (a, b) else None
        )


_overload((operator.add, operator.iadd), "fadd")
_overload((operator.sub, operator.isub), "fsub")
_overload((operator.mul, operator.imul), "fmul")
_overload((operator.truediv, operator.itruediv), "fdiv")
