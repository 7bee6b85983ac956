"""The default solver: lays out memory for the compiled loops, and calls them."""

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.dual import Active, Dual
from kernelsearch._svm.extrapolation import Anchor
from kernelsearch._svm.formula import Formula, assemble
from kernelsearch._svm.jit import aligned_empty, padded
from kernelsearch._svm.kernel_values import as_panels, fill_gram
from kernelsearch._svm.lanes import SINGLE_LANES
from kernelsearch._svm.one_versus_one import train_pairs
from kernelsearch._svm.problem import (
    Fit,
    KernelOverflowError,
    Limits,
    TrainingSet,
    check_range,
    machine_from,
)
from kernelsearch._svm.row_cache import KernelRows, new_cache
from kernelsearch._svm.smo import CONVERGED, OVERFLOWED

_FLOAT_BYTES = 4
_SINGLE_EPSILON = 2.0**-24
# A step needs two rows at once.
_LEAST_ROWS = 2
# From this many features on, half of the whole matrix costs less than rows on demand.
_WIDE = 64


def fit_fast(train: TrainingSet, kernel: Kernel, costs: NDArray[np.float64], limits: Limits) -> Fit:
    """Train with ``costs[c]`` as the ``C`` of class ``c``."""
    n_rows, n_classes = len(train.y), len(costs)
    n_pairs = n_classes * (n_classes - 1) // 2
    # A constant leaves the SVM as it is, because the coefficients sum to zero. Without it, a
    # nearly constant kernel (a tiny gamma) keeps its digits in single precision.
    offset = float(kernel.profile(np.zeros(1))[0])
    diagonal = kernel.diagonal(train.X)
    # Single precision is twice as fast, but its rounding errors are multiplied by the coefficients.
    rounding = _SINGLE_EPSILON * check_range(diagonal) * float(costs.max())
    formula = assemble(kernel, allow_single=rounding < limits.tol / 10)
    coefficients, margins = np.zeros((n_rows, n_classes - 1)), np.full(n_rows, np.inf)
    intercepts, n_iter = np.zeros(n_pairs), np.zeros(n_pairs, np.intp)
    status = train_pairs(
        *_workspace(train, kernel, formula, offset, limits),
        np.concatenate([[0], np.cumsum(train.counts)]),
        costs,
        diagonal - offset,
        float(limits.tol),
        int(limits.max_iter),
        limits.cancelled,
        coefficients,
        margins,
        intercepts,
        n_iter,
    )
    limits.check_cancelled()
    if status == OVERFLOWED:
        raise KernelOverflowError
    support = np.flatnonzero(coefficients.any(axis=1))
    machine = machine_from(kernel, train, support, coefficients[support], intercepts)
    return Fit(machine, support, n_iter, status == CONVERGED, margins)


def _workspace(
    train: TrainingSet, kernel: Kernel, formula: Formula, offset: float, limits: Limits
) -> tuple[KernelRows, Dual, Active, Anchor]:
    """Return arrays that fit the largest pair, and that every pair uses in turn."""
    width = padded(sum(sorted(train.counts.tolist())[-2:]))
    X = train.single if kernel.family.base == "dot" else train.single_centred
    side = _gram_side(train, kernel, limits)

    # A compact problem has at most half of the rows, and so a quarter of the kernel values.
    budget = limits.cache_bytes // _FLOAT_BYTES - side**2
    n_full = min(max(int(budget * 0.8 / width), _LEAST_ROWS), width)
    n_compact = max(n_full // 4, _LEAST_ROWS)
    scratch = _scratch(limits, side**2 + (n_full + n_compact) * width)
    gram, cached = scratch[: side**2].reshape(side, side), scratch[side**2 :]
    if kernel.program is None:
        train.fill_gram(gram, kernel, limits, offset)
    elif side:
        fill_gram(formula, offset, X, as_panels(X, SINGLE_LANES), limits.cancelled, gram)

    n_features = 0 if side else X.shape[1]
    panels = aligned_empty((width // SINGLE_LANES, n_features, SINGLE_LANES), np.float32)
    full, compact = cached[: n_full * width], cached[n_full * width :]
    indices = np.empty((3, width), np.uint32)
    doubles = aligned_empty((7, width), np.float64)
    doubles.fill(0)
    singles = aligned_empty((5, width), np.float32)
    return (
        KernelRows(formula, offset, X, gram, indices[0], panels, new_cache(full, width)),
        Dual(*doubles[:5]),
        Active._make((indices[1], doubles[5], *singles[:4], new_cache(compact, width))),
        Anchor(doubles[6], singles[4], np.empty(1), indices[2]),
    )


def _gram_side(train: TrainingSet, kernel: Kernel, limits: Limits) -> int:
    """Return the side of the kernel matrix to compute in advance, which is 0 for none."""
    n_rows, n_features = train.X.shape
    if kernel.program is None:
        limits.require(
            n_rows**2 * _FLOAT_BYTES,
            f"The kernel {kernel.family.name!r} cannot be compiled, so it",
            "write its formula in plain NumPy arithmetic",
        )
    elif n_features < _WIDE or padded(n_rows) ** 2 * _FLOAT_BYTES > 0.8 * limits.cache_bytes:
        return 0
    return padded(n_rows)


def _scratch(limits: Limits, size: int) -> NDArray[np.float32]:
    if len(getattr(limits.scratch, "values", ())) < size:
        limits.scratch.values = ()  # Both at once could exceed the budget.
        limits.scratch.values = aligned_empty((size,), np.float32)
    return limits.scratch.values[:size]
