"""Calibration, ensembles and thresholds."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone

from kernelsearch._evaluation.trainer import CALIBRATION_FOLDS
from kernelsearch._model.calibration import OFFSET_PENALTY


def calibrated(scores: Any, slope: float, offsets: Any) -> Any:
    """Return a score for each class, even of two, whose softmax is its probability."""
    by_class = np.column_stack([-scores / 2, scores / 2]) if scores.ndim == 1 else scores
    return slope * by_class + offsets


def as_decisions(by_class: Any) -> Any:
    return by_class[:, 1] - by_class[:, 0] if by_class.shape[1] == 2 else by_class


class Calibrated(ClassifierMixin, BaseEstimator):
    """Gives a ``model`` probabilities: a softmax, fitted on folds of the training rows."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        y, weights = np.asarray(y), np.ones(len(y)) if sample_weight is None else sample_weight

        def fitted(rows: Any) -> Any:
            options = {} if sample_weight is None else {"sample_weight": weights[rows]}
            return clone(self.model).fit(X[rows], y[rows], **options)

        if groups is not None and np.ptp(groups):
            part = np.unique(groups, return_inverse=True)[1] % CALIBRATION_FOLDS
        elif times is not None:
            part = np.argsort(np.argsort(times, kind="stable")) * CALIBRATION_FOLDS // len(y)
        else:
            part = np.argsort(np.argsort(y, kind="stable")) % CALIBRATION_FOLDS
        scores = [fitted(part != k).decision_function(X[part == k]) for k in np.unique(part)]
        order = np.argsort(part, kind="stable")
        self.model_ = fitted(np.arange(len(y)))
        self.classes_ = self.model_.classes_
        self._fit_softmax(np.concatenate(scores), y[order, None] == self.classes_, weights[order])
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)

    def decision_function(self, X: Any) -> Any:
        return as_decisions(self._by_class(X))

    def predict_proba(self, X: Any) -> Any:
        return softmax(self._by_class(X), axis=1)

    def _by_class(self, X: Any) -> Any:
        return calibrated(self.model_.decision_function(X), self.slope_, self.offsets_)

    def _fit_softmax(self, scores: Any, is_own: Any, weights: Any) -> None:
        n_classes, weights = len(self.classes_), weights / weights[weights > 0].mean()
        # Platt's targets keep scores that separate the classes from claiming certainty.
        doubt = 1 / (is_own @ (weights @ is_own) + 2)[:, None]
        targets = weights[:, None] * np.where(is_own, 1 - doubt, doubt / (n_classes - 1))
        scale = scores.std() or 1.0

        def loss(parameters: Any) -> float:
            logs = log_softmax(calibrated(scores / scale, parameters[0], parameters[1:]), axis=1)
            return OFFSET_PENALTY / 2 * np.square(parameters[1:]).sum() - (targets * logs).sum()

        bounds = [(0, None)] + [(None, None)] * n_classes
        best = minimize(loss, np.zeros(1 + n_classes), bounds=bounds).x
        self.slope_, self.offsets_ = best[0] / scale, best[1:]


class Committee(ClassifierMixin, BaseEstimator):
    """Predicts the class whose mean probability times its preference is highest.

    Each of ``members`` is a model, its share, and the slope and offsets that calibrate it. A
    threshold ``t`` for one of two classes is a preference of ``1 - t`` for it, against ``t``.
    """

    def __init__(self, members: list[Any], preferences: list[float]) -> None:
        self.members, self.preferences = members, preferences

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        self.members_ = [(clone(m).fit(X, y, **options), *rest) for m, *rest in self.members]
        self.classes_ = self.members_[0][0].classes_
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[(self.predict_proba(X) * self.preferences).argmax(axis=1)]

    def decision_function(self, X: Any) -> Any:
        return as_decisions(np.log(np.maximum(self.predict_proba(X), 1e-300)))

    def predict_proba(self, X: Any) -> Any:
        return sum(
            share * softmax(calibrated(model.decision_function(X), slope, offsets), axis=1)
            for model, share, slope, offsets in self.members_
        )


class Average(RegressorMixin, BaseEstimator):
    """Each of ``members`` is a model and its share."""

    def __init__(self, members: list[Any]) -> None:
        self.members = members

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        self.members_ = [(clone(m).fit(X, y, **options), share) for m, share in self.members]
        return self

    def predict(self, X: Any) -> Any:
        return sum(share * model.predict(X) for model, share in self.members_)
