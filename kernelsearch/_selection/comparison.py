"""Each family's best against the winner, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import NormalDist, fmean

import numpy as np
from numpy.typing import NDArray

from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.ranking import first_of_each_family


@dataclass(frozen=True)
class Gap:
    """A score minus the winner's, with an interval that allows for all the comparisons made."""

    difference: float
    low: float
    high: float

    @property
    def is_worse(self) -> bool:
        return self.high < 0


@dataclass(frozen=True)
class FamilyResult:
    """``n_trials`` counts pruned and failed trials too. ``small_gamma`` is its best such trial."""

    best: Trial
    n_trials: int
    gap: Gap
    small_gamma: Trial | None

    @property
    def name(self) -> str:
        return self.best.config.kernel

    @property
    def small_gamma_cost(self) -> float | None:
        return self.best.cv_score - self.small_gamma.cv_score if self.small_gamma else None


def compare(
    task: Task, trials: Sequence[Trial], ranked: Sequence[Trial], in_bag: NDArray[np.float64]
) -> tuple[list[FamilyResult], Gap]:
    """Return the families, best first, and the majority baseline's gap.

    ``in_bag`` has the resampled scores of each of ``ranked``, and then of the baseline.
    """
    leaders = first_of_each_family(ranked)
    # Bonferroni's correction counts every pair, because any family could have won.
    n_comparisons = comb(len(leaders), 2) + len(leaders)
    z = NormalDist().inv_cdf(1 - (1 - LEVEL) / (2 * n_comparisons))

    def gap(score: float, row: int) -> Gap:
        difference = score - ranked[0].cv_score
        margin = z * float((in_bag[row] - in_bag[0]).std())
        return Gap(*(round(difference + shift, 6) for shift in (0, -margin, margin)))

    small = first_of_each_family(trial for trial in ranked if trial.has_small_gamma)
    small_by_name = {trial.config.kernel: trial for trial in small}
    families = [
        FamilyResult(
            leader,
            sum(trial.config.kernel == leader.config.kernel for trial in trials),
            gap(leader.cv_score, ranked.index(leader)),
            small_by_name.get(leader.config.kernel),
        )
        for leader in leaders
    ]
    return families, gap(fmean(task.majority_scores), -1)
