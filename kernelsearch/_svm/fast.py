"""The default solver: lays out memory for the compiled loops, and calls them."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._kernels.builtin import identity_family
from kernelsearch._kernels.distances import on_diagonal, pairwise
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.base_matrix import (
    fill_from_singles,
    fill_in_blocks,
    is_external,
    is_worth_keeping,
    matrix_side,
    stored_base,
)
from kernelsearch._svm.dual import Active, Dual
from kernelsearch._svm.extrapolation import Anchor
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.jit import aligned_empty, padded
from kernelsearch._svm.lanes import SINGLE_LANES
from kernelsearch._svm.limits import KernelOverflowError, Limits, check_range
from kernelsearch._svm.loss import Loss
from kernelsearch._svm.one_versus_one import Problem, Solution, train_pairs
from kernelsearch._svm.problem import Fit, TrainingSet
from kernelsearch._svm.row_cache import KernelRows, OwnClass, RowCache, new_cache
from kernelsearch._svm.smo import CONVERGED, OVERFLOWED, Stopping

_FLOAT_BYTES = 4
_SINGLE_EPSILON = 2.0**-24
# A step needs two rows at once.
_LEAST_ROWS = 2
_NO_SINGLES, _NO_DOUBLES = np.empty((0, 0), np.float32), np.empty((0, 0))
_IDENTITY = Kernel(identity_family("given", "dot"))


def fit_fast(train: TrainingSet, kernel: Kernel, loss: Loss, limits: Limits) -> Fit:
    n_rows, n_classes = len(train.y), len(train.counts)
    n_pairs = n_classes * (n_classes - 1) // 2
    # A constant leaves the SVM as it is, because the coefficients sum to zero. Without it, a
    # nearly constant kernel (a tiny gamma) keeps its digits in single precision.
    offset = float(kernel.profile(np.zeros(1))[0])
    offset = offset if np.isfinite(offset) else 0.0
    source = _Source(train, kernel, offset, limits)
    diagonal = source.diagonal()
    # Single precision is twice as fast, but its rounding errors are multiplied by the coefficients.
    spread = 1.0 if train.values is None else float(np.ptp(train.values))
    rounding = _SINGLE_EPSILON * (spread + check_range(diagonal) * float(loss.costs.max()))
    ridge = np.zeros(n_rows) if loss.ridge is None else loss.ridge
    rows, compact = source.rows(ridge, allow_single=rounding < limits.tol / 10)
    problem = Problem(
        starts=train.starts,
        targets=np.ones(n_rows) if train.values is None else train.values,
        bounds=loss.bounds,
        diagonal=diagonal - offset + ridge,
        is_regression=train.values is not None,
    )
    solution = Solution(
        coefficients=np.zeros((n_rows, n_classes - 1)),
        margins=np.zeros((n_rows, n_classes - 1)),
        intercepts=np.zeros(n_pairs),
        n_steps=np.zeros(n_pairs, np.intp),
    )
    stopping = Stopping(float(limits.tol), rounding, int(limits.max_iter), limits.cancelled)
    state = _solver_state(len(rows.members), loss.epsilon, compact)
    status = train_pairs(rows, *state, problem, stopping, solution)
    limits.check_cancelled()
    if status == OVERFLOWED:
        raise KernelOverflowError
    coefficients, margins, intercepts, n_steps = solution
    support = np.flatnonzero(np.abs(coefficients) @ np.ones(n_classes - 1))
    # Where rounding errors exceed the margin, the problem that was solved is not the one given.
    noise = _SINGLE_EPSILON * np.sqrt(np.square(problem.diagonal) @ np.square(coefficients)).max()
    converged = bool(status == CONVERGED and noise <= spread)
    return Fit(
        kernel,
        train,
        support,
        coefficients.take(support, 0),
        intercepts,
        n_steps,
        converged,
        margins,
    )


class _Source:
    """Chooses where a fit's kernel values come from, and shares out its memory."""

    def __init__(self, train: TrainingSet, kernel: Kernel, offset: float, limits: Limits) -> None:
        self.train, self.kernel, self.offset, self.limits = train, kernel, offset, limits
        self.base = kernel.family.base
        self.is_external = is_external(self.base, train.X)
        self.is_computed = kernel.program is not None and not self.is_external
        self.is_single = self.is_computed and train.single.can_hold(kernel)
        self.matrix, self.kept = _NO_SINGLES, self._kept_matrix()
        self._share_out(self._own_side())

    def diagonal(self) -> NDArray[np.float64]:
        if self.base == "dot":
            return self.kernel.profile(self.train.squared_norms)
        if callable(self.base) and self.kernel.program is not None:  # Calling it again is slow.
            return self.kernel.profile(self.matrix.diagonal()[: len(self.train.y)].astype(float))
        return self.kernel.profile(on_diagonal(self.base, self.train.X))

    def rows(self, ridge: NDArray[np.float64], allow_single: bool) -> tuple[KernelRows, RowCache]:
        """Return the source of rows, and the compact problem's cache."""
        train, width = self.train, self.width
        is_traced = self.kernel.program is not None
        needs_double = self.is_computed and not self.is_single
        uses_panels = self.is_single and not len(self.matrix)
        X = train.single.points(self.kernel) if uses_panels else _NO_SINGLES
        rows = KernelRows(
            formula=assemble(
                self.kernel if is_traced else _IDENTITY,
                allow_single=allow_single and not needs_double,
            ),
            offset=self.offset if is_traced else 0.0,
            ridge=ridge,
            X=X,
            X_double=np.require(train.X, requirements="W") if needs_double else _NO_DOUBLES,
            matrix=self.matrix,
            members=np.empty(width, np.uint32),
            panels=aligned_empty((width // SINGLE_LANES, X.shape[1], SINGLE_LANES), np.float32),
            cache=new_cache(self.full, width),
            own=OwnClass(self.own, np.full(len(train.y), -1), np.zeros(1, np.intp)),
            sizes=np.empty(2, np.intp),
        )
        return rows, new_cache(self.compact, width)

    def _kept_matrix(self) -> NDArray[np.float32] | None:
        if self.kernel.program is None or not is_worth_keeping(self.base, self.train.X):
            return None
        if self.is_computed and not self.is_single:
            return None
        shape = (matrix_side(len(self.train.y)),) * 2
        return self.train.matrices.get(self.base, shape, np.float32, self._fill, self.limits)

    def _own_side(self) -> int:
        """Return the side of the matrix that this fit computes for itself, which is 0 for none."""
        side, name = matrix_side(len(self.train.y)), self.kernel.family.name
        n_bytes = side**2 * _FLOAT_BYTES
        if self.kept is not None:
            return 0
        if self.kernel.program is None:
            who = f"The kernel {name!r} cannot be compiled, so it"
            self.limits.require(n_bytes, who, "write its formula in plain NumPy arithmetic")
        elif self.is_external:
            who = f"The kernel {name!r}" + (" on sparse rows" if issparse(self.train.X) else "")
            self.limits.require(n_bytes, who, "train on fewer rows")
        elif not (
            self.is_single
            and is_worth_keeping(self.base, self.train.X)
            and n_bytes <= 0.8 * self.limits.cache_bytes
        ):
            return 0
        return side

    def _share_out(self, side: int) -> None:
        counts, has_matrix = self.train.counts, side > 0 or self.kept is not None
        self.width = width = padded(sum(sorted(counts.tolist())[-2:]))
        budget = self.limits.cache_bytes // _FLOAT_BYTES - side**2
        # A compact problem has at most half of the rows, and so a quarter of the kernel values.
        n_full = min(max(int(budget * 0.8 / width), _LEAST_ROWS), width)
        n_compact = max(n_full // 4, _LEAST_ROWS)
        n_own = int(counts @ counts) if len(counts) > 2 and not has_matrix else 0
        n_own = max(min(n_own, budget - (n_full + n_compact) * width), 0)
        matrix, self.full, self.compact, self.own = self.limits.borrow(
            side**2, n_full * width, n_compact * width, n_own
        )
        self.matrix = matrix.reshape(side, side) if self.kept is None else self.kept
        if side:
            self._fill(self.matrix)

    def _fill(self, matrix: NDArray[np.float32]) -> None:
        train, limits = self.train, self.limits
        if self.kernel.program is None:
            train.fill_gram(matrix, self.kernel, limits, self.offset)
        elif self.is_external:
            fill_in_blocks(matrix, partial(pairwise, stored_base(self.base)), train.X, limits)
        else:
            fill_from_singles(matrix, self.base, train.single.points(self.kernel), limits)


def _solver_state(width: int, epsilon: float, compact: RowCache) -> tuple[Dual, Active, Anchor]:
    """Return arrays that fit the largest pair, and that every pair uses in turn."""
    singles = iter(aligned_empty((5, width), np.float32))
    doubles = iter(np.zeros((8, width)))
    dual = Dual(
        beta=next(doubles),
        gradient=next(doubles),
        lower=next(doubles),
        upper=next(doubles),
        diagonal=next(doubles),
        epsilon=epsilon,
    )
    active = Active(
        members=np.empty(width, np.uint32),
        beta=next(doubles),
        origin=next(doubles),
        gradient=next(singles),
        half_diagonal=next(singles),
        rise_bonus=next(singles),
        fall_bonus=next(singles),
        cache=compact,
    )
    anchor = Anchor(
        beta=next(doubles),
        gradient=next(singles),
        magnification=np.empty(1),
        moved=np.empty(width, np.uint32),
    )
    return dual, active, anchor
