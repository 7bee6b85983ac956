"""Recorded trials as an Optuna study, for ``study_`` and for Optuna's parameter importance."""

import warnings
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState

from kernelsearch._evaluation.trial import Trial
from kernelsearch._search.sampler import quiet_optuna

TOP_SHARE = 0.2
# Optuna advises at least five trials in the top share.
LEAST_TRIALS = 25


def as_optuna_study(trials: Sequence[Trial]) -> optuna.Study:
    """Each trial has only the parameters that its family has. A failed one counts as pruned."""
    return _study(trials, lambda trial: trial.cv_score if trial.state == "complete" else None)


def parameter_importance(trials: Sequence[Trial]) -> dict[str, float]:
    """Return each varied parameter's share in what sets the best trials apart, largest first.

    This is PED-ANOVA, which only asks whether a trial is among the best. Pruned and failed
    trials therefore count, as not among them. The result is empty if the trials cannot tell.
    """
    scores = sorted((t.cv_score for t in trials if t.state == "complete"), reverse=True)
    top = scores[: round(TOP_SHARE * len(trials))]
    if len(trials) < LEAST_TRIALS or not top or sum(s >= top[-1] for s in scores) == len(trials):
        return {}
    study = _study(trials, lambda t: t.cv_score if t.state == "complete" else scores[-1] - 1)
    varied = [name for name, values in _distributions(trials).items() if not values.single()]
    if not varied:
        return {}
    with quiet_optuna(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some regimes for parameter")
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(
            target_quantile=len(top) / len(trials)
        )
        shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name.removeprefix("relative_"): x for name, x in shares.items() if name in varied}


def _study(trials: Sequence[Trial], value_of: Callable[[Trial], float | None]) -> optuna.Study:
    distributions = _distributions(trials)
    with quiet_optuna():
        study = optuna.create_study(direction="maximize")
    for trial in trials:
        params, value, scores = _used_coordinates(trial), value_of(trial), trial.fold_scores
        study.add_trial(
            optuna.trial.create_trial(
                state=TrialState.PRUNED if value is None else TrialState.COMPLETE,
                value=value,
                params=params,
                distributions={name: distributions[name] for name in params},
                intermediate_values={len(scores): fmean(scores)}
                if scores and value is None
                else None,
                user_attrs={"config": dict(trial.config)}
                | ({"error": trial.error} if trial.error else {}),
            )
        )
    return study


def _used_coordinates(trial: Trial) -> dict[str, Any]:
    used = {name: value for name, value in trial.config.items() if value is not None}
    for name in list(used):
        if (relative := f"relative_{name}") in trial.coordinates:
            del used[name]
            used[relative] = trial.coordinates[relative]
    return used | (
        {"learner": trial.coordinates["learner"]} if "learner" in trial.coordinates else {}
    )


def _distributions(trials: Sequence[Trial]) -> dict[str, BaseDistribution]:
    seen: dict[str, set[Any]] = {}
    for trial in trials:
        for name, value in _used_coordinates(trial).items():
            seen.setdefault(name, set()).add(value)
    return {name: _spanning(values) for name, values in seen.items()}


def _spanning(values: set[Any]) -> BaseDistribution:
    if all(isinstance(value, float) for value in values):
        return FloatDistribution(min(values), max(values), log=True)
    return CategoricalDistribution(sorted(values))
