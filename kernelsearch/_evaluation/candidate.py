"""A trial that has not run yet, and the trial that its folds' results make of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import isfinite, sqrt
from statistics import fmean
from typing import Any

import numpy as np

from kernelsearch._data.target import Outputs
from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.smoothness import LOW_BEND
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import DIAGNOSTICS, Origin, Trial
from kernelsearch._learners.config import Config, Point
from kernelsearch._learners.contract import Width

_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Candidate:
    number: int
    config: Config
    coordinates: Point = field(default_factory=dict)
    origin: Origin = "grid"
    width: Width = field(default_factory=Width)

    def finish(self, task: Task, results: Sequence[FoldResult]) -> Trial:
        """Return the trial that ``results``, of the task's first folds, amount to."""
        trial = Trial(
            self.number,
            self.config,
            "failed",
            coordinates=self.coordinates,
            origin=self.origin,
            relative_gamma=self.width.relative_gamma,
            seconds=round(sum(result.seconds for result in results), _DECIMALS),
            error=next((result.error for result in results if result.error), None),
        )
        if trial.error:
            return trial
        trial = replace(trial, state="pruned", fold_scores=tuple(r.score for r in results))
        if len(results) == len(task.folds):
            outputs = Outputs.join([result.outputs for result in results if result.outputs])
            cv_score = task.cv_score(trial.fold_scores, outputs)
            trial = replace(trial, state="complete", cv_score=cv_score, outputs=outputs)
        return replace(trial, diagnostics=self._diagnostics(task, trial, results))

    def _diagnostics(
        self, task: Task, trial: Trial, results: Sequence[FoldResult]
    ) -> dict[str, Any]:
        found: dict[str, Any] = dict.fromkeys(DIAGNOSTICS)
        for key in dict.fromkeys(key for result in results for key in result.diagnostics):
            values = [result.diagnostics.get(key, np.nan) for result in results]
            if measured := list(filter(isfinite, values)):
                found[key] = round(fmean(measured), _DECIMALS)
        is_smooth = found["bend"] is not None and found["bend"] <= LOW_BEND
        is_flagged = is_smooth and trial.has_small_gamma and _beats_trivial(task, trial)
        return found | {"locality": self.width.locality, "smooth_at_small_gamma": int(is_flagged)}


def _beats_trivial(task: Task, trial: Trial) -> bool:
    """The lead has to exceed its standard error, since luck gives half of all models one."""
    if task.is_pooled:
        gain = task.scorer.row_gains
        leads = gain(task.truth, trial.out_of_fold) - gain(task.truth, task.trivial_outputs)
    else:
        leads = np.subtract(trial.fold_scores, task.trivial_scores[: len(trial.fold_scores)])
    return bool(leads.mean() > leads.std() / sqrt(max(len(leads) - 1, 1)))
