"""The entries to the solvers."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import unknown_name
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.fast import fit_fast
from kernelsearch._svm.loss import Loss
from kernelsearch._svm.problem import Fit, Limits, TrainingSet
from kernelsearch._svm.ridge import solve_ridge

__all__ = ["SOLVERS", "solve", "solve_ridge", "solve_svr"]

SOLVERS = ("fast", "sklearn")


def solve(
    train: TrainingSet,
    kernel: Kernel,
    costs: NDArray[np.float64],
    solver: str,
    limits: Limits,
    *,
    squared: bool = False,
) -> Fit:
    """Train a classifier. A row's ``C`` is its weight times ``costs[c]``, for its class ``c``.

    Each pair minimises ``‖w‖² / 2 + Σ Cᵢ ξᵢ``, where ``ξᵢ`` is how far a row falls short of the
    margin. With ``squared`` the sum is ``Σ Cᵢ ξᵢ²``: that is a hard margin on a kernel matrix
    with ``1 / (2 Cᵢ)`` added to its diagonal. A class whose rows all cost 0 is never predicted.
    """
    row_costs = train.row_costs(costs)
    loss = Loss.squared_hinge(row_costs) if squared else Loss(row_costs)
    return _find_solver(solver)(train, kernel, loss, limits)


def solve_svr(
    train: TrainingSet, kernel: Kernel, C: float, epsilon: float, solver: str, limits: Limits
) -> Fit:
    """Train a regression that minimises ``‖w‖² / 2 + Σ Cᵢ max(|yᵢ − f(xᵢ)| − epsilon, 0)``."""
    loss = Loss(train.row_costs(np.array([C])), epsilon=float(epsilon))
    return _find_solver(solver)(train, kernel, loss, limits)


def _find_solver(name: str) -> Callable[[TrainingSet, Kernel, Loss, Limits], Fit]:
    if name == "fast":
        return fit_fast
    if name == "sklearn":
        from kernelsearch._svm.reference import fit_sklearn

        return fit_sklearn
    raise unknown_name("solver", name, SOLVERS)
