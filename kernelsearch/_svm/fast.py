"""The default solver: lays out memory for the compiled loops, and calls them."""

from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.dual import Active, Dual
from kernelsearch._svm.extrapolation import Anchor
from kernelsearch._svm.formula import Formula, assemble
from kernelsearch._svm.jit import aligned_empty, padded
from kernelsearch._svm.kernel_values import WIDE, as_panels, fill_gram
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
from kernelsearch._svm.row_cache import KernelRows, OwnClass, RowCache, new_cache
from kernelsearch._svm.smo import CONVERGED, OVERFLOWED

_FLOAT_BYTES = 4
_SINGLE_EPSILON = 2.0**-24
# A step needs two rows at once.
_LEAST_ROWS = 2
# Copying a row out of the whole matrix again costs less than touching fresh memory to keep it.
_ROWS_BESIDE_GRAM = 32


def fit_fast(train: TrainingSet, kernel: Kernel, costs: NDArray[np.float64], limits: Limits) -> Fit:
    """Train with ``costs[c]`` as the ``C`` of class ``c``."""
    n_rows, n_classes = len(train.y), len(costs)
    n_pairs = n_classes * (n_classes - 1) // 2
    # A constant leaves the SVM as it is, because the coefficients sum to zero. Without it, a
    # nearly constant kernel (a tiny gamma) keeps its digits in single precision.
    offset = float(kernel.profile(np.zeros(1))[0])
    diagonal = kernel.diagonal(train.X)
    # Single precision is twice as fast, but its rounding errors are multiplied by the coefficients.
    rounding = _SINGLE_EPSILON * (1 + check_range(diagonal) * float(costs.max()))
    formula = assemble(kernel, allow_single=rounding < limits.tol / 10)
    diagonal = diagonal - offset
    rows, compact = _kernel_rows(train, kernel, formula, offset, limits)
    coefficients, margins = np.zeros((n_rows, n_classes - 1)), np.zeros((n_rows, n_classes - 1))
    intercepts, n_iter = np.zeros(n_pairs), np.zeros(n_pairs, np.intp)
    status = train_pairs(
        rows,
        *_solver_state(len(rows.members), compact),
        train.starts,
        costs,
        diagonal,
        float(limits.tol),
        rounding,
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
    support = np.flatnonzero(np.abs(coefficients) @ np.ones(n_classes - 1))
    machine = machine_from(kernel, train, support, coefficients.take(support, 0), intercepts)
    # Where rounding errors exceed the margin, the problem that was solved is not the one given.
    noise = _SINGLE_EPSILON * np.sqrt(np.square(diagonal) @ np.square(coefficients)).max()
    converged = status == CONVERGED and noise < 1
    return Fit(machine, support, n_iter, bool(converged), margins)


def _kernel_rows(
    train: TrainingSet, kernel: Kernel, formula: Formula, offset: float, limits: Limits
) -> tuple[KernelRows, RowCache]:
    """Share out the memory, and return the source of rows and the compact problem's cache."""
    width, side = padded(sum(sorted(train.counts.tolist())[-2:])), _gram_side(train, kernel, limits)
    budget = limits.cache_bytes // _FLOAT_BYTES - side**2
    # A compact problem has at most half of the rows, and so a quarter of the kernel values.
    n_full = min(max(int(budget * 0.8 / width), _LEAST_ROWS), width)
    n_compact = max(n_full // 4, _LEAST_ROWS)
    n_full = min(n_full, _ROWS_BESIDE_GRAM) if side else n_full
    n_own = int(train.counts @ train.counts) if len(train.counts) > 2 and not side else 0
    n_own = max(min(n_own, budget - (n_full + n_compact) * width), 0)
    gram, full, compact, own = _scratch(limits, side**2, n_full * width, n_compact * width, n_own)

    X = train.single if kernel.family.base == "dot" else train.single_centred
    gram = gram.reshape(side, side)
    if kernel.program is None:
        train.fill_gram(gram, kernel, limits, offset)
    elif side:
        fill_gram(formula, offset, X, as_panels(X, SINGLE_LANES), limits.cancelled, gram)
    rows = KernelRows(
        formula,
        offset,
        X,
        gram,
        np.empty(width, np.uint32),
        aligned_empty((width // SINGLE_LANES, 0 if side else X.shape[1], SINGLE_LANES), np.float32),
        new_cache(full, width),
        OwnClass(own, np.full(len(X), -1), np.zeros(1, np.intp)),
        np.empty(2, np.intp),
    )
    return rows, new_cache(compact, width)


def _solver_state(width: int, compact: RowCache) -> tuple[Dual, Active, Anchor]:
    """Return arrays that fit the largest pair, and that every pair uses in turn."""
    indices = np.empty((2, width), np.uint32)
    singles, doubles = aligned_empty((5, width), np.float32), aligned_empty((7, width), np.float64)
    doubles.fill(0)
    return (
        Dual(*doubles[:5]),
        Active._make((indices[0], doubles[5], *singles[:4], compact)),
        Anchor(doubles[6], singles[4], np.empty(1), indices[1]),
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
    elif n_features < WIDE or padded(n_rows) ** 2 * _FLOAT_BYTES > 0.8 * limits.cache_bytes:
        return 0
    # With an odd number of panels, a column does not crowd into a few sets of the CPU's cache.
    return padded(n_rows) | SINGLE_LANES


def _scratch(limits: Limits, *sizes: int) -> list[NDArray[np.float32]]:
    size = sum(sizes)
    if len(getattr(limits.scratch, "values", ())) < size:
        limits.scratch.values = ()  # Both at once could exceed the budget.
        limits.scratch.values = aligned_empty((size,), np.float32)
    return [limits.scratch.values[start:end] for start, end in pairwise([0, *accumulate(sizes)])]
