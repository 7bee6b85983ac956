"""Regression, rare classes, weights and the user's own folds, from flags and from study files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, hstack
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    PredefinedSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.svm import SVC

from tests.support import blobs, waves, write_table

pytestmark = pytest.mark.usefixtures("workdir", "no_report")
QUIET = ("--no-tracking", "--no-baselines")
DATA = ("optimize", "--dataset", "data.csv", *QUIET)
QUICK = ("--kernels", "rbf", "--trials", 2, "--folds", 3)
# One trial, which is SVC(gamma=0.2, C=2).
FIXED = ("--kernels", "rbf", "--trials", 1, "--scaling", "none", "--gamma", 0.2, "--C", 2)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
X, CODES = blobs(120)
LABELS = np.where(CODES == 0, "ill", "well")
MORE = {
    "w": np.resize([1, 0, 2.5, 0.5], 120),
    "day": np.arange(120)[::-1],
    "part": np.resize([0, 1, 2, -1], 120),
}


def svc_score(X=X, y=LABELS, cv=FOLDS, scoring=None, **options):
    return cross_val_score(SVC(gamma=0.2, C=2, **options), X, y, cv=cv, scoring=scoring).mean()


def weighted_score():
    w, svc = MORE["w"], SVC(gamma=0.2, C=2)
    return np.mean(
        [
            svc.fit(X[a], LABELS[a], w[a]).score(X[b], LABELS[b], w[b])
            for a, b in FOLDS.split(X, LABELS)
        ]
    )


def f1_of(label):
    return svc_score(scoring=make_scorer(f1_score, pos_label=label))


@pytest.mark.parametrize(
    ("flags", "keys", "expected"),
    [
        ("--metric f1", 'metric = "f1"', lambda: f1_of("ill")),
        ("--metric f1 --positive well", 'metric = "f1"\npositive = "well"', lambda: f1_of("well")),
        (
            "--class-weight ill=5,well=1",
            "class_weight = {ill = 5, well = 1}",
            lambda: svc_score(class_weight={"ill": 5}),
        ),
        ("--weights w", 'weights = "w"', weighted_score),
        ("--time day", 'time = "day"', lambda: svc_score(X[::-1], LABELS[::-1], TimeSeriesSplit())),
        (
            "--fold-column part",
            'fold-column = "part"',
            lambda: svc_score(cv=PredefinedSplit(MORE["part"])),
        ),
    ],
)
def test_an_option_scores_as_scikit_learn_does_as_a_flag_and_as_a_key(cli, flags, keys, expected):
    write_table("data.csv", X, LABELS, **{k: v for k, v in MORE.items() if k in flags.split()})
    Path("study.toml").write_text(keys)

    from_flags = cli.json(*DATA, *FIXED, *flags.split())

    assert from_flags["best"]["cv_score"] == pytest.approx(expected())
    assert from_flags["dataset"]["features"] == 4
    # Any other setting would start a new study, under another name.
    assert cli.json(*DATA, *FIXED, "study.toml") == from_flags


@pytest.mark.parametrize(
    ("threshold", "key", "least"),
    [("recall=0.9", "recall", 0.9), ("precision=0.8", "precision", 0.8), (0.3, "probability", 0.3)],
)
def test_a_threshold_is_met_and_reported(cli, threshold, key, least):
    write_table("data.csv", X, LABELS)
    Path("study.toml").write_text(f"threshold = {json.dumps(threshold)}")

    output = cli(*DATA, *QUICK, "--threshold", threshold).stdout
    found = cli.json(*DATA, *QUICK, "study.toml")["threshold"]

    assert least <= found[key] < least + 0.06
    assert f"says 'ill' from a probability of {found['probability']:.3g}" in output
    assert f"ill: {found['precision']:.0%}" in output


def test_a_costly_threshold_changes_nothing_in_the_table_of_families_and_says_so(cli):
    write_table("data.csv", X, LABELS)

    plain, eager = cli.json(*DATA, *QUICK), cli.json(*DATA, *QUICK, "--threshold", "recall=1")

    assert eager["estimate"]["score"] < plain["estimate"]["score"] - 0.05
    assert (eager["families"], eager["majority"]) == (plain["families"], plain["majority"])
    assert "The trials were scored without that threshold" in " ".join(eager["verdict"])


def test_a_wide_libsvm_file_is_searched(cli):
    wide = hstack([csr_array((120, 99_996)), csr_array(X)], format="csr")
    dump_svmlight_file(wide, CODES, "wide.svm", zero_based=False)

    result = cli.json("optimize", "--dataset", "wide.svm", *QUIET, *FIXED)

    assert result["best"]["cv_score"] == pytest.approx(svc_score(y=CODES))


def test_concrete_is_a_regression_whose_errors_are_positive_and_in_its_units(cli):
    run = cli("optimize", "--dataset", "concrete", *QUIET, *QUICK, "--metric", "rmse")
    result = cli.json("show", "concrete")
    cli("export", "concrete", "--format", "predictions", "-o", "out.csv")

    estimate, rows = result["estimate"], pd.read_csv("out.csv")
    errors = (rows["prediction"] - rows["truth"]).abs()
    rmse = np.sqrt((errors**2).mean())
    mae = errors.groupby(rows["fold"]).mean().mean()
    assert f"a regression on {result['dataset']['target']!r}" in run.stderr
    assert (result["task"], result["select"]) == ("regression", "ensemble")
    assert 3 < estimate["low"] < estimate["score"] < estimate["high"] < 12
    assert result["majority"]["score"] == pytest.approx(rows["truth"].std(), rel=0.01)
    assert f"Expected rmse on new data: {estimate['score']:.4g}" in run.stdout
    assert f"rmse {rmse:.4g}, mae {mae:.4g}" in run.stdout
    assert f"{estimate['score']:.4g} ({estimate['low']:.4g} to" in cli("show").stdout


def test_grades_are_classes_with_a_hint_until_the_task_is_given(cli):
    rows, values = waves()
    write_table("data.csv", rows, np.digitize(values, [-1, -0.3, 0.3, 1]) + 3)

    guessed = cli(*DATA, *QUICK, "--json")
    told = [cli(*DATA, *QUICK, "--json", "--task", t) for t in ("classification", "regression")]

    assert "If they are grades or amounts, pass --task regression" in guessed.stderr
    assert not any("--task" in run.stderr for run in told)
    tasks = [json.loads(run.stdout)["task"] for run in (guessed, *told)]
    assert tasks == ["classification", "classification", "regression"]


def test_rows_without_a_target_are_counted_and_a_skewed_one_draws_a_warning(cli):
    rows, values = waves()
    write_table("data.csv", rows, np.where(np.arange(150) < 7, np.nan, np.exp(4 * values)))

    run = cli(*DATA, *QUICK)
    result = cli.json("show", "data")

    assert (result["dataset"]["rows"], result["dataset"]["unlabelled"]) == (143, 7)
    assert "very skewed" in result["warnings"][1]
    assert all(warning in run.stderr for warning in result["warnings"])
    assert f"Read the {len(result['warnings'])} warnings" in run.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target kind --task regression", "holds words in 120 of its rows"),
        ("--target same --task regression", "has only one value, 4"),
        ("--target id", "looks like an ID"),
        ("--target x0 --task classification", "Pass --task regression"),
        ("--target x0 --task regresion", "Did you mean 'regression'?"),
        ("--target x0 --metric mcc", "Set --metric to one of r2, rmse, mae"),
        ("--target x0 --learners svc", "Choose --learners from svr, ridge"),
        ("--target x0 --class-weight balanced", "--class-weight is for classes"),
        ("--target x0 --threshold 0.3", "--threshold needs two classes"),
        ("--metric rmse", "Set --metric to one of accuracy"),
        ("--threshold recall=0.8", "--threshold needs two classes, but 'label' has 3"),
        ("--metric f1", "f1 needs two classes"),
        ("--target kind --threshold recall=80", "such as 0.3, recall=0.9"),
        ("--target kind --threshold best --metric roc_auc", "the same at every threshold"),
        ("--target kind --positive il", "Did you mean 'ill'?"),
        ("--class-weight 0=-1", "weights of 0 or more"),
        ("--weights x0", "not negative"),
        ("--time id --groups kind", "--time and --groups cannot be combined"),
        ("--time id --repeats 2", "--repeats has nothing to shuffle"),
        ("--fold-column same", "It needs two folds"),
        ("--kernels precomputed", "must be a square matrix"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_study(cli, options, message):
    write_table("data.csv", X, CODES, kind=LABELS, same=4, id=np.arange(120))

    errors = [line for line in cli.error(*DATA, *options.split()).splitlines() if "Error" in line]

    assert len(errors) == 1
    assert message in errors[0]
    assert not Path("studies").exists()
