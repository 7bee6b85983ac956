"""Orders and choices among complete trials."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import sqrt

from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import Config

_CAUSES_SHOWN = 5


def rank(trials: Iterable[Trial]) -> list[Trial]:
    """Return the complete trials, one for each config, best first. Ties go to the smoother."""
    complete = (trial for trial in trials if trial.state == "complete")
    distinct: dict[Config, Trial] = {}
    # Equal means of different fold scores can differ in their last digit.
    for trial in sorted(complete, key=lambda t: (-round(t.cv_score, 12), t.bend or 0, t.number)):
        distinct.setdefault(trial.config, trial)
    return list(distinct.values())


def require_ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Return ``rank(trials)``, or say why there is nothing to rank."""
    if ranked := rank(trials):
        return ranked
    if not any(trial.error for trial in trials):
        raise KernelSearchError("No trial has finished yet. Run the search for longer.")
    raise KernelSearchError("\n".join(["Every trial failed:", *failure_causes(trials)]))


def failure_causes(trials: Iterable[Trial]) -> list[str]:
    causes = Counter((trial.family, trial.error) for trial in trials if trial.error)
    return [
        f"{count} × {family}: {error}"
        for (family, error), count in causes.most_common(_CAUSES_SHOWN)
    ]


def count_states(trials: Iterable[Trial]) -> dict[str, int]:
    counts = Counter[str](trial.state for trial in trials)
    return {state: counts[state] for state in ("complete", "pruned", "failed")}


def standard_error(trial: Trial) -> float:
    return trial.cv_std / sqrt(len(trial.fold_scores))


def near_best(ranked: Sequence[Trial]) -> list[Trial]:
    """Return the trials within one standard error of the best, smoothest first."""
    floor = ranked[0].cv_score - standard_error(ranked[0]) - 1e-12
    return sorted((trial for trial in ranked if trial.cv_score >= floor), key=lambda t: t.bend or 0)


def choose(ranked: Sequence[Trial], select: str) -> Trial:
    """Return the one trial that ``select`` prefers."""
    return near_best(ranked)[0] if select == "smoothest" else ranked[0]


def first_of_each_family(trials: Iterable[Trial]) -> list[Trial]:
    firsts: dict[str, Trial] = {}
    for trial in trials:
        firsts.setdefault(trial.family, trial)
    return list(firsts.values())


def shortlist(ranked: Sequence[Trial], select: str, *, per_family: bool) -> list[Trial]:
    """Return the trials in the order of preference, or else each family's choice."""
    if per_family:
        names = dict.fromkeys(trial.family for trial in ranked)
        return [choose([t for t in ranked if t.family == name], select) for name in names]
    return near_best(ranked) if select == "smoothest" else list(ranked)


def front(ranked: Sequence[Trial]) -> list[Trial]:
    """Return the trials that no other beats in both score and bend, best first."""
    kept = [ranked[0]]
    for trial in ranked:
        if (trial.bend or 0) < (kept[-1].bend or 0):
            kept.append(trial)
    return kept
