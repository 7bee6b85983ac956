"""Decision values: for each pair of classes, a weighted sum of kernel values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.formula import Formula
from kernelsearch._svm.jit import aligned_empty, compiled
from kernelsearch._svm.kernel_values import POINTS_AT_A_TIME, Vectors, run_block
from kernelsearch._svm.lanes import DOUBLE_LANES, load, smaller, store
from kernelsearch._svm.views import views
from kernelsearch._svm.voting import pairs_by_class


class Terms(NamedTuple):
    """The coefficients that are not zero, in the order of their support vectors."""

    vectors: NDArray[np.intp]
    pairs: NDArray[np.intp]
    weights: NDArray[np.float64]


def terms_of(coefficients: NDArray[np.float64], n_support: NDArray[np.intp]) -> Terms:
    used = np.flatnonzero(coefficients != 0)
    pairs = pairs_by_class(len(n_support)).repeat(n_support, axis=0).take(used)
    return Terms(used // (len(n_support) - 1), pairs, coefficients.take(used))


class Expansion(NamedTuple):
    """A machine as the compiled code reads it."""

    vectors: Vectors
    terms: Terms
    intercepts: NDArray[np.float64]

    def decisions(
        self, formula: Formula, panels: NDArray[np.float64], n_rows: int
    ) -> NDArray[np.float64]:
        """Return the decisions for the first ``n_rows`` in ``panels``: (n_rows, n_pairs)."""
        n_pairs = len(self.intercepts)
        decisions = aligned_empty((len(panels), n_pairs, DOUBLE_LANES), np.float64)
        decisions[:] = self.intercepts[:, None]
        add_decisions(formula, self.vectors, self.terms, panels, decisions)
        return decisions.transpose(0, 2, 1).reshape(-1, n_pairs)[:n_rows]


@compiled
def add_decisions(
    formula: Formula,
    vectors: Vectors,
    terms: Terms,
    panels: NDArray[np.float64],
    decisions: NDArray[np.float64],
) -> None:
    """Add each pair's kernel expansion to ``decisions``, of shape (panels, pairs, lanes)."""
    formula, vectors = views((formula, vectors))
    (owners, pairs, weights), panels, decisions = views((terms, panels, decisions))
    n_points = len(vectors.X) + len(vectors.columns)
    for index in range(len(panels)):
        out, term = decisions[index], 0
        for start in range(0, n_points, POINTS_AT_A_TIME):
            end = smaller(start + POINTS_AT_A_TIME, n_points)
            values = run_block(formula, vectors, start, end, panels[index])
            while term < len(owners) and owners[term] < end:
                source = (owners[term] - start) * DOUBLE_LANES
                at = pairs[term] * DOUBLE_LANES
                store(out, at, load(out, at) + load(values, source) * weights[term])
                term += 1
