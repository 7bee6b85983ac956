"""Scores of stored out-of-fold outputs under resampling. Nothing is fitted again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._evaluation.task import Task

Counts = NDArray[np.float32]

# These bound the memory and the time, whatever the numbers of rows and trials.
_COUNTS_AT_ONCE, _RESAMPLES_AT_ONCE, _COUNTS_IN_ALL = 4_000_000, 250, 20_000_000
_FEWEST_RESAMPLES = 50


class Resampled(NamedTuple):
    """Scores on the drawn units and on those left out, each of shape (outputs, resamples)."""

    in_bag: NDArray[np.float64]
    out_of_bag: NDArray[np.float64]

    def of(self, outputs: Sequence[int] | slice) -> "Resampled":
        return Resampled(self.in_bag[outputs], self.out_of_bag[outputs])


def resample(task: Task, outputs: Sequence[Outputs]) -> Resampled:
    """Resamples in which some score is undefined, such as an AUC of one class, are left out."""
    affordable = max(_COUNTS_IN_ALL // len(task.rows), _FEWEST_RESAMPLES)
    in_bag, out_of_bag = [], []
    for counts in draw(task, min(task.scorer.n_resamples, affordable)):
        in_bag.append(scores_under(task, outputs, counts))
        out_of_bag.append(scores_under(task, outputs, left_out(counts)))
    both = np.array([np.hstack(in_bag), np.hstack(out_of_bag)], float)
    is_defined = np.isfinite(both).all(axis=(0, 1))
    if not is_defined.any():  # The rows are too few to leave any out.
        overall = np.array([[task.overall_score(one)] for one in outputs])
        return Resampled(overall, overall)
    return Resampled(*both[:, :, is_defined])


def draw(task: Task, n_resamples: int) -> Iterator[Counts]:
    """Yield how often each resample holds each out-of-fold output, a few resamples at a time.

    Whole units are drawn, each with its outputs from all repeats.
    """
    rng, n_units = np.random.default_rng(task.seed), task.units.max() + 1
    at_once = int(np.clip(_COUNTS_AT_ONCE // len(task.rows), 1, _RESAMPLES_AT_ONCE))
    for start in range(0, n_resamples, at_once):
        size = (min(at_once, n_resamples - start), n_units)
        draws = rng.integers(n_units, size=size, dtype=np.int32)
        counts = np.array([np.bincount(row, minlength=n_units) for row in draws], np.float32)
        # With very few units, a resample can hold them all and leave nothing to score.
        counts = counts[counts.min(axis=1) == 0].T[task.units]
        # It can also hold none that has any weight.
        yield counts if task.truth.weights is None else counts[:, task.truth.weights @ counts > 0]


def left_out(counts: Counts) -> Counts:
    return (counts == 0).astype(np.float32)


def scores_under(task: Task, outputs: Sequence[Outputs], counts: Counts) -> NDArray[np.float64]:
    """Return the score of each of ``outputs`` under each column of ``counts``."""
    if not counts.size:
        return np.empty((len(outputs), 0))
    if task.scorer.balance:
        counts = _with_missing_classes(task.truth.values, counts)
    model_of = np.zeros_like(task.fold_of) if task.is_pooled else task.fold_of
    step = max(1, _COUNTS_AT_ONCE // len(task.rows))
    blocks = (outputs[start : start + step] for start in range(0, len(outputs), step))
    scores = np.vstack([task.scorer.resampled(task.truth, b, counts, model_of) for b in blocks])
    if task.truth.weights is not None:
        scores[:, task.truth.weights @ counts == 0] = np.nan
    return scores


def _with_missing_classes(y: NDArray[np.intp], counts: Counts) -> Counts:
    """Score a class that a resample missed on all its rows, or the mean would leave it out."""
    counts, mean_count = counts.copy(), counts.mean()
    for label in np.unique(y):
        counts[np.ix_(y == label, ~counts[y == label].any(axis=0))] = mean_count
    return counts
