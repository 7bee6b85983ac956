"""The verdict in plain sentences, for the terminal, the report and MLflow."""

from collections.abc import Sequence

from kernelsearch._evaluation.metrics import format_difference, format_score
from kernelsearch._selection.estimate import LEVEL, METHOD_TITLES
from kernelsearch._selection.verdict import Verdict

# A class that is found less often than this deserves a sentence.
_POOR_RECALL = 0.25
_CLASSES_NAMED = 5
_FEW_TRIALS = 5


def headline(verdict: Verdict) -> str:
    metric, estimate = verdict.task.metric, verdict.estimate
    score, low, high = (
        format_score(metric, value) for value in (estimate.score, estimate.low, estimate.high)
    )
    return f"Expected {metric.name} on new data: {score} ({LEVEL:.0%} interval {low} to {high})."


def sentences(verdict: Verdict) -> list[str]:
    """Return what follows the headline."""
    parts = (
        _on_score,
        _on_test,
        _on_majority,
        _on_families,
        _on_linear,
        _on_budget,
        _on_bend,
        _on_recall,
    )
    return [sentence for part in parts if (sentence := part(verdict))]


def _on_score(verdict: Verdict) -> str:
    method = METHOD_TITLES[verdict.estimate.method]
    tuned = format_score(verdict.task.metric, verdict.chosen.cv_score)
    if verdict.task.has_distorted_folds:
        flaw = "is distorted: some folds lack a class"
    elif len(verdict.ranked) == 1:
        return f"Only one configuration was scored, at {tuned}, so there was no choice to correct."
    else:
        flaw = "is optimistic: the same rows chose the model"
    return f"Report that figure, from {method}. The tuned score, {tuned}, {flaw}."


def _on_test(verdict: Verdict) -> str | None:
    if verdict.test is None:
        return None
    score = format_score(verdict.task.metric, verdict.test.score)
    return f"On the {verdict.test.rows:,} test rows, which chose nothing, the model scores {score}."


def _on_majority(verdict: Verdict) -> str | None:
    if verdict.majority_gap.is_worse:
        return None
    baseline = format_score(verdict.task.metric, verdict.majority_score)
    return f"No model is clearly better than always answering with the majority class ({baseline})."


def _on_families(verdict: Verdict) -> str | None:
    winner, *others = verdict.families
    if not others:
        return None
    tied = [family.name for family in others if not family.gap.is_worse]
    if not tied:
        return f"The {winner.name} kernel is clearly better than every other family searched."
    rivals = "any other family" if len(tied) == len(others) > 1 else _listed(tied, "or")
    return f"The {winner.name} kernel scored highest, but not clearly higher than {rivals}."


def _on_linear(verdict: Verdict) -> str | None:
    linear = verdict.linear
    if linear is None or len(verdict.families) == 1:
        return None
    if not linear.gap.is_worse:
        return "There is no evidence that any kernel beats a linear model here."
    shortfall = format_difference(verdict.task.metric, -linear.gap.difference)
    return f"A linear model is worse, by {shortfall}."


def _on_budget(verdict: Verdict) -> str | None:
    behind = [family for family in verdict.families if family.gap.is_worse]
    # Without a gamma there is little to tune.
    hasty = [f.name for f in behind if f.best.config.gamma and f.n_trials < _FEW_TRIALS]
    if not hasty:
        return None
    return f"With fewer than {_FEW_TRIALS} trials, {_listed(hasty, 'and')} may only lack tuning."


def _on_bend(verdict: Verdict) -> str:
    best, smoothest = verdict.best, verdict.smoothest
    if smoothest is best:
        return f"No trial within one standard error of the best bends less ({best.bend:.2f})."
    cost = format_difference(verdict.task.metric, best.cv_score - smoothest.cv_score)
    return (
        f"The smoothest choice, {smoothest.config.kernel}, bends {smoothest.bend:.2f} against the "
        f"best one's {best.bend:.2f}, and gives up {cost}."
    )


def _on_recall(verdict: Verdict) -> str | None:
    poor = [
        f"{label!r} ({share:.0%})"
        for label, share in verdict.recall.items()
        if share < _POOR_RECALL
    ]
    if len(poor) > _CLASSES_NAMED:
        poor[_CLASSES_NAMED:] = [f"{len(poor) - _CLASSES_NAMED} more"]
    return f"Recall is poor for class {_listed(poor, 'and')}." if poor else None


def _listed(names: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
