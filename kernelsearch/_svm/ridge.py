"""Kernel ridge regression, by a Cholesky factorisation of the whole kernel matrix."""

import ctypes
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.base_matrix import (
    BLOCK,
    base_panels,
    is_external,
    is_worth_keeping,
    matrix_side,
)
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.kernel_values import Vectors, as_panels, fill_values, with_norms
from kernelsearch._svm.lanes import DOUBLE_LANES
from kernelsearch._svm.problem import Fit, KernelOverflowError, Limits, TrainingSet

_DOUBLE_BYTES = 8
# Stands for a cost of 0. Such a row moves no other, and still gets its fitted value.
_LEAST_COST = 1e-100
# SciPy's own wrapper holds the GIL, and ctypes lets go of it.
_DPOSV: Any = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dposv")
)


def ridge_bytes(n_rows: int) -> int:
    """Return the memory that a fit on ``n_rows`` needs."""
    return n_rows * matrix_side(n_rows) * _DOUBLE_BYTES


def solve_ridge(train: TrainingSet, kernel: Kernel, C: float, limits: Limits) -> Fit:
    """Minimise ``‖w‖² + Σ Cᵢ (yᵢ − f(xᵢ))²``, as ``KernelRidge(alpha=1 / C)``: no intercept.

    The fit has not converged if ``K + diag(1 / Cᵢ)`` is not positive definite.
    """
    assert train.values is not None
    n_rows, costs = len(train.y), train.row_costs(np.array([C]))
    limits.require(ridge_bytes(n_rows), "Kernel ridge", "use the learner svr")
    (memory,) = limits.borrow(np.float64, n_rows * matrix_side(n_rows))
    gram = memory.reshape(n_rows, -1)
    _fill_upper_half(gram, train, kernel, limits)
    ridge = 1 / np.maximum(costs, _LEAST_COST)
    gram[np.diag_indices(n_rows)] += ridge
    beta = train.values.copy()
    is_definite = _solve_in_place(gram, beta)
    if not (np.isfinite(gram.diagonal()).all() and np.isfinite(beta).all()):
        raise KernelOverflowError
    if is_definite:
        fitted = train.values - ridge * beta
    else:
        beta = fitted = np.zeros(n_rows)
    support = np.flatnonzero(costs)
    coefficients, n_iter = beta[support, None], np.ones(1, np.intp)
    return Fit(
        kernel, train, support, coefficients, np.zeros(1), n_iter, is_definite, fitted[:, None]
    )


def _fill_upper_half(
    gram: NDArray[np.float64], train: TrainingSet, kernel: Kernel, limits: Limits
) -> None:
    if kernel.program is None:
        train.fill_gram(gram, kernel, limits)
        return
    base, X, formula = kernel.family.base, train.X, assemble(kernel)
    kept = train.matrices.panels(base, X, X, limits) if is_worth_keeping(base, X) else None
    is_from_rows = kept is None and not is_external(base, X)
    vectors = Vectors.of_rows(X) if is_from_rows else Vectors.of_columns(np.arange(len(gram)))
    for start in range(0, len(gram), BLOCK):
        limits.check_cancelled()
        if kept is not None:
            panels = kept[start // DOUBLE_LANES : (start + BLOCK) // DOUBLE_LANES]
        elif is_from_rows:
            panels = as_panels(with_norms(X[start : start + BLOCK], np.float64), DOUBLE_LANES)
        else:
            panels = base_panels(base, X[start : start + BLOCK], X)
        fill_values(formula, vectors, panels, start, True, gram)


def _solve_in_place(gram: NDArray[np.float64], values: NDArray[np.float64]) -> bool:
    """Replace ``values`` by the solution, and return whether ``gram`` was positive definite."""
    n_rows, stride = (ctypes.byref(ctypes.c_int(size)) for size in gram.shape)
    one, status = ctypes.byref(ctypes.c_int(1)), ctypes.c_int()
    matrix, vector = gram.ctypes.data, values.ctypes.data
    # Our upper half is Fortran's lower one.
    _DPOSV(b"L", n_rows, one, matrix, stride, vector, n_rows, ctypes.byref(status))
    return status.value == 0
