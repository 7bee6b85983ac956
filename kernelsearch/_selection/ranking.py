"""Orders and choices among complete trials."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import sqrt

from kernelsearch._evaluation.trial import Config, Trial


def rank(trials: Iterable[Trial]) -> list[Trial]:
    """Return the complete trials, one for each config, best first. Ties go to the smoother."""
    complete = (trial for trial in trials if trial.state == "complete")
    distinct: dict[Config, Trial] = {}
    # Equal means of different fold scores can differ in their last digit.
    for trial in sorted(complete, key=lambda t: (-round(t.cv_score, 12), t.bend, t.number)):
        distinct.setdefault(trial.config, trial)
    return list(distinct.values())


def count_states(trials: Iterable[Trial]) -> dict[str, int]:
    counts = Counter[str](trial.state for trial in trials)
    return {state: counts[state] for state in ("complete", "pruned", "failed")}


def standard_error(trial: Trial) -> float:
    return trial.cv_std / sqrt(len(trial.fold_scores))


def near_best(ranked: Sequence[Trial]) -> list[Trial]:
    """Return the trials within one standard error of the best, smoothest first."""
    floor = ranked[0].cv_score - standard_error(ranked[0]) - 1e-12
    return sorted((trial for trial in ranked if trial.cv_score >= floor), key=lambda t: t.bend)


def choose(ranked: Sequence[Trial], select: str) -> Trial:
    return near_best(ranked)[0] if select == "smoothest" else ranked[0]


def first_of_each_family(trials: Iterable[Trial]) -> list[Trial]:
    firsts: dict[str, Trial] = {}
    for trial in trials:
        firsts.setdefault(trial.config.kernel, trial)
    return list(firsts.values())


def shortlist(ranked: Sequence[Trial], select: str, *, per_family: bool) -> list[Trial]:
    """Return the trials in the order of preference, or else each family's choice."""
    if per_family:
        names = dict.fromkeys(trial.config.kernel for trial in ranked)
        return [choose([t for t in ranked if t.config.kernel == name], select) for name in names]
    return near_best(ranked) if select == "smoothest" else list(ranked)


def front(ranked: Sequence[Trial]) -> list[Trial]:
    """Return the trials that no other beats in both score and bend, best first."""
    kept = [ranked[0]]
    for trial in ranked:
        if trial.bend < kept[-1].bend:
            kept.append(trial)
    return kept
