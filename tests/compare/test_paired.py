import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support import blobs, rings, write_table

X, y = rings(240)
FORMAT_1 = Path(__file__).parents[1] / "promises/format-1"


@pytest.fixture(scope="module")
def summaries(optimize):
    write_table("rings.csv", X, y)
    options = "rings.csv", "--scaling", "standard"
    return {
        "round": optimize("round", *options, kernels="gaussian"),
        "flat": optimize("flat", *options, kernels="linear"),
        "half": optimize("half", *options, "--drop", "x1", kernels="gaussian"),
    }


def hits(best, X):
    model = SVC(kernel="rbf" if best["gamma"] else "linear", gamma=best["gamma"] or 1, C=best["C"])
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return cross_val_predict(make_pipeline(StandardScaler(), model), X, y, cv=folds) == y


@pytest.mark.parametrize(("others", "n_pairs"), [(["half"], 1), (["flat", "half"], 3)])
def test_the_interval_is_that_of_paired_hits(summaries, records, others, n_pairs):
    found = records(*others, "round")
    best, half = summaries["round"], summaries["half"]
    leads = hits(half["best"], X[:, :1]).astype(int) - hits(best["best"], X)
    margin = norm.ppf(1 - 0.025 / n_pairs) * leads.std() / np.sqrt(len(y))
    difference = half["estimate"]["score"] - best["estimate"]["score"]

    assert next(iter(found)) == "round" and found["round"]["difference"] == ""
    assert float(found["half"]["estimate"]) == half["estimate"]["score"]
    assert float(found["half"]["low"]) == half["estimate"]["low"]
    assert float(found["half"]["difference"]) == pytest.approx(difference, abs=1e-6)
    # A thousand resamples give a spread to about 2%.
    assert difference - float(found["half"]["difference_low"]) == pytest.approx(margin, rel=0.07)
    assert float(found["half"]["difference_high"]) - difference == pytest.approx(margin, rel=0.07)


def test_only_a_clear_difference_is_called_one(summaries, optimize, cli):
    optimize("again", "rings.csv", "--scaling", "minmax", kernels="gaussian")
    assert "'round' is clearly better than 'flat'." in cli("compare", "flat", "round").stdout
    close = cli("compare", "again", "round").stdout
    assert "These rows cannot tell" in close and "columns differ" not in close
    assert "columns differ" in cli("compare", "half", "round").stdout


@pytest.mark.parametrize(("study", "columns"), [("units", "x"), ("recast", "z")])
def test_rows_stay_the_same_in_other_units_or_columns(summaries, optimize, records, study, columns):
    features = np.exp(X) if study == "units" else X @ [[1, 1], [1, -1]]
    pd.DataFrame(features).add_prefix(columns).assign(y=y).to_csv(f"{study}.csv", index=False)
    optimize(study, f"{study}.csv", kernels="linear")
    assert float(records("round", study)[study]["difference"]) < 0


def test_the_smaller_error_comes_first(optimize, records, cli):
    write_table("heights.csv", X, 10 * X[:, 0] + X[:, 1])
    options = "heights.csv", "--metric", "mae", "--preset", "classic", "--learners", "ridge"
    informed = optimize("informed", *options)["estimate"]["score"]
    blind = optimize("blind", *options, "--drop", "x0")["estimate"]["score"]
    found = records("blind", "informed")

    assert list(found) == ["informed", "blind"]
    low, gap, high = (float(found["blind"][f"difference{end}"]) for end in ("_low", "", "_high"))
    assert 0 < low < gap < high
    assert gap == pytest.approx(blind - informed, rel=1e-5)
    assert "Lower is better" in cli("compare", "blind", "informed").stdout


def test_a_study_of_version_1_pairs_with_a_fresh_one(optimize, records, cli):
    stored = shutil.copytree(FORMAT_1 / "studies/birds", "archive/birds")
    options = "--target", "species", "--groups", "nest", "--folds", 5
    optimize("birds", FORMAT_1 / "birds.csv", *options)
    found = records(stored, "birds")

    assert found.keys() == {"archive/birds", "birds"}
    assert found[stored]["method"] == "nested_cv"
    assert float(found[stored]["estimate"]) == cli.json("show", stored)["estimate"]["score"]
    assert "nested cross-validation for 'archive/birds'" in cli("compare", stored, "birds").stdout


@pytest.mark.parametrize(
    ("study", "options", "reason"),
    [
        ("reseeded", ["--seed", 1], "on other folds, so their scores cannot be paired"),
        ("reseeded", ["--seed", 1], "Run them with the same --seed."),
        ("mcc", ["--metric", "mcc"], "The metric of 'round' is accuracy, but that of 'mcc' is mcc"),
        ("values", ["--target", "x0", "--preset", "classic"], "that of 'values' is regression"),
    ],
)
def test_other_settings_get_the_reason(summaries, optimize, cli, study, options, reason):
    optimize(study, "rings.csv", *options)
    assert reason in cli.error("compare", "round", study)


def test_scores_that_mean_something_else_are_not_paired(summaries, optimize, cli):
    write_table("weighed.csv", X, y, w=1 + np.arange(len(y)) % 5)
    optimize("weighed", "weighed.csv", "--weights", "w")
    assert "same --weights" in cli.error("compare", "round", "weighed")
    for label in "01":
        optimize(f"f1-{label}", "rings.csv", "--metric", "f1", "--positive", label)
    assert "same --positive" in cli.error("compare", "f1-0", "f1-1")


def test_a_wrong_choice_of_studies_gets_the_reason(summaries, optimize, cli):
    optimize("blobs", write_table("blobs.csv", *blobs(60)))
    shutil.copytree("studies/flat", "studies/empty")
    Path("studies/empty/trials.jsonl").write_text("")

    assert "at least two" in cli.error("compare", "round")
    assert "given twice" in cli.error("compare", "round", "flat", "./studies/round")
    assert "Did you mean 'flat'" in cli.error("compare", "round", "flta")
    assert "but 'blobs' is not" in cli.error("compare", "round", "blobs", "flat")
    assert "'empty' cannot be compared. No trial" in cli.error("compare", "round", "empty")


def test_the_output_file_takes_its_format_from_its_suffix(summaries, cli):
    for suffix, form in {"csv": "csv", "md": "markdown", "tex": "latex", "txt": "table"}.items():
        assert not cli("compare", "round", "flat", "-o", f"out.{suffix}").stdout
        printed = cli("compare", "round", "flat", "--format", form).stdout
        assert Path(f"out.{suffix}").read_text("utf-8") == printed
    assert list(pd.read_csv("out.csv")["model"]) == ["gaussian", "linear"]
    for kept in ("rings.csv", "studies/flat/trials.jsonl"):
        assert "would be lost" in cli.error("compare", "round", "flat", "-o", kept)
