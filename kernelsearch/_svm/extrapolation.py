"""Long steps along the direction in which the solver has been drifting.

At large ``C``, and with kernels of low rank, SMO zigzags down a narrow valley. The change in
``beta`` over a few dozen steps points along it, and the change in the gradient gives the
curvature, so an exact line search needs no kernel values. Measuring each change from before the
previous long step keeps the directions nearly conjugate (the method of parallel tangents).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.dual import Active, Dual, set_beta, stop_ahead
from kernelsearch._svm.jit import helper, inlined

# Each long step magnifies the rounding errors of the one before. Past this, they start afresh.
_MOST_MAGNIFICATION = 1000.0


class Anchor(NamedTuple):
    """An earlier state of the compact problem. ``moved`` is scratch space."""

    beta: NDArray[np.float64]
    gradient: NDArray[np.float32]
    magnification: NDArray[np.float64]
    moved: NDArray[np.uint32]


@helper
def drop_anchor(anchor: Anchor, active: Active, size: int) -> None:
    for t in range(size):
        anchor.beta[t], anchor.gradient[t] = active.beta[t], active.gradient[t]
    anchor.magnification[0] = 1.0


@helper
def extrapolate(anchor: Anchor, dual: Dual, active: Active, size: int) -> None:
    """Go to the best feasible point on the line from ``anchor`` through the present one."""
    n_moved = 0
    for t in range(size):
        anchor.moved[n_moved] = t
        n_moved += active.beta[t] != anchor.beta[t]

    slope, curvature, room = 0.0, 0.0, _MOST_MAGNIFICATION / anchor.magnification[0]
    for t in anchor.moved[:n_moved]:
        change, bound = _heading(anchor, dual, active, t)
        slope += change * (active.gradient[t] + active.origin[t])
        slope += abs(change) * (dual.epsilon if change * active.beta[t] < 0 else -dual.epsilon)
        curvature += change * (anchor.gradient[t] - active.gradient[t])
        room = min(room, (bound - active.beta[t]) / change)
    step = min(room, slope / curvature) if slope > 0 and curvature > 0 else 0.0

    for t in range(size):
        gradient = active.gradient[t]
        active.gradient[t] += np.float32(step) * (gradient - anchor.gradient[t])
        anchor.gradient[t] = gradient
    for t in anchor.moved[:n_moved]:
        change, bound = _heading(anchor, dual, active, t)
        beta = anchor.beta[t] = active.beta[t]
        set_beta(
            dual, active, t, bound if step >= (bound - beta) / change else beta + step * change
        )
    anchor.magnification[0] = 1 + step * anchor.magnification[0]
    if step == room:  # A bound would block the next long step too.
        drop_anchor(anchor, active, size)


@inlined
def _heading(anchor: Anchor, dual: Dual, active: Active, t: int) -> tuple[float, float]:
    """Return how far row ``t`` has moved, and the bound that lies ahead of it."""
    change = active.beta[t] - anchor.beta[t]
    return change, stop_ahead(dual, active, t, change)
