import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from sklearn import metrics

from kernelsearch._report.notebook import verdict_as_html
from kernelsearch._selection.estimate import Estimate
from kernelsearch._selection.verdict import Scored, judge
from kernelsearch._selection.wording import all_sentences
from tests.report.pages import report_of, text_of, texts_in
from tests.support import blobs

SECTIONS = ["verdict", "baselines", "columns", "classes", "model", "families", "gamma", "methods"]


def truth_and_predictions(report):
    return report.verdict.task.truth.values, report.verdict.choice.outputs.predictions


def test_the_verdict_comes_first_and_the_workings_last(birds):
    assert list(birds.sections) == [*SECTIONS, "workings"]
    assert any("specimen_id" in warning for warning in birds.verdict.warnings)
    for sentence in (*all_sentences(birds.verdict), *birds.verdict.warnings):
        assert " ".join(sentence.split()) in birds.text("verdict")


def test_every_column_is_named_as_used_or_as_left_out(birds):
    rows = birds.rows("columns")
    assert [row["Column"] for row in rows] == list(birds.verdict.importance)
    assert {row["Column"]: row["Read as"] for row in rows} == {
        "length": "number",
        "mass (g)": "number",
        "colour": "3 categories",
        "site": "2 categories",
    }
    assert re.search("Left out.*planet: constant", birds.text("columns"))
    assert re.search("Left out.*specimen_id: ID", birds.text("columns"))


def test_bend_is_explained_before_the_first_table_of_it_is_left():
    report = report_of(*blobs(45), kernels=["linear"], trials=1, folds=2)
    assert "bend" not in report.text("verdict").lower()
    assert "Bend is how far" in report.text("model")


def test_the_words_of_the_leaderboard_are_explained(birds):
    shown = " ".join(row["Settings"] for row in birds.rows("workings") if "Settings" in row)
    text = birds.text("model") + birds.text("workings")
    assert "The smoothest trial bends least" in birds.text("workings")
    for scaling in {"standard", "minmax"} & set(shown.split()):
        assert text.count(f"{scaling} means that") == 1


def test_rbpf_is_spelt_out_once():
    report = report_of(*blobs(45), kernels=["linear", "gaussian", "rbpf"], trials=3, folds=2)
    assert text_of(report.markup).count("radial basis polynomial function") == 1


def test_recall_and_precision_are_scikit_learns(birds):
    precision, recall, _, counts = metrics.precision_recall_fscore_support(
        *truth_and_predictions(birds)
    )
    shown = [(row["Rows"], row["Recall"], row["Precision"]) for row in birds.rows("classes")]
    assert shown == [
        (str(n), f"{r:.1%}", f"{p:.1%}") for n, r, p in zip(counts, recall, precision, strict=True)
    ]


def test_the_confusion_matrix_is_scikit_learns(birds):
    counts = metrics.confusion_matrix(*truth_and_predictions(birds))
    shown = [int(text) for text in texts_in(birds.figures["Confusion matrix"]) if text.isdigit()]
    assert shown == counts[counts > 0].tolist()


def test_a_regression_shows_its_errors_and_its_members(wavy):
    y, predicted = truth_and_predictions(wavy)
    mae, rmse, bound, spread = (float(row["Value"].lstrip("±")) for row in wavy.rows("errors"))
    assert mae == pytest.approx(metrics.mean_absolute_error(y, predicted), rel=5e-3)
    assert rmse == pytest.approx(metrics.root_mean_squared_error(y, predicted), rel=5e-3)
    assert np.mean(np.abs(y - predicted) <= bound) == pytest.approx(0.9, abs=0.01)
    assert spread == pytest.approx(y.std(), rel=5e-3)

    assert {"Predicted against actual values", "Residuals"} <= set(wavy.figures)
    assert not any("boundaries" in title or "Confusion" in title for title in wavy.figures)
    assert [row["Settings"] for row in wavy.rows("model")] == [
        str(member.config) for member in wavy.outcome.model.members
    ]
    assert all(float(row["Tuned score"]) > 0 for row in wavy.rows("workings"))


def test_each_baselines_difference_is_to_the_score_shown_for_the_model(birds):
    nested = replace(birds.verdict, estimate=Estimate(0.1, 0.0, 0.2, "nested_cv"))
    for report in (birds, birds.again(verdict=nested)):
        ours, *rivals, trivial = report.rows("baselines")
        assert len(rivals) == 3 and trivial["Outcome"] == "clearly worse"
        for row in rivals:
            difference = float(row["accuracy"][:-1]) - float(ours["accuracy"][:-1])
            shown = float(row["Difference"].split()[0].replace("−", "-"))
            assert shown == pytest.approx(difference, abs=0.16)


def test_a_threshold_does_not_borrow_the_best_trials_lead_over_the_trivial_answer():
    X, y = blobs(120, 4)
    report = report_of(X, y == 0, kernels=["linear"], trials=1, threshold=0.001)
    ours, trivial = (float(row["accuracy"][:-1]) for row in report.rows("baselines"))
    assert ours < trivial < 100 * report.verdict.best.cv_score
    assert "clearly worse" not in report.text("baselines")
    assert "probability of that class is at least 0.001" in report.text("model")


def test_the_small_gamma_table_has_only_small_gammas(birds):
    rows = birds.rows("gamma")
    assert rows
    for row in rows:
        small = [
            trial
            for trial in birds.verdict.ranked
            if trial.family == row["Family"] and trial.relative_gamma <= 0.1
        ]
        assert float(row["Relative γ"]) <= 0.1
        assert row["Tuned score"] == f"{max(trial.cv_score for trial in small):.1%}"
        assert (row["Smooth and useful"] == "yes") == (small[0].bend <= 0.3)
        assert f"Score and bend against γ: {row['Family']}" in birds.figures


def test_pruned_and_failed_trials_are_not_passed_off_as_complete(birds):
    verdict = birds.verdict
    lucky = replace(verdict.best, number=45, state="pruned", fold_scores=(1.0,), outputs=None)
    failed = replace(lucky, number=46, state="failed", fold_scores=(), error="It <broke>.")
    trials = [*verdict.trials, replace(lucky, cv_score=np.nan), replace(failed, cv_score=np.nan)]
    verdict = judge(Scored(verdict.task, trials), verdict.rule)
    report = birds.again(verdict=verdict, model=None)

    assert not {"45", "46"} & {row["Trial"] for row in report.rows("workings")}
    assert "trial 46. It <broke>." in report.text("workings")
    assert {"failed", "stopped early"} <= set(texts_in(report.figures["Search history"]))
    hollow = r'<use [^>]*style="fill-opacity: 0; stroke: #(?!1c2430|77828f)'
    n_hollow = len(re.findall(hollow, report.figures["Search history"]))
    assert n_hollow == verdict.trial_counts["pruned"]
    assert not re.findall(hollow, report.figures["Score against bend"])


def test_the_users_matplotlib_settings_neither_matter_nor_change():
    plain = report_of(*blobs(45), kernels=["linear"], trials=1, folds=2).again()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        assert plain.again().markup == plain.markup
        assert dict.__eq__(matplotlib.rcParams, before)


def test_a_notebook_shows_the_verdict_and_the_families(birds):
    markup = verdict_as_html(replace(birds.verdict, warnings=("Mind <script> here.",)))
    assert "<script>" not in markup
    for words in (*all_sentences(birds.verdict), "Mind <script> here."):
        assert words in text_of(markup)
    families = [family.name for family in birds.verdict.families]
    assert re.findall(r"<tr><td>(\w+)", markup) == families
