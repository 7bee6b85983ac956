"""A verdict in its public form, as ``--json`` prints it and ``results.json`` keeps it.

Errors are positive numbers in it, as people see them.
"""

from dataclasses import asdict, replace
from typing import Any

from kernelsearch._data.target import Classes, Target
from kernelsearch._record import formats
from kernelsearch._selection.comparison import FamilyResult
from kernelsearch._selection.estimate import Estimate
from kernelsearch._selection.ranking import front
from kernelsearch._selection.verdict import TestScore, Verdict
from kernelsearch._selection.wording import all_sentences


def summarise(study: str, verdict: Verdict) -> dict[str, Any]:
    task, sign = verdict.task, verdict.task.scorer.sign
    dataset, target, test = task.dataset, task.dataset.target, verdict.test
    return {
        "format": formats.RESULTS,
        "study": study,
        "task": target.task,
        "dataset": {
            "name": dataset.name,
            "rows": len(dataset),
            "features": len(dataset.schema.columns),
            "target": target.name,
            "classes": target.counts if isinstance(target, Classes) else None,
            "ignored": dataset.ignored,
            "unlabelled": dataset.unlabelled,
        },
        "metric": task.scorer.name,
        "positive": _positive(target),
        "trials": verdict.trial_counts,
        "select": verdict.rule.select,
        "best": verdict.best.summary(sign),
        "smoothest": verdict.smoothest.summary(sign),
        "ensemble": _ensemble(verdict),
        "families": [family.best.summary(sign) for family in verdict.families],
        "estimate": asdict(verdict.estimate.signed(sign)),
        "test": test and {"score": sign * test.score, "rows": test.rows},
        "comparison": [_comparison(family, sign) for family in verdict.families],
        "majority": {
            "score": sign * task.trivial_score,
            **asdict(verdict.trivial_gap.signed(sign)),
            "worse": verdict.trivial_gap.is_worse,
        },
        "baselines": [
            {
                "name": baseline.name,
                "score": sign * baseline.score,
                **asdict(baseline.gap.signed(sign)),
            }
            for baseline in verdict.baselines
        ],
        "front": [trial.summary(sign) for trial in front(verdict.ranked)],
        "recall": verdict.recall,
        "precision": verdict.precision,
        "threshold": _threshold(verdict),
        "importance": verdict.importance,
        "warnings": list(verdict.warnings),
        "verdict": all_sentences(verdict),
    }


def with_stored_results(verdict: Verdict, summary: dict[str, Any] | None) -> Verdict:
    """Add to a verdict on the journal what took fits of its own, if it is of the same trials."""
    if summary is None or summary["trials"] != verdict.trial_counts:
        return verdict
    sign, test = verdict.task.scorer.sign, summary["test"]
    return replace(
        verdict,
        estimate=Estimate(**summary["estimate"]).signed(sign),
        test=test and TestScore(sign * test["score"], test["rows"]),
        importance=summary.get("importance", {}),
        warnings=tuple(summary.get("warnings", ())),
    )


def _comparison(family: FamilyResult, sign: int) -> dict[str, Any]:
    small = family.small_gamma
    return {
        "kernel": family.name,
        "trials": family.n_trials,
        **asdict(family.gap.signed(sign)),
        "worse": family.gap.is_worse,
        "small_gamma_cost": family.small_gamma_cost,
        "small_gamma": small and small.trial.summary(sign) | asdict(small.gap.signed(sign)),
    }


def _ensemble(verdict: Verdict) -> list[dict[str, Any]] | None:
    if verdict.rule.select != "ensemble":
        return None
    members = zip(verdict.choice.weights, verdict.members, strict=True)
    return [{"weight": w, **trial.summary(verdict.task.scorer.sign)} for w, trial in members]


def _positive(target: Target) -> str | None:
    if isinstance(target, Classes) and len(target.classes) == 2:
        return target.classes[target.positive]
    return None


def _threshold(verdict: Verdict) -> dict[str, float] | None:
    label = _positive(verdict.task.dataset.target)
    if verdict.choice.threshold is None or label is None:
        return None
    return {
        "probability": verdict.choice.threshold,
        "recall": verdict.recall[label],
        "precision": verdict.precision[label],
    }
