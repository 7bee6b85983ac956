"""Matrices of distances or similarities, to which the compiled code applies a family's formula.

Sparse rows, precomputed and callable kernels and the rarer bases need one, since the compiled
code cannot compute their values. Wide rows do not, but fits that share one save most of their
time. A matrix holds exactly the values that a fit would have computed without it.
"""

import math
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._kernels.builtin import identity_family
from kernelsearch._kernels.distances import COMPILED_BASES, Base, Rows, pairwise
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.jit import aligned_empty, padded
from kernelsearch._svm.kernel_values import (
    POINTS_AT_A_TIME,
    WIDE,
    Vectors,
    as_panels,
    fill_half,
    fill_values,
    with_norms,
)
from kernelsearch._svm.lanes import DOUBLE_LANES, SINGLE_LANES
from kernelsearch._svm.limits import Limits

# Rows that are predicted, or sent through NumPy, at a time.
BLOCK = 512
# The values that stay in a processor's second cache.
CACHED_VALUES = 2**16


def is_external(base: Base, X: Rows) -> bool:
    """Return whether ``base`` has to be computed outside the compiled code."""
    return base not in COMPILED_BASES or issparse(X)


def is_worth_keeping(base: Base, X: Rows) -> bool:
    return is_external(base, X) or X.shape[1] >= WIDE


def stored_base(base: Base) -> Base:
    """Return what a matrix for ``base`` holds. The compiled code takes the root of squares."""
    return "sqeuclidean" if base == "euclidean" else base


def matrix_side(n_rows: int) -> int:
    # With an odd number of panels, a column does not crowd into a few sets of the CPU's cache.
    return padded(n_rows) | SINGLE_LANES


def matrix_bytes(n_rows: int, X: Rows, family: KernelFamily) -> int:
    """Return the size of the whole matrix that an SVM on ``n_rows`` rows like ``X`` needs, or 0."""
    is_traced = Kernel(family, gamma=1.0, degree=2).program is not None
    if is_traced and not is_external(family.base, X):
        return 0
    return matrix_side(n_rows) ** 2 * np.dtype(np.float32).itemsize


class KeptMatrices:
    """The base matrices of some rows. Each is computed once, and holds its room until it dies."""

    def __init__(self) -> None:
        # Not a dictionary, because a user's function need not be hashable.
        self._entries: list[tuple[Base, NDArray[Any]]] = []
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return KeptMatrices, ()

    def has(self, base: Base) -> bool:
        return any(kept == stored_base(base) for kept, _ in self._entries)

    def get(
        self,
        base: Base,
        shape: tuple[int, ...],
        dtype: type,
        fill: Callable[[NDArray[Any]], None],
        limits: Limits,
    ) -> NDArray[Any] | None:
        """Return the matrix of ``base`` that ``fill`` writes, or None if there is no room."""
        base, n_bytes = stored_base(base), math.prod(shape) * np.dtype(dtype).itemsize
        with self._lock:
            for kept, matrix in self._entries:
                if kept == base and matrix.dtype == dtype:
                    return matrix
            if not limits.room.take(n_bytes):
                return None
            matrix = aligned_empty(shape, dtype)
            weakref.finalize(matrix, limits.room.give_back, n_bytes)
            fill(matrix)
            self._entries.append((base, matrix))
            return matrix

    def panels(self, base: Base, X: Rows, Z: Rows, limits: Limits) -> NDArray[np.float64] | None:
        """Return ``base_panels`` of all of ``X``, or None if there is no room."""

        def fill(panels: NDArray[np.float64]) -> None:
            for start in range(0, X.shape[0], BLOCK):
                limits.check_cancelled()
                block = base_panels(base, X[start : start + BLOCK], Z)
                panels[start // DOUBLE_LANES :][: len(block)] = block

        shape = (math.ceil(X.shape[0] / DOUBLE_LANES), Z.shape[0], DOUBLE_LANES)
        return self.get(base, shape, np.float64, fill, limits)


def base_panels(base: Base, X: Rows, Z: Rows) -> NDArray[np.float64]:
    """Return panels of the rows of ``X``, whose features are their base values against ``Z``."""
    base = stored_base(base)
    if is_external(base, Z):
        return as_panels(pairwise(base, X, Z), DOUBLE_LANES)
    panels = as_panels(with_norms(X, np.float64), DOUBLE_LANES)
    values = np.empty((len(Z), len(panels) * DOUBLE_LANES))
    formula = assemble(Kernel(identity_family("base", base)))
    # Every panel reads the same points, so they come in parts that stay in the processor's cache.
    size = max(CACHED_VALUES // Z.shape[1], POINTS_AT_A_TIME)
    for start in range(0, len(Z), size):
        part = slice(start, start + size)
        fill_values(formula, Vectors.of_rows(Z[part]), panels, 0, False, values[part])
    return as_panels(values.T, DOUBLE_LANES)


def fill_from_singles(
    matrix: NDArray[np.float32], base: Base, points: NDArray[np.float32], limits: Limits
) -> None:
    """Write the base values between dense ``points``, which end with their norms."""
    code = COMPILED_BASES.index(stored_base(base))
    tiles = aligned_empty((2, SINGLE_LANES**2), np.float32)
    norms, panels = points[:, -1].copy(), as_panels(points, SINGLE_LANES)
    fill_half(code, points, norms, panels, limits.cancelled, tiles, matrix)
    limits.check_cancelled()


def fill_in_blocks(
    matrix: NDArray[np.floating],
    function: Callable[[Rows, Rows], NDArray[np.float64]],
    X: Rows,
    limits: Limits,
) -> None:
    """Write ``function(X, X)`` into the top left corner of ``matrix``."""
    n_rows = X.shape[0]
    for start in range(0, n_rows, BLOCK):
        limits.check_cancelled()
        values = function(X[start : start + BLOCK], X)
        with np.errstate(over="ignore"):  # The solver reports overflow.
            matrix[start : start + len(values), :n_rows] = values
