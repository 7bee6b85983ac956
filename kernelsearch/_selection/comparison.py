"""Paired comparisons on the same rows: of families, of small gammas and of baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, hypot
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.estimate import LEVEL, independent_rows
from kernelsearch._selection.ranking import first_of_each_family

# A family's small gamma counts as tuned once this many pairs of C and scaling were tried.
_LEAST_SMALL_GAMMA_TRIES = 3


@dataclass(frozen=True)
class Gap:
    """One score minus another, with an interval that allows for all the comparisons made."""

    difference: float
    low: float
    high: float

    @property
    def is_worse(self) -> bool:
        return self.high < 0

    @property
    def is_better(self) -> bool:
        return self.low > 0

    def signed(self, sign: int) -> "Gap":
        """Return the difference of two errors, if ``sign`` is -1."""
        low, high = sorted((sign * self.low + 0.0, sign * self.high + 0.0))
        return Gap(sign * self.difference + 0.0, low, high)


@dataclass(frozen=True)
class SmallGamma:
    """A family's best trial with a small gamma, against the family's best and the best of all."""

    trial: Trial
    gap: Gap
    gap_to_best: Gap

    @property
    def is_smooth(self) -> bool:
        return bool(self.trial.diagnostics["smooth_at_small_gamma"])


@dataclass(frozen=True)
class FamilyResult:
    """``n_trials`` counts pruned and failed trials too. ``gap`` is to the best of all.

    ``small_gamma`` is None if the family has no gamma, or too few trials with a small one.
    """

    best: Trial
    n_trials: int
    gap: Gap
    small_gamma: SmallGamma | None

    @property
    def name(self) -> str:
        return self.best.family

    @property
    def small_gamma_cost(self) -> float | None:
        return self.best.cv_score - self.small_gamma.trial.cv_score if self.small_gamma else None


@dataclass(frozen=True)
class BaselineResult:
    """``gap`` is its ``score`` minus the model's corrected estimate on the same folds."""

    name: str
    score: float
    gap: Gap


def paired_gap(
    task: Task,
    difference: float,
    samples: NDArray[np.float64],
    n_comparisons: int = 1,
    doubt: float = 0.0,
) -> Gap:
    """``samples`` are the difference on each resample. The correction is Bonferroni's.

    ``doubt`` is a margin of error that the samples do not show.
    """
    z = NormalDist().inv_cdf(1 - (1 - LEVEL) / (2 * n_comparisons))
    margin, width = z * float(samples.std()), task.scorer.bounds[1] - task.scorer.bounds[0]
    if margin < 1e-9 and np.isfinite(width):
        # Models that agree on n rows may still differ on 3 in n: the rule of three.
        margin = 3 / independent_rows(task)
    margin = hypot(margin, doubt)
    ends = np.clip([difference - margin, difference + margin], -width, width)
    return Gap(*(float(f"{value:.6g}") for value in (round(difference, 14), *ends)))


def compare_families(
    task: Task, trials: Sequence[Trial], ranked: Sequence[Trial], in_bag: NDArray[np.float64]
) -> list[FamilyResult]:
    """Return the families, best first. ``in_bag`` has the resampled scores of ``ranked``."""
    leaders, samples = first_of_each_family(ranked), dict(zip(ranked, in_bag, strict=True))

    def gap(trial: Trial, other: Trial, n_comparisons: int = 1) -> Gap:
        if trial is other:
            return Gap(0.0, 0.0, 0.0)
        difference = trial.cv_score - other.cv_score
        return paired_gap(task, difference, samples[trial] - samples[other], n_comparisons)

    families = []
    for leader in leaders:
        own = [trial for trial in trials if trial.family == leader.family]
        small = next((t for t in ranked if t.family == leader.family and t.has_small_gamma), None)
        tries = {
            (t.config["C"], t.config["scaling"]) for t in own if t.has_small_gamma and not t.error
        }
        small_gamma = None
        if small and len(tries) >= _LEAST_SMALL_GAMMA_TRIES:
            small_gamma = SmallGamma(small, gap(small, leader), gap(small, ranked[0]))
        behind = gap(leader, ranked[0], comparisons_among(len(leaders)))
        families.append(FamilyResult(leader, len(own), behind, small_gamma))
    return families


def comparisons_among(n_families: int) -> int:
    """Any family could have won, so every pair counts, as does each against the trivial answer."""
    return comb(n_families, 2) + n_families
