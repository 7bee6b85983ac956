"""A trained kernel machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._kernels.distances import Rows
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import IDENTITY
from kernelsearch._kernels.sparse import as_csr
from kernelsearch._svm.base_matrix import BLOCK, base_panels, is_external
from kernelsearch._svm.expansion import Expansion, Terms, terms_of
from kernelsearch._svm.formula import assemble
from kernelsearch._svm.kernel_values import Vectors, as_panels, with_norms
from kernelsearch._svm.lanes import DOUBLE_LANES
from kernelsearch._svm.voting import Voting, pair_number, pairs_by_class

__all__ = ["BLOCK", "Machine", "is_linear", "pair_number"]

# The most values of sparse rows that a dense machine spells out at a time.
_MOST_SPELT_OUT = 2**20


def is_linear(kernel: Kernel) -> bool:
    return kernel.family.base == "dot" and kernel.program == IDENTITY


@dataclass(frozen=True, eq=False)
class Machine:
    """One-versus-one classifiers that share their support vectors, or one regression.

    ``support_vectors``, dense or CSR, are sorted by class, ``n_support`` of each.
    ``coefficients`` has a column for each class but the vector's own, as LIBSVM's do, and
    ``intercepts`` follows ``pairs``. A regression is one pair whose second class is empty, and
    its decision is the predicted value.
    """

    kernel: Kernel
    support_vectors: Rows
    n_support: NDArray[np.intp]
    coefficients: NDArray[np.float64]
    intercepts: NDArray[np.float64]

    @property
    def n_classes(self) -> int:
        return len(self.n_support)

    @property
    def voting(self) -> Voting:
        return Voting(self.n_classes)

    @cached_property
    def pairs(self) -> NDArray[np.intp]:
        return self.voting.pairs

    def winners(self, decisions: NDArray[np.float64]) -> NDArray[np.intp]:
        return self.voting.winners(decisions)

    def votes(self, decisions: NDArray[np.float64]) -> NDArray[np.intp]:
        return self.voting.votes(decisions)

    def class_scores(self, decisions: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.voting.class_scores(decisions)

    def pair_weights(self) -> NDArray[np.float64]:
        """Return ``W`` such that the decisions are ``K(X, support_vectors) @ W + intercepts``."""
        vectors, pairs, values = terms_of(self.coefficients, self.n_support)
        weights = np.zeros((len(self.coefficients), len(self.intercepts)))
        weights[vectors, pairs] = values
        return weights

    def normals(self) -> NDArray[np.float64]:
        """Return each pair's weighted sum of support vectors, which is all that a linear one is."""
        normals = np.zeros((len(self.intercepts), self.support_vectors.shape[1]))
        bounds = pairwise([0, *self.n_support.cumsum()])
        for pairs, (start, end) in zip(pairs_by_class(self.n_classes), bounds, strict=True):
            normals[pairs] += self.coefficients[start:end].T @ self.support_vectors[start:end]
        return normals

    def decisions(self, X: Rows) -> NDArray[np.float64]:
        """Return shape (n_rows, n_pairs); a positive value favours the pair's first class."""
        return np.vstack([np.empty((0, len(self.intercepts))), *self.decision_blocks(X)])

    def predict(self, X: Rows) -> NDArray[np.intp]:
        return np.concatenate([np.empty(0, np.intp), *map(self.winners, self.decision_blocks(X))])

    def decision_blocks(self, X: Rows) -> Iterator[NDArray[np.float64]]:
        """Yield the decisions for a few rows at a time, which bounds both memory and waiting."""
        kernel, vectors = self.kernel, self.support_vectors
        check_width(X, vectors)
        parts = blocks_like(X, vectors)
        if not len(self.coefficients):  # A user's function may refuse an empty table.
            yield from (np.tile(self.intercepts, (part.shape[0], 1)) for part in parts)
        elif kernel.program is None:
            weights = self.pair_weights()
            yield from (kernel(part, vectors) @ weights + self.intercepts for part in parts)
        else:
            formula = assemble(kernel)
            for part in parts:
                yield self.expansion.decisions(formula, self._panels(part), part.shape[0])

    def _panels(self, X: Rows) -> NDArray[np.float64]:
        if is_external(self.kernel.family.base, self.support_vectors):
            return base_panels(self.kernel.family.base, X, self.support_vectors)
        return as_panels(with_norms(X, np.float64), DOUBLE_LANES)

    @cached_property
    def expansion(self) -> Expansion:
        points, terms = self.support_vectors, terms_of(self.coefficients, self.n_support)
        if is_external(self.kernel.family.base, points):
            return Expansion(Vectors.of_columns(np.arange(points.shape[0])), terms, self.intercepts)
        if is_linear(self.kernel):
            points, each = self.normals(), np.arange(len(self.intercepts))
            terms = Terms(each, each, np.ones(len(each)))
        return Expansion(Vectors.of_rows(points), terms, self.intercepts)


def check_width(X: Rows, training_rows: Rows) -> None:
    """The compiled loops do not check their indices."""
    if X.shape[1] != training_rows.shape[1]:
        raise ValueError(f"expected {training_rows.shape[1]} features, not {X.shape[1]}")


def blocks_like(X: Rows, training_rows: Rows) -> Iterator[Rows]:
    """Yield ``X`` a few rows at a time, dense or sparse as ``training_rows`` are."""
    spells_out = issparse(X) and not issparse(training_rows)
    size = min(BLOCK, max(_MOST_SPELT_OUT // X.shape[1], 1)) if spells_out else BLOCK
    for start in range(0, X.shape[0], size):
        block = X[start : start + size]
        if issparse(training_rows):
            yield as_csr(block)
        else:
            yield block.toarray() if spells_out else block
