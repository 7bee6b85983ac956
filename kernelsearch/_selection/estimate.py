"""What to expect on new data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.bootstrap import Resampled, resample
from kernelsearch._selection.ranking import choose, standard_error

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


def corrected_estimate(
    task: Task, ranked: Sequence[Trial], scores: Resampled, select: str
) -> Estimate:
    """Return BBC-CV (Tsamardinos et al., Machine Learning 107, 2018), for a search that adapts.

    BBC-CV is unbiased if the trials were fixed in advance, as only the opening ones are. The
    sampler crowds the others around whatever scored well, luck included. What they add is
    therefore believed only as far as leads among the opening trials proved to be real.
    """
    held_out = _held_out_scores(ranked, scores, select)
    opening = [index for index, trial in enumerate(ranked) if not trial.steered]
    if opening:
        of_opening = Resampled(scores.in_bag[opening], scores.out_of_bag[opening])
        gain = (
            held_out.mean()
            - _held_out_scores([ranked[index] for index in opening], of_opening, select).mean()
        )
        held_out = held_out - max(gain, 0) * (1 - _real_share_of_lead(of_opening))
    # Correcting an optimistic score cannot raise it.
    score = min(held_out.mean(), task.overall_score(choose(ranked, select).outputs))
    return _with_interval(score, held_out, "bbc_cv")


def _held_out_scores(
    ranked: Sequence[Trial], scores: Resampled, select: str
) -> NDArray[np.float64]:
    """Repeat the choice on each resample, and score it on the rows that the resample left out."""
    merits = scores.in_bag
    if select == "smoothest":
        is_near = merits >= merits.max(axis=0) - standard_error(ranked[0])
        merits = np.where(is_near, -np.array([[trial.bend] for trial in ranked]), -np.inf)
    return _score_of_top(merits, scores.out_of_bag)


def _score_of_top(merits: NDArray[np.float64], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    # Ties are shared. Giving them to the higher rank would let the left-out rows decide.
    is_top = merits == merits.max(axis=0)
    return (scores * is_top).sum(axis=0) / is_top.sum(axis=0)


def _real_share_of_lead(scores: Resampled) -> float:
    """Return how much of the best trial's lead over the average one survives the correction."""
    means = scores.out_of_bag.mean(axis=1)
    lead = means.max() - means.mean()
    real_lead = _score_of_top(*scores).mean() - means.mean()
    return float(np.clip(real_lead / lead, 0, 1)) if lead > 0 else 0.0


def nested_estimate(outer: Task, outputs: Sequence[NDArray[Any]]) -> Estimate:
    """``outputs`` are those of each outer fold, from a search that did not see its rows."""
    joined = np.concatenate(outputs)
    samples = resample(outer, [joined]).in_bag[0]
    return _with_interval(outer.overall_score(joined), samples, "nested_cv")


def _with_interval(score: float, samples: NDArray[np.float64], method: str) -> Estimate:
    low, high = np.quantile(samples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(float(score), float(min(low, score)), float(max(high, score)), method)
