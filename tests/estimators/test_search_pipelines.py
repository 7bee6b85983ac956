"""Rare classes, weights, time, the user's own steps and scorers, and other kinds of rows."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, issparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.metrics.pairwise import chi2_kernel, laplacian_kernel
from sklearn.model_selection import (
    LeaveOneOut,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC

from kernelsearch import KernelSearchCV, KernelSearchRegressor
from kernelsearch._errors import KernelSearchWarning
from tests.support import blobs, waves

pytestmark = pytest.mark.filterwarnings("ignore:The best", "ignore:The classes are imbalanced")
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
QUICK = {"kernels": ["gaussian"], "n_trials": 2}
# One trial, which is this SVC.
FIXED = {"kernels": ["gaussian"], "n_trials": 1, "scaling": "none", "gamma": 0.2, "C": 2}
REFERENCE = SVC(gamma=0.2, C=2)
X, y = blobs(100, 2)


def rare(n=300, seed=0):
    rng = np.random.default_rng(seed)
    is_ill = np.arange(n) % 5 == 0
    return rng.normal(size=(n, 3)) + is_ill[:, None], np.where(is_ill, "ill", "well")


def hits_minus_false_alarms(estimator, X, y):
    return np.mean((estimator.predict(X) == 1) * np.where(y == 1, 1, -1))


@pytest.mark.parametrize(
    "scoring",
    [
        *("f1", "average_precision", "jaccard", hits_minus_false_alarms),
        metrics.make_scorer(metrics.fbeta_score, beta=2),
    ],
)
def test_any_scorer_gives_its_own_score_and_an_estimate(scoring):
    search = KernelSearchCV(**FIXED, scoring=scoring).fit(X, y)

    expected = cross_val_score(REFERENCE, X, y, cv=FOLDS, scoring=scoring).mean()
    assert search.best_score_ == pytest.approx(expected, abs=1e-3)
    assert search.estimate_["low"] < expected < search.estimate_["high"]
    assert search.score(X, y) == metrics.get_scorer(scoring)(search, X, y)


@pytest.mark.parametrize(
    ("labels", "positive", "meant"),
    [(("ill", "well"), None, "ill"), (("ill", "well"), "well", "well"), ((2, 1), None, 1)],
)
def test_the_positive_class_is_the_given_one_or_the_label_1_or_the_rarer(labels, positive, meant):
    X, y = rare(100)
    y = np.where(y == "ill", *labels)
    search = KernelSearchCV(**FIXED, scoring="f1", positive=positive).fit(X, y)

    scorer = metrics.make_scorer(metrics.f1_score, pos_label=meant)
    expected = cross_val_score(REFERENCE, X, y, cv=FOLDS, scoring=scorer).mean()
    assert search.best_score_ == pytest.approx(expected)
    assert search.score(X, y) == scorer(search, X, y)


@cache
def left_out_decisions():
    return cross_val_predict(
        REFERENCE, X[:24], y[:24], cv=LeaveOneOut(), method="decision_function"
    )


@pytest.mark.parametrize(
    ("scoring", "pooled"),
    [
        ("balanced_accuracy", lambda y, d: metrics.balanced_accuracy_score(y, d > 0)),
        ("f1_macro", lambda y, d: metrics.f1_score(y, d > 0, average="macro")),
        ("f1", lambda y, d: metrics.f1_score(y, d > 0)),
        ("mcc", lambda y, d: metrics.matthews_corrcoef(y, d > 0)),
        ("jaccard", lambda y, d: metrics.jaccard_score(y, d > 0)),
        ("roc_auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ],
)
def test_leave_one_out_scores_the_pooled_predictions(scoring, pooled):
    search = KernelSearchCV(**FIXED, cv=LeaveOneOut(), scoring=scoring).fit(X[:24], y[:24])
    assert search.best_score_ == pytest.approx(pooled(y[:24], left_out_decisions()))


def test_leave_one_out_gives_a_log_loss_below_that_of_a_coin():
    search = KernelSearchCV(**FIXED, cv=LeaveOneOut(), scoring="log_loss").fit(X[:40], y[:40])
    assert -np.log(2) < search.best_score_ < -0.2


def test_weights_of_rows_and_classes_reach_the_fits_and_the_scores():
    weights, class_weight = np.resize([1.0, 0.0, 2.5, 0.3, 1.0], len(y)), {0: 1, 1: 3}
    search = KernelSearchCV(**FIXED, class_weight=class_weight).fit(X, y, sample_weight=weights)

    def fit(rows):
        svc = clone(REFERENCE).set_params(class_weight=class_weight)
        return svc.fit(X[rows], y[rows], weights[rows])

    scores = [fit(a).score(X[b], y[b], weights[b]) for a, b in FOLDS.split(X, y)]
    assert search.best_score_ == pytest.approx(np.mean(scores))
    assert_allclose(search.decision_function(X), fit(slice(None)).decision_function(X), atol=0.01)


def test_a_threshold_gives_its_recall_on_new_rows_and_labels_that_follow_the_probabilities():
    search = KernelSearchCV(**QUICK, scoring="average_precision", threshold="recall=0.8")
    threshold = search.fit(*rare(600)).summary_["threshold"]
    new_X, new_y = rare(3000, seed=1)

    says_ill = search.predict(new_X) == "ill"

    assert threshold["recall"] == pytest.approx(0.8, abs=0.02)
    assert says_ill[new_y == "ill"].mean() == pytest.approx(0.8, abs=0.08)
    assert_array_equal(says_ill, search.predict_proba(new_X)[:, 0] >= threshold["probability"])


def test_time_removes_the_skill_that_shuffled_folds_find_in_drift():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 5)).cumsum(axis=0)).add_prefix("x")
    frame["day"] = pd.date_range("2020-01-01", periods=600)
    labels = rng.permutation(np.arange(40) % 2).repeat(15)
    search = KernelSearchCV(kernels=["gaussian"], n_trials=1, gamma=2, C=10, scaling="standard")

    with pytest.warns(KernelSearchWarning, match="pass time='day'"):
        shuffled = clone(search).fit(frame, labels)
    forward = search.set_params(time="day").fit(frame, labels)

    svc = make_pipeline(StandardScaler(), SVC(gamma=2, C=10))
    expected = cross_val_score(svc, frame.drop(columns="day"), labels, cv=TimeSeriesSplit(5))
    assert shuffled.estimate_["low"] > 0.75
    assert forward.estimate_["low"] < 0.5
    assert forward.best_score_ == pytest.approx(expected.mean(), abs=0.01)


def test_the_time_may_be_a_column_of_an_array_or_be_given_apart():
    days = np.arange(len(y))
    dated = np.c_[X[:, :2], days, X[:, 2:]]

    within = KernelSearchCV(**FIXED, time="x2").fit(dated, y)
    apart = KernelSearchCV(**FIXED, time=days).fit(X, y)

    assert within.estimate_ == apart.estimate_
    assert_array_equal(within.decision_function(dated), apart.decision_function(X))


def test_selection_inside_the_folds_finds_nothing_in_noise():
    noise = np.random.default_rng(0).normal(size=(100, 5000))

    trap = make_pipeline(SelectKBest(k=20), KernelSearchCV(**QUICK)).fit(noise, y)
    right = KernelSearchCV(**QUICK, preprocess=SelectKBest(k=20)).fit(noise, y)

    assert trap[-1].estimate_["low"] > 0.65
    assert right.estimate_["score"] == pytest.approx(0.5, abs=0.12)
    assert right.best_score_ == pytest.approx(
        cross_val_score(right.best_estimator_, noise, y, cv=FOLDS).mean()
    )


def test_an_own_step_reads_the_frame_as_it_is_and_cannot_be_saved(workdir):
    frame = pd.DataFrame({"size": X[:, 0], "town": np.where(X[:, 1] > 0.7, "Ely", "Rye")})
    step = make_column_transformer((TargetEncoder(), ["town"]), remainder="passthrough")

    search = KernelSearchCV(**QUICK, preprocess=step).fit(frame, y)

    assert search.score(frame, y) > 0.75
    assert search.feature_importances_.min() > 0
    assert not hasattr(step, "transformers_")
    with pytest.raises(ValueError, match="pickle"):
        search.save_model("model.npz")
    assert not Path("model.npz").exists()


def test_texts_are_searched_through_a_vectoriser():
    rng = np.random.default_rng(0)
    words = [["rain", "wind", "the", "and", "cold"], ["goal", "team", "the", "and", "cold"]]
    texts = [" ".join(rng.choice(words[label], 12)) for label in y]

    search = KernelSearchCV(**QUICK, preprocess=TfidfVectorizer()).fit(texts, y)

    assert list(search.predict(["wind and rain", "the team"])) == [0, 1]
    assert issparse(search.best_estimator_["svc"].support_vectors_)


def test_sparse_rows_are_searched_like_dense_ones_and_stay_sparse():
    dense = X * (np.abs(X) > 0.5)
    search = KernelSearchCV(**FIXED).fit(csr_array(dense), y)

    assert search.best_score_ == pytest.approx(
        cross_val_score(REFERENCE, dense, y, cv=FOLDS).mean()
    )
    assert issparse(search.best_estimator_["svc"].support_vectors_)
    assert_array_equal(search.predict(csr_array(dense)), search.predict(dense))


def tanimoto(A, B):
    dots = A @ B.T
    return dots / (np.square(A).sum(axis=1)[:, None] + np.square(B).sum(axis=1) - dots)


@pytest.mark.parametrize("kernel", ["precomputed", "tanimoto", "chi2", laplacian_kernel])
def test_other_kernels_score_as_svc_does_on_their_matrix(kernel):
    rows = X - X.min()
    gram = laplacian_kernel(rows)
    given = gram if kernel == "precomputed" else rows

    search = KernelSearchCV(kernels=[kernel], n_trials=2).fit(given, y)

    if kernel == "tanimoto":
        gram = tanimoto(rows, rows)
    elif kernel == "chi2":
        gram = chi2_kernel(rows, gamma=search.best_params_["gamma"])
    svc = SVC(kernel="precomputed", C=search.best_params_["C"])
    assert search.best_score_ == pytest.approx(cross_val_score(svc, gram, y, cv=FOLDS).mean())
    assert_array_equal(search.predict(given[:30]), svc.fit(gram, y).predict(gram[:30]))


def test_a_precomputed_search_can_be_nested_by_scikit_learn():
    X, y = waves(90)
    search = KernelSearchRegressor(kernels=["precomputed"], n_trials=3, cv=3)
    assert cross_val_score(search, laplacian_kernel(X[:, :2]), y, cv=2).min() > 0.7


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"threshold": 0.3}, blobs(), "threshold needs two classes"),
        ({"positive": 2}, (X, y), "Unknown class '2'"),
        ({}, (X, y, None, 1 - 2 * y), "'sample_weight' must be finite and not negative"),
        ({}, (X, y, None, [1, 2]), "sample_weight needs a value for each"),
        ({"kernels": ["precomputed"]}, (X, y), "must be a square matrix"),
        ({"kernels": ["precomputed", "rbf"]}, (X @ X.T, y), "cannot be combined with other"),
        ({"kernels": [laplacian_kernel], "memory": "100MB"}, blobs(4000), "Raise memory"),
        ({"kernels": ["chi2"]}, (X, y), "negative"),
        ({"time": "x0", "cv": FOLDS}, (X, y), "Give cv as a number"),
        ({"preprocess": "pca"}, (X, y), "preprocess takes a scikit-learn transformer"),
    ],
)
def test_what_cannot_be_combined_is_refused_before_the_search(
    workdir, parameters, arguments, message
):
    with pytest.raises(ValueError, match=message):
        KernelSearchCV(**parameters, study="mine").fit(*arguments)
    assert not Path("mine").exists()


@pytest.mark.usefixtures("workdir", "no_report")
def test_a_study_with_a_step_resumes_on_equal_rows_and_an_equal_step_alone():
    X, y = blobs(60)
    frame = pd.DataFrame(X).add_prefix("x")
    frame["count"] = np.arange(60) % 7

    def fit(rows, step):
        return KernelSearchCV(preprocess=make_pipeline(step), n_trials=1, study="s").fit(rows, y)

    first = fit(frame, StandardScaler())
    rebuilt = pd.DataFrame(frame.to_dict("list"), index=frame.index + 5)

    assert fit(rebuilt, StandardScaler(with_mean=True)).summary_ == first.summary_
    with pytest.raises(ValueError, match="cannot be resumed"):
        fit(frame.replace({"count": {3: 4}}), StandardScaler())
    with pytest.raises(ValueError, match="cannot be resumed"):
        fit(frame, StandardScaler(with_mean=False))
