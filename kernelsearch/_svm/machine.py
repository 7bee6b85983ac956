"""A trained support vector machine, and the rule that turns its decisions into classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import IDENTITY
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.jit import aligned_empty
from kernelsearch._svm.kernel_values import as_panels, with_norms
from kernelsearch._svm.lanes import DOUBLE_LANES
from kernelsearch._svm.one_versus_one import Terms, add_decisions

# Rows that are predicted, or sent through a NumPy formula, at a time.
BLOCK = 512


def pair_number(first: Any, second: Any, n_classes: int) -> Any:
    """Return the position of two classes, the lower one first, in ``Machine.pairs``."""
    return first * (2 * n_classes - first - 1) // 2 + second - first - 1


@dataclass(frozen=True, eq=False)
class Machine:
    """One-versus-one classifiers that share their support vectors.

    ``support_vectors`` are sorted by class, ``n_support`` of each. ``coefficients`` has a column
    for each class but the vector's own, as LIBSVM's do, and ``intercepts`` follows ``pairs``.
    """

    kernel: Kernel
    support_vectors: NDArray[np.float64]
    n_support: NDArray[np.intp]
    coefficients: NDArray[np.float64]
    intercepts: NDArray[np.float64]

    @property
    def n_classes(self) -> int:
        return len(self.n_support)

    @cached_property
    def pairs(self) -> NDArray[np.intp]:
        """The two classes of each pair, of shape (2, n_pairs)."""
        return np.array(list(combinations(range(self.n_classes), 2))).T

    @cached_property
    def _pair_of(self) -> NDArray[np.intp]:
        """The pair of each class and column of ``coefficients``."""
        pair_of = np.zeros((self.n_classes, self.n_classes - 1), np.intp)
        first, second = self.pairs
        pair_of[first, second - 1] = pair_of[second, first] = np.arange(len(first))
        return pair_of

    def _terms(self) -> Terms:
        used = np.flatnonzero(self.coefficients != 0)
        pairs = self._pair_of.repeat(self.n_support, axis=0).take(used)
        return Terms(used // (self.n_classes - 1), pairs, self.coefficients.take(used))

    @cached_property
    def _expansion(self) -> tuple[NDArray[np.float64], Terms]:
        """The points at which to evaluate the kernel, and the weights of its values."""
        if self.kernel.family.base != "dot" or self.kernel.program != IDENTITY:
            return with_norms(self.support_vectors, np.float64), self._terms()
        # A linear pair needs only the weighted sum of its support vectors.
        normals = np.zeros((len(self.intercepts), self.support_vectors.shape[1]))
        bounds = pairwise([0, *self.n_support.cumsum()])
        for pairs, (start, end) in zip(self._pair_of, bounds, strict=True):
            normals[pairs] += self.coefficients[start:end].T @ self.support_vectors[start:end]
        each = np.arange(len(normals))
        return with_norms(normals, np.float64), Terms(each, each, np.ones(len(normals)))

    def pair_weights(self) -> NDArray[np.float64]:
        """Return ``W`` such that the decisions are ``K(X, support_vectors) @ W + intercepts``."""
        vectors, pairs, values = self._terms()
        weights = np.zeros((len(self.support_vectors), len(self.intercepts)))
        weights[vectors, pairs] = values
        return weights

    def decisions(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return shape (n_rows, n_pairs); a positive value favours the pair's first class."""
        return np.vstack([np.empty((0, len(self.intercepts))), *self.decision_blocks(X)])

    def predict(self, X: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.concatenate([np.empty(0, np.intp), *map(self.winners, self.decision_blocks(X))])

    def winners(self, decisions: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the class with the most wins, the first of them in a tie."""
        return self.votes(decisions).argmax(axis=1)

    def votes(self, decisions: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return how many pairs each class wins, of shape (n_rows, n_classes)."""
        return self._sum_by_class(np.where(decisions > 0, self.pairs[0], self.pairs[1])).astype(
            np.intp
        )

    def class_scores(self, decisions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return what ``SVC.decision_function`` does: votes, refined by the summed decisions."""
        if self.n_classes == 2:
            return -decisions[:, 0]
        first, second = (np.broadcast_to(classes, decisions.shape) for classes in self.pairs)
        confidence = self._sum_by_class(first, decisions) - self._sum_by_class(second, decisions)
        return self.votes(decisions) + confidence / (3 * (np.abs(confidence) + 1))

    def _sum_by_class(self, classes: NDArray[np.intp], values: Any = None) -> NDArray[Any]:
        cells = classes + self.n_classes * np.arange(len(classes))[:, None]
        weights = None if values is None else values.ravel()
        sums = np.bincount(cells.ravel(), weights, minlength=len(classes) * self.n_classes)
        return sums.reshape(-1, self.n_classes)

    def decision_blocks(self, X: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
        """Yield the decisions for a few rows at a time, which bounds both memory and waiting."""
        # The compiled loops do not check their indices.
        if X.shape[1] != self.support_vectors.shape[1]:
            raise ValueError(f"expected {self.support_vectors.shape[1]} features, not {X.shape[1]}")
        parts = (X[start : start + BLOCK] for start in range(0, len(X), BLOCK))
        if self.kernel.program is None:
            weights = self.pair_weights()
            for part in parts:
                yield self.kernel(part, self.support_vectors) @ weights + self.intercepts
            return
        formula = assemble(self.kernel)
        for part in parts:
            panels = as_panels(with_norms(part, np.float64), DOUBLE_LANES)
            decisions = aligned_empty((len(panels), len(self.intercepts), DOUBLE_LANES), np.float64)
            decisions[:] = self.intercepts[:, None]
            add_decisions(formula, *self._expansion, panels, decisions)
            yield decisions.transpose(0, 2, 1).reshape(-1, len(self.intercepts))[: len(part)]
