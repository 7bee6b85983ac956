import doctest
import pickle
from importlib import import_module

import numpy as np
import optuna
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_classifiers_train, parametrize_with_checks

from kernelsearch import KernelFamily, KernelSearchCV, KernelSearchRegressor
from kernelsearch._errors import KernelSearchWarning
from tests.support import blobs, messy_table, rings, specimens

pytestmark = pytest.mark.filterwarnings("ignore:The best")


QUICK = {"kernels": ["gaussian"], "n_trials": 1, "cv": 2, "n_jobs": 1}
WEIGHTS_ARE_NOT_REPEATS = {
    f"check_sample_weight_equivalence_on_{layout}_data": "SVC and SVR fail it too: it asks for "
    "seven digits, and the scaling and the range of gamma count a repeated row but not a weight"
    for layout in ("dense", "sparse")
}


class WithoutProbabilities(KernelSearchCV):
    @property
    def predict_proba(self):
        raise AttributeError


def departures(search):
    if isinstance(search, KernelSearchRegressor):
        return WEIGHTS_ARE_NOT_REPEATS
    vote = {"check_classifiers_train": "one SVC predicts by its vote, not by its probabilities"}
    return WEIGHTS_ARE_NOT_REPEATS | vote


@parametrize_with_checks(
    [
        KernelSearchCV(**QUICK),
        KernelSearchRegressor(**QUICK, preset="classic", learners=["ridge"]),
    ],
    expected_failed_checks=departures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "search", [WithoutProbabilities(**QUICK), KernelSearchCV(**QUICK, select="ensemble")]
)
def test_only_the_vote_fails_the_check_of_training(search):
    check_classifiers_train("KernelSearchCV", search)


@pytest.mark.parametrize(
    "module", ["_estimators.search_classifier", "_estimators.search_regressor", "_kernels.family"]
)
def test_the_docstrings_examples_run(module):
    results = doctest.testmod(import_module(f"kernelsearch.{module}"))
    assert results.attempted
    assert not results.failed


def test_the_results_agree_with_each_other_and_with_cross_val_score(workdir):
    X = messy_table()
    y = X.pop("species")

    search = KernelSearchCV(n_trials=20).fit(X, y)

    results = pd.DataFrame(search.cv_results_)
    best = results.loc[search.best_index_]
    again = cross_val_score(
        search.best_estimator_, X, y, cv=StratifiedKFold(shuffle=True, random_state=0)
    )
    assert (best["params"], best["rank_test_score"]) == (search.best_params_, 1)
    assert search.best_score_ == best["mean_test_score"] == pytest.approx(again.mean())
    assert search.study_.best_value == pytest.approx(search.best_score_)
    assert len(results) == len(search.study_.trials) == 20
    assert not search.study_.get_trials(states=[optuna.trial.TrialState.RUNNING])
    assert search.estimate_["low"] < search.estimate_["score"] < search.estimate_["high"]
    assert list(search.best_params_) == ["kernel", "gamma", "degree", "C", "scaling"]
    assert list(search.best_estimator_.named_steps) == ["preprocess", "svc"]
    assert list(search.feature_names_in_) == list(X)
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
    assert clone(search).fit(X, y).best_params_ == search.best_params_
    assert not list(workdir.iterdir())


def test_it_works_in_a_pipeline_under_cross_val_score():
    pipeline = make_pipeline(PCA(2), KernelSearchCV(kernels=["linear", "rbf"], n_trials=4))
    assert cross_val_score(pipeline, *rings(150), cv=3).min() > 0.9


@pytest.mark.parametrize(
    ("cv", "n_splits"),
    [
        (ShuffleSplit(3, test_size=0.3, random_state=0), 3),
        (TimeSeriesSplit(3), 3),
        (LeaveOneOut(), 40),
        ([(np.arange(40) < 30, np.arange(40) >= 30)], 1),
    ],
)
def test_any_splitter(cv, n_splits):
    X, y = blobs(40, 2)
    search = KernelSearchCV(kernels=["gaussian"], n_trials=2, cv=cv).fit(X, y)

    expected = cross_val_score(search.best_estimator_, X, y, cv=cv).mean()
    assert (search.n_splits_, search.best_score_) == (n_splits, pytest.approx(expected))
    assert np.isfinite(search.predict_proba(X)).all()


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_groups_reach_the_folds_and_the_estimate(cv):
    search = KernelSearchCV(n_trials=7, cv=cv).fit(*specimens())
    assert search.best_score_ < 0.75
    assert search.estimate_["low"] < 0.5


def test_folds_that_split_a_group_are_refused():
    with pytest.raises(ValueError, match="a group on both sides"):
        KernelSearchCV(cv=ShuffleSplit(2, random_state=0)).fit(*specimens())


@pytest.mark.parametrize("is_routed", [False, True])
def test_groups_reach_a_search_that_is_nested_as_the_docs_say(is_routed):
    X, y, groups = specimens()
    options = {"params": {"groups": groups}} | ({} if is_routed else {"groups": groups})
    search = KernelSearchCV(kernels=["gaussian"], n_trials=1, gamma=1, C=10, scaling="none")

    with config_context(enable_metadata_routing=is_routed):
        inner = cross_validate(search, X, y, cv=GroupKFold(2), return_estimator=True, **options)

    # Without the groups, each row's four copies give its label away.
    assert clone(search).fit(X, y).estimate_["low"] > 0.8
    assert all(search.estimate_["low"] < 0.6 for search in inner["estimator"])


def test_on_noise_the_estimate_is_chance_though_the_tuned_score_is_above_it():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    search = KernelSearchCV(kernels=["gaussian", "polynomial"], n_trials=12, cv=3, prune=False)
    fits = [clone(search).fit(rng.normal(size=(60, 4)), y) for _ in range(8)]

    tuned = np.mean([fit.best_score_ for fit in fits])
    estimated = np.mean([fit.estimate_["score"] for fit in fits])

    assert estimated == pytest.approx(0.5, abs=0.05)
    assert tuned > estimated + 0.03


def test_of_the_training_rows_a_model_file_holds_only_the_support_vectors(workdir):
    X, y = rings()
    search = KernelSearchCV(**QUICK, scaling="none", gamma=1, C=10).fit(X, y)
    search.save_model("model.npz")

    with np.load("model.npz") as arrays:
        numbers = np.concatenate([a.ravel() for a in arrays.values() if a.dtype.kind == "f"])
    held = np.flatnonzero(np.isin(X, numbers).all(axis=1))

    assert_array_equal(held, np.sort(search.best_estimator_["svc"].support_))
    assert len(held) < len(X) / 2


@pytest.mark.parametrize("library", [pd.DataFrame, pa.table, pl.DataFrame])
def test_a_table_of_any_library_is_matched_by_name(library):
    X, y = blobs()
    columns = dict(zip("abcd", (X * [1, 10, 100, 1000]).T, strict=True))
    search = KernelSearchCV(**QUICK).fit(library(columns), y)

    reversed_table = library(dict(reversed(columns.items())))

    assert list(search.feature_names_in_) == list("abcd")
    assert search.score(reversed_table, y) == search.score(library(columns), y) > 0.7


def test_a_frame_after_an_array_gets_scikit_learns_warning():
    X, y = blobs()
    search = KernelSearchCV(**QUICK).fit(X, y)
    with pytest.warns(UserWarning, match="was fitted without feature names"):
        assert_array_equal(search.predict(pd.DataFrame(X, columns=list("abcd"))), search.predict(X))


@pytest.mark.parametrize(
    "parameters",
    [
        {"C": np.int64(3), "gamma": np.float32(1), "n_trials": np.int64(2), "cv": np.int64(2)},
        {"C": np.array([1, 10]), "scaling": np.array(["standard"]), "random_state": 2**32 - 1},
        {"scoring": None, "cv": None, "n_jobs": None, "random_state": np.random.RandomState(0)},
        {"kernels": "rbf", "class_weight": {0: 1, 1: 2, 2: 0}},
    ],
)
def test_what_scikit_learn_accepts_is_accepted(parameters):
    X, y = blobs()
    assert KernelSearchCV(**QUICK | parameters).fit(X, y).score(X[y < 2], y[y < 2]) > 0.7


def test_the_best_estimator_names_its_features_and_puts_out_frames():
    X = messy_table().drop(columns="site")
    y = X.pop("species")
    best = KernelSearchCV(**QUICK).fit(X, y).best_estimator_

    features = best[:-1].set_output(transform="pandas").transform(X)

    colours = [f"colour_{colour}" for colour in ("blue", "green", "red", "nan")]
    assert list(best.feature_names_in_) == list(X)
    assert list(features) == list(best[:-1].get_feature_names_out())
    assert sorted(features) == sorted(["length", "mass (g)", *colours])
    assert_array_equal(features["colour_red"], X["colour"] == "red")


def test_a_trial_in_the_study_has_only_the_parameters_of_its_family():
    search = KernelSearchCV(kernels=["linear", "laplacian", "rbpf"], n_trials=3).fit(*blobs())

    names = {
        trial.params["kernel"]: {name.removeprefix("relative_") for name in trial.params}
        for trial in search.study_.trials
    }

    always = {"kernel", "C", "scaling"}
    with_gamma = always | {"gamma"}
    assert names == {"linear": always, "laplacian": with_gamma, "rbpf": with_gamma | {"degree"}}


def test_numbered_columns_are_matched_by_number_and_labels_may_be_objects():
    X, y = blobs()
    frame = pd.DataFrame(X * [1, 10, 100, 1000])
    search = KernelSearchCV(n_trials=1).fit(frame, pd.Series(y, dtype=object))

    assert_array_equal(search.predict(frame[[3, 2, 1, 0]]), search.predict(frame))
    with pytest.raises(ValueError, match="y contains NaN"):
        search.fit(frame, [np.nan, *map(str, y[1:])])


def test_score_follows_scoring():
    X, y = blobs(100, 2)
    search = KernelSearchCV(n_trials=2, scoring="roc_auc").fit(X, y)
    assert search.score(X, y) == pytest.approx(roc_auc_score(y, search.decision_function(X)))


def test_an_own_family_is_searched_and_diagnosed_like_a_built_in_one():
    family = KernelFamily("multiquadric", "sqeuclidean", lambda d, gamma: (1 + gamma * d) ** -0.5)
    search = KernelSearchCV(kernels=["linear", family], n_trials=6).fit(*rings())

    assert search.best_params_["kernel"] == "multiquadric"
    assert search.cv_results_["locality"][search.best_index_] > 0


def test_an_indefinite_family_draws_a_warning():
    family = KernelFamily("sigmoid", "dot", lambda dot, gamma: np.tanh(gamma * dot - 1))
    with pytest.warns(KernelSearchWarning, match="'sigmoid' is not positive semi-definite"):
        KernelSearchCV(kernels=[family], n_trials=1).fit(*blobs())


def test_a_timeout_keeps_the_trials_so_far():
    search = KernelSearchCV(n_trials=1).fit(*blobs())
    search.set_params(n_trials=10**4, timeout=2).fit(*blobs())

    assert 0 < len(search.cv_results_["params"]) < 10**4
    assert not search.study_.get_trials(states=[optuna.trial.TrialState.RUNNING])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": "neg_brier"}, "Did you mean 'neg_brier_score'"),
        ({"scoring": len}, r"called as scorer\(estimator, X, y\)"),
        ({"scoring": ["accuracy", "f1"]}, "takes one name or one scorer"),
        ({"scoring": "r2"}, "Set scoring to one of accuracy"),
        ({"cv": 1}, "Invalid cv 1"),
        ({"random_state": -1}, "Invalid random_state -1"),
        ({"nested": 200}, "nested=200 is not possible"),
        ({"gamma": (2, 1)}, "above the high end"),
        ({"kernels": []}, "empty"),
        ({"n_trials": 0}, "Invalid n_trials 0"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        KernelSearchCV(**parameters).fit(*blobs())
