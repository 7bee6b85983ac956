"""Finds the position of the highest merit in one vectorised pass, to within a percent or better.

A row's merit is any number that grows with what a step on it would gain. Positive floats order
like the integers with the same bits. So each merit gets its position written into its lowest bits,
those of ``mask``, and one maximum carries both.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from kernelsearch._svm.lanes import Lanes, call_llvm, integers_like, repeat

# Read as an integer, halved and subtracted from this, a float becomes its inverse root within 3.5%.
_INVERSE_ROOT = {32: 0x5F3759DF, 64: 0x5FE6EB50C7B537A9}


def _bits(builder: Any, lanes: Any) -> Any:
    return builder.bitcast(lanes, integers_like(lanes))


def _keep_best(_: Any, best: Lanes, merits: Lanes, start: Any, mask: Any) -> Any:
    """Return the higher of ``best`` and of ``merits``, which are those from ``start`` on."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        old, new = _bits(builder, arguments[0]), _bits(builder, arguments[1])
        starts, masks = (
            repeat(builder, builder.trunc(number, old.type.element), old.type)
            for number in arguments[2:]
        )
        new = builder.or_(builder.and_(new, builder.not_(masks)), starts)
        higher = builder.select(builder.icmp_signed(">", new, old), new, old)
        return builder.bitcast(higher, arguments[0].type)

    return best(best, merits, types.intp, types.intp), build


def _position_of(_: Any, best: Lanes, mask: Any) -> Any:
    """Return the position of the highest merit that ``keep_best`` has seen."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = _bits(builder, arguments[0])
        bits = builder.or_(bits, bits.type(list(range(best.count))))
        top = call_llvm(builder, "vector.reduce.smax", bits.type.element, bits)
        return builder.and_(builder.zext(top, arguments[1].type), arguments[1])

    return types.intp(best, types.intp), build


def _highest(_: Any, lanes: Lanes) -> Any:
    """Return the highest of ``lanes``, none of which is negative."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = _bits(builder, arguments[0])
        top = call_llvm(builder, "vector.reduce.smax", bits.type.element, bits)
        return builder.bitcast(top, arguments[0].type.element)

    return lanes.dtype(lanes), build


def _rough_inverse_root(_: Any, lanes: Lanes) -> Any:
    """Return about ``lanes ** -0.5``. A division would take as long as all the rest of a pass."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = _bits(builder, arguments[0])
        half = builder.lshr(bits, ir.Constant(bits.type, 1))
        constant = ir.Constant(bits.type, _INVERSE_ROOT[lanes.dtype.bitwidth])
        return builder.bitcast(builder.sub(constant, half), arguments[0].type)

    return lanes(lanes), build


keep_best: Any = intrinsic(_keep_best)
position_of: Any = intrinsic(_position_of)
highest: Any = intrinsic(_highest)
rough_inverse_root: Any = intrinsic(_rough_inverse_root)
