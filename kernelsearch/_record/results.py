"""A verdict in its public form, as ``--json`` prints it and ``results.json`` keeps it."""

from dataclasses import asdict, replace
from typing import Any

from kernelsearch._files import FORMAT
from kernelsearch._record.folder import StudyFolder
from kernelsearch._selection.estimate import Estimate
from kernelsearch._selection.ranking import front
from kernelsearch._selection.verdict import TestScore, Verdict, judge
from kernelsearch._selection.wording import headline, sentences


def summarise(study: str, verdict: Verdict) -> dict[str, Any]:
    dataset = verdict.task.dataset
    return {
        "format": FORMAT,
        "study": study,
        "dataset": {
            "name": dataset.name,
            "rows": len(dataset.target.values),
            "features": len(dataset.schema.columns),
            "target": dataset.target.name,
            "classes": dataset.target.counts,
            "ignored": dataset.ignored,
            "unlabelled": dataset.unlabelled,
        },
        "metric": verdict.task.metric.name,
        "trials": verdict.trial_counts,
        "select": verdict.select,
        "best": verdict.best.summary(),
        "smoothest": verdict.smoothest.summary(),
        "families": [family.best.summary() for family in verdict.families],
        "estimate": asdict(verdict.estimate),
        "test": verdict.test and asdict(verdict.test),
        "comparison": [
            {
                "kernel": family.name,
                "trials": family.n_trials,
                **asdict(family.gap),
                "worse": family.gap.is_worse,
                "small_gamma_cost": family.small_gamma_cost,
            }
            for family in verdict.families
        ],
        "majority": {
            "score": verdict.majority_score,
            **asdict(verdict.majority_gap),
            "worse": verdict.majority_gap.is_worse,
        },
        "front": [trial.summary() for trial in front(verdict.ranked)],
        "recall": verdict.recall,
        "verdict": [headline(verdict), *sentences(verdict)],
    }


def stored_verdict(folder: StudyFolder) -> Verdict:
    """Judge the journal, and add the scores that took fits of their own."""
    select = folder.read_header().settings.select
    verdict = judge(folder.read_task(), folder.journal.read(), select)
    results = folder.read_results()
    if results is None or results["trials"] != verdict.trial_counts:
        return verdict
    test = results["test"] and TestScore(**results["test"])
    return replace(verdict, estimate=Estimate(**results["estimate"]), test=test)
