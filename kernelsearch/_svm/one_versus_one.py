"""Compiled training of every pair of classes.

Pairs come in the order (0, 1), (0, 2) ... (1, 2) ..., and a positive decision favours the first
of the two. As in LIBSVM, a row has one coefficient for each class but its own. A regression is
one pair whose second class is empty.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.dual import Active, Dual
from kernelsearch._svm.extrapolation import Anchor
from kernelsearch._svm.jit import compiled
from kernelsearch._svm.lanes import larger
from kernelsearch._svm.row_cache import KernelRows, load_pair
from kernelsearch._svm.smo import CAPPED, CONVERGED, Stopping, solve_pair
from kernelsearch._svm.views import views


class Problem(NamedTuple):
    """Rows sorted by class, of which ``starts[c]`` is the first in class ``c``.

    A row aims at a decision of ``targets`` in favour of its class. Its coefficient is at most
    ``bounds`` in size, and has its class's sign unless this is a regression.
    """

    starts: NDArray[np.intp]
    targets: NDArray[np.float64]
    bounds: NDArray[np.float64]
    diagonal: NDArray[np.float64]
    is_regression: bool


class Solution(NamedTuple):
    """``margins`` is laid out like ``coefficients``: decisions in favour of a row's class."""

    coefficients: NDArray[np.float64]
    margins: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    n_steps: NDArray[np.intp]


@compiled
def train_pairs(
    rows: KernelRows,
    dual: Dual,
    active: Active,
    anchor: Anchor,
    problem: Problem,
    stopping: Stopping,
    solution: Solution,
) -> int:
    """Fill ``solution``, and return the worst status."""
    rows, dual, active, anchor = views((rows, dual, active, anchor))
    problem, stopping, solution = views((problem, stopping, solution))
    starts, targets, bounds, diagonal, is_regression = problem
    worst, pair = CONVERGED, 0
    for first in range(len(starts) - 1):
        for second in range(first + 1, len(starts) - 1):
            n_first = starts[first + 1] - starts[first]
            n = n_first + starts[second + 1] - starts[second]
            for t in range(n):
                is_first = t < n_first
                row = starts[first] + t if is_first else starts[second] + t - n_first
                rows.members[t] = row
                dual.beta[t] = 0.0
                dual.gradient[t] = targets[row] if is_first else -targets[row]
                dual.lower[t] = 0.0 if is_first and not is_regression else -bounds[row]
                dual.upper[t] = bounds[row] if is_first else 0.0
                dual.diagonal[t] = diagonal[row]
            load_pair(rows, n_first, n, n_first if second > first + 1 else 0)
            status, n_steps, intercept = solve_pair(rows, dual, active, anchor, n, stopping)
            if status > CAPPED:
                return status
            for t in range(n):
                member, sign = rows.members[t], 1.0 if t < n_first else -1.0
                column = second - 1 if t < n_first else first
                # The ridge is part of the gradient, but of no decision.
                shortfall = dual.gradient[t] - intercept + rows.ridge[member] * dual.beta[t]
                solution.coefficients[member][column] = dual.beta[t]
                solution.margins[member][column] = targets[member] - sign * shortfall
            solution.intercepts[pair], solution.n_steps[pair] = intercept, n_steps
            worst = larger(worst, status)
            pair += 1
    return worst
