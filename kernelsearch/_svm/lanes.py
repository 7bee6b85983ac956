"""A numba type that holds ``LANES`` floats in vector registers.

LLVM vectorises only innermost loops, and keeps their running sums in memory. With this type the
loop over features can be the inner one. It is a generic LLVM vector, which is split into
whatever registers the processor has. A scalar operand is repeated across the lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32
_FLAGS = ("contract", "nsz")
_LANE_NUMBERS = ir.VectorType(ir.IntType(32), LANES)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    vector = context.get_value_type(target)
    if source == target:
        return value
    if isinstance(source, Lanes):
        is_wider = target.dtype.bitwidth > source.dtype.bitwidth
        return (builder.fpext if is_wider else builder.fptrunc)(value, vector)
    return _repeat(builder, context.cast(builder, value, source, target.dtype))


def _repeat(builder: Any, scalar: Any) -> Any:
    empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _LANE_NUMBERS(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    vector = context.get_value_type(Lanes(array.dtype))
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    suffix = f"v{LANES}{operands[0].type.element.intrinsic_name}"
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, operands)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """Return ``array.flat[start : start + LANES]`` of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Set ``array.flat[start : start + LANES]`` of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = _convert(context, builder, arguments[2], lanes, Lanes(array.dtype))
        builder.store(value, _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), build


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """Return ``lanes`` in double precision."""
    wide = Lanes(types.float64)
    return wide(lanes), lambda context, builder, _, x: _convert(context, builder, x[0], lanes, wide)


def _elementwise(instruction: Callable[..., Any]) -> Any:
    """Return a function of two operands, whose result has the type of the first ``Lanes``."""

    @intrinsic
    def function(_: Any, left: Any, right: Any) -> Any:
        result = left if isinstance(left, Lanes) else right

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            x = _convert(context, builder, arguments[0], left, result)
            y = _convert(context, builder, arguments[1], right, result)
            return instruction(builder, x, y)

        return result(left, right), build

    return function


def _unary(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def function(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda context, builder, _, arguments: instruction(builder, *arguments)

    return function


def _define_operator(symbol: Any, name: str) -> None:
    function = _elementwise(lambda builder, x, y: getattr(builder, name)(x, y, flags=_FLAGS))

    @overload(symbol, inline="always")
    def implement(left, right):  # type: ignore[no-untyped-def]
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: function(left, right)
        return None


def _power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2^52 puts a whole number into the low bits, from where it moves to the exponent's.
    integers = ir.VectorType(ir.IntType(64), LANES)
    biased = builder.fadd(exponent, exponent.type([2.0**52 + 1023] * LANES))
    bits = builder.shl(builder.bitcast(biased, integers), integers([52] * LANES))
    return builder.bitcast(bits, exponent.type)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
maximum = _elementwise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
minimum = _elementwise(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
absolute = _unary(lambda builder, x: _call(builder, "fabs", x.type, x))
sqrt = _unary(lambda builder, x: _call(builder, "sqrt", x.type, x))
rint = _unary(lambda builder, x: _call(builder, "rint", x.type, x))
# For whole numbers in double precision.
power_of_two = _unary(_power_of_two)
