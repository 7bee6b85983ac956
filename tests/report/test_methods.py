import re

import numpy as np
import pandas as pd

from kernelsearch._report import methods as methods_module
from kernelsearch._report.methods import methods
from tests.report.pages import report_of
from tests.support import blobs, make_plan, run


def paragraphs_of(*data, **settings):
    outcome = run(make_plan(*data, **{"kernels": ["linear"], "trials": 1} | settings))
    return " ".join(methods(outcome.plan.header, outcome.verdict))


def test_each_option_that_was_used_is_told():
    X, y = blobs(48, 2)
    table = pd.DataFrame(X).add_prefix("x").assign(colour=["red", "blue", "green"] * 16)
    options = {"repeats": 2, "folds": 3, "nested": 2, "trials": 2, "kernels": ["rbf"], "gamma": 0.5}
    options |= {"metric": "roc_auc", "select": "smoothest", "class_weight": "balanced"}
    text = report_of(table, y, np.arange(48) // 4, solver="sklearn", **options).text("methods")
    for words in (
        "roc_auc in stratified 3-fold cross-validation, repeated 2 times",
        "none of the 12 groups",
        "one-hot",
        "gamma = 0.5;",
        "least bent",
        "nested cross-validation with 2 outer folds",
        "bootstrap of the groups",
        "weighted inversely",
        "scikit-learn's solvers",
    ):
        assert words in text
    assert "Tsamardinos" not in text


def test_nothing_is_told_that_did_not_happen():
    text = paragraphs_of(*blobs(40, 2))
    for words in ("one-hot", "gaps", "weight", "group", "early", "Optuna", "untuned", "shuffled"):
        assert words not in text


def test_time_weights_and_a_threshold_are_told():
    X, y = blobs(90, 2)
    table = pd.DataFrame(X).add_prefix("x").assign(day=np.arange(90))
    text = paragraphs_of(table, y, time="day", weights=1.0 + y, threshold="recall=0.9", folds=3)
    for words in ("3 folds in time", "Rows were weighted", "recall of 0.9", "blocks of neighbour"):
        assert words in text


def test_the_trials_add_up(birds):
    text, trials = birds.text("methods"), birds.verdict.trials
    sources = re.search(r"Of these, (.*?)\. [A-Z]", text)[1]
    counts = [int(count) for count in re.findall(r"(\d+) (?:was|were) ", sources)]
    assert sum(counts) == len(trials) == 45
    assert counts[0] == sum(trial.origin == "opening" for trial in trials)
    assert f"We stopped {birds.verdict.trial_counts['pruned']} of them early" in text
    assert text.count("Tsamardinos") == text.count("Bergstra") == 2


def test_the_range_of_gamma_is_said_to_be_relative(birds):
    gammas = [trial.relative_gamma for trial in birds.verdict.trials if trial.relative_gamma]
    span = re.search(r"relative gamma \(.*?\) from (\S+) to (\S+);", birds.text("methods"))
    assert np.allclose([float(span[1]), float(span[2])], [min(gammas), max(gammas)], rtol=0.01)


def test_a_baseline_that_saw_only_some_rows_is_said_to(birds, monkeypatch):
    assert "a sample of" not in birds.text("methods")
    monkeypatch.setitem(methods_module.MOST_BASELINE_ROWS, "forest", 50)
    text = methods(birds.outcome.plan.header, birds.verdict)[2]
    assert "a random forest (on a sample of 50 training rows) and gradient boosting from" in text
