"""Scores of stored out-of-fold outputs under resampling. Nothing is fitted again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._evaluation.task import Task

_RESAMPLES = 1000
# These bound the memory, whatever the numbers of rows and trials.
_RESAMPLES_AT_ONCE, _TRIALS_AT_ONCE = 250, 64


class Resampled(NamedTuple):
    """Scores on the drawn units and on those left out, each of shape (trials, resamples)."""

    in_bag: NDArray[np.float64]
    out_of_bag: NDArray[np.float64]


def resample(task: Task, outputs: Sequence[NDArray[Any]]) -> Resampled:
    """Draw groups, or else rows, each with its outputs from all repeats."""
    rng = np.random.default_rng(task.seed)
    n_units, y = task.units.max() + 1, task.dataset.target.values[task.rows]

    def scores(weights: NDArray[np.float32]) -> NDArray[np.float64]:
        if task.metric.weighs_classes_equally:
            _restore_missing_classes(y, weights)
        starts = range(0, len(outputs), _TRIALS_AT_ONCE)
        blocks = (np.stack(outputs[start : start + _TRIALS_AT_ONCE]) for start in starts)
        return np.vstack([task.metric.weighted_scores(y, b, weights, task.fold_of) for b in blocks])

    in_bag, out_of_bag = [], []
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = rng.integers(n_units, size=(_RESAMPLES_AT_ONCE, n_units), dtype=np.int32)
        counts = np.array([np.bincount(row, minlength=n_units) for row in draws], np.float32)
        # With very few units, a resample can hold them all and leave nothing to score.
        weights = counts[counts.min(axis=1) == 0].T[task.units]
        out_of_bag.append(scores((weights == 0).astype(np.float32)))
        in_bag.append(scores(weights))
    return Resampled(np.hstack(in_bag).astype(float), np.hstack(out_of_bag).astype(float))


def _restore_missing_classes(y: NDArray[np.intp], weights: NDArray[np.float32]) -> None:
    """Score a class that a resample missed on all its rows, or the mean would leave it out."""
    mean_weight = weights.mean()
    for label in np.unique(y):
        weights[np.ix_(y == label, ~weights[y == label].any(axis=0))] = mean_weight
