"""Sequential minimal optimisation for one pair of classes.

A step raises ``beta[i]`` and lowers ``beta[j]``, chosen by the second-order rule of Fan, Chen
and Lin (JMLR 6, 2005).

The work goes in rounds. Each copies the rows that may still move into a compact problem, steps
through it in the precision of the kernel values, and then brings the whole gradient up to date in
double precision. Only that gradient decides convergence, so neither shrinking nor drift can end a
fit. A first round whose drift is far below the tolerance keeps its own gradient.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.dual import Active, Dual, set_beta, shrink, stop_ahead, survey
from kernelsearch._svm.extrapolation import Anchor, drop_anchor, extrapolate
from kernelsearch._svm.jit import helper, inlined, padded
from kernelsearch._svm.lanes import lane_count, larger, load, load_for, smaller, store, zeros
from kernelsearch._svm.ranking import highest, keep_best, position_of, rough_inverse_root
from kernelsearch._svm.row_cache import KernelRows, claim, load_row, stored

CONVERGED, CAPPED, OVERFLOWED, CANCELLED = range(4)

_LEAST_CURVATURE = 1e-12
# A round's steps for each row of the pair. The first round is short, as it cannot shrink. The time
# is flat over a wide range of both.
_FIRST_ROUND, _LATER_ROUNDS = 1, 2
_EXTRA_STEPS = 100
_STEPS_BETWEEN_EXTRAPOLATIONS = 30


class Stopping(NamedTuple):
    """``rounding`` is the error that one step may add to the compact problem's gradient."""

    tol: float
    rounding: float
    max_steps: int
    cancelled: NDArray[np.bool_]


@inlined
def solve_pair(
    rows: KernelRows, dual: Dual, active: Active, anchor: Anchor, n: int, stopping: Stopping
) -> tuple[int, int, float]:
    """Solve ``dual`` in place, and return the status, the number of steps and the intercept."""
    tol, rounding, max_steps, cancelled = stopping
    n_steps = 0
    while True:
        top, bottom, intercept = survey(dual, n)
        if not abs(intercept) < np.inf:
            return OVERFLOWED, n_steps, 0.0
        if top - bottom < tol:
            return CONVERGED, n_steps, intercept
        if n_steps >= max_steps:
            return CAPPED, n_steps, intercept
        size = shrink(dual, active, n, top, bottom, intercept)
        is_first = n_steps == 0
        length = (_FIRST_ROUND if is_first else _LATER_ROUNDS) * n + _EXTRA_STEPS
        budget = smaller(length, max_steps - n_steps)
        # Most fits end in the first round, and their time goes to kernel rows, not to steps. So
        # extrapolating there would not repay its cost.
        interval = budget if is_first else _STEPS_BETWEEN_EXTRAPOLATIONS
        n_steps += _take_steps(
            rows, dual, active, anchor, n, size, 0.9 * tol, budget, interval, cancelled
        )
        if is_first and size == n and rounding * math.sqrt(n_steps) < tol / 10:
            _keep_gradient(dual, active, n, intercept)
        else:
            _write_back(rows, dual, active, size, cancelled)
        if cancelled[0]:
            return CANCELLED, n_steps, intercept


@helper
def _take_steps(
    rows: KernelRows,
    dual: Dual,
    active: Active,
    anchor: Anchor,
    n: int,
    size: int,
    tol: float,
    budget: int,
    interval: int,
    cancelled: NDArray[np.bool_],
) -> int:
    """Step through the compact problem, and return the number of steps, which is at least 1."""
    index_mask = 1  # The bits that a position takes.
    while index_mask < padded(size):
        index_mask = 2 * index_mask + 1
    gradient = active.gradient
    cache = rows.cache if size == n else active.cache
    drop_anchor(anchor, active, size)
    i, due = _steepest(active, size), interval
    for step_count in range(1, budget + 1):
        if cache.slot_of[i] < 0:
            _load_active_row(rows, active, n, size, i, i)
        K_i = stored(cache, i)
        j, gap = _pick_j(active, K_i, i, index_mask)
        if gap <= 0 or (gap < tol and step_count > 1) or cancelled[0]:
            return step_count
        if cache.slot_of[j] < 0:
            _load_active_row(rows, active, n, size, j, i)
        K_j = stored(cache, j)

        curvature = larger(np.float64(K_i[i]) + K_j[j] - 2.0 * K_i[j], _LEAST_CURVATURE)
        upper, lower = stop_ahead(dual, active, i, 1.0), stop_ahead(dual, active, j, -1.0)
        room_i, room_j = upper - active.beta[i], active.beta[j] - lower
        slope = (gradient[i] + active.rise_bonus[i]) - (gradient[j] - active.fall_bonus[j])
        step = smaller(slope / curvature, smaller(room_i, room_j))
        # Bounds are assigned, because rounding could leave a sum just short of one.
        set_beta(dual, active, i, upper if step == room_i else active.beta[i] + step)
        set_beta(dual, active, j, lower if step == room_j else active.beta[j] - step)
        # Ranking needs a positive best merit, so slopes are measured from a floor just under that
        # of row j, which has fallen and so can rise again.
        floor = gradient[j] - step * (K_i[j] - K_j[j]) + active.rise_bonus[j] - tol / 4
        i = _update_and_pick_i(active, K_i, K_j, step, floor, index_mask)
        if step_count == due:
            extrapolate(anchor, dual, active, size)
            i, due = _steepest(active, size), due + interval
    return budget


@helper
def _steepest(active: Active, size: int) -> int:
    best, i = -np.inf, 0
    for t in range(size):
        if active.gradient[t] + active.rise_bonus[t] > best:
            best, i = active.gradient[t] + active.rise_bonus[t], t
    return i


@inlined
def _load_active_row(
    rows: KernelRows, active: Active, n: int, size: int, t: int, keep: int
) -> None:
    row = np.intp(active.members[t])
    if rows.cache.slot_of[row] < 0:
        load_row(rows, row, np.intp(active.members[keep]))
    if size < n:
        claim(active.cache, t, keep)
        _gather(stored(rows.cache, row), active.members, stored(active.cache, t))


@helper
def _gather(values: NDArray[Any], at: NDArray[np.uint32], out: NDArray[Any]) -> None:
    for t in range(len(out)):
        out[t] = values[at[t]]


@inlined
def _update_and_pick_i(
    active: Active, K_i: NDArray[Any], K_j: NDArray[Any], step: float, floor: float, index_mask: int
) -> int:
    """Apply a step to the gradient, and return the steepest row that can rise."""
    best = zeros(K_i)
    for t in range(0, len(K_i), lane_count(K_i)):
        gradients = load(active.gradient, t) - (load(K_i, t) - load(K_j, t)) * step
        store(active.gradient, t, gradients)
        best = keep_best(best, gradients - floor + load(active.rise_bonus, t), t, index_mask)
    return position_of(best, index_mask)


@inlined
def _pick_j(active: Active, K_i: NDArray[Any], i: int, index_mask: int) -> tuple[int, float]:
    """Return the partner of ``i`` that gains most, and the largest violation with ``i``."""
    slope_i, half_diagonal_i = active.gradient[i] + active.rise_bonus[i], active.half_diagonal[i]
    best = widest = zeros(K_i)
    for t in range(0, len(K_i), lane_count(K_i)):
        slopes = load(active.fall_bonus, t) - load(active.gradient, t) + slope_i
        curvatures = load(active.half_diagonal, t) + half_diagonal_i - load(K_i, t)
        # The gain is the square of this.
        merits = slopes * rough_inverse_root(larger(curvatures, _LEAST_CURVATURE))
        best, widest = keep_best(best, merits, t, index_mask), larger(widest, slopes)
    return position_of(best, index_mask), highest(widest)


@helper
def _keep_gradient(dual: Dual, active: Active, n: int, centre: float) -> None:
    for t in range(n):
        dual.beta[t] = active.beta[t]
        dual.gradient[t] = active.gradient[t] + active.origin[t] + centre


@inlined
def _write_back(
    rows: KernelRows, dual: Dual, active: Active, size: int, cancelled: NDArray[np.bool_]
) -> None:
    gradient = dual.gradient
    for t in range(size):
        row = np.intp(active.members[t])
        change = active.beta[t] - dual.beta[row]
        if change != 0 and not cancelled[0]:
            dual.beta[row] = active.beta[t]
            if rows.cache.slot_of[row] < 0:
                load_row(rows, row, row)
            K = stored(rows.cache, row)
            for u in range(0, len(K), lane_count(gradient)):
                store(gradient, u, load(gradient, u) - load_for(gradient, K, u) * change)
