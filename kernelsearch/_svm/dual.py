"""The dual problem of one pair of classes, and the compact part of it that may still move.

It is in signed form, with ``beta = y * alpha``::

    maximise  y @ beta - epsilon * sum(abs(beta)) - beta @ K @ beta / 2
    with      sum(beta) == 0,  lower <= beta <= upper

A classifier has ``y = ±1`` and ``epsilon = 0``. ``gradient`` is ``y - K @ beta``, and leaves out
the term in ``epsilon``: that is a bonus for moving towards 0, and a charge for moving away. A step
stops at 0, where the one turns into the other. So a regression needs one variable for each row,
where LIBSVM has two.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.jit import helper, padded
from kernelsearch._svm.row_cache import RowCache, clear

# Added to a row's slope to rule it out, so that the passes need no branches.
_EXCLUDED = -np.inf


class Dual(NamedTuple):
    """The state of a pair's problem. The arrays may be longer than the pair."""

    beta: NDArray[np.float64]
    gradient: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    diagonal: NDArray[np.float64]
    epsilon: float


class Active(NamedTuple):
    """The compact problem of one round, over the ``members`` of the pair.

    A row gains ``gradient + rise_bonus`` by rising, and ``fall_bonus - gradient`` by falling.
    ``gradient`` has the intercept and the row's ``origin``, which is ``±epsilon``, taken off. So
    it is small in the rows that matter, and keeps its digits in single precision.
    """

    members: NDArray[np.uint32]
    beta: NDArray[np.float64]
    origin: NDArray[np.float64]
    gradient: NDArray[Any]
    half_diagonal: NDArray[Any]
    rise_bonus: NDArray[Any]
    fall_bonus: NDArray[Any]
    cache: RowCache


@helper
def _slopes(dual: Dual, t: int) -> tuple[float, float]:
    """Return the objective's slope just above and just below ``beta[t]``; a bound's is infinite."""
    beta, gradient, epsilon = dual.beta[t], dual.gradient[t], dual.epsilon
    above = gradient + epsilon if beta < 0 else gradient - epsilon
    below = gradient - epsilon if beta > 0 else gradient + epsilon
    return above if beta < dual.upper[t] else -np.inf, below if beta > dual.lower[t] else np.inf


@helper
def survey(dual: Dual, n: int) -> tuple[float, float, float]:
    """Return the highest slope that can rise, the lowest that can fall, and the intercept.

    At the optimum the first is no greater than the second. After an overflow, all are NaN.
    """
    top, bottom, total, n_free = -np.inf, np.inf, 0.0, 0
    for t in range(n):
        if not abs(dual.gradient[t]) < np.inf:
            return np.nan, np.nan, np.nan
        above, below = _slopes(dual, t)
        top = above if above > top else top
        bottom = below if below < bottom else bottom
        total += above if above == below else 0.0
        n_free += above == below
    if n_free:
        return top, bottom, total / n_free
    # If a class has no weight, no row can rise or none can fall. The other class then always wins.
    if top == -np.inf:
        return top, bottom, bottom if bottom < np.inf else 0.0
    return top, bottom, (top + bottom) / 2 if bottom < np.inf else top


@helper
def shrink(dual: Dual, active: Active, n: int, top: float, bottom: float, centre: float) -> int:
    """Fill ``active`` with the rows that are in some violating pair, and return their number."""
    size = 0
    for t in range(n):
        above, below = _slopes(dual, t)
        active.members[size] = t
        size += (above >= bottom) | (below <= top)
    if 2 * size > n:  # Gathering shorter kernel rows pays only if most rows drop out.
        size = n
        for t in range(n):
            active.members[t] = t
    for t in range(size):
        row = active.members[t]
        gradient, beta = dual.gradient[row] - centre, dual.beta[row]
        is_above = beta > 0 or (beta == 0 and gradient > 0)
        active.origin[t] = dual.epsilon if is_above else -dual.epsilon
        active.gradient[t] = gradient - active.origin[t]
        active.half_diagonal[t] = dual.diagonal[row] / 2
        set_beta(dual, active, t, beta)
    for t in range(size, padded(size)):
        active.members[t] = 0
        active.gradient[t] = active.half_diagonal[t] = 0
        active.rise_bonus[t] = active.fall_bonus[t] = _EXCLUDED
    clear(active.cache, size)
    return size


@helper
def set_beta(dual: Dual, active: Active, t: int, beta: float) -> None:
    row, epsilon = active.members[t], dual.epsilon
    rise, fall = epsilon if beta < 0 else -epsilon, epsilon if beta > 0 else -epsilon
    active.beta[t] = beta
    active.rise_bonus[t] = rise + active.origin[t] if beta < dual.upper[row] else _EXCLUDED
    active.fall_bonus[t] = fall - active.origin[t] if beta > dual.lower[row] else _EXCLUDED


@helper
def stop_ahead(dual: Dual, active: Active, t: int, direction: float) -> float:
    """Return where ``beta[t]`` has to stop if it moves in ``direction``: at 0, or at its bound."""
    row = active.members[t]
    if direction > 0:
        return 0.0 if active.beta[t] < 0 else dual.upper[row]
    return 0.0 if active.beta[t] > 0 else dual.lower[row]
