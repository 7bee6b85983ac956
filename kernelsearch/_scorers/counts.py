"""Metrics that follow from each class's numbers of hits, predictions and rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._scorers.contract import Array, Scorer, ratio, sum_by, weighted


@dataclass(frozen=True)
class CountScorer(Scorer):
    """``from_counts`` takes hits, predictions and rows, each of shape (n_classes, n_resamples).

    A two-class metric is given those of the positive class alone.
    """

    from_counts: Callable[[Array, Array, Array], Array]

    def resampled(
        self, truth: Classes, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        weights, y, n_classes = weighted(truth, counts), truth.values, len(truth.classes)
        counted = [truth.positive] if self.is_two_class else slice(None)
        actual = sum_by(y, n_classes, weights)[counted]
        scores = []
        for one in outputs:
            hits = sum_by(y, n_classes, weights, one.predictions == y)[counted]
            predicted = sum_by(one.predictions, n_classes, weights)[counted]
            scores.append(self.from_counts(hits, predicted, actual))
        return np.array(scores)

    def needs_pooling(self, folds: Sequence[Target]) -> bool:
        return super().needs_pooling(folds) or not any(np.ptp(truth.values) for truth in folds)

    def row_gains(self, truth: Classes, outputs: Outputs) -> Array:
        return (outputs.predictions == truth.values) / np.bincount(truth.values)[truth.values]


def _mean_recall(hits: Array, predicted: Array, actual: Array) -> Array:
    return ratio(ratio(hits, actual).sum(0), (actual > 0).sum(0))


def _mean_f1(hits: Array, predicted: Array, actual: Array) -> Array:
    return ratio(ratio(2 * hits, predicted + actual).sum(0), (predicted + actual > 0).sum(0))


def _correlation(hits: Array, predicted: Array, actual: Array) -> Array:
    n = actual.sum(0)
    covariance = n * hits.sum(0) - (predicted * actual).sum(0)
    variances = (n**2 - (predicted**2).sum(0)) * (n**2 - (actual**2).sum(0))
    return ratio(covariance, np.sqrt(np.maximum(variances, 0)))


BALANCED_ACCURACY = CountScorer(
    "balanced_accuracy",
    "balanced_accuracy",
    _mean_recall,
    needs="hits",
    is_percent=True,
    balance=1,
    in_sklearn="balanced_accuracy_score(truth, answers{weights})",
)
F1_MACRO = CountScorer(
    "f1_macro",
    "f1_macro",
    _mean_f1,
    balance=0.5,
    in_sklearn='f1_score(truth, answers, average="macro"{weights})',
)
F1 = CountScorer(
    "f1",
    "f1",
    _mean_f1,
    is_two_class=True,
    balance=0.5,
    in_sklearn="f1_score(truth == positive, answers == positive{weights})",
)
MCC = CountScorer(
    "mcc",
    "matthews_corrcoef",
    _correlation,
    bounds=(-1.0, 1.0),
    balance=0.5,
    in_sklearn="matthews_corrcoef(truth, answers{weights})",
)
