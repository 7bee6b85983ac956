"""A numba type that holds a run of floats in vector registers.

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
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Four AVX2 registers: enough independent work to fill the pipelines, while two running sums and
# their operands still fit in the sixteen that there are.
_BYTES = 128
SINGLE_LANES, DOUBLE_LANES = _BYTES // 4, _BYTES // 8
_FLAGS = ("contract", "nsz")


class Lanes(types.Type):
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    vector = context.get_value_type(target)
    if source == target:
        return value
    if isinstance(source, Lanes):
        is_wider = target.dtype.bitwidth > source.dtype.bitwidth
        return (builder.fpext if is_wider else builder.fptrunc)(value, vector)
    scalar, index = context.cast(builder, value, source, target.dtype), ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), scalar, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, target.count)(None))


def _address(context: Any, builder: Any, array: Any, arguments: Any, lanes: Lanes) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    vector = context.get_value_type(lanes)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _lanes_for(array: Any) -> Lanes:
    return Lanes(array.dtype, _BYTES * 8 // array.dtype.bitwidth)


def _lane_count(_: Any, array: Any) -> Any:
    """Return how many values ``load`` takes from ``array``, as a constant."""
    count = _lanes_for(array).count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


def _zeros(_: Any, array: Any) -> Any:
    """Return zeros, as many as ``load`` takes from ``array``."""
    lanes = _lanes_for(array)
    return lanes(array), lambda context, *_: context.get_value_type(lanes)(None)


def _load(_: Any, array: Any, start: Any) -> Any:
    """Return the lanes from ``array.flat[start]`` on, of a contiguous array."""
    lanes = _lanes_for(array)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments, lanes), align=4)

    return lanes(array, types.intp), build


def _store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write ``lanes`` from ``array.flat[start]`` on, in the precision of the contiguous array."""
    target = Lanes(array.dtype, lanes.count)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = _convert(context, builder, arguments[2], lanes, target)
        builder.store(value, _address(context, builder, array, arguments, target), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), build


def _define_binary(function: Any, instruction: Callable[..., Any]) -> None:
    """Let ``function`` take lanes on the left, and lanes or a number on the right."""

    @type_callable(function)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(function, Lanes, types.Any)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = signature.args
        return instruction(
            builder, arguments[0], _convert(context, builder, arguments[1], right, left)
        )


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, x, y: getattr(builder, name)(x, y, flags=_FLAGS)


def _unless(comparison: str) -> Callable[..., Any]:
    # A NaN on the left is kept, so that the solver gets to see it.
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(comparison, y, x), y, x)


def _unary(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def function(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda context, builder, _, arguments: instruction(builder, *arguments)

    return function


def _call(builder: Any, name: str, result: Any, x: Any) -> Any:
    full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
    signature = ir.FunctionType(result, [x.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), [x])


def _any_negative(_: Any, lanes: Any) -> Any:
    """Return whether any lane is negative or NaN."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        negative = builder.fcmp_unordered("<", arguments[0], arguments[0].type(None))
        return _call(builder, "vector.reduce.or", ir.IntType(1), negative)

    return types.boolean(lanes), build


def _where_negative(_: Any, lanes: Any, then: Any, otherwise: Any) -> Any:
    """Return ``then`` in the lanes that are negative or NaN, and ``otherwise`` in the rest."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        negative = builder.fcmp_unordered("<", arguments[0], arguments[0].type(None))
        return builder.select(negative, *arguments[1:])

    return lanes(lanes, lanes, lanes), build


def _shift_to_exponent(builder: Any, x: Any) -> Any:
    n_bits, n_mantissa_bits = (64, 52) if x.type.count == DOUBLE_LANES else (32, 23)
    integers = ir.VectorType(ir.IntType(n_bits), x.type.count)
    bits = builder.shl(builder.bitcast(x, integers), integers([n_mantissa_bits] * x.type.count))
    return builder.bitcast(bits, x.type)


_define_binary(operator.add, _arithmetic("fadd"))
_define_binary(operator.sub, _arithmetic("fsub"))
_define_binary(operator.mul, _arithmetic("fmul"))
_define_binary(operator.truediv, _arithmetic("fdiv"))
_define_binary(max, _unless(">"))
_define_binary(min, _unless("<"))
lane_count: Any = intrinsic(_lane_count)
zeros: Any = intrinsic(_zeros)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
any_negative: Any = intrinsic(_any_negative)
where_negative: Any = intrinsic(_where_negative)
absolute = _unary(lambda builder, x: _call(builder, "fabs", x.type, x))
sqrt = _unary(lambda builder, x: _call(builder, "sqrt", x.type, x))
# The lowest bits of each float become its exponent.
shift_to_exponent = _unary(_shift_to_exponent)
