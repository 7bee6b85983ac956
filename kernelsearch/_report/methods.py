"""A paragraph for a paper, which says what this study really did."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from kernelsearch._data.named import NAMED_SETS
from kernelsearch._data.target import Classes
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.baselines import BASELINE_TITLES, MOST_BASELINE_ROWS
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA, Config
from kernelsearch._learners.lookup import IMPLIED_LEARNER, LEARNERS
from kernelsearch._record.header import Header
from kernelsearch._report.columns import is_precomputed
from kernelsearch._selection.estimate import LEVEL, METHOD_TITLES
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import counted, headline, listed
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.scaling import SCALINGS

_SCALES = {
    "gamma": "the median distance between rows, or for dot products their mean squared norm",
    "C": "the kernel's mean diagonal",
}
_WORKS = {
    "Akiba et al., 2019": "Optuna: a next-generation hyperparameter optimization framework. KDD.",
    "Bergstra et al., 2011": "Algorithms for hyper-parameter optimization. NeurIPS 24.",
    "Caruana et al., 2004": "Ensemble selection from libraries of models. ICML.",
    "Cortes and Vapnik, 1995": "Support-vector networks. Machine Learning 20, 273–297.",
    "Drucker et al., 1997": "Support vector regression machines. NeurIPS 9.",
    "Radhakrishnan et al., 2024": (
        "Mechanism for feature learning in neural networks and backpropagation-free machine "
        "learning models. Science 383, 1461–1467."
    ),
    "Tsamardinos et al., 2018": (
        "Bootstrapping the out-of-sample predictions for efficient and accurate cross-validation. "
        "Machine Learning 107, 1895–1922."
    ),
}


def methods(header: Header, verdict: Verdict) -> list[str]:
    """Return a paragraph each on the data, on the search, and on the result."""
    paragraphs = (
        (_data, _folds, _transforms),
        (_search, _choice),
        (_estimate, _comparison, _software),
    )
    return [
        " ".join(sentence for part in parts for sentence in part(header, verdict))
        for parts in paragraphs
    ]


def references(paragraphs: list[str]) -> dict[str, str]:
    text = " ".join(paragraphs)
    return {citation: work for citation, work in _WORKS.items() if citation in text}


def _learner_title(config: Config) -> str:
    name = config.get("learner", IMPLIED_LEARNER)
    return getattr(LEARNERS.get(name), "described", f"{name} models")


def _data(header: Header, verdict: Verdict) -> Iterable[str]:
    dataset, named = verdict.task.dataset, NAMED_SETS.get(header.settings.dataset.lower())
    target, n_features = dataset.target, len(dataset.schema.columns)
    learners = list(dict.fromkeys(_learner_title(trial.config) for trial in verdict.trials))
    classes = f" ({len(target.classes)} classes)" if isinstance(target, Classes) else ""
    credit = f" ({named.credit})" if named else ""
    source = "a precomputed kernel" if is_precomputed(dataset) else counted(n_features, "feature")
    yield (
        f"We trained {listed(learners, 'and')} on the {len(dataset):,} rows of {dataset.name}"
        f"{credit}, to predict {target.name!r}{classes} from {source}."
    )
    if target.weights is not None:
        yield "Rows were weighted, in training and in every score."
    if not isinstance(target, Classes):
        return
    if len(target.classes) > 2 and any("kernel" in trial.config for trial in verdict.trials):
        yield "Kernel machines were fitted to each pair of classes."
    if target.class_weight == "balanced":
        yield "In training, classes were weighted inversely to their frequency."
    elif target.class_weight:
        weights = zip(target.classes, target.class_costs(), strict=True)
        named_weights = [f"{weight:g} for {label!r}" for label, weight in weights]
        yield f"In training, classes had the weights {listed(named_weights, 'and')}."


def _folds(header: Header, verdict: Verdict) -> Iterable[str]:
    settings, task, tuning = header.settings, verdict.task, verdict.tuning
    dataset, n_folds = task.dataset, len(tuning.folds)
    if settings.cell_size:
        yield (
            f"The rows were divided by k-means into cells of about {settings.cell_size:,}, each "
            "for a machine of its own."
        )
        how = f"on {counted(n_folds, 'fold')}, each within one cell"
    elif "cv" in header.digests or dataset.given_folds is not None:
        how = f"on {counted(n_folds, 'given fold')}"
    elif dataset.times is not None:
        how = f"on {n_folds} folds in time, each trained on the rows before it"
    else:
        kind = "stratified " if isinstance(dataset.target, Classes) else ""
        repeated = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
        how = f"in {kind}{settings.folds}-fold cross-validation{repeated} (seed {settings.seed})"
    if dataset.groups is not None:
        how += f", with none of the {dataset.groups.max() + 1:,} groups on both sides of a fold"
    yield f"Configurations were scored by {task.scorer.name} {how}."
    if tuning.is_pooled or tuning.has_uneven_folds:
        yield (
            "The folds' predictions were scored together."
            if tuning.is_pooled
            else "Each fold counted by its size."
        )


def _transforms(header: Header, verdict: Verdict) -> Iterable[str]:
    dataset, steps = verdict.task.dataset, []
    if is_precomputed(dataset):
        return
    is_numeric = [column.categories is None for column in dataset.schema.columns]
    is_dense = not dataset.is_raw and isinstance(dataset.X, np.ndarray)
    if dataset.is_raw:
        steps.append("a transformer of our own was fitted")
    if is_dense and np.isnan(dataset.X.min(axis=0)[is_numeric]).any():
        steps.append("gaps in numbers were filled with the median")
    if (any(is_numeric) or dataset.is_raw) and (scaled := _described(verdict, "scaling", SCALINGS)):
        is_uncentred = not (is_dense or dataset.is_raw) and scaled != SCALINGS["none"].described
        steps.append(f"numeric features were {scaled}{' (not centred)' if is_uncentred else ''}")
    if is_dense and not all(is_numeric):
        steps.append("categories were one-hot encoded")
    if steps:
        yield f"Using the training part of each fold alone, {listed(steps, 'and')}."
    if any(trial.config.get("geometry", "plain") != "plain" for trial in verdict.trials):
        geometries = _described(verdict, "geometry", GEOMETRIES)
        yield f"The features were then {geometries}, again from the training part alone."


def _described(verdict: Verdict, parameter: str, options: Mapping[str, Any]) -> str:
    used = {trial.config.get(parameter) for trial in verdict.trials}
    texts = [option.described for name, option in options.items() if name in used]
    return listed(texts, "or") if texts else ""


def _search(header: Header, verdict: Verdict) -> Iterable[str]:
    trials, counts = verdict.trials, verdict.trial_counts
    origins, sizes = Counter(t.origin for t in trials), Counter(t.family for t in trials)
    n_fixed = sum(not trial.is_steered for trial in trials)
    spans = [span for name in ("gamma", "degree", "C", "epsilon") if (span := _span(trials, name))]
    families = ", ".join(f"{name}: {size:,}" for name, size in sizes.items())
    yield (
        f"We tried {counted(len(trials), 'configuration')} ({families})"
        f"{', fixed in advance' if n_fixed == len(trials) else ''}"
        f"{', covering ' if spans else ''}{'; '.join(spans)}."
    )
    if n_fixed < len(trials):
        sources = {
            "fixed in advance": n_fixed,
            "proposed from the scores so far, either by the tree-structured Parzen estimator "
            "(Bergstra et al., 2011) of Optuna (Akiba et al., 2019) or by varying an earlier "
            "configuration": origins["sampler"],
            "derived from a family's best, to try a relative gamma of at most "
            f"{SMALL_RELATIVE_GAMMA}": origins["step"],
        }
        parts = [f"{n:,} {'was' if n == 1 else 'were'} {how}" for how, n in sources.items() if n]
        yield f"Of these, {'; '.join(parts)}."
    if origins["sampler"] and any(trial.guide_score is not None for trial in trials):
        is_classes = isinstance(verdict.task.dataset.target, Classes)
        yield f"Proposals followed the {'Brier score' if is_classes else 'squared error'}."
    if counts["pruned"]:
        yield (
            f"We stopped {counts['pruned']:,} of them early, when a paired comparison on the first "
            "folds put them behind an earlier one of the same family."
        )
    if counts["failed"]:
        yield f"The fit failed for {counts['failed']:,}."


def _span(trials: list[Trial], name: str) -> str | None:
    having = [trial for trial in trials if trial.config.get(name) is not None]
    if not having:
        return None
    is_relative = all(f"relative_{name}" in trial.coordinates for trial in having)
    values = [t.coordinates[f"relative_{name}"] if is_relative else t.config[name] for t in having]
    low, high = (f"{float(f'{value:.3g}'):g}" for value in (min(values), max(values)))
    what = f"relative {name} ({name} times {_SCALES[name]})" if is_relative else name
    return f"{what} = {low}" if low == high else f"{what} from {low} to {high}"


def _choice(header: Header, verdict: Verdict) -> Iterable[str]:
    rule, members, target = verdict.rule, verdict.members, verdict.task.dataset.target
    if len(verdict.ranked) == 1:
        yield f"One ran on every fold, and became the model: {members[0].config}."
    elif rule.select == "ensemble":
        averaged = "calibrated probabilities" if isinstance(target, Classes) else "predictions"
        kept = f"a weighted mean of {len(members)}" if members[1:] else f"one, {members[0].config}"
        yield (
            "Of those that ran on every fold, greedy ensemble selection (Caruana et al., 2004) "
            f"kept {kept}, by the squared error of their out-of-fold {averaged}."
        )
    else:
        merit = "the best score"
        if rule.select == "smoothest":
            merit = f"the least bent function within one standard error of {merit}"
        yield (
            f"Of those that ran on every fold, we chose the one with {merit}: {members[0].config}."
        )
    if rule.threshold and isinstance(target, Classes):
        goal, level = rule.threshold.goal, rule.threshold.level
        how = {
            "probability": "fixed in advance",
            "best": f"chosen for the best out-of-fold {verdict.task.scorer.name}",
        }.get(goal, f"chosen to aim at an out-of-fold {goal} of {level:.4g}")
        yield (
            f"The class {target.classes[target.positive]!r} was predicted from a calibrated "
            f"probability of {verdict.choice.threshold:.3g}, {how}."
        )


def _estimate(header: Header, verdict: Verdict) -> Iterable[str]:
    method, units = verdict.estimate.method, _units(verdict)
    estimated = "We estimated the score on new data by"
    if verdict.has_cells:
        yield (
            "The chosen configurations were then fitted in every cell, and scored on "
            f"{len(verdict.task.rows):,} held-out rows that had no part in the search."
        )
    if method == "nested_cv":
        yield (
            f"{estimated} {METHOD_TITLES[method]} with {getattr(header.settings, 'nested', '')} "
            "outer folds, in each of which the whole search was repeated; the interval is from a "
            f"bootstrap of the {units} in the outer folds' predictions."
        )
    elif len(verdict.members if verdict.has_cells else verdict.ranked) == 1:
        yield f"The interval of its score is from a bootstrap of the {units}."
    else:
        yield (
            f"{estimated} {METHOD_TITLES[method]} (Tsamardinos et al., 2018): the choice was "
            "repeated on bootstrap samples of the out-of-fold predictions, and scored on the "
            f"{units} that each left out."
        )
        if not verdict.has_cells and any(trial.is_steered for trial in verdict.ranked):
            yield (
                "Because the search adapted to the scores, its gain over the fixed configurations "
                "was counted only in the proportion in which the lead of the best of those "
                "survived that correction."
            )
    if (
        method == "bbc_cv"
        and verdict.rule.threshold
        and verdict.rule.threshold.goal != "probability"
    ):
        yield "The threshold was chosen anew on bootstrap samples, and its optimism subtracted."
    yield headline(verdict)
    if verdict.test:
        yield f"A separate test set of {verdict.test.rows:,} rows took no part in any choice."


def _comparison(header: Header, verdict: Verdict) -> Iterable[str]:
    trivial = f"predicting the {verdict.task.dataset.target.trivial_name}"
    rivals = f"each family's best, and with {trivial}," if verdict.families[1:] else trivial
    yield (
        f"The best configuration was compared with {rivals} by a paired bootstrap of the "
        f"{_units(verdict)}, with Bonferroni-corrected {LEVEL:.0%} intervals."
    )
    n_rows, titles = max(len(fold.train) for fold in verdict.task.folds), []
    for baseline in verdict.baselines:
        most = MOST_BASELINE_ROWS[baseline.name]
        sample = f" (on a sample of {most:,} training rows)" if n_rows > most else ""
        titles.append(BASELINE_TITLES[baseline.name] + sample)
    if titles:
        yield (
            f"In the same way, the bootstrap estimate was compared with {listed(titles, 'and')} "
            "from scikit-learn, untuned, on the same folds."
        )
    if verdict.importance:
        yield "A column's importance is the score lost when it was shuffled among validation rows."


def _software(header: Header, verdict: Verdict) -> Iterable[str]:
    own, *others = (f"{name} {version}" for name, version in header.versions.items())
    solver = "its own solvers" if header.settings.solver == "fast" else "scikit-learn's solvers"
    yield f"We used {own} with {solver} ({', '.join(others)})."


def _units(verdict: Verdict) -> str:
    if verdict.task.has_blocks:
        return "blocks of neighbouring rows"
    return "rows" if verdict.task.dataset.groups is None else "groups"
