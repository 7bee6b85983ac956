"""All that a search's trials allow us to conclude."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Outputs
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._kernels.builtin import BASELINE
from kernelsearch._selection.bootstrap import resample
from kernelsearch._selection.choice import Choice, Pool, Rule
from kernelsearch._selection.comparison import (
    BaselineResult,
    FamilyResult,
    Gap,
    compare_families,
    comparisons_among,
    paired_gap,
)
from kernelsearch._selection.estimate import (
    Estimate,
    held_out_choice,
    replayed_optimism,
    with_interval,
)
from kernelsearch._selection.ranking import choose, count_states, require_ranked


class Scored(NamedTuple):
    """Some trials, and the task on whose folds they were scored."""

    task: Task
    trials: Sequence[Trial]


@dataclass(frozen=True)
class TestScore:
    """The chosen model's score on rows that the search never saw."""

    score: float
    rows: int


@dataclass(frozen=True, eq=False)
class Verdict:
    """Scores follow scikit-learn's signs. ``task.scorer`` formats them for people.

    Attributes
    ----------
    task : Task
        The folds on which the choice, the estimate and the baselines were scored.
    tuning : Task
        The folds of ``trials`` and ``families``. It is ``task``, unless the model has cells.
    trials, ranked : list of Trial
        All of them by number, and the complete ones best first.
    trivial_gap : Gap
        The score of always answering with the majority class or the mean, minus the best trial's.
    baselines : list of BaselineResult
    preset : str
    is_of_few_cells : bool
        Whether the model is to have cells, but only those that tuned it have been scored.
    importance : dict
        The score lost when each source column is shuffled, largest first. Empty if not measured.
    warnings : tuple of str
    """

    task: Task
    tuning: Task
    trials: list[Trial]
    ranked: list[Trial]
    rule: Rule
    choice: Choice
    estimate: Estimate
    families: list[FamilyResult]
    trivial_gap: Gap
    baselines: list[BaselineResult]
    _: KW_ONLY
    preset: str = "classic"
    is_of_few_cells: bool = False
    test: TestScore | None = None
    importance: dict[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def best(self) -> Trial:
        return self.ranked[0]

    @property
    def smoothest(self) -> Trial:
        return choose(self.ranked, "smoothest")

    @property
    def members(self) -> list[Trial]:
        """The trials that the model is made of, heaviest first, as the search scored them."""
        by_number = {trial.number: trial for trial in self.trials}
        return [by_number[member.number] for member in self.choice.trials]

    @property
    def has_cells(self) -> bool:
        return self.tuning is not self.task

    @cached_property
    def tuned_score(self) -> float:
        """The model's score on the folds that chose it."""
        if not self.rule.needs_scores:
            return self.choice.trials[0].cv_score
        outputs = self.choice.outputs
        return self.task.cv_score(self.task.fold_scores(outputs), outputs)

    @property
    def linear(self) -> FamilyResult | None:
        return next((family for family in self.families if family.name == BASELINE.name), None)

    @property
    def trial_counts(self) -> dict[str, int]:
        return count_states(self.trials)

    @cached_property
    def confusion(self) -> NDArray[np.number]:
        """The model's out-of-fold weight of rows: true classes down, predicted ones across."""
        truth = self.task.truth
        assert isinstance(truth, Classes)
        n_classes = len(truth.classes)
        cells = truth.values * n_classes + self.choice.outputs.predictions
        return np.bincount(cells, truth.weights, n_classes**2).reshape(n_classes, n_classes)

    @property
    def recall(self) -> dict[str, float]:
        """Each class's share that was found. Empty in regression."""
        return self._shares_right(axis=1)

    @property
    def precision(self) -> dict[str, float]:
        """The share of the predictions of each class that were right. Empty in regression."""
        return self._shares_right(axis=0)

    def _shares_right(self, axis: int) -> dict[str, float]:
        if not isinstance(self.task.truth, Classes):
            return {}
        totals = self.confusion.sum(axis=axis)
        shares = self.confusion.diagonal() / np.where(totals > 0, totals, 1)
        return dict(zip(self.task.truth.classes, shares.tolist(), strict=True))


def judge(
    search: Scored, rule: Rule, baselines: Sequence[Trial] = (), finalists: Scored | None = None
) -> Verdict:
    """Choose the model, estimate its score, and compare it with all else that was scored.

    ``finalists`` are some of the trials, scored again as models of cells. The model is then chosen
    among them, and ``baselines`` share their folds.
    """
    trials = sorted(search.trials, key=lambda trial: trial.number)
    ranked = require_ranked(trials)
    task, contenders = search.task, ranked
    if finalists:
        # The held-out rows steered no finalist, so here each counts as fixed in advance.
        task = finalists.task
        contenders = require_ranked([replace(t, origin="grid") for t in finalists.trials])
    pool = Pool(task, contenders, rule)
    choice = pool.choose()
    rivals = {t.family: _as_model(task, t, rule) for t in baselines if t.state == "complete"}

    others = [choice.outputs, task.trivial_outputs, *rivals.values()]
    everything = resample(task, [*(trial.out_of_fold for trial in contenders), *others])
    scores = everything.of(slice(len(contenders)))
    of_model, of_trivial, *of_rivals = everything.in_bag[len(contenders) :]

    held_out = held_out_choice(contenders, scores, rule.select)
    # Correcting an optimistic score cannot raise it.
    single = task.unbiased_score(choose(contenders, rule.select).out_of_fold)
    score = min(float(held_out.mean()), single)
    luck = max(contenders[0].cv_score - score, 0)
    if rule.needs_scores:
        optimism = 0.0 if rule.select == "ensemble" else single - score
        optimism += replayed_optimism(task, pool, choice, contenders, scores)
        score = task.unbiased_score(choice.outputs) - optimism
        held_out = everything.out_of_bag[len(contenders)]
    estimate = with_interval(task, score, held_out, "bbc_cv")

    tuned = resample(search.task, [t.out_of_fold for t in ranked]) if finalists else scores
    families = compare_families(search.task, trials, ranked, tuned.in_bag)
    trivial = paired_gap(
        task,
        task.trivial_score - contenders[0].cv_score,
        of_trivial - scores.in_bag[0],
        comparisons_among(len(families)),
    )
    # The winner was picked from many trials and the trivial answer from none, so luck favours it.
    trivial = replace(trivial, high=min(trivial.high + luck, np.ptp(task.scorer.bounds).item()))
    # Models that nearly agree leave no spread, yet the correction is about as uncertain as large.
    compared, correction = [], task.unbiased_score(choice.outputs) - estimate.score
    for (name, outputs), samples in zip(rivals.items(), of_rivals, strict=True):
        theirs = task.unbiased_score(outputs)
        gap = paired_gap(task, theirs - estimate.score, samples - of_model, len(rivals), correction)
        compared.append(BaselineResult(name, theirs, gap))
    return Verdict(
        task, search.task, trials, ranked, rule, choice, estimate, families, trivial, compared
    )


def _as_model(task: Task, baseline: Trial, rule: Rule) -> Outputs:
    """A baseline gets the model's kind of threshold, or their labels would not compare."""
    if rule.threshold is None or task.scorer.needs in ("scores", "probabilities"):
        return baseline.out_of_fold
    return Pool(task, [baseline], Rule("best", rule.threshold)).choose().outputs
