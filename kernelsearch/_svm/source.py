"""Chooses where a fit's kernel values come from, and shares out its memory."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._kernels.builtin import identity_family
from kernelsearch._kernels.distances import is_distance, on_diagonal, pairwise
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.base_matrix import (
    CACHED_VALUES,
    fill_from_singles,
    fill_in_blocks,
    is_external,
    is_worth_keeping,
    matrix_side,
    stored_base,
)
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.jit import aligned_empty, padded
from kernelsearch._svm.lanes import DOUBLE_LANES, SINGLE_LANES
from kernelsearch._svm.limits import Limits
from kernelsearch._svm.problem import TrainingSet
from kernelsearch._svm.row_cache import KernelRows, OwnClass, RowCache, new_cache

# A step needs two rows at once.
_LEAST_ROWS = 2
# A compact problem has at most half of the rows, and so a quarter of the kernel values.
_FULL_SHARE = 0.8
# A fit on sparse rows caches one kernel row in this many.
_SPARSE_CACHE_DIVISOR = 8
_IDENTITY = Kernel(identity_family("given", "dot"))


class Source:
    """The kernel values of one fit, in the precision ``dtype``.

    They come from a base matrix that the training set keeps, from one of the fit's own, or from
    the rows. A formula that cannot be traced runs in NumPy, and its matrix holds finished values.
    """

    def __init__(self, train: TrainingSet, kernel: Kernel, limits: Limits, dtype: type) -> None:
        self._train, self._kernel, self._limits, self._dtype = train, kernel, limits, dtype
        self._base, self._is_traced = kernel.family.base, kernel.program is not None
        self._item_bytes = np.dtype(dtype).itemsize
        # A constant leaves the SVM as it is, because the coefficients sum to zero. Without it, a
        # nearly constant kernel (a tiny gamma) keeps its digits in single precision.
        self.offset = kernel.at_zero if math.isfinite(kernel.at_zero) else 0.0
        self.width = padded(sum(sorted(train.counts.tolist())[-2:]))

        kept = self._kept_matrix()
        side = matrix_side(len(train.y)) if kept is None and self._takes_own_matrix() else 0
        sizes = self._cache_sizes(side**2, has_matrix=side > 0 or kept is not None)
        matrix, self._full, self._compact, self._own = limits.borrow(dtype, side**2, *sizes)
        self._matrix = matrix.reshape(side, side) if kept is None else kept
        if side:
            self._fill(self._matrix)

    def diagonal(self) -> NDArray[np.float64]:
        if is_distance(self._base):
            return np.full(len(self._train.y), self._kernel.at_zero)
        if self._base == "dot":
            values = self._train.points.squared_norms
        elif callable(self._base) and self._is_traced:  # Calling it again is slow.
            values = self._matrix.diagonal()[: len(self._train.y)].astype(np.float64)
        else:
            values = on_diagonal(self._base, self._train.X)
        return self._kernel.profile(values)

    def rows(self, ridge: NDArray[np.float64], allow_single: bool) -> KernelRows:
        """``allow_single`` lets the formula run in single precision."""
        width, dtype, train = self.width, self._dtype, self._train
        n_lanes = SINGLE_LANES if dtype is np.float32 else DOUBLE_LANES
        X = np.empty((0, 0), dtype) if len(self._matrix) else self._points()
        kernel = self._kernel if self._is_traced else _IDENTITY
        return KernelRows(
            formula=assemble(kernel, allow_single=allow_single),
            offset=self.offset if self._is_traced else 0.0,
            ridge=ridge,
            X=X,
            matrix=self._matrix,
            members=np.empty(width, np.uint32),
            panels=aligned_empty((width // n_lanes, X.shape[1], n_lanes), dtype),
            cache=new_cache(self._full, width),
            own=OwnClass(self._own, np.full(len(train.y), -1), np.zeros(1, np.intp)),
            sizes=np.empty(2, np.intp),
        )

    def compact_cache(self) -> RowCache:
        return new_cache(self._compact, self.width)

    def _points(self) -> NDArray[Any]:
        return self._train.points.for_base(self._base, self._dtype)

    def _gains_from_matrix(self) -> bool:
        return self._dtype is np.float32 and is_worth_keeping(self._base, self._train.X)

    def _kept_matrix(self) -> NDArray[Any] | None:
        if not (self._is_traced and self._gains_from_matrix()):
            return None
        shape = (matrix_side(len(self._train.y)),) * 2
        return self._train.matrices.get(self._base, shape, self._dtype, self._fill, self._limits)

    def _takes_own_matrix(self) -> bool:
        """Return whether the fit computes a matrix for itself. If it must and cannot, raise."""
        X, name, limits = self._train.X, self._kernel.family.name, self._limits
        n_bytes = matrix_side(X.shape[0]) ** 2 * self._item_bytes
        if not self._is_traced:
            who = f"The kernel {name!r} cannot be compiled, so it"
            limits.require(n_bytes, who, "write its formula in plain NumPy arithmetic")
            return True
        if is_external(self._base, X):
            who = f"The kernel {name!r}" + (" on sparse rows" if issparse(X) else "")
            limits.require(n_bytes, who, "train on fewer rows")
            return True
        if self.width * X.shape[1] <= CACHED_VALUES:  # Then rows on demand cost less.
            return False
        return self._gains_from_matrix() and n_bytes <= _FULL_SHARE * limits.cache_bytes

    def _cache_sizes(self, n_taken: int, has_matrix: bool) -> tuple[int, int, int]:
        """Return how many values the full rows, the compact rows and the own classes may hold."""
        counts, width = self._train.counts, self.width
        budget = self._limits.cache_bytes // self._item_bytes - n_taken
        n_full = min(max(int(budget * _FULL_SHARE / width), _LEAST_ROWS), width)
        if issparse(self._train.X):
            # The time goes into their base matrix, and a whole cache would double the memory.
            n_full = min(n_full, max(width // _SPARSE_CACHE_DIVISOR, _LEAST_ROWS))
        n_compact = max(n_full // 4, _LEAST_ROWS)
        n_own = int(counts @ counts) if len(counts) > 2 and not has_matrix else 0
        n_own = max(min(n_own, budget - (n_full + n_compact) * width), 0)
        return n_full * width, n_compact * width, n_own

    def _fill(self, matrix: NDArray[Any]) -> None:
        train, limits = self._train, self._limits
        if not self._is_traced:
            train.fill_gram(matrix, self._kernel, limits, self.offset)
        elif is_external(self._base, train.X):
            fill_in_blocks(matrix, partial(pairwise, stored_base(self._base)), train.X, limits)
        else:
            fill_from_singles(matrix, self._base, self._points(), limits)
