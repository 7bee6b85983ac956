"""The Optuna study that chooses trials.

It lives in memory and is rebuilt from the recorded trials on resuming, so no stored format
belongs to Optuna and no trial can be left running.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from kernelsearch._evaluation.aggregate import Candidate
from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial, is_small_gamma
from kernelsearch._search.pruning import PairedPruner
from kernelsearch._search.space import Space


class Tpe:
    """Each family's start-up trials, then the tree-structured Parzen estimator."""

    def __init__(self, task: Task, space: Space, *, prune: bool) -> None:
        self._task, self._space, self._prune = task, space, prune
        self._starts = space.starts()
        self._distributions = distributions(space)
        self._pruner = PairedPruner(task)
        with quiet_optuna():
            self.study = optuna.create_study(direction="maximize", pruner=self._pruner)
        self._running: dict[int, optuna.Trial] = {}
        self._rivals: dict[int, Trial] = {}
        self._leaders: dict[tuple[str, bool], Trial] = {}

    def ask(self, number: int, recorded: Trial | None) -> Candidate:
        if recorded:
            self.study.enqueue_trial(recorded.coordinates)
        elif number < len(self._starts):
            self.study.enqueue_trial(self._starts[number])
        elif family := self._whose_turn(number - len(self._starts)):
            self.study.enqueue_trial({"kernel": family})
        # A sampler's state is not recorded, so each trial has a seed of its own.
        seed = int(np.random.SeedSequence([self._task.seed, number]).generate_state(1)[0])
        self.study.sampler = optuna.samplers.TPESampler(seed=seed)
        self._running[number] = self.study.ask(self._distributions)
        candidate = self._space.candidate(self._task, number, self._running[number].params)
        niche = candidate.config.kernel, is_small_gamma(candidate.relative_gamma(self._task))
        if self._prune and number >= len(self._starts) and niche in self._leaders:
            self._rivals[number] = self._leaders[niche]
        return replace(candidate, steered=number >= len(self._starts))

    def may_prune(self, number: int) -> bool:
        return number in self._rivals

    def should_prune(self, number: int, results: Sequence[FoldResult]) -> bool:
        self._pruner.observe(number, results, self._rivals[number])
        return self._running[number].should_prune()

    def tell(self, trial: Trial) -> None:
        running = self._running.pop(trial.number)
        self._rivals.pop(trial.number, None)
        running.set_user_attr("config", vars(trial.config))
        if trial.state == "complete":
            self._promote(trial)
            self.study.tell(running, trial.cv_score)
            return
        if trial.state == "pruned":
            running.report(fmean(trial.fold_scores), step=len(trial.fold_scores))
        else:
            running.set_user_attr("error", trial.error)
        # TPE cannot see failed trials and would keep returning to them. It avoids pruned ones.
        self.study.tell(running, state=TrialState.PRUNED)

    def wind_up(self, trials: Iterable[Trial]) -> None:
        """Make ``study`` fit to keep: tell those of ``trials`` that waited, and fail the rest."""
        # Our pruner holds the data, which should not travel with a pickled study.
        self.study.pruner = optuna.pruners.NopPruner()
        for trial in trials:
            if trial.number in self._running:
                self.tell(trial)
        while self._running:
            self.study.tell(self._running.popitem()[1], state=TrialState.FAIL)

    def _whose_turn(self, index: int) -> str | None:
        """Every other trial goes round the families, except those that have only failed.

        Left alone, TPE settles on one or two, and the rest look worse than they are.
        """
        families = self._space.families
        name = families[index // 2 % len(families)].name
        return name if index % 2 == 0 and (name, False) in self._leaders else None

    def _promote(self, trial: Trial) -> None:
        """Make ``trial`` the rival of later ones, if it leads its family.

        A trial competes only within its family, and one with a small gamma only with others
        like it, so that pruning starves neither of its best score.
        """
        for small_only in {False, trial.has_small_gamma}:
            leader = self._leaders.get((trial.config.kernel, small_only))
            if leader is None or trial.cv_score > leader.cv_score:
                self._leaders[trial.config.kernel, small_only] = trial


def distributions(space: Space) -> dict[str, BaseDistribution]:
    """Every trial has every coordinate, used or not, so that TPE models them all jointly."""
    result: dict[str, BaseDistribution] = {
        "kernel": CategoricalDistribution([family.name for family in space.families]),
        "scaling": CategoricalDistribution(space.scalings),
    }
    for parameter, (name, low, high) in space.axes.items():
        result[name] = (
            IntDistribution(int(low), int(high))
            if parameter == "degree"
            else FloatDistribution(low, high, log=True)
        )
    return result


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
