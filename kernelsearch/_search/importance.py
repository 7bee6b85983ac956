"""Optuna's parameter importance, from recorded trials."""

import warnings
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from kernelsearch._evaluation.trial import Trial
from kernelsearch._search.tpe import quiet_optuna

TOP_SHARE = 0.2
# Optuna advises at least five trials in the top share.
LEAST_TRIALS = 25


def parameter_importance(trials: Sequence[Trial]) -> dict[str, float]:
    """Return each varied parameter's share in what sets the best trials apart, largest first.

    This is PED-ANOVA, which only asks whether a trial is among the best. Pruned and failed
    trials therefore count, as not among them. The result is empty if the trials cannot tell.
    """
    scores = sorted((t.cv_score for t in trials if t.state == "complete"), reverse=True)
    top = scores[: round(TOP_SHARE * len(trials))]
    if len(trials) < LEAST_TRIALS or not top or sum(s >= top[-1] for s in scores) == len(trials):
        return {}
    points = [_used_coordinates(trial) for trial in trials]
    seen = {name: {p[name] for p in points if name in p} for name in vars(trials[0].config)}
    space = {name: _spanning(values) for name, values in seen.items() if len(values) > 1}
    if not space:
        return {}
    with quiet_optuna(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some regimes for parameter")
        study = optuna.create_study(direction="maximize")
        study.add_trials(
            optuna.trial.create_trial(
                params={name: point[name] for name in space if name in point},
                distributions={name: space[name] for name in space if name in point},
                value=trial.cv_score if trial.state == "complete" else scores[-1] - 1,
            )
            for trial, point in zip(trials, points, strict=True)
        )
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(
            target_quantile=len(top) / len(trials)
        )
        return optuna.importance.get_param_importances(study, evaluator=evaluator)


def _used_coordinates(trial: Trial) -> dict[str, Any]:
    return {
        name: trial.coordinates.get(f"relative_{name}", value)
        for name, value in vars(trial.config).items()
        if value is not None
    }


def _spanning(values: set[Any]) -> BaseDistribution:
    if all(isinstance(value, float) for value in values):
        return FloatDistribution(min(values), max(values), log=True)
    return CategoricalDistribution(sorted(values))
