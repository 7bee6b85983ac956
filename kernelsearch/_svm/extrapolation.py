"""Long steps along the direction in which the solver has been drifting.

At large ``C``, and with kernels of low rank, SMO zigzags down a narrow valley. The change in
``beta`` over a few dozen steps points along it, and the change in the gradient gives the
curvature, so an exact line search needs no kernel values. Measuring each change from before the
previous long step keeps the directions nearly conjugate (the method of parallel tangents).
Beside these steps, over-relaxing the short ones saves next to nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.dual import Active, Dual, set_beta, stop_ahead
from kernelsearch._svm.jit import helper, padded
from kernelsearch._svm.lanes import lane_count, load, smaller, store
from kernelsearch._svm.views import copy

# Each long step magnifies the rounding errors of the one before. Past this, they start afresh.
_MOST_MAGNIFICATION = 1000.0


class Anchor(NamedTuple):
    """An earlier state of the compact problem. ``moved`` and ``stops`` are scratch space."""

    beta: NDArray[np.float64]
    gradient: NDArray[Any]
    magnification: NDArray[np.float64]
    moved: NDArray[np.intp]
    stops: NDArray[np.float64]


@helper
def drop_anchor(anchor: Anchor, active: Active, size: int) -> None:
    copy(active.beta, anchor.beta[:size])
    copy(active.gradient, anchor.gradient[: padded(size)])
    anchor.magnification[0] = 1.0


@helper
def extrapolate(anchor: Anchor, dual: Dual, active: Active, size: int) -> None:
    """Go to the best feasible point on the line from ``anchor`` through the present one."""
    n_moved = 0
    for t in range(size):
        anchor.moved[n_moved] = t
        n_moved += active.beta[t] != anchor.beta[t]

    slope, curvature, room = 0.0, 0.0, _MOST_MAGNIFICATION / anchor.magnification[0]
    for index in range(n_moved):
        t = anchor.moved[index]
        beta, gradient = active.beta[t], active.gradient[t]
        change = beta - anchor.beta[t]
        anchor.stops[index] = stop_ahead(dual, active, t, change)
        slope += change * (gradient + active.origin[t])
        slope += abs(change) * (dual.epsilon if change * beta < 0 else -dual.epsilon)
        curvature += change * (anchor.gradient[t] - gradient)
        room = smaller(room, (anchor.stops[index] - beta) / change)
    step = smaller(room, slope / curvature) if slope > 0 and curvature > 0 else 0.0

    for start in range(0, size, lane_count(active.gradient)):
        gradients = load(active.gradient, start)
        store(active.gradient, start, gradients + (gradients - load(anchor.gradient, start)) * step)
        store(anchor.gradient, start, gradients)
    for index in range(n_moved):
        t, stop = anchor.moved[index], anchor.stops[index]
        beta = active.beta[t]
        change, anchor.beta[t] = beta - anchor.beta[t], beta
        set_beta(dual, active, t, stop if step >= (stop - beta) / change else beta + step * change)
    anchor.magnification[0] = 1 + step * anchor.magnification[0]
    if step == room:  # A bound would block the next long step too.
        drop_anchor(anchor, active, size)
