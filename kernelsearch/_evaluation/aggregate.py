"""From the results of a configuration's folds to its trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.smoothness import is_smooth_at_small_gamma, locality
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import DIAGNOSTICS, Config, Trial
from kernelsearch._kernels.family import Kernel

_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Candidate:
    """A trial that has not run yet."""

    number: int
    config: Config
    kernel: Kernel
    coordinates: dict[str, Any]
    steered: bool = False

    def relative_gamma(self, task: Task) -> float | None:
        gamma, scaling = self.config.gamma, self.config.scaling
        return None if gamma is None else gamma * task.typical(self.kernel.family.base, scaling)


def aggregate(task: Task, candidate: Candidate, results: Sequence[FoldResult]) -> Trial:
    """Return the trial that ``results``, of the task's first folds, amount to."""
    gamma = candidate.relative_gamma(task)
    head = candidate.number, candidate.config, candidate.coordinates, gamma, candidate.steered
    seconds = round(sum(result.seconds for result in results), _DECIMALS)
    if error := next((result.error for result in results if result.error), None):
        return Trial(*head, "failed", seconds=seconds, error=error)
    scores = tuple(result.score for result in results)
    diagnostics = _diagnostics(task, candidate, results)
    if len(results) < len(task.folds):
        return Trial(*head, "pruned", scores, diagnostics, seconds)
    outputs = np.concatenate([result.outputs for result in results])
    return Trial(*head, "complete", scores, diagnostics, seconds, outputs=outputs)


def _diagnostics(task: Task, candidate: Candidate, results: Sequence[FoldResult]) -> dict[str, Any]:
    found: dict[str, Any] = {
        key: round(fmean(result.diagnostics[key] for result in results), _DECIMALS)
        for key in results[0].diagnostics
    }
    kernel = candidate.kernel
    width = locality(kernel, task.typical(kernel.family.base, candidate.config.scaling))
    found["locality"] = None if width is None else float(f"{width:.4g}")
    leads = [result.score - task.majority_scores[fold] for fold, result in enumerate(results)]
    # The lead has to exceed its standard error: luck alone gives half of all models a small one.
    beats_majority = bool(fmean(leads) > np.std(leads) / np.sqrt(max(len(leads) - 1, 1)))
    found["smooth_at_small_gamma"] = int(
        is_smooth_at_small_gamma(width, found["bend"], beats_majority)
    )
    return {key: found[key] for key in DIAGNOSTICS}
