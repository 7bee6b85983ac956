"""Stopping a trial that has fallen clearly behind its rival on the same rows."""

from collections.abc import Sequence

import numpy as np
import optuna
from numpy.typing import NDArray

from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial

# A trial that is stopped had about a 7% chance, or less, of overtaking its rival.
_STANDARD_ERRORS = 1.5


class PairedPruner(optuna.pruners.BasePruner):
    """Prunes by the per-row differences between a trial and a complete rival.

    A handful of fold scores cannot show a difference, but hundreds of paired rows can.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._evidence: dict[int, tuple[Sequence[FoldResult], Trial]] = {}

    def observe(self, number: int, results: Sequence[FoldResult], rival: Trial) -> None:
        self._evidence[number] = results, rival

    def prune(self, study: optuna.Study, trial: optuna.trial.FrozenTrial) -> bool:
        if trial.number not in self._evidence:
            return False
        results, rival = self._evidence.pop(trial.number)
        if sum(result.score for result in results) >= sum(rival.fold_scores[: len(results)]):
            return False
        leads = self._leads(results, rival)
        # The more folds have been seen, the less the rest can change.
        unseen = 1 - len(results) / len(self._task.folds)
        margin = _STANDARD_ERRORS * np.sqrt(unseen * np.square(leads).sum())
        return bool(leads.sum() + margin < 0)

    def _leads(self, results: Sequence[FoldResult], rival: Trial) -> NDArray[np.number]:
        """Return the trial's lead on each independent unit of the folds so far."""
        task, leads = self._task, []
        for fold, result in enumerate(results):
            y = task.dataset.target.values[task.folds[fold].validation]
            theirs = task.metric.row_merits(y, rival.outputs[task.fold_of == fold])
            leads.append(task.metric.row_merits(y, result.outputs) - theirs)
        return np.bincount(task.units[task.fold_of < len(results)], np.concatenate(leads))
