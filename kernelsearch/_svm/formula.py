"""Runs a kernel's program in compiled code, a chunk of values at a time.

The program is data, so one compilation serves every family, the user's own included.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import COMPILED_BASES
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import BINARY, IDENTITY, UNARY, Program
from kernelsearch._svm.jit import aligned_empty, helper, inlined
from kernelsearch._svm.lanes import (
    SINGLE_LANES,
    lane_count,
    larger,
    load,
    load_for,
    shift_to_exponent,
    smaller,
    store,
)

# Enough values to hide the cost of interpreting a step, and few enough to stay in the L1 cache.
CHUNK = 256

_OPERATIONS = UNARY + BINARY
_EXP, _SQRT, _LOG, _TANH, _ABSOLUTE = range(len(UNARY))
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _POWER, _MAXIMUM, _MINIMUM = range(
    len(UNARY), len(_OPERATIONS)
)
_LN2 = math.log(2)
# The (lowest, highest, rounder) of exp. The lowest input keeps later products clear of slow
# denormal numbers, and the highest gives infinity. Adding the rounder rounds a number to a whole
# one, which then stands in the sum's lowest bits with the bias of an exponent.
_EXP_SINGLE = (-60.0, 89.0, 1.5 * 2**23 + 127)
_EXP_DOUBLE = (-300.0, 710.0, 1.5 * 2**52 + 1023)
_VECTORISED = {"exp", "multiply", "add", "divide"}
_LARGEST_CONSTANT = 1e9
_NO_SINGLES, _NO_DOUBLES = np.empty((0, CHUNK), np.float32), np.empty((0, CHUNK), np.float64)


class Formula(NamedTuple):
    """A kernel's program for one thread, with a register of ``CHUNK`` values for each step.

    Rows of ``code`` are (operation, left register, right register, target register). The first
    register is the input, and the last the result. The registers are either ``singles`` or
    ``doubles``, and the other array is empty.
    """

    base: int
    code: NDArray[np.intp]
    singles: NDArray[np.float32]
    doubles: NDArray[np.float64]


def assemble(kernel: Kernel, *, allow_single: bool = False) -> Formula:
    code, constants, suits_singles = _translated(kernel.program or IDENTITY)
    is_single = allow_single and suits_singles
    registers = aligned_empty((len(constants), CHUNK), np.float32 if is_single else np.float64)
    registers[:] = constants
    singles, doubles = (registers, _NO_DOUBLES) if is_single else (_NO_SINGLES, registers)
    # Any other base comes from a matrix, whose values are used as they are, like dot products.
    base = kernel.family.base if kernel.family.base in COMPILED_BASES else "dot"
    return Formula(COMPILED_BASES.index(base), code, singles, doubles)


@lru_cache
def _translated(program: Program) -> tuple[NDArray[np.intp], NDArray[np.float64], bool]:
    """Return the code, each register's constant, and whether single precision would pay."""
    lines = [
        (_OPERATIONS.index(operation), operands[0], operands[-1], index)
        for index, (operation, operands, _) in enumerate(program.steps)
        if operands
    ]
    # Other operations gain nothing from single precision, and a subtraction may lose all digits.
    suits_singles = all(
        step.operation in _VECTORISED if step.operands else abs(step.value) < _LARGEST_CONSTANT
        for step in program.steps
    )
    constants = np.array([[step.value] for step in program.steps])
    return np.array(lines, dtype=np.intp).reshape(-1, 4), constants, suits_singles


@inlined
def apply(formula: Formula, offset: float, values: NDArray[Any]) -> None:
    """Replace each distance or dot product by the kernel's value, less ``offset``."""
    if len(formula.singles):
        _apply(formula.code, formula.singles, offset, values)
    else:
        _apply(formula.code, formula.doubles, offset, values)


@inlined
def _apply(
    code: NDArray[np.intp], registers: NDArray[Any], offset: float, values: NDArray[Any]
) -> None:
    for start in range(0, len(values), CHUNK):
        chunk = values[start : start + CHUNK]
        for t in range(0, len(chunk), lane_count(registers)):
            store(registers, t, load_for(registers, chunk, t))
        results = run(code, registers, len(chunk))
        for t in range(0, len(chunk), lane_count(registers)):
            store(chunk, t, load(results, t) - offset)


@helper
def run(code: NDArray[np.intp], registers: NDArray[Any], count: int) -> NDArray[Any]:
    """Apply the program to the first ``count`` values of the input register; return the last."""
    n_lanes = lane_count(registers)
    for index in range(len(code)):
        line = code[index]
        operation, x, y, out = line[0], registers[line[1]], registers[line[2]], registers[line[3]]
        if operation == _EXP:
            constants = _EXP_SINGLE if n_lanes == SINGLE_LANES else _EXP_DOUBLE
            for t in range(0, count, n_lanes):
                store(out, t, _exp(load(x, t), constants))
        elif operation == _MULTIPLY:
            for t in range(0, count, n_lanes):
                store(out, t, load(x, t) * load(y, t))
        elif operation == _ADD:
            for t in range(0, count, n_lanes):
                store(out, t, load(x, t) + load(y, t))
        elif operation == _DIVIDE:
            for t in range(0, count, n_lanes):
                store(out, t, load(x, t) / load(y, t))
        else:
            for t in range(count):
                out[t] = _apply_rare(operation, np.float64(x[t]), np.float64(y[t]))
    return registers[len(registers) - 1]


@helper
def _apply_rare(operation: int, x: float, y: float) -> float:
    """Apply an operation that no built-in family uses."""
    if operation == _SUBTRACT:
        return x - y
    if operation == _SQRT:
        return math.sqrt(x)
    if operation == _LOG:
        return math.log(x)
    if operation == _TANH:
        return math.tanh(x)
    if operation == _ABSOLUTE:
        return abs(x)
    if operation == _POWER:
        return x**y
    return x if math.isnan(x) or (x > y if operation == _MAXIMUM else x < y) else y


@inlined
def _exp(x: Any, constants: tuple[float, float, float]) -> Any:
    """Return ``exp(x)`` to at most eleven digits. The C library's takes one number at a time."""
    lowest, highest, rounder = constants
    x = smaller(larger(x, lowest), highest)
    rounded = x * (1 / _LN2) + rounder
    remainder = x - (rounded - rounder) * _LN2
    # The Padé approximant of order four waits on fewer results than a series of the same accuracy.
    square = remainder * remainder
    even = (square + 180.0) * square + 1680.0
    odd = (square * 20.0 + 840.0) * remainder
    return (odd / (even - odd) * 2.0 + 1.0) * shift_to_exponent(rounded)
