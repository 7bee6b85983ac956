"""Compiled kernel values between one point and a block of others."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import BASES
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import BINARY, UNARY
from kernelsearch._svm.jit import aligned_empty, helper, inlined
from kernelsearch._svm.lanes import (
    LANES,
    absolute,
    load,
    maximum,
    minimum,
    power_of_two,
    rint,
    sqrt,
    store,
    widen,
)

BATCH = 4

_LATEST = -1
_DOT, _EUCLIDEAN, _MANHATTAN = map(BASES.index, ("dot", "euclidean", "manhattan"))
_OPERATIONS = UNARY + BINARY
_EXP, _SQRT, _LOG, _TANH, _ABSOLUTE = range(len(UNARY))
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _POWER, _MAXIMUM, _MINIMUM = range(len(UNARY), 12)
_EXP_SERIES = tuple(1 / math.factorial(order) for order in range(10, -1, -1))
_LN2 = math.log(2)


class Formula(NamedTuple):
    """A kernel's program for one thread: a register for each step, and two to spare.

    Rows of ``code`` are (operation, left register, right register, where to save the latest
    result). That result stays in the processor, as ``_LATEST``, unless a later step needs it.
    """

    base: int
    code: NDArray[np.intp]
    registers: NDArray[np.float64]
    offset: float


def offset_of(kernel: Kernel) -> float:
    """Return the constant to take off the kernel.

    That leaves the SVM as it is, because its coefficients sum to zero, and it leaves a nearly
    constant kernel (a tiny gamma) its digits in single precision.
    """
    return float(kernel.profile(np.zeros(1))[0])


def assemble(kernel: Kernel) -> Formula:
    steps = kernel.program.steps if kernel.program else ()
    computed = [index for index, step in enumerate(steps) if step.operation != "constant"]
    lines, read_back = [], set()
    for latest, index in pairwise(computed):
        operation, operands, _ = steps[index]
        sources = [_LATEST if operand == latest else operand for operand in operands]
        read_back.update(sources)
        lines.append([_OPERATIONS.index(operation), sources[0], sources[-1], latest])
    for line in lines:
        line[-1] = line[-1] if line[-1] in read_back else _LATEST
    registers = aligned_empty((len(steps) + 2, LANES), np.float64)
    registers[: len(steps)].T[:] = [step.value for step in steps]
    code = np.array(lines, dtype=np.intp).reshape(-1, 4)
    return Formula(BASES.index(kernel.family.base), code, registers, offset_of(kernel))


def as_panels(X: NDArray[np.float64], dtype: type) -> NDArray[Any]:
    """Return ``X`` in the shape (panels, features, LANES), padded with copies of its last row."""
    n_panels = -(-len(X) // LANES)
    rows = X[np.minimum(np.arange(n_panels * LANES), len(X) - 1)]
    panels = aligned_empty((n_panels, X.shape[1], LANES), dtype)
    panels[:] = rows.reshape(n_panels, LANES, -1).transpose(0, 2, 1)
    return panels


@inlined
def _add_feature(base: int, total: Any, column: Any, value: float) -> Any:
    if base == _DOT:
        return total + column * value
    difference = column - value
    return total + (absolute(difference) if base == _MANHATTAN else difference * difference)


@inlined
def sum_features(base: int, point: NDArray[Any], panel: NDArray[Any]) -> Any:
    """Return the dot product, or the distance before any root, with each column of ``panel``."""
    total = load(panel, 0) * 0
    for f in range(len(point)):
        total = _add_feature(base, total, load(panel, f * LANES), point[f])
    return total


@helper
def sum_features_batch(
    base: int, points: NDArray[Any], panel: NDArray[Any], out: NDArray[Any]
) -> None:
    """Store ``sum_features`` of ``BATCH`` points, reading ``panel`` only once."""
    a = b = c = d = load(panel, 0) * 0
    for f in range(points.shape[1]):
        column = load(panel, f * LANES)
        a = _add_feature(base, a, column, points[0, f])
        b = _add_feature(base, b, column, points[1, f])
        c = _add_feature(base, c, column, points[2, f])
        d = _add_feature(base, d, column, points[3, f])
    store(out, 0, a)
    store(out, LANES, b)
    store(out, 2 * LANES, c)
    store(out, 3 * LANES, d)


@inlined
def apply_formula(formula: Formula, total: Any) -> Any:
    """Return the kernel's values from those of ``sum_features``."""
    code, registers = formula.code, formula.registers
    result = widen(sqrt(total) if formula.base == _EUCLIDEAN else total)
    for line in range(len(code)):
        operation, left, right, save_to = code[line, 0], code[line, 1], code[line, 2], code[line, 3]
        if save_to != _LATEST:
            store(registers, save_to * LANES, result)
        x = result if left == _LATEST else load(registers, left * LANES)
        if operation == _EXP:
            result = _exp(x)
            continue
        y = result if right == _LATEST else load(registers, right * LANES)
        if operation == _MULTIPLY:
            result = x * y
        elif operation == _ADD:
            result = x + y
        elif operation == _DIVIDE:
            result = x / y
        else:
            spare = len(registers) - 2
            store(registers, spare * LANES, x)
            store(registers, (spare + 1) * LANES, y)
            _apply_rare(operation, registers[spare], registers[spare + 1])
            result = load(registers, spare * LANES)
    return result


@helper
def _apply_rare(operation: int, x: NDArray[np.float64], y: NDArray[np.float64]) -> None:
    """Apply, in ``x`` and one number at a time, an operation that no built-in family uses."""
    for t in range(LANES):
        if operation == _SUBTRACT:
            x[t] -= y[t]
        elif operation == _SQRT:
            x[t] = np.sqrt(x[t])
        elif operation == _LOG:
            x[t] = np.log(x[t])
        elif operation == _TANH:
            x[t] = np.tanh(x[t])
        elif operation == _ABSOLUTE:
            x[t] = abs(x[t])
        elif operation == _POWER:
            x[t] **= y[t]
        else:
            x[t] = max(x[t], y[t]) if operation == _MAXIMUM else min(x[t], y[t])


@inlined
def _exp(x: Any) -> Any:
    """Return ``exp(x)`` to twelve digits. The C library's takes one number at a time."""
    # The lower limit keeps later products clear of denormal numbers, which are slow.
    x = minimum(709.0, maximum(-300.0, x))
    exponent = rint(x * (1 / _LN2))
    remainder = x - exponent * _LN2
    series = remainder * _EXP_SERIES[0] + _EXP_SERIES[1]
    for coefficient in _EXP_SERIES[2:]:
        series = series * remainder + coefficient
    return series * power_of_two(exponent)
