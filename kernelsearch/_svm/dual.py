"""The dual problem of one pair of classes, and the compact part of it that may still move.

It is in signed form, with ``beta = y * alpha``::

    maximise  y @ beta - beta @ K @ beta / 2    with  sum(beta) == 0,  lower <= beta <= upper

and its gradient is ``y - K @ beta``.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.jit import helper, inlined, padded
from kernelsearch._svm.row_cache import RowCache, clear

# Added to a row's merit to rule it out, so that the passes need no branches.
_EXCLUDED = np.float32(-1e30)
_ZERO = np.float32(0)


class Dual(NamedTuple):
    """The state of a pair's problem. The arrays may be longer than the pair."""

    beta: NDArray[np.float64]
    gradient: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    diagonal: NDArray[np.float64]


class Active(NamedTuple):
    """The compact problem of one round, over the ``members`` of the pair."""

    members: NDArray[np.uint32]
    beta: NDArray[np.float64]
    gradient: NDArray[np.float32]
    half_diagonal: NDArray[np.float32]
    cannot_rise: NDArray[np.float32]
    cannot_fall: NDArray[np.float32]
    cache: RowCache


@helper
def extreme_gradients(dual: Dual, n: int) -> tuple[float, float]:
    """Return the highest gradient that can rise and the lowest that can fall.

    At the optimum the first is no greater than the second.
    """
    top, bottom = -np.inf, np.inf
    for t in range(n):
        gradient = dual.gradient[t]
        if not np.isfinite(gradient):
            return np.nan, np.nan
        top = max(top, gradient if dual.beta[t] < dual.upper[t] else -np.inf)
        bottom = min(bottom, gradient if dual.beta[t] > dual.lower[t] else np.inf)
    return top, bottom


@helper
def intercept_of(dual: Dual, n: int, top: float, bottom: float) -> float:
    total, n_free = 0.0, 0
    for t in range(n):
        if dual.lower[t] < dual.beta[t] < dual.upper[t]:
            total += dual.gradient[t]
            n_free += 1
    return total / n_free if n_free else (top + bottom) / 2


@helper
def shrink(dual: Dual, active: Active, n: int, top: float, bottom: float, centre: float) -> int:
    """Fill ``active`` with the rows that are in some violating pair, and return their number."""
    size = 0
    for t in range(n):
        active.members[size] = t
        size += ((dual.beta[t] < dual.upper[t]) & (dual.gradient[t] >= bottom)) | (
            (dual.beta[t] > dual.lower[t]) & (dual.gradient[t] <= top)
        )
    if 2 * size > n:  # Too few would go to pay for gathering the kernel rows.
        size = n
        for t in range(n):
            active.members[t] = t
    for t in range(size):
        row = active.members[t]
        # Centred gradients are small, and keep more digits in single precision.
        active.gradient[t] = dual.gradient[row] - centre
        active.half_diagonal[t] = dual.diagonal[row] / 2
        set_beta(dual, active, t, dual.beta[row])
    for t in range(size, padded(size)):
        active.members[t] = 0
        active.gradient[t] = active.half_diagonal[t] = 0
        active.cannot_rise[t] = active.cannot_fall[t] = _EXCLUDED
    clear(active.cache, size)
    return size


@inlined
def set_beta(dual: Dual, active: Active, t: int, beta: float) -> None:
    row = active.members[t]
    active.beta[t] = beta
    active.cannot_rise[t] = _ZERO if beta < dual.upper[row] else _EXCLUDED
    active.cannot_fall[t] = _ZERO if beta > dual.lower[row] else _EXCLUDED
