"""The one entry to both solvers."""

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import unknown_name
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.fast import fit_fast
from kernelsearch._svm.problem import Fit, Limits, TrainingSet

SOLVERS = ("fast", "sklearn")


def solve(
    train: TrainingSet, kernel: Kernel, costs: NDArray[np.float64], solver: str, limits: Limits
) -> Fit:
    """Train with ``costs[c]`` as the ``C`` of class ``c``."""
    if solver == "fast":
        return fit_fast(train, kernel, costs, limits)
    if solver == "sklearn":
        from kernelsearch._svm.reference import fit_sklearn

        return fit_sklearn(train, kernel, costs, limits)
    raise unknown_name("solver", solver, SOLVERS)
