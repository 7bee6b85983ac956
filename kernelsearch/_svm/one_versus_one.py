"""Compiled training and decision values for every pair of classes.

Rows are sorted by class, and ``starts[c]`` is the first row of class ``c``. Pairs come in the
order (0, 1), (0, 2) ... (1, 2) ..., and a positive decision favours the first of the two. As in
LIBSVM, a row has one coefficient for each class but its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.dual import Active, Dual
from kernelsearch._svm.extrapolation import Anchor
from kernelsearch._svm.formula import CHUNK, Formula
from kernelsearch._svm.jit import compiled
from kernelsearch._svm.kernel_values import run_block
from kernelsearch._svm.lanes import DOUBLE_LANES, load, store
from kernelsearch._svm.row_cache import KernelRows, load_pair
from kernelsearch._svm.smo import CAPPED, CONVERGED, solve_pair


@compiled
def train_pairs(
    rows: KernelRows,
    dual: Dual,
    active: Active,
    anchor: Anchor,
    starts: NDArray[np.intp],
    costs: NDArray[np.float64],
    diagonal: NDArray[np.float64],
    tol: float,
    rounding: float,
    max_steps: int,
    cancelled: NDArray[np.bool_],
    coefficients: NDArray[np.float64],
    margins: NDArray[np.float64],
    intercepts: NDArray[np.float64],
    n_steps: NDArray[np.intp],
) -> int:
    """Fill the last four arrays, and return the worst status.

    ``margins`` is laid out like ``coefficients``, and holds decisions in favour of a row's class.
    """
    worst, pair = CONVERGED, 0
    for first in range(len(costs)):
        for second in range(first + 1, len(costs)):
            n_first = starts[first + 1] - starts[first]
            n = n_first + starts[second + 1] - starts[second]
            for t in range(n):
                is_first = t < n_first
                row = starts[first] + t if is_first else starts[second] + t - n_first
                rows.members[t] = row
                dual.beta[t] = 0.0
                dual.gradient[t] = 1.0 if is_first else -1.0
                dual.lower[t] = 0.0 if is_first else -costs[second]
                dual.upper[t] = costs[first] if is_first else 0.0
                dual.diagonal[t] = diagonal[row]
            load_pair(rows, n_first, n)
            status, n_steps[pair], intercept = solve_pair(
                rows, dual, active, anchor, n, tol, rounding, max_steps, cancelled
            )
            if status > CAPPED:
                return status
            for t in range(n):
                row, sign = rows.members[t], 1.0 if t < n_first else -1.0
                column = second - 1 if t < n_first else first
                coefficients[row, column] = dual.beta[t]
                margins[row, column] = 1.0 - sign * (dual.gradient[t] - intercept)
            intercepts[pair] = intercept
            worst = max(worst, status)
            pair += 1
    return worst


class Terms(NamedTuple):
    """The coefficients that are not zero, in the order of their support vectors."""

    vectors: NDArray[np.intp]
    pairs: NDArray[np.intp]
    weights: NDArray[np.float64]


@compiled
def add_decisions(
    formula: Formula,
    support_vectors: NDArray[np.float64],
    terms: Terms,
    panels: NDArray[np.float64],
    decisions: NDArray[np.float64],
) -> None:
    """Add each pair's kernel expansion to ``decisions``, of shape (panels, pairs, lanes)."""
    vectors, pairs, weights = terms
    n_points, values = CHUNK // DOUBLE_LANES, formula.doubles[-1]
    for index in range(len(panels)):
        out, term = decisions[index], np.uintp(0)
        for start in range(0, len(support_vectors), n_points):
            run_block(formula, support_vectors[start : start + n_points], panels[index])
            while term < len(vectors) and vectors[term] < start + n_points:
                source = (vectors[term] - start) * DOUBLE_LANES
                at = pairs[term] * DOUBLE_LANES
                store(out, at, load(out, at) + load(values, source) * weights[term])
                term += np.uintp(1)
