"""Every kind of study has a report, which shows what it can."""

import shutil
import tracemalloc
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from kernelsearch import KernelSearchCV
from kernelsearch._data.target import Outputs
from kernelsearch._learners.config import Span
from kernelsearch._learners.contract import Fitted, Learner
from kernelsearch._search.space import Space
from kernelsearch._selection.verdict import Scored, judge
from tests.report.pages import Report, report_of, texts_in
from tests.support import blobs, make_plan, rings, run, waves

BOUNDARIES = "Decision boundaries of the model"


@dataclass(frozen=True)
class Centroids(Learner):
    """The nearest class mean, which has no kernel, no gamma and no C."""

    axes = (Span("shrinkage", 0.01, 0.9, openings=(0.1,)),)

    def fit(self, train, config, limits):
        y = train.target.values
        means = np.array([train.X[y == code].mean(axis=0) for code in np.unique(y)])
        return Fitted(Nearest(means * (1 - config["shrinkage"])), train)


@dataclass(frozen=True)
class Nearest:
    means: np.ndarray

    def outputs(self, X):
        scores = 2 * X @ self.means.T - np.square(self.means).sum(axis=1)
        return Outputs(scores.argmax(axis=1), scores)


def by_centroids(X, y, **settings):
    plan = make_plan(X, y, **settings)
    toolkit = replace(plan.toolkit, learners=(Centroids("centroids"),))
    return Report.of_plan(replace(plan, space=Space(plan.task, toolkit)))


def saved(search, folder):
    search.save_report(folder / "report.html")
    return Report((folder / "report.html").read_text(encoding="utf-8"))


def stored(study):
    return Report(Path("studies", study, "report.html").read_text(encoding="utf-8"))


def test_one_trial_on_one_feature():
    X, y = blobs(30, 2)
    report = report_of(X[:, :1], y, kernels=["linear"], trials=1)
    assert not {"families", "gamma"} & set(report.sections)
    assert "x0" in texts_in(report.figures[BOUNDARIES])
    assert "1 configuration (linear: 1), fixed in advance" in report.text("methods")
    assert "Parzen" not in report.text("methods")


def test_a_figure_needs_more_than_one_mark():
    report = report_of(*blobs(45), kernels=["gaussian", "laplacian"], trials=2, folds=2)
    assert [title for title in report.figures if "γ" in title] == ["Score and bend against γ"]


def test_a_sweep_has_its_table_and_no_search(cli, workdir):
    options = "--dataset zoo --kernels rbf,linear --gamma 0.01,1 --no-tracking"
    result = cli.json("sweep", *options.split())
    report = stored(result["study"])
    assert "Search history" not in report.figures
    assert [row["Absolute γ"] for row in report.rows("gamma")] == ["0.01", "1"]
    for family in result["families"]:
        assert f"{family['cv_score']:.1%} ({family['diagnostics']['bend']:.2f})" in report.text(
            "gamma"
        )


def test_a_stopped_study_says_so(birds):
    verdict = judge(Scored(birds.verdict.task, birds.verdict.trials[:2]), birds.verdict.rule)
    report = birds.again(verdict=verdict, model=None)
    assert "2 of the 45 trials were run" in report.text("verdict")
    assert "No final model" in report.text("verdict")
    assert "We tried 2 configurations" in report.text("methods")
    assert BOUNDARIES not in report.figures
    assert "stopped" not in birds.text("verdict")


def test_a_study_of_the_first_release(cli, workdir):
    shutil.copytree(Path(__file__).parents[1] / "promises/format-1", workdir, dirs_exist_ok=True)
    n_trials = len(Path("studies/birds/trials.jsonl").read_text().splitlines())
    options = "--dataset birds.csv --groups nest --target species --nested 2 --no-baselines"
    result = cli.json("optimize", *options.split(), "--trials", n_trials, "--no-tracking")
    report = stored("birds")
    assert f"{result['estimate']['score']:.1%}" in report.text("verdict")
    assert {"Confusion matrix", BOUNDARIES} <= set(report.figures)
    assert "no scores, so there are no curves" in report.text("classes")


def test_sparse_rows(tmp_path):
    X, y = blobs(60, 2)
    search = KernelSearchCV(kernels=["gaussian"], n_trials=2, cv=2)
    report = saved(search.fit(csr_array(X.clip(0)), y), tmp_path)
    assert len(report.rows("columns")) == 4
    assert "Calibration" in report.figures and BOUNDARIES not in report.figures
    assert "left unscaled" in report.text("methods")


def test_texts_with_a_step_of_the_users_own(tmp_path):
    texts = [f"{word} note{row}" for row in range(20) for word in ("good", "bad")]
    search = KernelSearchCV(kernels=["linear"], n_trials=2, cv=2, preprocess=TfidfVectorizer())
    report = saved(search.fit(texts, ["yes", "no"] * 20), tmp_path)
    assert "go through a preprocessing step" in report.text("columns")
    assert "a transformer of our own was fitted" in report.text("methods")
    assert "ROC curve" in report.figures and BOUNDARIES not in report.figures


def test_a_precomputed_kernel(tmp_path):
    X, y = blobs(60)
    search = KernelSearchCV(kernels=["precomputed"], n_trials=4, cv=2)
    report = saved(search.fit(X @ X.T, y), tmp_path)
    assert "It has no columns" in report.text("columns")
    assert "from a precomputed kernel" in report.text("methods")
    assert "gamma" not in report.sections and "Bend" not in report.rows("model")[0]


def test_a_learner_without_a_kernel():
    report = by_centroids(*blobs(60), trials=6, folds=2)
    assert "centroids shrinkage=" in report.rows("model")[0]["Settings"]
    assert BOUNDARIES in report.figures and "gamma" not in report.sections
    for word in ("support vector", "kernel machine", "gamma"):
        assert word not in report.text("methods").lower()


@pytest.mark.parametrize(("make", "task"), [(rings, "classification"), (waves, "regression")])
def test_cells(make, task):
    options = {"kernels": ["gaussian"], "trials": 2, "folds": 4, "preset": "classic"}
    report = report_of(*make(800), task=task, cell_size=200, **options)
    assert "regions of about 200 similar rows" in report.text("model")
    assert "rests on 200 held-out rows" in report.text("model")
    assert "200 held-out rows that had no part in the search" in report.text("methods")


def test_the_page_is_bounded_with_many_classes():
    rng, y = np.random.default_rng(0), np.arange(60).repeat(4)
    X = 3 * rng.normal(size=(60, 3))[y] + rng.normal(size=(240, 3))
    report = report_of(X, [f"c{code}" for code in y], kernels=["linear"], trials=1, folds=2)
    recall = report.verdict.recall
    shown = set(texts_in(report.figures["Confusion matrix of the 26 hardest classes"])) & set(
        recall
    )

    assert sorted(recall[label] for label in shown) == sorted(recall.values())[:26]
    assert {row["Class"] for row in report.rows("classes")} == set(recall)
    assert 0 < len(set(texts_in(report.figures[BOUNDARIES])) & set(recall)) <= 30


def test_many_rows_are_sampled():
    report = by_centroids(*blobs(60_000), trials=1, folds=2)
    assert "data: predicted regions, and 400 of 60,000 rows" in texts_in(report.figures[BOUNDARIES])
    assert max(map(len, report.figures.values())) < 150_000


def test_a_wide_table_needs_little_memory():
    X = np.random.default_rng(0).normal(size=(60, 20_000))
    outcome = run(make_plan(X, np.arange(60) % 3, kernels=["linear"], trials=1, folds=2))
    tracemalloc.start()
    try:
        report, (_, peak) = Report("", outcome).again(), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert BOUNDARIES in report.figures
    # A grid of the usual size would take 650 MB, and a square matrix of the columns 3 GB.
    assert peak < 200e6
