"""Metrics that follow from the mean of something that each row has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelsearch._data.target import Classes, Numbers, Outputs, Target
from kernelsearch._scorers.contract import Array, Scorer, ratio, weighted

_ERROR: dict[str, Any] = {"sign": -1, "bounds": (-np.inf, 0.0)}


@dataclass(frozen=True)
class MeanScorer(Scorer):
    """The mean of ``gains(truth, outputs)``."""

    gains: Callable[[Any, Outputs], Array]

    def resampled(
        self, truth: Target, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        weights = weighted(truth, counts)
        gains = np.array([self.gains(truth, one) for one in outputs])
        # The bootstrap's single precision could not hold the squares of a large target.
        scale = float(np.abs(gains).max()) or 1.0
        return scale * ratio((gains / scale).astype(weights.dtype) @ weights, weights.sum(axis=0))

    def row_gains(self, truth: Target, outputs: Outputs) -> Array:
        return self.gains(truth, outputs)


@dataclass(frozen=True)
class RootMeanScorer(MeanScorer):
    def resampled(
        self, truth: Target, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        return -np.sqrt(-super().resampled(truth, outputs, counts, fold_of))


@dataclass(frozen=True)
class R2Scorer(MeanScorer):
    def resampled(
        self, truth: Any, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        weights, deviations = weighted(truth, counts), truth.values - truth.mean
        mean, square = ratio(np.array([deviations, deviations**2]) @ weights, weights.sum(axis=0))
        variance = np.where(square - mean**2 > 1e-9 * square, square - mean**2, np.nan)
        return 1 + super().resampled(truth, outputs, counts, fold_of) / variance

    def needs_pooling(self, folds: Sequence[Target]) -> bool:
        return super().needs_pooling(folds) or not all(np.ptp(truth.values) for truth in folds)


def _hits(truth: Classes, outputs: Outputs) -> Array:
    return 1 - truth.row_losses(outputs)


def _log_likelihoods(truth: Classes, outputs: Outputs) -> Array:
    own = outputs.probabilities()[np.arange(len(truth)), truth.values]
    return np.log(np.maximum(own, np.finfo(float).eps))


def _negative_squares(truth: Numbers, outputs: Outputs) -> Array:
    return -truth.row_losses(outputs)


def _negative_distances(truth: Numbers, outputs: Outputs) -> Array:
    return -np.abs(outputs.predictions - truth.values)


ACCURACY = MeanScorer(
    "accuracy",
    "accuracy",
    _hits,
    needs="hits",
    is_percent=True,
    least_rows=1,
    in_sklearn="accuracy_score(truth, answers{weights})",
)
LOG_LOSS = MeanScorer(
    "log_loss",
    "neg_log_loss",
    _log_likelihoods,
    needs="probabilities",
    least_rows=1,
    in_sklearn="log_loss(truth, answers, labels=classes{weights})",
    **_ERROR,
)
R2 = R2Scorer(
    "r2",
    "r2",
    _negative_squares,
    task="regression",
    bounds=(-np.inf, 1.0),
    least_rows=10,
    is_biased_on_few_rows=True,
    in_sklearn="r2_score(truth, answers{weights})",
)
RMSE = RootMeanScorer(
    "rmse",
    "neg_root_mean_squared_error",
    _negative_squares,
    task="regression",
    least_rows=10,
    is_biased_on_few_rows=True,
    in_sklearn="root_mean_squared_error(truth, answers{weights})",
    **_ERROR,
)
MAE = MeanScorer(
    "mae",
    "neg_mean_absolute_error",
    _negative_distances,
    task="regression",
    least_rows=1,
    in_sklearn="mean_absolute_error(truth, answers{weights})",
    **_ERROR,
)
