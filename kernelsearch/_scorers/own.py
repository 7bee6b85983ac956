"""Any scikit-learn scorer, called on stored outputs as if they came from an estimator."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from kernelsearch._data.dataset import take_rows
from kernelsearch._data.target import Outputs, Target
from kernelsearch._errors import KernelSearchError
from kernelsearch._scorers.contract import Array, Needs, Scorer

# A call takes milliseconds, and a bootstrap makes two for each trial and resample.
_RESAMPLES = 40


class _ReplayedRegressor(RegressorMixin, BaseEstimator):
    """Answers with the ``outputs`` that it was given, and notes what it was asked for."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self.asked_for: set[Needs] = {"predictions"}

    def predict(self, X: Any) -> Array:
        return self.outputs.predictions


class _ReplayedClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, outputs: Outputs, labels: Array) -> None:
        self.outputs = outputs
        self.labels = self.classes_ = labels
        self.asked_for: set[Needs] = {"predictions"}

    def predict(self, X: Any) -> Array:
        return self.labels[self.outputs.predictions]

    def decision_function(self, X: Any) -> Any:
        self.asked_for.add("scores")
        return self.outputs.scores

    def predict_proba(self, X: Any) -> Array:
        self.asked_for.add("probabilities")
        return self.outputs.probabilities()


@dataclass(frozen=True)
class OwnScorer(Scorer):
    """``function(estimator, X, y)`` gets rows of the user's ``X``, and their ``labels``."""

    function: Callable[..., float]
    X: Any
    labels: Array | None

    def score(self, truth: Target, outputs: Outputs) -> float:
        return self._scores(truth, [outputs])[0]

    def resampled(
        self, truth: Target, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        scores = np.empty((len(outputs), counts.shape[1]))
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(skip_parameter_validation=True),
        ):
            for resample, column in enumerate(counts.T):
                rows = np.arange(len(truth)).repeat(np.ceil(column).astype(np.intp))
                scores[:, resample] = self._scores(
                    truth.take(rows), [o.take(rows) for o in outputs]
                )
        return scores

    def needs_pooling(self, folds: Sequence[Target]) -> bool:
        return super().needs_pooling(folds) or not all(np.ptp(truth.values) for truth in folds)

    def _replay(self, outputs: Outputs) -> _ReplayedClassifier | _ReplayedRegressor:
        if self.labels is None:
            return _ReplayedRegressor(outputs)
        return _ReplayedClassifier(outputs, self.labels)

    def _scores(self, truth: Target, outputs: Sequence[Outputs]) -> list[float]:
        """Trials often predict alike, and then the function is called once for them all."""
        call, known, scores = self._caller(truth), {}, []
        for one in outputs:
            is_told_scores = self.needs != "predictions" and one.scores is not None
            key = np.asarray(one.scores if is_told_scores else one.predictions).tobytes()
            if key not in known:
                try:
                    known[key] = call(self._replay(one))
                except ValueError:  # As scikit-learn's metrics refuse rows of one class.
                    known[key] = np.nan
            scores.append(known[key])
        return scores

    def _caller(self, truth: Target) -> Callable[[Any], float]:
        X = self.X if truth.positions is None else take_rows(self.X, truth.positions)
        y = truth.values if self.labels is None else self.labels[truth.values]
        weights = {} if truth.weights is None else {"sample_weight": truth.weights}
        return lambda estimator: float(self.function(estimator, X, y, **weights))


def own_scorer(
    name: str, function: Callable[..., float], X: Any, target: Target, labels: Array | None
) -> OwnScorer:
    """Try ``function`` once on trivial outputs, to learn what it needs and that it works."""
    scorer = OwnScorer(
        name,
        name,
        function,
        X,
        labels,
        task=target.task,
        bounds=(-np.inf, np.inf),
        n_resamples=_RESAMPLES,
    )
    estimator = scorer._replay(target.trivial_outputs(len(target)))
    try:
        with warnings.catch_warnings(action="ignore"):
            scorer._caller(target)(estimator)
    except Exception as error:  # A user's function may raise anything.
        raise KernelSearchError(
            f"The scorer failed: {error!r}. It is called as scorer(estimator, X, y), has to "
            "return one number, and may use the estimator's predictions for X and its classes_."
        ) from error
    order: tuple[Needs, ...] = ("probabilities", "scores", "predictions")
    return replace(scorer, needs=next(needs for needs in order if needs in estimator.asked_for))
