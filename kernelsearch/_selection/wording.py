"""The verdict in plain sentences, for the terminal, the report, notebooks and MLflow."""

from collections.abc import Sequence

import numpy as np

from kernelsearch._data.target import Classes
from kernelsearch._errors import option
from kernelsearch._learners.baselines import BASELINE_TITLES
from kernelsearch._scorers.contract import Scorer
from kernelsearch._selection.comparison import Gap
from kernelsearch._selection.estimate import LEVEL, METHOD_TITLES
from kernelsearch._selection.verdict import Verdict

# A class that is found less often than this deserves a sentence.
_POOR_RECALL = 0.25
_CLASSES_NAMED = 5
_FEW_TRIALS = 5


def all_sentences(verdict: Verdict) -> list[str]:
    """Return the whole verdict, in the order in which it is read."""
    return [*filter(None, [beaten(verdict)]), headline(verdict), *sentences(verdict)]


def beaten(verdict: Verdict) -> str | None:
    """Return the sentence that comes first if a baseline is clearly better than the model."""
    better = [baseline for baseline in verdict.baselines if baseline.gap.is_better]
    if not better:
        return None
    scorer, best = verdict.task.scorer, max(better, key=lambda baseline: baseline.score)
    advice = "" if verdict.preset == "best" else f" Try {option('preset', 'best')}."
    return (
        f"{BASELINE_TITLES[best.name].capitalize()}, untuned, is clearly better than this model: "
        f"{scorer.format(best.score)}, ahead by {scorer.format_loss(best.gap.difference)}.{advice}"
    )


def headline(verdict: Verdict) -> str:
    scorer, estimate = verdict.task.scorer, verdict.estimate
    low, high = map(scorer.format, sorted((estimate.low, estimate.high), key=scorer.shown))
    return (
        f"Expected {scorer.name} on new data: {scorer.format(estimate.score)} "
        f"({LEVEL:.0%} interval {low} to {high})."
    )


def sentences(verdict: Verdict) -> list[str]:
    """Return what follows the headline."""
    return [*about_the_model(verdict), *about_the_kernels(verdict)]


def about_the_model(verdict: Verdict) -> list[str]:
    parts = (_on_score, _on_cells, _on_test, _on_threshold, _on_trivial, _on_baselines, _on_recall)
    return [sentence for part in parts if (sentence := part(verdict))]


def about_the_kernels(verdict: Verdict) -> list[str]:
    parts = (_on_families, _on_linear, _on_budget, on_small_gamma, _on_bend)
    return [sentence for part in parts if (sentence := part(verdict))]


def _on_score(verdict: Verdict) -> str:
    scorer, method = verdict.task.scorer, METHOD_TITLES[verdict.estimate.method]
    tuned = scorer.format(verdict.tuned_score)
    if verdict.is_of_few_cells:
        return (
            "Do not report it: it is from a few cells, which can be far harder or easier than the "
            "rest. Resume the study to score all of them."
        )
    report = f"Report the expected score, from {method}"
    if verdict.task.has_distorted_folds:
        return f"{report}. The tuned score, {tuned}, is distorted: some folds lack a class."
    if (
        len(verdict.ranked) == 1
        and verdict.estimate.method == "bbc_cv"
        and not verdict.rule.threshold
    ):
        return f"Only one configuration was scored, at {tuned}, so there was no choice to correct."
    if tuned == scorer.format(verdict.estimate.score):
        return f"{report}. The tuned score is the same."
    if verdict.tuned_score < verdict.estimate.score and verdict.task.has_biased_folds:
        return f"{report}. The tuned score, {tuned}, is a mean of small folds, and came out worse."
    if verdict.tuned_score < verdict.estimate.score:
        return f"{report}. The tuned score, {tuned}, came out worse, as it can by chance."
    return f"{report}. The tuned score, {tuned}, is optimistic: the same rows chose the model."


def _on_cells(verdict: Verdict) -> str | None:
    if not verdict.has_cells:
        return None
    trials = f"The trials were scored on {len(verdict.tuning.rows):,}"
    if verdict.estimate.method == "nested_cv":
        return f"{trials} rows, in a few cells."
    held_out = f"The estimate rests on {len(verdict.task.rows):,} held-out rows from all cells."
    return f"{held_out} {trials} other rows, in a few cells."


def _on_test(verdict: Verdict) -> str | None:
    if verdict.test is None:
        return None
    score = verdict.task.scorer.format(verdict.test.score)
    return f"On the {verdict.test.rows:,} test rows, which chose nothing, the model scores {score}."


def _on_threshold(verdict: Verdict) -> str | None:
    target = verdict.task.dataset.target
    if verdict.choice.threshold is None or not isinstance(target, Classes):
        return None
    label = target.classes[target.positive]
    moves_the_score = verdict.task.scorer.needs in ("hits", "predictions")
    aside = " The trials were scored without that threshold." if moves_the_score else ""
    return (
        f"The model says {label!r} from a probability of {verdict.choice.threshold:.3g}: out of "
        f"fold, its recall is {verdict.recall[label]:.0%} and its precision "
        f"{verdict.precision[label]:.0%}.{aside}"
    )


def unmet_threshold(verdict: Verdict) -> str | None:
    """Return a warning if no threshold gives the precision that was asked for."""
    threshold, target = verdict.rule.threshold, verdict.task.dataset.target
    if threshold is None or threshold.goal != "precision" or not isinstance(target, Classes):
        return None
    reached = verdict.precision[target.classes[target.positive]]
    if reached >= threshold.level - 1e-9:
        return None
    return f"No threshold gives a precision of {threshold.level:.0%}. The highest is {reached:.0%}."


def _on_trivial(verdict: Verdict) -> str | None:
    if verdict.trivial_gap.is_worse:
        return None
    task = verdict.task
    return (
        f"No model is clearly better than always answering with the "
        f"{task.dataset.target.trivial_name} ({task.scorer.format(task.trivial_score)})."
    )


def _on_baselines(verdict: Verdict) -> str | None:
    if not verdict.baselines or beaten(verdict):
        return None
    best = max(verdict.baselines, key=lambda baseline: baseline.score)
    title, score = BASELINE_TITLES[best.name], verdict.task.scorer.format(best.score)
    finding = "No untuned baseline is clearly better than the model"
    if all(baseline.gap.is_worse for baseline in verdict.baselines):
        finding = "The model is clearly better than every untuned baseline"
    return f"{finding}; the best is {title}, {score}."


def _on_families(verdict: Verdict) -> str | None:
    winner, *others = verdict.families
    if not others:
        return None
    tied = [family.name for family in others if not family.gap.is_worse]
    if not tied:
        return f"The {winner.name} kernel is clearly better than every other family searched."
    rivals = "any other family" if len(tied) == len(others) > 1 else listed(tied, "or")
    return f"The {winner.name} kernel scored best, but not clearly better than {rivals}."


def _on_linear(verdict: Verdict) -> str | None:
    linear = verdict.linear
    if linear is None or len(verdict.families) == 1:
        return None
    if not linear.gap.is_worse:
        return "There is no evidence that any kernel beats a linear model here."
    loss = verdict.task.scorer.format_loss(-linear.gap.difference)
    return f"The linear kernel is worse than the best, by {loss}."


def _on_budget(verdict: Verdict) -> str | None:
    behind = [family for family in verdict.families if family.gap.is_worse]
    # Without a gamma there is little to tune.
    hasty = [f.name for f in behind if f.best.config.get("gamma") and f.n_trials < _FEW_TRIALS]
    if not hasty:
        return None
    return f"With fewer than {_FEW_TRIALS} trials, {listed(hasty, 'and')} may only lack tuning."


def on_small_gamma(verdict: Verdict) -> str | None:
    """Say whether a small gamma gave a smooth function, and what it cost."""
    if all(trial.relative_gamma is None for trial in verdict.trials):
        return None
    tuned = [family.small_gamma for family in verdict.families if family.small_gamma]
    if not tuned:
        return "Too few values of C were tried at a small γ to say what it gives, or what it costs."
    small = max(tuned, key=lambda result: (result.is_smooth, result.trial.cv_score))
    shape = "boundary" if isinstance(verdict.task.dataset.target, Classes) else "function"
    which = f"({small.trial.family}, bend {small.trial.bend or 0:.2f})"
    is_best = small.trial.cv_score >= verdict.best.cv_score - 1e-12
    cost = None if is_best else _cost(verdict.task.scorer, small.gap_to_best)
    if not small.is_smooth:
        standing = f"trails the best of all by {cost}" if cost else "scored as well as any"
        return (
            f"A small γ gave no smooth and useful {shape}. "
            f"The best trial with a small γ {which} {standing}."
        )
    found = f"A small γ gave a smooth {shape} {which}"
    if is_best:
        return f"{found}, at no cost: no trial scored better."
    return f"{found}, at a cost of {cost} against the best trial."


def _on_bend(verdict: Verdict) -> str | None:
    best, smoothest = verdict.best, verdict.smoothest
    if verdict.rule.select != "smoothest" or best.bend is None:
        return None
    if smoothest is best:
        return f"No trial within one standard error of the best bends less ({best.bend:.2f})."
    cost = verdict.task.scorer.format_loss(best.cv_score - smoothest.cv_score)
    return (
        f"The smoothest choice, {smoothest.family}, bends {smoothest.bend:.2f} against the "
        f"best one's {best.bend:.2f}, and gives up {cost}."
    )


def _on_recall(verdict: Verdict) -> str | None:
    if not verdict.recall:
        return None
    was_scored = np.asarray(verdict.confusion.sum(axis=1) > 0)
    poor = [
        f"{label!r} ({share:.0%})"
        for (label, share), is_scored in zip(verdict.recall.items(), was_scored, strict=True)
        if is_scored and share < _POOR_RECALL
    ]
    if len(poor) > _CLASSES_NAMED:
        poor[_CLASSES_NAMED:] = [f"{len(poor) - _CLASSES_NAMED} more"]
    return f"Recall is poor for class {listed(poor, 'and')}." if poor else None


def _cost(scorer: Scorer, gap: Gap) -> str:
    low, high = (scorer.format_loss(-end).removesuffix(" points") for end in (gap.high, gap.low))
    return f"{scorer.format_loss(-gap.difference)} ({LEVEL:.0%} interval {low} to {high})"


def listed(names: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
