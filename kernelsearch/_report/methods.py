"""A paragraph for a paper, which says what this study really did."""

from collections.abc import Iterable

import numpy as np

from kernelsearch._data.named import NAMED_SETS
from kernelsearch._record.folder import Header
from kernelsearch._selection.estimate import LEVEL, METHOD_TITLES
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import counted, headline

# How each method of ``METHOD_TITLES`` goes on, after "We estimated the score on new data by ...".
_ESTIMATES = {
    "bbc_cv": (
        "(Tsamardinos et al., 2018): the choice of a configuration was repeated on bootstrap "
        "samples of the out-of-fold predictions, and scored on the {units} that each left out"
    ),
    "nested_cv": (
        "with {nested} outer folds, in each of which the whole search was repeated; the interval "
        "is from a bootstrap of the {units} in the outer folds' predictions"
    ),
}
_ADAPTATION = (
    "Because the search adapted to the scores, its gain over the fixed configurations was counted "
    "only in the proportion in which the lead of the best of those survived that correction."
)
_SCALINGS = {
    "standard": "standardised",
    "minmax": "scaled to [0, 1]",
    "symmetric": "scaled to [−1, 1]",
    "none": "left unscaled",
}
_SCALES = {
    "gamma": "the kernel's median distance between rows (for dot products, the mean squared norm)",
    "C": "the kernel's mean diagonal",
}
_WORKS = {
    "Akiba et al., 2019": "Optuna: a next-generation hyperparameter optimization framework. KDD.",
    "Bergstra et al., 2011": "Algorithms for hyper-parameter optimization. NeurIPS 24.",
    "Cortes and Vapnik, 1995": "Support-vector networks. Machine Learning 20, 273–297.",
    "Tsamardinos et al., 2018": (
        "Bootstrapping the out-of-sample predictions for efficient and accurate cross-validation. "
        "Machine Learning 107, 1895–1922."
    ),
}


def methods(header: Header, verdict: Verdict) -> str:
    parts = (_data, _folds, _search, _choice, _estimate, _comparison, _software)
    return " ".join(sentence for part in parts for sentence in part(header, verdict))


def references(paragraph: str) -> dict[str, str]:
    return {citation: work for citation, work in _WORKS.items() if citation in paragraph}


def _data(header: Header, verdict: Verdict) -> Iterable[str]:
    dataset, named = verdict.task.dataset, NAMED_SETS.get(header.settings.dataset.lower())
    yield (
        f"We trained support vector classifiers (Cortes and Vapnik, 1995) on {dataset.name}"
        f"{f' ({named.credit})' if named else ''}, with {len(dataset.target.values):,} rows, "
        f"{counted(len(dataset.schema.columns), 'feature')} and {len(dataset.target.classes)} classes"
        f"{', by one-versus-one voting' if len(dataset.target.classes) > 2 else ''}."
    )
    if header.settings.class_weight:
        yield "Classes were weighted inversely to their frequency."


def _folds(header: Header, verdict: Verdict) -> Iterable[str]:
    settings, dataset = header.settings, verdict.task.dataset
    repeated = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
    grouped = ""
    if dataset.groups is not None:
        grouped = f", with each of {dataset.groups.max() + 1:,} groups kept within one fold"
    yield (
        f"Configurations were scored by {settings.metric} in stratified {settings.folds}-fold "
        f"cross-validation{repeated} (seed {settings.seed}){grouped}."
    )
    is_numeric = [column.categories is None for column in dataset.schema.columns]
    used = {trial.config.scaling for trial in verdict.trials}
    steps = []
    if any(is_numeric):
        scaled = " or ".join(text for name, text in _SCALINGS.items() if name in used)
        steps.append(f"numeric features were {scaled}")
    if np.isnan(dataset.X[:, is_numeric]).any():
        steps.append("their gaps were filled with the median")
    if not all(is_numeric):
        steps.append("categories were one-hot encoded")
    yield f"Using the training part of each fold alone, {', and '.join(steps)}."


def _search(header: Header, verdict: Verdict) -> Iterable[str]:
    trials, counts = verdict.trials, verdict.trial_counts
    n_steered = sum(trial.steered for trial in trials)
    names = list(dict.fromkeys(trial.config.kernel for trial in trials))
    spans = [span for name in ("gamma", "degree", "C") if (span := _span(verdict, name))]
    yield (
        f"We tried {counted(len(trials), 'configuration')}"
        f"{'' if n_steered else ', fixed in advance,'} with "
        f"{counted(len(names), 'kernel')} ({', '.join(names)}), covering {'; '.join(spans)}."
    )
    if n_steered:
        yield (
            f"The first {len(trials) - n_steered:,} were fixed in advance, and the others proposed "
            "by the tree-structured Parzen estimator (Bergstra et al., 2011) of Optuna "
            "(Akiba et al., 2019)."
        )
    if n_steered and names[1:]:
        yield "The kernels took every second proposal in turn, so that each was tuned."
    if counts["pruned"]:
        yield (
            f"We stopped {counts['pruned']:,} of them early, when a paired comparison on the first "
            "folds put them behind an earlier one with the same kernel."
        )
    if counts["failed"]:
        yield f"The fit failed for {counts['failed']:,}."


def _span(verdict: Verdict, name: str) -> str | None:
    relative = f"relative_{name}"
    values = [
        trial.coordinates.get(relative, value)
        for trial in verdict.trials
        if (value := getattr(trial.config, name)) is not None
    ]
    if not values:
        return None
    low, high = f"{min(values):.3g}", f"{max(values):.3g}"
    span = f"{name} = {low}" if low == high else f"{name} from {low} to {high}"
    if relative not in verdict.best.coordinates:
        return span
    return f"{span}, divided by {_SCALES[name]}"


def _choice(header: Header, verdict: Verdict) -> Iterable[str]:
    rule = (
        "the least bent decision function within one standard error of the best score"
        if verdict.select == "smoothest"
        else "the highest mean score"
    )
    yield f"Of those that ran on every fold, we chose the one with {rule}: {verdict.chosen.config}."


def _estimate(header: Header, verdict: Verdict) -> Iterable[str]:
    method = verdict.estimate.method
    how = _ESTIMATES[method].format(
        units=_units(verdict), nested=getattr(header.settings, "nested", None)
    )
    yield f"We estimated the score on new data by {METHOD_TITLES[method]} {how}."
    if method == "bbc_cv" and any(trial.steered for trial in verdict.ranked):
        yield _ADAPTATION
    yield headline(verdict)
    if verdict.test:
        yield f"A separate test set of {verdict.test.rows:,} rows took no part in any choice."


def _comparison(header: Header, verdict: Verdict) -> Iterable[str]:
    rivals = "Each kernel's best and the" if verdict.families[1:] else "The"
    yield (
        f"{rivals} majority-class baseline {'were' if verdict.families[1:] else 'was'} compared "
        f"with the best configuration by a paired bootstrap of the {_units(verdict)}, with "
        f"Bonferroni-corrected {LEVEL:.0%} intervals."
    )


def _software(header: Header, verdict: Verdict) -> Iterable[str]:
    solver = "its own SMO solver" if header.settings.solver == "fast" else "scikit-learn's SVC"
    own, *others = (f"{name} {version}" for name, version in header.versions.items())
    yield f"We used {own} with {solver} ({', '.join(others)})."


def _units(verdict: Verdict) -> str:
    return "rows" if verdict.task.dataset.groups is None else "groups"
