"""From a metric's name to its scorer."""

from kernelsearch._data.target import Classes, Target
from kernelsearch._errors import KernelSearchError, option, unknown_name
from kernelsearch._scorers import counts, means, ranks
from kernelsearch._scorers.contract import Scorer

SCORERS: dict[str, Scorer] = {
    scorer.name: scorer
    for scorer in (
        means.ACCURACY,
        counts.BALANCED_ACCURACY,
        counts.F1_MACRO,
        counts.MCC,
        ranks.ROC_AUC,
        ranks.AVERAGE_PRECISION,
        counts.F1,
        means.LOG_LOSS,
        means.R2,
        means.RMSE,
        means.MAE,
    )
}
DEFAULT_METRICS = {"classification": "accuracy", "regression": "r2"}
# A study's settings name a scorer of the user's own with this in front.
OWN_PREFIX = "scorer:"


def _by_any_name() -> dict[str, Scorer]:
    by_sklearn_name = {scorer.sklearn_name: scorer for scorer in SCORERS.values()}
    return SCORERS | by_sklearn_name | {ranks.ROC_AUC_OVR.sklearn_name: ranks.ROC_AUC}


def is_built_in(name: object) -> bool:
    return isinstance(name, str) and name.lower() in _by_any_name()


def find_scorer(name: object) -> Scorer:
    if not is_built_in(name):
        raise unknown_name("metric", name, SCORERS)
    return _by_any_name()[str(name).lower()]


def scorer_for(name: str, target: Target) -> Scorer:
    """Return the scorer of that name, or say why it does not suit ``target``."""
    if name.startswith(OWN_PREFIX):
        raise KernelSearchError(
            f"This study was scored by {name.removeprefix(OWN_PREFIX)}, which only the Python "
            "program that ran it knows. Its results.json and report.html have the results."
        )
    scorer = find_scorer(name)
    if scorer.task != target.task:
        suited = ", ".join(other.name for other in SCORERS.values() if other.task == target.task)
        raise KernelSearchError(
            f"{scorer.name} is a metric for {scorer.task}, but this is a {target.task} on "
            f"{target.name!r}. Set {option('metric')} to one of {suited}."
        )
    if not isinstance(target, Classes) or len(target.classes) == 2:
        return scorer
    if scorer.is_two_class:
        raise KernelSearchError(
            f"{scorer.name} needs two classes, but {target.name!r} has {len(target.classes)}. "
            "Use balanced_accuracy, f1_macro, mcc or roc_auc."
        )
    return ranks.ROC_AUC_OVR if scorer is ranks.ROC_AUC else scorer
