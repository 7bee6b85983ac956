"""What to expect on new data."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.bootstrap import Resampled, resample
from kernelsearch._selection.ranking import standard_error

LEVEL = 0.95
METHOD_TITLES = {
    "bbc_cv": "bootstrap bias-corrected cross-validation",
    "nested_cv": "nested cross-validation",
}


@dataclass(frozen=True)
class Estimate:
    """A score with its interval at ``LEVEL``; ``method`` is a key of ``METHOD_TITLES``."""

    score: float
    low: float
    high: float
    method: str


def corrected_estimate(ranked: Sequence[Trial], scores: Resampled, select: str) -> Estimate:
    """Repeat the choice on each resample, and score it on the rows that the resample left out.

    This is BBC-CV (Tsamardinos, Greasidou and Borboudakis, Machine Learning 107, 2018).
    """
    merits = scores.in_bag
    if select == "smoothest":
        is_near = merits >= merits.max(axis=0) - standard_error(ranked[0])
        merits = np.where(is_near, -np.array([[trial.bend] for trial in ranked]), -np.inf)
    # Ties are shared. Giving them to the higher rank would let the left-out rows decide.
    is_chosen = merits == merits.max(axis=0)
    held_out = (scores.out_of_bag * is_chosen).sum(axis=0) / is_chosen.sum(axis=0)
    # Correcting an optimistic score cannot raise it.
    return _with_interval(min(held_out.mean(), ranked[0].cv_score), held_out, "bbc_cv")


def nested_estimate(outer: Task, outputs: Sequence[NDArray[Any]]) -> Estimate:
    """``outputs`` are those of each outer fold, from a search that did not see its rows."""
    score = fmean(
        outer.metric.score(outer.dataset.y[fold.validation], part)
        for fold, part in zip(outer.folds, outputs, strict=True)
    )
    return _with_interval(score, resample(outer, [np.concatenate(outputs)]).in_bag[0], "nested_cv")


def _with_interval(score: float, samples: NDArray[np.float64], method: str) -> Estimate:
    low, high = np.quantile(samples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(
        *(round(float(x), 6) for x in (score, min(low, score), max(high, score))), method
    )
