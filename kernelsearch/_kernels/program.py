"""A kernel's formula as a list of arithmetic steps.

Calling a NumPy formula on a symbol records what it does. That one record is what the compiled
solver runs, what a model file stores and what becomes ONNX operators, so none of them needs the
formula's code or knows a kernel by name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

UNARY = ("exp", "sqrt", "log", "tanh", "absolute")
BINARY = ("add", "subtract", "multiply", "divide", "power", "maximum", "minimum")
_LONGEST_PRODUCT = 16


class Step(NamedTuple):
    """``input``, a ``constant`` value, or a NumPy function of earlier steps, given by index."""

    operation: str
    operands: tuple[int, ...] = ()
    value: float = 0.0


@dataclass(frozen=True)
class Program:
    """A formula of one variable: the first step is its input, and the last its result."""

    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        arity = {"constant": 0} | dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2)
        if not self.steps or self.steps[0] != Step("input"):
            raise ValueError("a kernel formula must start with its input")
        for position, (operation, operands, _) in enumerate(self.steps[1:], start=1):
            is_ordered = all(0 <= operand < position for operand in operands)
            if arity.get(operation) != len(operands) or not is_ordered:
                raise ValueError(f"step {position} of the kernel formula is not valid")

    def __call__(self, values: Any) -> Any:
        results = [values]
        for operation, operands, value in self.steps[1:]:
            if operation == "constant":
                results.append(value)
            else:
                results.append(getattr(np, operation)(*(results[index] for index in operands)))
        return results[-1]


IDENTITY = Program((Step("input"),))


def trace(formula: Callable[[Any], Any]) -> Program | None:
    """Return the steps of ``formula``, or None if it uses more than elementwise arithmetic."""
    steps = [Step("input")]
    try:
        result = formula(_Symbol(steps, 0))
    except Exception:  # A user's formula may reject the symbol in any way.
        return None
    return Program(tuple(steps[: result.index + 1])) if isinstance(result, _Symbol) else None


class _Symbol(NDArrayOperatorsMixin):
    """Stands for the result of one step, and records each ufunc that is applied to it."""

    def __init__(self, steps: list[Step], index: int) -> None:
        self.steps = steps
        self.index = index

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("a symbol has no values")

    def __bool__(self) -> bool:
        raise TypeError("a symbol cannot choose a branch")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        match ufunc.__name__, inputs:
            case "negative", (x,):
                return -1.0 * x
            case "square", (x,):
                return x * x
            case "power", (x, Real() as exponent) if exponent in range(1, _LONGEST_PRODUCT + 1):
                # Products vectorise; a general power does not.
                half, is_odd = divmod(int(float(exponent)), 2)
                if not half:
                    return x
                return x * np.square(x**half) if is_odd else np.square(x**half)
            case name, _ if name in UNARY + BINARY:
                return self._record(Step(name, tuple(self._index_of(x) for x in inputs)))
        return NotImplemented

    def _index_of(self, operand: Any) -> int:
        if isinstance(operand, _Symbol):
            return operand.index
        return self._record(Step("constant", value=float(operand))).index

    def _record(self, step: Step) -> "_Symbol":
        self.steps.append(step)
        return _Symbol(self.steps, len(self.steps) - 1)
