"""What the solvers are given, and what they return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._kernels.distances import Rows
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.sparse import as_csr
from kernelsearch._svm.base_matrix import (
    BLOCK,
    KeptMatrices,
    base_panels,
    fill_in_blocks,
    is_external,
    matrix_bytes,
)
from kernelsearch._svm.expansion import Expansion, terms_of
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.kernel_values import Vectors, as_panels, with_norms
from kernelsearch._svm.lanes import DOUBLE_LANES
from kernelsearch._svm.limits import (
    DEFAULT_CACHE_BYTES,
    DEFAULT_MAX_ITER,
    Cancelled,
    KernelOverflowError,
    Limits,
    MemoryLimitError,
    Room,
    check_range,
)
from kernelsearch._svm.machine import Machine, check_width, is_linear
from kernelsearch._svm.precision import Points
from kernelsearch._svm.voting import Voting

__all__ = [
    "DEFAULT_CACHE_BYTES",
    "DEFAULT_MAX_ITER",
    "Cancelled",
    "Fit",
    "KernelOverflowError",
    "Limits",
    "MemoryLimitError",
    "Queries",
    "Room",
    "TrainingSet",
    "matrix_bytes",
]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows sorted by their class ``y``; ``order`` gives their positions before sorting.

    ``weights`` multiply each row's ``C``. A regression has its targets in ``values``, and all of
    its rows in the first of two classes.
    """

    X: Rows
    y: NDArray[np.intp]
    order: NDArray[np.intp]
    weights: NDArray[np.float64] | None = None
    values: NDArray[np.float64] | None = None
    matrices: KeptMatrices = field(default_factory=KeptMatrices, init=False, repr=False)

    @classmethod
    def sort(cls, X: Rows, y: NDArray[np.intp], weights: NDArray[np.float64] | None = None) -> Self:
        """``y`` holds every class from 0 to its maximum."""
        order = np.argsort(y, kind="stable")
        weights = None if weights is None else np.asarray(weights, np.float64)[order]
        return cls(_as_rows(_take(X, order)), y[order], order, weights)

    @classmethod
    def of_values(
        cls, X: Rows, values: NDArray[np.float64], weights: NDArray[np.float64] | None = None
    ) -> Self:
        """Return the rows of a regression, in the order given."""
        n_rows, values = X.shape[0], np.array(values, np.float64)
        weights = None if weights is None else np.asarray(weights, np.float64)
        return cls(_as_rows(X), np.zeros(n_rows, np.intp), np.arange(n_rows), weights, values)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.y, minlength=2)

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The first row of each class, and then the number of rows."""
        return self.y.searchsorted(np.arange(len(self.counts) + 1))

    def row_costs(self, class_costs: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the ``C`` of each row."""
        costs = np.asarray(class_costs, np.float64)[self.y]
        return costs if self.weights is None else costs * self.weights

    @cached_property
    def points(self) -> Points:
        return Points(self.X)

    def fill_gram(
        self, gram: NDArray[np.floating], kernel: Kernel, limits: Limits, offset: float = 0.0
    ) -> None:
        """Write the kernel matrix, less ``offset``, from NumPy into the top left of ``gram``."""

        def checked_values(X: Rows, Z: Rows) -> NDArray[np.float64]:
            values = kernel(X, Z) - offset
            check_range(values)
            return values

        fill_in_blocks(gram, checked_values, self.X, limits)


@dataclass(frozen=True, eq=False)
class Queries:
    """Rows that many fits on ``train`` will predict. They are dense or sparse as its rows are."""

    train: TrainingSet
    X: Rows
    matrices: KeptMatrices = field(default_factory=KeptMatrices, init=False, repr=False)

    @cached_property
    def panels(self) -> NDArray[np.float64]:
        """The rows, which have to be dense, as the compiled code reads them."""
        return as_panels(with_norms(self.X, np.float64), DOUBLE_LANES)


@dataclass(frozen=True, eq=False)
class Fit:
    """A solution on ``train``, and how its training went.

    ``support`` indexes the sorted training rows; ``coefficients`` and ``intercepts`` are those of
    ``Machine``. ``margins``, if the solver has them for free, are each training row's decisions
    in favour of its own class against each other class, or a regression's fitted values.
    """

    kernel: Kernel
    train: TrainingSet
    support: NDArray[np.intp]
    coefficients: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    n_iter: NDArray[np.intp]
    converged: bool
    margins: NDArray[np.float64] | None = None

    @property
    def n_classes(self) -> int:
        return len(self.train.counts)

    @property
    def voting(self) -> Voting:
        return Voting(self.n_classes)

    @cached_property
    def n_support(self) -> NDArray[np.intp]:
        return np.bincount(self.train.y[self.support], minlength=self.n_classes)

    @cached_property
    def machine(self) -> Machine:
        """The machine on its own, with a copy of the support vectors."""
        vectors = _take(self.train.X, self.support)
        return Machine(self.kernel, vectors, self.n_support, self.coefficients, self.intercepts)

    def decision_blocks(self, queries: Queries, limits: Limits) -> Iterator[NDArray[np.float64]]:
        """Yield what ``machine.decision_blocks`` does, from a kept base matrix if there is one."""
        if queries.train is not self.train:
            raise ValueError("the queries belong to another training set")
        base, X, Z = self.kernel.family.base, queries.X, self.train.X
        check_width(X, Z)
        if self.kernel.program is None or issparse(X) != issparse(Z):
            yield from self.machine.decision_blocks(X)
            return
        formula, kept = assemble(self.kernel), self._kept_panels(queries, limits)
        for start in range(0, X.shape[0], BLOCK):
            end = min(start + BLOCK, X.shape[0])
            block = slice(start // DOUBLE_LANES, (start + BLOCK) // DOUBLE_LANES)
            if kept is not None:
                expansion, panels = self._expansion, kept[block]
            elif is_external(base, Z):
                # Against all rows, as if it were kept: a function's rounding may depend on them.
                expansion, panels = self._expansion, base_panels(base, X[start:end], Z)
            else:
                expansion, panels = self.machine.expansion, queries.panels[block]
            yield expansion.decisions(formula, panels, end - start)

    def _kept_panels(self, queries: Queries, limits: Limits) -> NDArray[np.float64] | None:
        """Return the queries' base values, if the training rows keep theirs and there is room."""
        base, Z = self.kernel.family.base, self.train.X
        # A dense linear machine predicts from its normals, which round in another way.
        has_normals = is_linear(self.kernel) and not is_external(base, Z)
        if has_normals or not self.train.matrices.has(base):
            return None
        return queries.matrices.panels(base, queries.X, Z, limits)

    @cached_property
    def _expansion(self) -> Expansion:
        terms = terms_of(self.coefficients, self.n_support)
        return Expansion(Vectors.of_columns(self.support), terms, self.intercepts)


def _take(X: Rows, rows: NDArray[np.intp]) -> Rows:
    """``take`` copies whole rows, which is faster than indexing."""
    return X[rows] if issparse(X) else X.take(rows, axis=0)


def _as_rows(X: Rows) -> Rows:
    return as_csr(X) if issparse(X) else np.ascontiguousarray(X, np.float64)
