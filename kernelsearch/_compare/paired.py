"""Studies of the same rows and folds: each one's estimate, and its distance from the best."""

from collections.abc import Sequence
from math import comb

from kernelsearch._compare.comparison import Comparison, Study
from kernelsearch._scorers.contract import Scorer
from kernelsearch._selection.bootstrap import resample
from kernelsearch._selection.comparison import Gap, paired_gap
from kernelsearch._selection.estimate import LEVEL, METHOD_TITLES
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import counted, listed


def compare_paired(studies: Sequence[Study]) -> Comparison:
    studies = sorted(studies, key=lambda study: -study.verdict.estimate.score)
    task, gaps = studies[0].verdict.task, _gaps(studies)
    scorer, interval = task.scorer, f"{LEVEL:.0%} interval"
    difference = "difference\nin points" if scorer.is_percent else "difference"
    lines = list(zip(studies, [None, *gaps], strict=True))
    return Comparison(
        f"Expected {scorer.name} on new data, from the same {len(task.dataset):,} rows and "
        f"{counted(len(task.folds), 'fold')}. "
        f"{'Higher' if scorer.sign > 0 else 'Lower'} is better.",
        ["study", "model", "estimate", interval, difference, interval],
        [_row(study, gap, scorer) for study, gap in lines],
        2,
        [_record(study, gap, scorer) for study, gap in lines],
        [*_findings(studies, gaps), *_methods(studies)],
        n_joined=2,
    )


def _gaps(studies: Sequence[Study]) -> list[Gap]:
    """Return each later study's estimate minus the first's."""
    verdicts = [study.verdict for study in studies]
    # If any study knows that some rows belong together, they are resampled together.
    task = min((verdict.task for verdict in verdicts), key=lambda task: task.units.max())
    of_best, *of_others = resample(task, [verdict.choice.outputs for verdict in verdicts]).in_bag
    best, *others = (verdict.estimate.score for verdict in verdicts)
    # Any study could have come first, so every pair counts.
    return [
        paired_gap(task, score - best, samples - of_best, comb(len(studies), 2))
        for score, samples in zip(others, of_others, strict=True)
    ]


def _model(verdict: Verdict) -> str:
    members = verdict.choice.trials
    return members[0].family if len(members) == 1 else f"ensemble of {len(members)}"


def _row(study: Study, gap: Gap | None, scorer: Scorer) -> list[str]:
    def with_interval(score: float, low: float, high: float) -> list[str]:
        ends = sorted((low, high), key=scorer.shown)
        return [scorer.format(score), " to ".join(map(scorer.format, ends))]

    estimate = study.verdict.estimate
    difference = with_interval(gap.difference, gap.low, gap.high) if gap else ["", ""]
    return [
        study.name,
        _model(study.verdict),
        *with_interval(estimate.score, estimate.low, estimate.high),
        *(cell.replace("%", "") for cell in difference),
    ]


def _record(study: Study, gap: Gap | None, scorer: Scorer) -> dict[str, str | float | None]:
    estimate = study.verdict.estimate.signed(scorer.sign)
    shown = gap.signed(scorer.sign) if gap else None
    return {
        "study": study.name,
        "model": _model(study.verdict),
        "metric": scorer.name,
        "method": estimate.method,
        "estimate": estimate.score,
        "low": estimate.low,
        "high": estimate.high,
        "difference": shown.difference if shown else None,
        "difference_low": shown.low if shown else None,
        "difference_high": shown.high if shown else None,
    }


def _findings(studies: Sequence[Study], gaps: Sequence[Gap]) -> list[str]:
    best, *others = (repr(study.name) for study in studies)
    worse = [name for name, gap in zip(others, gaps, strict=True) if gap.is_worse]
    findings = [f"{best} is clearly better than {listed(worse, 'and')}."] if worse else []
    if close := [name for name in others if name not in worse]:
        findings.append(f"These rows cannot tell {best} from {listed(close, 'or')}.")
    return findings


def _methods(studies: Sequence[Study]) -> list[str]:
    names_by_method: dict[str, list[str]] = {}
    for study in studies:
        title = METHOD_TITLES[study.verdict.estimate.method]
        names_by_method.setdefault(title, []).append(repr(study.name))
    methods = [
        title if len(names_by_method) == 1 else f"{title} for {listed(names, 'and')}"
        for title, names in names_by_method.items()
    ]
    widened = f", widened for the {comb(len(studies), 2)} pairs" if len(studies) > 2 else ""
    notes = [
        f"Each estimate allows for its own search, by {', and by '.join(methods)}. Picking the "
        "best of several studies flatters it again.",
        "A difference is a study's estimate minus the first one's. Its interval is from a paired "
        f"bootstrap of the models' out-of-fold predictions{widened}. It does not allow for the "
        "luck of each search.",
    ]
    if len({study.verdict.task.dataset.fingerprint for study in studies}) > 1:
        notes.append(
            "The studies' columns differ. Their rows count as the same because their targets are "
            "equal, row for row."
        )
    return notes
