"""The default solver: lays out memory for the compiled loops, and calls them."""

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.jit import aligned_empty
from kernelsearch._svm.kernel_values import BATCH, assemble, offset_of
from kernelsearch._svm.lanes import LANES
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
from kernelsearch._svm.smo import CONVERGED, OVERFLOWED, Active, Dual

_FLOAT_BYTES = 4
# A step needs two rows at once.
_LEAST_ROWS = 2


def fit_fast(train: TrainingSet, kernel: Kernel, costs: NDArray[np.float64], limits: Limits) -> Fit:
    """Train with ``costs[c]`` as the ``C`` of class ``c``."""
    n_rows, n_classes = len(train.y), len(costs)
    n_pairs = n_classes * (n_classes - 1) // 2
    diagonal = kernel.diagonal(train.X) - offset_of(kernel)
    check_range(diagonal)
    coefficients, margins = np.zeros((n_rows, n_classes - 1)), np.full(n_rows, np.inf)
    intercepts, n_iter = np.zeros(n_pairs), np.zeros(n_pairs, np.intp)
    status = train_pairs(
        *_workspace(train, kernel, limits),
        np.concatenate([[0], np.cumsum(train.counts)]),
        costs,
        diagonal,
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
    train: TrainingSet, kernel: Kernel, limits: Limits
) -> tuple[KernelRows, Dual, Active]:
    """Return arrays that fit the largest pair, and that every pair uses in turn."""
    n_panels = -(-int(np.sort(train.counts)[-2:].sum()) // LANES)
    width = n_panels * LANES
    gram = _gram_if_needed(train, kernel, limits)
    # Distances do not change with the origin, and centred values lose fewer digits.
    origin = 0.0 if kernel.family.base == "dot" else train.X.mean(axis=0)
    X = (train.X - origin).astype(np.float32, order="C")

    # A compact problem has at most half of the rows, and so a quarter of the kernel values.
    budget = (limits.cache_bytes - gram.nbytes) // _FLOAT_BYTES
    n_full = int(np.clip(budget * 0.8 // width, _LEAST_ROWS, width))
    n_compact = max(n_full // 4, _LEAST_ROWS)
    cached = _scratch(limits, (n_full + n_compact) * width).reshape(-1, width)
    singles = aligned_empty((4, width), np.float32)
    doubles = aligned_empty((6, width), np.float64)
    doubles.fill(0)
    rows = KernelRows(
        assemble(kernel),
        X,
        gram,
        np.empty(width, np.intp),
        np.empty((width, X.shape[1]), np.float32),
        aligned_empty((n_panels, X.shape[1], LANES), np.float32),
        aligned_empty((BATCH, LANES), np.float32),
        new_cache(cached[:n_full].ravel(), width),
    )
    active = Active._make(
        (
            np.empty(width, np.uint32),
            doubles[0],
            *singles,
            new_cache(cached[n_full:].ravel(), width),
        )
    )
    return rows, Dual(*doubles[1:]), active


def _scratch(limits: Limits, size: int) -> NDArray[np.float32]:
    if len(getattr(limits.scratch, "values", ())) < size:
        limits.scratch.values = aligned_empty((size,), np.float32)
    return limits.scratch.values[:size]


def _gram_if_needed(train: TrainingSet, kernel: Kernel, limits: Limits) -> NDArray[np.floating]:
    if kernel.program is not None:
        return np.empty((0, 0), np.float32)
    limits.require(
        len(train.y) ** 2 * _FLOAT_BYTES,
        f"The kernel {kernel.family.name!r} cannot be compiled, so it",
        "write its formula in plain NumPy arithmetic",
    )
    return train.gram(kernel, np.float32, offset_of(kernel))
