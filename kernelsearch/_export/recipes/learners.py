"""The learners, on precomputed kernels. LIBSVM misreads those if a row has no weight."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.metrics.pairwise import linear_kernel
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.extmath import row_norms

from kernelsearch._learners.machines import ABSENT_SCORE


def tanimoto(X: Any, Z: Any) -> Any:
    dots = linear_kernel(X, Z)
    union = row_norms(X, squared=True)[:, None] + row_norms(Z, squared=True) - dots
    return np.divide(dots, union, out=np.ones_like(dots), where=union != 0)


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """``SVC`` for some of ``classes``, with the 2-norm soft margin if ``squared``.

    ``class_weight`` is None, "balanced", or a list.
    """

    def __init__(
        self, kernel: Any, C: float, classes: Any, class_weight: Any = None, squared: bool = False
    ) -> None:
        self.kernel, self.C, self.classes = kernel, C, classes
        self.class_weight, self.squared = class_weight, squared

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_ = np.asarray(self.classes)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        rows = np.flatnonzero(weights)
        X, y, weights = X[rows], np.searchsorted(self.classes_, np.asarray(y)[rows]), weights[rows]
        factors = np.ones(len(self.classes_))
        if self.class_weight == "balanced":
            factors[np.unique(y)] = compute_class_weight(
                "balanced", classes=np.unique(y), y=y, sample_weight=weights
            )
        elif self.class_weight is not None:
            factors[:] = self.class_weight
        rows = np.flatnonzero(factors[y])
        self.rows_, y, costs = X[rows], y[rows], (self.C * weights * factors[y])[rows]
        gram = self.kernel(self.rows_, self.rows_)
        if self.squared:  # A hard margin, on a matrix with a heavier diagonal.
            gram, costs = gram + np.diag(0.5 / costs), 1e12 * costs
        self.present_ = np.unique(y)
        if len(self.present_) > 1:
            self.svc_ = SVC(kernel="precomputed", decision_function_shape="ovo")
            self.svc_.fit(gram, y, sample_weight=costs)
        return self

    def predict(self, X: Any) -> Any:
        if len(self.present_) == 1:
            return self.classes_[self.present_].repeat(X.shape[0])
        return self.classes_[self.svc_.predict(self.kernel(X, self.rows_))]

    def decision_function(self, X: Any) -> Any:
        """Return each class's decision against its closest rival, or that of the second of two."""
        scores = np.full((len(self.classes_), X.shape[0]), ABSENT_SCORE)
        scores[self.present_] = 1.0
        if len(self.present_) > 1:
            decisions = self.svc_.decision_function(self.kernel(X, self.rows_))
            by_pair = decisions.T if decisions.ndim == 2 else [-decisions]
            scores[self.present_] = np.inf
            for (a, b), decision in zip(combinations(self.present_, 2), by_pair, strict=True):
                scores[[a, b]] = np.minimum(scores[[a, b]], [decision, -decision])
        return (scores[1] - scores[0]) / 2 if len(scores) == 2 else scores.T


class KernelRegressor(RegressorMixin, BaseEstimator):
    """Fits a ``machine`` with a precomputed kernel to the standardised target."""

    def __init__(self, kernel: Any, machine: Any) -> None:
        self.kernel, self.machine = kernel, machine

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        rows = np.flatnonzero(weights)
        self.rows_, y, weights = X[rows], np.asarray(y)[rows], weights[rows]
        self.mean_ = np.average(y, weights=weights)
        self.spread_ = np.sqrt(np.average((y - self.mean_) ** 2, weights=weights)) or 1.0
        gram, values = self.kernel(self.rows_, self.rows_), (y - self.mean_) / self.spread_
        self.machine_ = clone(self.machine).fit(gram, values, sample_weight=weights)
        return self

    def predict(self, X: Any) -> Any:
        return self.mean_ + self.spread_ * self.machine_.predict(self.kernel(X, self.rows_))
