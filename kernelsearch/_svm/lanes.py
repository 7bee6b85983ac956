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

from kernelsearch._svm.views import address_of

# Four AVX2 registers, or two of AVX-512: enough independent work to fill the pipelines. With more,
# the running sums would overflow the sixteen registers of AVX2.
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
    return repeat(builder, context.cast(builder, value, source, target.dtype), vector)


def repeat(builder: Any, scalar: Any, vector: ir.VectorType) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), scalar, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


def integers_like(lanes: Any) -> ir.VectorType:
    return ir.VectorType(ir.IntType(_BYTES * 8 // lanes.type.count), lanes.type.count)


def _address(context: Any, builder: Any, view: Any, start: Any, lanes: Lanes) -> Any:
    pointer = context.get_value_type(lanes).as_pointer()
    return builder.bitcast(address_of(builder, view, start), pointer)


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
    """Return the lanes from ``array.flat[start]`` on."""
    lanes = _lanes_for(array)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, arguments[0], arguments[1], lanes), align=4)

    return lanes(array, types.intp), build


def _load_for(_: Any, other: Any, array: Any, start: Any) -> Any:
    """Return the lanes from ``array.flat[start]`` on, as many and as precise as ``other``'s."""
    target = _lanes_for(other)
    source = Lanes(array.dtype, target.count)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = _address(context, builder, arguments[1], arguments[2], source)
        return _convert(context, builder, builder.load(address, align=4), source, target)

    return target(other, array, types.intp), build


def _store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write ``lanes`` from ``array.flat[start]`` on, in the array's precision."""
    target = Lanes(array.dtype, lanes.count)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = _convert(context, builder, arguments[2], lanes, target)
        builder.store(
            value, _address(context, builder, arguments[0], arguments[1], target), align=4
        )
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


def _unless(comparison: str) -> Any:
    """Return an intrinsic that gives ``x``, NaN included, unless ``y`` compares so with it.

    It takes lanes or numbers. numba's ``min`` and ``max`` would each be compiled many times.
    """

    @intrinsic
    def function(typing: Any, x: Any, y: Any) -> Any:
        result = x if isinstance(x, Lanes) else typing.unify_types(x, y)

        def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            first, second = arguments
            if isinstance(x, Lanes):
                second = _convert(context, builder, second, y, x)
            is_whole = isinstance(result, types.Integer)
            compare = builder.icmp_signed if is_whole else builder.fcmp_ordered
            return builder.select(compare(comparison, second, first), second, first)

        return result(result, y if isinstance(x, Lanes) else result), build

    return function


def _unary(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def function(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda context, builder, _, arguments: instruction(builder, *arguments)

    return function


def call_llvm(builder: Any, name: str, result: Any, x: Any) -> Any:
    full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
    signature = ir.FunctionType(result, [x.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), [x])


def _any_negative(_: Any, lanes: Any) -> Any:
    """Return whether any lane is negative or NaN."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        negative = builder.fcmp_unordered("<", arguments[0], arguments[0].type(None))
        return call_llvm(builder, "vector.reduce.or", ir.IntType(1), negative)

    return types.boolean(lanes), build


def _where_negative(_: Any, lanes: Any, then: Any, otherwise: Any) -> Any:
    """Return ``then`` in the lanes that are negative or NaN, and ``otherwise`` in the rest."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        negative = builder.fcmp_unordered("<", arguments[0], arguments[0].type(None))
        return builder.select(negative, *arguments[1:])

    return lanes(lanes, lanes, lanes), build


def _interleave(_: Any, first: Any, second: Any) -> Any:
    """Return twice as many lanes, taken from ``first`` and ``second`` in turn."""
    order = [lane + side * first.count for lane in range(first.count) for side in (0, 1)]

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.shuffle_vector(*arguments, ir.VectorType(ir.IntType(32), len(order))(order))

    return Lanes(first.dtype, len(order))(first, second), build


def _shift_to_exponent(builder: Any, x: Any) -> Any:
    integers, n_mantissa_bits = integers_like(x), 52 if x.type.count == DOUBLE_LANES else 23
    bits = builder.shl(builder.bitcast(x, integers), integers(n_mantissa_bits))
    return builder.bitcast(bits, x.type)


_define_binary(operator.add, _arithmetic("fadd"))
_define_binary(operator.sub, _arithmetic("fsub"))
_define_binary(operator.mul, _arithmetic("fmul"))
_define_binary(operator.truediv, _arithmetic("fdiv"))
larger, smaller = _unless(">"), _unless("<")
lane_count: Any = intrinsic(_lane_count)
zeros: Any = intrinsic(_zeros)
load: Any = intrinsic(_load)
load_for: Any = intrinsic(_load_for)
store: Any = intrinsic(_store)
any_negative: Any = intrinsic(_any_negative)
where_negative: Any = intrinsic(_where_negative)
interleave: Any = intrinsic(_interleave)
absolute = _unary(lambda builder, x: call_llvm(builder, "fabs", x.type, x))
sqrt = _unary(lambda builder, x: call_llvm(builder, "sqrt", x.type, x))
# The lowest bits of each float become its exponent.
shift_to_exponent = _unary(_shift_to_exponent)
