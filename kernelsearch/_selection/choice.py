"""What becomes the model: one trial or several, and the link from their outputs to answers."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Numbers, Outputs, Target
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._model.calibration import Calibration, Likelihood
from kernelsearch._model.links import ClassLink, Link, ValueLink
from kernelsearch._model.residuals import calibration_of, residuals
from kernelsearch._selection.bootstrap import Counts, scores_under
from kernelsearch._selection.ranking import choose
from kernelsearch._selection.threshold import Threshold

SELECTIONS = ("best", "smoothest", "ensemble")
_ROUNDS = 12
# Giving one trial all the weight costs as much as the errors of this many rows.
_PENALTY_IN_ROWS = 50
# An ensemble is chosen among as many of the best trials as have this many scores between them.
_MOST_SCORES, _FEWEST_CONSIDERED = 12_000_000, 12


@dataclass(frozen=True)
class Rule:
    """How the model is chosen. ``most_members`` bounds an ensemble."""

    select: str = "best"
    threshold: Threshold | None = None
    most_members: int = _ROUNDS

    @property
    def needs_scores(self) -> bool:
        return self.select == "ensemble" or self.threshold is not None


@dataclass(frozen=True, eq=False)
class Choice:
    """``trials`` are the members, heaviest first, and ``outputs`` their joint out-of-fold ones.

    ``calibrations`` are None where a member's outputs are used as they are. ``threshold`` is the
    probability from which the positive class is predicted, if one was asked for.
    """

    trials: tuple[Trial, ...]
    weights: tuple[float, ...]
    calibrations: tuple[Calibration | None, ...]
    link: Link
    outputs: Outputs
    threshold: float | None = None

    def combine(self, outputs: Sequence[Outputs]) -> Outputs:
        """Return the model's outputs from those of its members."""
        calibrated = [
            calibration.apply(one) if calibration else one
            for one, calibration in zip(outputs, self.calibrations, strict=True)
        ]
        return self.link.combine(calibrated, self.weights)


class Pool:
    """The trials that a rule may make the model of, as some weighting of the rows sees them."""

    def __init__(self, task: Task, ranked: Sequence[Trial], rule: Rule) -> None:
        self._task, self._rule = task, rule
        self.trials = [choose(ranked, rule.select)]
        if rule.select == "ensemble":
            self.trials = _considered(task, ranked)
        self._counts: Counts = np.ones((len(task.rows), 1), np.float32)
        self._truth: Target = task.truth
        self._known_products: NDArray[np.float64] | None = None
        self._calibrations = [
            calibration_of(task.truth, trial.out_of_fold) if rule.needs_scores else None
            for trial in self.trials
        ]

    def resampled(self, counts: Counts) -> "Pool":
        """Return the pool as one resample sees it. ``counts`` has one column."""
        pool = copy(self)
        pool._counts, pool._known_products = counts, None
        weights = counts[:, 0] * (1.0 if self._truth.weights is None else self._truth.weights)
        pool._truth = truth = replace(self._truth, weights=weights.astype(np.float64))
        if isinstance(truth, Classes):
            # From the fit on all rows, one step of Newton's method is nearly all the way.
            likelihood = Likelihood(truth)
            pool._calibrations = [
                start and start.moved(likelihood.newton_step(start, trial.out_of_fold.by_class()))
                for start, trial in zip(self._calibrations, self.trials, strict=True)
            ]
        return pool

    def choose(self, among: Sequence[int] | None = None) -> Choice:
        """Apply the rule to the trials at the positions ``among``, by default to all."""
        positions, weights = [0], [1.0]
        if len(self.trials) > 1:
            allowed = np.arange(len(self.trials)) if among is None else np.array(among)
            picks = greedy_picks(self._products[np.ix_(allowed, allowed)], self._rule.most_members)
            order = np.argsort(-picks, kind="stable")[: np.count_nonzero(picks)]
            positions, weights = allowed[order].tolist(), (picks[order] / picks.sum()).tolist()
        trials = tuple(self.trials[position] for position in positions)
        calibrations = tuple(self._calibrations[position] for position in positions)
        members = [trial.out_of_fold for trial in trials]
        choice = Choice(trials, tuple(weights), calibrations, self._link(), members[0])
        choice = replace(choice, outputs=choice.combine(members))
        if isinstance(self._truth, Numbers):
            return replace(choice, link=ValueLink.of(self._truth, choice.outputs))
        return self._with_threshold(choice) if self._rule.threshold else choice

    @property
    def _products(self) -> NDArray[np.float64]:
        """The inner products of the trials' residuals, from which any average's error follows.

        Few rows cannot tell good trials apart, so a penalty on the diagonal favours even weights.
        """
        if self._known_products is not None:
            return self._known_products
        errors = np.array(
            [
                residuals(self._truth, trial.out_of_fold, calibration)
                for trial, calibration in zip(self.trials, self._calibrations, strict=True)
            ]
        )
        products = errors @ errors.T
        penalty = _PENALTY_IN_ROWS * products.diagonal().min() / len(self._truth)
        self._known_products = products + penalty * np.eye(len(products))
        return self._known_products

    def _link(self) -> Link:
        target, scorer = self._task.dataset.target, self._task.scorer
        if not isinstance(target, Classes):
            return ValueLink(np.empty(0))
        if not self._rule.needs_scores:
            return ClassLink()
        # Calibration undoes the weights of classes, so the link puts them back.
        if target.class_weight:
            return ClassLink(target.class_costs())
        balance = 0.0 if scorer.needs in ("scores", "probabilities") else scorer.balance
        shares = target.shares
        return ClassLink(np.where(shares > 0, shares, np.inf) ** -balance)

    def _with_threshold(self, choice: Choice) -> Choice:
        truth = self._truth
        assert self._rule.threshold and isinstance(truth, Classes)
        cut = self._rule.threshold.probability(
            truth,
            choice.outputs.probabilities()[:, truth.positive],
            lambda outputs: scores_under(self._task, outputs, self._counts)[:, 0],
        )
        preferences = np.where(np.arange(2) == truth.positive, 1 - cut, cut)
        choice = replace(choice, link=ClassLink(preferences), threshold=cut)
        return replace(choice, outputs=choice.combine([t.out_of_fold for t in choice.trials]))


def greedy_picks(products: NDArray[np.float64], most_members: int) -> NDArray[np.float64]:
    """Return how often each trial is picked, when each round adds the one that helps the mean most.

    This is the ensemble selection of Caruana et al. (2004), with replacement. It stops at the
    round after which the mean's squared error was least.
    """
    picks, rounds = np.zeros(len(products)), []
    for size in range(1, _ROUNDS + 1):
        errors = (picks @ products @ picks + 2 * products @ picks + products.diagonal()) / size**2
        if np.count_nonzero(picks) >= most_members:
            errors[picks == 0] = np.inf
        picks[errors.argmin()] += 1
        rounds.append((errors.min(), picks.copy()))
    return min(rounds, key=lambda outcome: outcome[0])[1]


def _considered(task: Task, ranked: Sequence[Trial]) -> list[Trial]:
    outputs = ranked[0].out_of_fold
    n_scores = len(outputs) if outputs.scores is None else outputs.scores.size
    by_guide = sorted(ranked, key=lambda trial: -(trial.guide_score or 0))
    return by_guide[: max(_MOST_SCORES // n_scores, _FEWEST_CONSIDERED)]
