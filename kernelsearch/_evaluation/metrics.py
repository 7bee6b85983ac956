"""The scores, as scikit-learn defines them, in forms that a bootstrap and a paired test can use.

A trial's *outputs* are its predicted classes, or for ``roc_auc`` its decision values.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import unknown_name

Array = NDArray[Any]


def _ratio(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, 1)


def _accuracy(hits: Array, predicted: Array, actual: Array) -> Array:
    return _ratio(hits.sum(-1), actual.sum(-1))


def _balanced_accuracy(hits: Array, predicted: Array, actual: Array) -> Array:
    return _ratio(_ratio(hits, actual).sum(-1), (actual > 0).sum(-1))


def _f1_macro(hits: Array, predicted: Array, actual: Array) -> Array:
    return _ratio(_ratio(2 * hits, predicted + actual).sum(-1), (predicted + actual > 0).sum(-1))


def _mcc(hits: Array, predicted: Array, actual: Array) -> Array:
    n = actual.sum(-1)
    covariance = n * hits.sum(-1) - (predicted * actual).sum(-1)
    variances = (n**2 - (predicted**2).sum(-1)) * (n**2 - (actual**2).sum(-1))
    return _ratio(covariance, np.sqrt(np.maximum(variances, 0)))


@dataclass(frozen=True)
class CountMetric:
    """A function of each class's numbers of hits, predictions and rows."""

    name: str
    from_counts: Callable[[Array, Array, Array], Array]
    weighs_classes_equally: bool = True
    # Whether it is all the same which wrong class a row was given.
    counts_only_hits: bool = False
    needs_decisions = False

    @property
    def sklearn_name(self) -> str:
        return "matthews_corrcoef" if self.name == "mcc" else self.name

    def score(self, y: Array, outputs: Array) -> float:
        size = max(y.max(), outputs.max()) + 1
        counts = (np.bincount(part, minlength=size) for part in (y[y == outputs], outputs, y))
        return float(self.from_counts(*(count.astype(float) for count in counts)))

    def weighted_scores(self, y: Array, outputs: Array, weights: Array, fold_of: Array) -> Array:
        """Score each row of ``outputs`` under each column of ``weights``: (trials, weightings)."""
        if not self.weighs_classes_equally:
            return _ratio((outputs == y).astype(weights.dtype) @ weights, weights.sum(axis=0))
        from scipy.sparse import csc_array

        shape = max(y.max(), outputs.max()) + 1, len(y)

        def by_class(classes: Array, counted: Array) -> Array:
            members = csc_array((counted, classes, np.arange(len(y) + 1)), shape, weights.dtype)
            return (members @ weights).T.astype(float)

        everything = np.ones(len(y))
        actual = by_class(y, everything)
        scores = [
            self.from_counts(by_class(y, row == y), by_class(row, everything), actual)
            for row in outputs
        ]
        return np.array(scores)

    def row_merits(self, y: Array, outputs: Array) -> Array:
        """Return what each row adds to the score, to first order and up to a factor."""
        hits = (outputs == y).astype(float)
        return hits / np.bincount(y)[y] if self.weighs_classes_equally else hits

    def constant_outputs(self, majority: int, n_rows: int) -> Array:
        return np.full(n_rows, majority, np.int16)


@dataclass(frozen=True)
class RocAuc:
    """The chance that a row of the second class gets a higher decision than one of the first."""

    name = sklearn_name = "roc_auc"
    needs_decisions = weighs_classes_equally = True
    counts_only_hits = False

    def score(self, y: Array, outputs: Array) -> float:
        return float(self.row_merits(y, outputs)[y == 1].sum())

    def weighted_scores(self, y: Array, outputs: Array, weights: Array, fold_of: Array) -> Array:
        """As ``CountMetric``'s. Rows are ranked within folds, whose models differ in scale."""
        ordered = np.zeros((len(outputs), weights.shape[1]))
        n_pairs = np.zeros(weights.shape[1])
        for fold in np.unique(fold_of):
            low, high = (np.flatnonzero((fold_of == fold) & (y == label)) for label in (0, 1))
            n_pairs += weights[low].sum(axis=0) * weights[high].sum(axis=0)
            for trial, decisions in enumerate(outputs):
                ranked = low[np.argsort(decisions[low])]
                below = np.vstack([np.zeros_like(weights[:1]), weights[ranked].cumsum(axis=0)])
                left, right = _rank_range(decisions[ranked], decisions[high])
                ordered[trial] += (weights[high] * (below[left] + below[right])).sum(axis=0) / 2
        return np.where(n_pairs > 0, _ratio(ordered, n_pairs), 0.5)

    def row_merits(self, y: Array, outputs: Array) -> Array:
        """Return the share of all pairs of rows that each row puts in the right order."""
        merits = np.empty(len(y))
        for label, sign in ((0, -1), (1, 1)):
            own, others = sign * outputs[y == label], np.sort(sign * outputs[y != label])
            merits[y == label] = np.add(*_rank_range(others, own)) / (2 * len(own) * len(others))
        return merits

    def constant_outputs(self, majority: int, n_rows: int) -> Array:
        return np.zeros(n_rows, np.float32)


def _rank_range(ordered: Array, values: Array) -> tuple[Array, Array]:
    return np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")


Metric = CountMetric | RocAuc
_ALL: tuple[Metric, ...] = (
    CountMetric("accuracy", _accuracy, weighs_classes_equally=False, counts_only_hits=True),
    CountMetric("balanced_accuracy", _balanced_accuracy, counts_only_hits=True),
    CountMetric("f1_macro", _f1_macro),
    CountMetric("mcc", _mcc),
    RocAuc(),
)
METRICS = {metric.name: metric for metric in _ALL}


def find_metric(name: object) -> Metric:
    for metric in _ALL:
        if str(name).lower() in (metric.name, metric.sklearn_name):
            return metric
    raise unknown_name("metric", name, METRICS)


def predicted_classes(metric: Metric, outputs: Array) -> NDArray[np.intp]:
    return (outputs >= 0 if metric.needs_decisions else outputs).astype(np.intp)


def format_score(metric: Metric, score: float) -> str:
    is_share = metric.name in ("accuracy", "balanced_accuracy")
    return f"{score:z.1%}" if is_share else f"{score:z.3f}"


def format_difference(metric: Metric, difference: float) -> str:
    return format_score(metric, difference).replace("%", " points")
