"""The default solver: chooses a precision, lays out the compiled loops' memory, and calls them."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.dual import Active, Dual
from kernelsearch._svm.extrapolation import Anchor
from kernelsearch._svm.jit import aligned_empty
from kernelsearch._svm.limits import KernelOverflowError, Limits, MemoryLimitError, check_range
from kernelsearch._svm.loss import Loss
from kernelsearch._svm.one_versus_one import Problem, Solution, train_pairs
from kernelsearch._svm.problem import Fit, TrainingSet
from kernelsearch._svm.row_cache import RowCache
from kernelsearch._svm.smo import CONVERGED, OVERFLOWED, Stopping
from kernelsearch._svm.source import Source

# Shares of the margin, or of a target's spread, by which rounding may move a decision. Beyond the
# first a fit is repeated in double precision, and beyond the second it has not converged.
_MOST_SINGLE_NOISE, _MOST_NOISE = 0.01, 0.05


def fit_fast(train: TrainingSet, kernel: Kernel, loss: Loss, limits: Limits) -> Fit:
    """Fit in single precision, which is twice as fast, unless it has too few digits."""
    dtype = np.float32 if train.points.is_single_enough(kernel) else np.float64
    fit, noise = _fit_in(dtype, train, kernel, loss, limits)
    if dtype is np.float32 and not noise <= _MOST_SINGLE_NOISE:
        with suppress(MemoryLimitError):  # The whole matrix may fit only in single precision.
            fit, noise = _fit_in(np.float64, train, kernel, loss, limits)
    return fit if noise <= _MOST_NOISE else replace(fit, converged=False)


def _fit_in(
    dtype: type, train: TrainingSet, kernel: Kernel, loss: Loss, limits: Limits
) -> tuple[Fit, float]:
    """Return a fit, and its rounding noise as a share, which counts as 0 within the tolerance."""
    n_rows, n_classes = len(train.y), len(train.counts)
    n_pairs = math.comb(n_classes, 2)
    source = Source(train, kernel, limits, dtype)
    diagonal = source.diagonal()
    ridge = np.zeros(n_rows) if loss.ridge is None else loss.ridge
    problem = Problem(
        starts=train.starts,
        targets=np.ones(n_rows) if train.values is None else train.values,
        bounds=loss.bounds,
        diagonal=diagonal - source.offset + ridge,
        is_regression=train.values is not None,
    )
    solution = Solution(
        coefficients=np.zeros((n_rows, n_classes - 1)),
        margins=np.zeros((n_rows, n_classes - 1)),
        intercepts=np.zeros(n_pairs),
        n_steps=np.zeros(n_pairs, np.intp),
    )
    # A step rounds the gradient, and multiplies the kernel's rounding errors by up to C.
    unit = float(np.finfo(dtype).epsneg)
    extent = 1.0 if train.values is None else float(np.ptp(train.values))
    rounding = unit * (extent + check_range(diagonal) * float(loss.costs.max()))
    rows = source.rows(ridge, allow_single=dtype is np.float32 and rounding < limits.tol / 10)
    stopping = Stopping(float(limits.tol), rounding, int(limits.max_iter), limits.cancelled)
    dual, active, anchor = _work_space(source.width, dtype, loss.epsilon, source.compact_cache())

    status = train_pairs(rows, dual, active, anchor, problem, stopping, solution)
    limits.check_cancelled()
    if status == OVERFLOWED:
        raise KernelOverflowError

    support = np.flatnonzero(np.abs(solution.coefficients) @ np.ones(n_classes - 1))
    fit = Fit(
        kernel=kernel,
        train=train,
        support=support,
        coefficients=solution.coefficients.take(support, axis=0),
        intercepts=solution.intercepts,
        n_iter=solution.n_steps,
        converged=status == CONVERGED,
        margins=solution.margins,
    )
    noise = unit * _magnification(fit, np.abs(diagonal[support] - source.offset))
    return fit, 0.0 if noise <= limits.tol else noise / _spread(train.values)


def _magnification(fit: Fit, diagonal: NDArray[np.float64]) -> float:
    """Return how far relative errors of 1 in the kernel would move a support vector's decision.

    A kernel value is at most the geometric mean of its two rows' values on the ``diagonal``.
    """
    sums = diagonal @ np.square(fit.coefficients)
    return float(np.sqrt(diagonal.max(initial=0) * sums.max()))


def _spread(values: NDArray[np.float64] | None) -> float:
    if values is None:
        return 1.0
    return float(np.median(np.abs(values - np.median(values))) or values.std() or 1.0)


def _work_space(
    width: int, dtype: type, epsilon: float, cache: RowCache
) -> tuple[Dual, Active, Anchor]:
    """Return arrays that fit the largest pair, and that every pair uses in turn."""
    doubles = iter(aligned_empty((9, width), np.float64))
    floats = iter(aligned_empty((5, width), dtype))
    dual = Dual(
        beta=next(doubles),
        gradient=next(doubles),
        lower=next(doubles),
        upper=next(doubles),
        diagonal=next(doubles),
        epsilon=epsilon,
    )
    dual.gradient[:] = 0  # The passes go over its padding too.
    active = Active(
        members=np.empty(width, np.uint32),
        beta=next(doubles),
        origin=next(doubles),
        gradient=next(floats),
        half_diagonal=next(floats),
        rise_bonus=next(floats),
        fall_bonus=next(floats),
        cache=cache,
    )
    anchor = Anchor(
        beta=next(doubles),
        gradient=next(floats),
        magnification=np.empty(1),
        moved=np.empty(width, np.intp),
        stops=next(doubles),
    )
    return dual, active, anchor
