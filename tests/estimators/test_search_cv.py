import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernelsearch import KernelFamily, KernelSearchCV
from kernelsearch._errors import KernelSearchWarning
from tests.support import blobs, messy_table, rings, specimens

pytestmark = pytest.mark.filterwarnings("ignore:The best")


DEPARTURES = {
    "check_classifiers_train": "predict is the SVM's vote, not the likeliest class",
    "check_class_weight_classifiers": "class_weight is 'balanced' or None",
    "check_estimators_empty_data_messages": "an empty table is refused in other words",
}


@parametrize_with_checks(
    [KernelSearchCV(kernels=["gaussian"], n_trials=1, cv=2)],
    expected_failed_checks=lambda estimator: DEPARTURES,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_results_agree_with_each_other_and_with_cross_val_score(workdir):
    X = messy_table()
    y = X.pop("species")

    search = KernelSearchCV(n_trials=30).fit(X, y)

    results = pd.DataFrame(search.cv_results_)
    best = results.loc[search.best_index_]
    again = cross_val_score(
        search.best_estimator_, X, y, cv=StratifiedKFold(shuffle=True, random_state=0)
    )
    assert (best["params"], best["rank_test_score"]) == (search.best_params_, 1)
    assert search.best_score_ == best["mean_test_score"] == pytest.approx(again.mean())
    assert search.study_.best_value == pytest.approx(search.best_score_)
    assert len(results) == len(search.study_.trials) == 30
    assert not search.study_.get_trials(states=[optuna.trial.TrialState.RUNNING])
    assert search.estimate_["low"] < search.estimate_["score"] <= search.best_score_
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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": ShuffleSplit(2, random_state=0)}, "a group on both sides"),
        ({"cv": LeaveOneGroupOut(), "scoring": "mcc"}, "mcc means nothing"),
    ],
)
def test_folds_that_would_mislead_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        KernelSearchCV(**options).fit(*specimens())


def test_groups_reach_a_search_that_is_nested_as_the_docs_say():
    X, y, groups = specimens()
    options = {"cv": GroupKFold(2), "groups": groups, "params": {"groups": groups}}
    inner = cross_validate(KernelSearchCV(n_trials=7), X, y, return_estimator=True, **options)
    assert all(search.estimate_["low"] < 0.6 for search in inner["estimator"])


def test_a_pickled_search_does_not_carry_the_training_rows():
    X, y = blobs()
    assert X.tobytes() not in pickle.dumps(KernelSearchCV(n_trials=2).fit(X, y))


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
    search.set_params(n_trials=10**6, timeout=1.5).fit(*blobs())

    assert 0 < len(search.cv_results_["params"]) < 10**6
    assert not search.study_.get_trials(states=[optuna.trial.TrialState.RUNNING])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": len}, "takes a metric's name"),
        ({"gamma": (2, 1)}, "above the high end"),
        ({"kernels": []}, "empty"),
        ({"n_trials": 0}, "trials"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        KernelSearchCV(**parameters).fit(*blobs())


def test_logging_leaves_the_callers_active_run_alone(workdir, monkeypatch):
    import mlflow

    uri = f"sqlite:///{workdir / 'mlflow.db'}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    client = mlflow.MlflowClient(uri)
    with mlflow.start_run(experiment_id=client.create_experiment("mine")) as mine:
        KernelSearchCV(n_trials=3, tracking_uri=uri).fit(*blobs())

        assert mlflow.active_run() is mine
    assert client.get_run(mine.info.run_id).data.metrics == {}
    runs = client.search_runs([client.get_experiment_by_name("data").experiment_id])
    assert [run.info.status for run in runs] == 4 * ["FINISHED"]
