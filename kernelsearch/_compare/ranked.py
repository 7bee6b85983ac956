"""Studies of different data sets: families and baselines by mean rank, as in Demšar (2006)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, friedmanchisquare, rankdata

from kernelsearch._compare.comparison import Comparison, Study
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import listed

# On fewer, even a method that beats another every time may be lucky: 2 / 2⁵ is above 5%.
_FEWEST_DATA_SETS = 6
# Equal means of different fold scores can differ in their last digits.
_DIGITS = 12


def compare_ranked(studies: Sequence[Study]) -> Comparison:
    scorer = studies[0].verdict.task.scorer
    of_families = [_family_scores(study.verdict) for study in studies]
    of_baselines = [_baseline_scores(study.verdict) for study in studies]
    scores = [ours | theirs for ours, theirs in zip(of_families, of_baselines, strict=True)]
    families, baselines = _names(of_families), _names(of_baselines)
    # Ranks among other rivals on each data set would not average to anything.
    shared = [name for name in (*families, *baselines) if all(name in row for row in scores)]
    mean_ranks = {}
    if len(shared) > 1:
        mean_ranks = dict(zip(shared, _ranks(scores, shared).mean(axis=0).tolist(), strict=True))
    families.sort(key=lambda name: mean_ranks.get(name, np.inf))

    keys = [*families, *baselines, "study's estimate"]
    rows, records = [], []
    for study, row in zip(studies, scores, strict=True):
        cells = [*map(row.get, keys[:-1]), study.verdict.estimate.score]
        rows.append([study.name, *("" if c is None else scorer.format(c) for c in cells)])
        records.append([study.name, *(None if c is None else scorer.shown(c) for c in cells)])
    if mean_ranks:
        ranks = list(map(mean_ranks.get, keys))
        rows.append(["mean rank", *("" if rank is None else f"{rank:.2f}" for rank in ranks)])
        records.append(["mean rank", *ranks])
    return Comparison(
        f"Cross-validated {scorer.name} on {len(studies)} data sets. "
        f"{'Higher' if scorer.sign > 0 else 'Lower'} is better, and rank 1 is the best.",
        ["study", *(key.replace(" ", "\n") for key in keys)],
        rows,
        1,
        [dict(zip(["study", *keys[:-1], "estimate"], record, strict=True)) for record in records],
        [*_findings(scores, shared, families), *_caveats(studies, keys[:-1], shared)],
    )


def _family_scores(verdict: Verdict) -> dict[str, float]:
    return {family.name: family.best.cv_score for family in verdict.families}


def _baseline_scores(verdict: Verdict) -> dict[str, float]:
    return {f"{baseline.name} baseline": baseline.score for baseline in verdict.baselines}


def _names(scores: Sequence[dict[str, float]]) -> list[str]:
    return list(dict.fromkeys(name for row in scores for name in row))


def _ranks(scores: Sequence[dict[str, float]], names: Sequence[str]) -> NDArray[np.float64]:
    """Return a row for each data set. Ties share the mean of their ranks."""
    return rankdata([[-float(f"{row[n]:.{_DIGITS}g}") for n in names] for row in scores], axis=1)


def _findings(
    scores: Sequence[dict[str, float]], shared: Sequence[str], families: Sequence[str]
) -> list[str]:
    if len(shared) < 2:
        return ["Nothing is ranked, as the studies have no two families or baselines in common."]
    findings = [_test(f"the {len(shared)} ranked columns", _ranks(scores, shared))]
    shared_families = [name for name in shared if name in families]
    if 1 < len(shared_families) < len(shared):
        subject = f"the {len(shared_families)} families alone"
        findings.append(_test(subject, _ranks(scores, shared_families)))
    if len(scores) < _FEWEST_DATA_SETS:
        findings.append(
            f"{len(scores)} data sets are too few to tell. With fewer than {_FEWEST_DATA_SETS}, "
            "even winning on all of them can be luck, and Friedman's p is only rough."
        )
    return findings


def _test(subject: str, ranks: NDArray[np.float64]) -> str:
    """Say whether any columns differ. For two, Friedman's test comes down to the sign test."""
    if np.ptp(ranks) == 0:
        return f"On every data set, {subject} are level."
    if ranks.shape[1] == 2:
        wins, losses = (ranks == 1).sum(axis=0).tolist()
        test, p = "The sign test", binomtest(wins, wins + losses).pvalue
    else:
        test, p = "Friedman's test", friedmanchisquare(*ranks.T).pvalue
    result = f"{test} of {subject} gives p = {p:.2g}"
    if len(ranks) < _FEWEST_DATA_SETS:
        return f"{result}."
    if p < 1 - LEVEL:
        return f"{result}: they are not all equally good."
    return f"{result}: these data sets show no clear difference."


def _caveats(studies: Sequence[Study], names: Sequence[str], shared: Sequence[str]) -> list[str]:
    with_baselines = [study for study in studies if study.verdict.baselines]
    caveats = [
        "A family's score is that of its best trial, so it is optimistic, and more so for the "
        "families that the search tried most."
    ]
    if with_baselines:
        caveats.append(
            "The baselines are untuned and their scores are not optimistic, so the ranks favour "
            "the families. Hold a baseline against the study's estimate, which allows for tuning."
        )
    if len(shared) > 1 and (unranked := [name for name in names if name not in shared]):
        caveats.append(f"Not ranked, for want of a score in every study: {', '.join(unranked)}.")
    if cells := [repr(study.name) for study in with_baselines if study.verdict.has_cells]:
        caveats.append(
            f"In {listed(cells, 'and')}, the families were scored on a few cells, and so on other "
            "rows than the baselines."
        )
    if cut := [repr(study.name) for study in with_baselines if study.verdict.rule.threshold]:
        caveats.append(
            f"In {listed(cut, 'and')}, the threshold applies to the baselines and the estimate, "
            "but not to the families."
        )
    return caveats
