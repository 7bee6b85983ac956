"""All that a search's trials allow us to conclude."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.metrics import predicted_classes
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._kernels.builtin import BASELINE
from kernelsearch._selection.bootstrap import Resampled, resample
from kernelsearch._selection.comparison import FamilyResult, Gap, compare
from kernelsearch._selection.estimate import Estimate, corrected_estimate
from kernelsearch._selection.ranking import choose, count_states, rank

_CAUSES_SHOWN = 5


@dataclass(frozen=True)
class TestScore:
    """The chosen model's score on rows that the search never saw."""

    score: float
    rows: int


@dataclass(frozen=True, eq=False)
class Verdict:
    """``trials`` are all of them by number, and ``ranked`` the complete ones, best first."""

    task: Task
    trials: list[Trial]
    ranked: list[Trial]
    select: str
    estimate: Estimate
    families: list[FamilyResult]
    majority_gap: Gap
    test: TestScore | None = None

    @property
    def best(self) -> Trial:
        return self.ranked[0]

    @property
    def smoothest(self) -> Trial:
        return choose(self.ranked, "smoothest")

    @property
    def chosen(self) -> Trial:
        """The trial that becomes the model."""
        return choose(self.ranked, self.select)

    @property
    def majority_score(self) -> float:
        return fmean(self.task.majority_scores)

    @property
    def linear(self) -> FamilyResult | None:
        return next((family for family in self.families if family.name == BASELINE.name), None)

    @property
    def trial_counts(self) -> dict[str, int]:
        return count_states(self.trials)

    @cached_property
    def confusion(self) -> NDArray[np.intp]:
        """The chosen trial's out-of-fold counts: true classes down, predicted ones across."""
        task, n_classes = self.task, len(self.task.dataset.target.classes)
        predicted = predicted_classes(task.metric, self.chosen.outputs)
        cells = task.dataset.target.values[task.rows] * n_classes + predicted
        return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)

    @property
    def recall(self) -> dict[str, float]:
        shares = self.confusion.diagonal() / np.maximum(self.confusion.sum(axis=1), 1)
        return dict(zip(self.task.dataset.target.classes, shares.tolist(), strict=True))


def judge(task: Task, trials: Iterable[Trial], select: str = "best") -> Verdict:
    trials = sorted(trials, key=lambda trial: trial.number)
    ranked = require_ranked(trials)
    outputs = [trial.outputs for trial in ranked]
    in_bag, out_of_bag = resample(task, [*outputs, np.concatenate(task.majority_outputs)])
    estimate = corrected_estimate(task, ranked, Resampled(in_bag[:-1], out_of_bag[:-1]), select)
    families, majority = compare(task, trials, ranked, in_bag)
    # The winner was picked from many trials and the baseline from none, so luck favours the one.
    optimism = max(ranked[0].cv_score - estimate.score, 0)
    majority = replace(majority, high=round(majority.high + optimism, 6))
    return Verdict(task, trials, ranked, select, estimate, families, majority)


def require_ranked(trials: list[Trial]) -> list[Trial]:
    """Return ``rank(trials)``, or say why there is nothing to rank."""
    if ranked := rank(trials):
        return ranked
    if not any(trial.error for trial in trials):
        raise KernelSearchError("No trial has finished yet. Run the search for longer.")
    raise KernelSearchError("\n".join(["Every trial failed:", *failure_causes(trials)]))


def warn_of_failures(trials: Iterable[Trial]) -> None:
    if causes := failure_causes(trials):
        warn("\n".join(["Some trials failed:", *causes]))


def failure_causes(trials: Iterable[Trial]) -> list[str]:
    causes = Counter((trial.config.kernel, trial.error) for trial in trials if trial.error)
    return [
        f"{count} × {kernel}: {error}"
        for (kernel, error), count in causes.most_common(_CAUSES_SHOWN)
    ]
