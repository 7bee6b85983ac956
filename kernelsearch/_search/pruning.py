"""Stopping a trial that has fallen clearly behind another on the same rows.

A handful of fold scores cannot show a difference, but hundreds of paired rows can.
"""

from collections.abc import Sequence

import numpy as np

from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial

# A trial that is stopped had about a 7% chance, or less, of overtaking the other.
_STANDARD_ERRORS = 1.5


def is_hopeless(task: Task, results: Sequence[FoldResult], leader: Trial) -> bool:
    """``results`` are those of a trial's first folds, and ``leader`` is a complete trial."""
    n_folds = len(results)
    if sum(result.score for result in results) >= sum(leader.fold_scores[:n_folds]):
        return False
    leads = []
    for result, truth, span in zip(results, task.fold_truths, task.fold_spans, strict=False):
        assert result.outputs is not None
        theirs = task.scorer.row_gains(truth, leader.out_of_fold.take(span))
        lead = task.scorer.row_gains(truth, result.outputs) - theirs
        leads.append(lead if truth.weights is None else lead * truth.weights)
    by_unit = np.bincount(task.units[task.fold_of < n_folds], np.concatenate(leads))
    # The more folds have been seen, the less the rest can change.
    unseen = 1 - n_folds / len(task.folds)
    margin = _STANDARD_ERRORS * np.sqrt(unseen * np.square(by_unit).sum())
    return bool(by_unit.sum() + margin < 0)
