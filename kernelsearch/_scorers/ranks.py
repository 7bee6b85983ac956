"""Metrics of the order in which scores put the rows. Several classes go one against the rest."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._scorers.contract import Array, Scorer, ratio, sum_by, weighted


@dataclass(frozen=True)
class RankScorer(Scorer):
    @abstractmethod
    def of_one_class(
        self, is_member: Array, scores: Array, weights: Array, fold_of: Array
    ) -> Array:
        """Return the score under each column of ``weights``, NaN where one side is empty."""

    def resampled(
        self, truth: Classes, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        weights = weighted(truth, counts)

        def mean_over_classes(one: Outputs) -> Array:
            contests = _contests(truth, one)
            return np.mean([self.of_one_class(*c, weights, fold_of) for c in contests], axis=0)

        return np.array([mean_over_classes(one) for one in outputs])

    def needs_pooling(self, folds: Sequence[Target]) -> bool:
        return super().needs_pooling(folds) or not all(np.ptp(truth.values) for truth in folds)

    def row_gains(self, truth: Classes, outputs: Outputs) -> Array:
        """Return the share of all pairs of rows that each row puts in the right order."""
        gains = np.zeros(len(truth))
        for is_member, scores in _contests(truth, outputs):
            for side, sign in ((is_member, 1), (~is_member, -1)):
                own, others = sign * scores[side], np.sort(sign * scores[~side])
                gains[side] += _twice_the_rank(others, own) / max(2 * len(own) * len(others), 1)
        return gains


@dataclass(frozen=True)
class RocAuc(RankScorer):
    def of_one_class(
        self, is_member: Array, scores: Array, weights: Array, fold_of: Array
    ) -> Array:
        # Rows are ranked within folds, whose models differ in scale.
        in_order, n_pairs = np.zeros((2, weights.shape[1]))
        for fold in np.unique(fold_of):
            rows = fold_of == fold
            members, others = _by_level(is_member[rows], scores[rows], weights[rows])
            below = others.cumsum(axis=0) - others / 2
            in_order += (members * below).sum(axis=0)
            n_pairs += members.sum(axis=0) * others.sum(axis=0)
        return np.where(n_pairs > 0, ratio(in_order, n_pairs), np.nan)


@dataclass(frozen=True)
class AveragePrecision(RankScorer):
    def of_one_class(
        self, is_member: Array, scores: Array, weights: Array, fold_of: Array
    ) -> Array:
        # Folds are ranked together: on few members, average precision comes out too high.
        members, others = (found[::-1] for found in _by_level(is_member, scores, weights))
        precision = ratio(members.cumsum(axis=0), (members + others).cumsum(axis=0))
        total = members.sum(axis=0)
        return np.where(total > 0, ratio((members * precision).sum(axis=0), total), np.nan)


def _contests(truth: Classes, outputs: Outputs) -> Iterator[tuple[Array, Array]]:
    """Yield which rows are of a class, and the scores that should put them first."""
    assert outputs.scores is not None
    if outputs.scores.ndim == 1:
        yield truth.values == truth.positive, outputs.scores * (1 if truth.positive else -1)
        return
    probabilities = outputs.probabilities()
    for label in np.unique(truth.values[truth.values < probabilities.shape[1]]):
        yield truth.values == label, probabilities[:, label]


def _by_level(is_member: Array, scores: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weight of members, and of others, at and between the members' rising scores."""
    levels = np.unique(scores[is_member])
    bins, n_bins = _twice_the_rank(levels, scores), 2 * len(levels) + 1
    return sum_by(bins, n_bins, weights, is_member), sum_by(bins, n_bins, weights, ~is_member)


def _twice_the_rank(ordered: Array, values: Array) -> Array:
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")


ROC_AUC = RocAuc(
    "roc_auc",
    "roc_auc",
    needs="scores",
    balance=0.5,
    n_resamples=500,
    in_sklearn="roc_auc_score(truth, answers{weights})",
)
# With several classes, scores of different rows compare only as probabilities.
ROC_AUC_OVR = replace(
    ROC_AUC,
    sklearn_name="roc_auc_ovr",
    needs="probabilities",
    n_resamples=200,
    in_sklearn="roc_auc_score(truth[:, None] == np.unique(truth), "
    "answers[:, np.isin(classes, truth)]{weights})",
)
AVERAGE_PRECISION = AveragePrecision(
    "average_precision",
    "average_precision",
    needs="scores",
    is_two_class=True,
    balance=0.5,
    is_biased_on_few_rows=True,
    n_resamples=500,
    in_sklearn="average_precision_score(truth == positive, {toward_positive}answers{weights})",
)
