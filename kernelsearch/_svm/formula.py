"""Runs a kernel's program in compiled code, a chunk of values at a time.

The program is data, so one compilation serves every family, the user's own included.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import BASES
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import BINARY, UNARY, Step
from kernelsearch._svm.jit import aligned_empty, helper, inlined
from kernelsearch._svm.lanes import DOUBLE_LANES, load, shift_to_exponent, store

# Enough values to hide the cost of interpreting a step, and few enough to stay in the L1 cache.
CHUNK = 256

_OPERATIONS = UNARY + BINARY
_EXP, _SQRT, _LOG, _TANH, _ABSOLUTE = range(len(UNARY))
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _POWER, _MAXIMUM, _MINIMUM = range(
    len(UNARY), len(_OPERATIONS)
)
_LN2 = math.log(2)
# Adding this rounds to a whole number, and leaves it in the lowest bits with an exponent's bias.
_ROUNDER = 1.5 * 2**52 + 1023


class Formula(NamedTuple):
    """A kernel's program for one thread, with a register of ``CHUNK`` values for each step.

    Rows of ``code`` are (operation, left register, right register, target register). The first
    register is the input, and the last starts at ``registers.flat[result]``.
    """

    base: int
    code: NDArray[np.intp]
    registers: NDArray[np.float64]
    result: int


def assemble(kernel: Kernel) -> Formula:
    steps = kernel.program.steps if kernel.program else (Step("input"),)
    lines = [
        (_OPERATIONS.index(operation), operands[0], operands[-1], index)
        for index, (operation, operands, _) in enumerate(steps)
        if operands
    ]
    registers = aligned_empty((len(steps), CHUNK), np.float64)
    registers.T[:] = [step.value for step in steps]
    code = np.array(lines, dtype=np.intp).reshape(-1, 4)
    return Formula(BASES.index(kernel.family.base), code, registers, (len(steps) - 1) * CHUNK)


@helper
def run(code: NDArray[np.intp], registers: NDArray[np.float64], count: int) -> None:
    """Apply the program to the first ``count`` values of the input register."""
    for line in range(len(code)):
        operation = code[line, 0]
        x, y, out = registers[code[line, 1]], registers[code[line, 2]], registers[code[line, 3]]
        if operation == _EXP:
            for t in range(0, count, DOUBLE_LANES):
                store(out, t, _exp(load(x, t)))
        elif operation == _MULTIPLY:
            for t in range(0, count, DOUBLE_LANES):
                store(out, t, load(x, t) * load(y, t))
        elif operation == _ADD:
            for t in range(0, count, DOUBLE_LANES):
                store(out, t, load(x, t) + load(y, t))
        elif operation == _DIVIDE:
            for t in range(0, count, DOUBLE_LANES):
                store(out, t, load(x, t) / load(y, t))
        else:
            for t in range(count):
                out[t] = _apply_rare(operation, x[t], y[t])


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
def _exp(x: Any) -> Any:
    """Return ``exp(x)`` to eleven digits. The C library's takes one number at a time."""
    # The lower limit keeps later products clear of denormal numbers, which are slow.
    x = min(max(x, -300.0), 709.0)
    rounded = x * (1 / _LN2) + _ROUNDER
    remainder = x - (rounded - _ROUNDER) * _LN2
    # The Padé approximant of order four waits on fewer results than a series of the same accuracy.
    square = remainder * remainder
    even = (square + 180.0) * square + 1680.0
    odd = square * 20.0 + 840.0
    return (even + odd * remainder) / (even - odd * remainder) * shift_to_exponent(rounded)
