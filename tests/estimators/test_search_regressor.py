import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from kernelsearch import KernelSearchRegressor, load_model
from tests.support import waves

pytestmark = pytest.mark.filterwarnings("ignore:The best")
X, y = waves(120)
y = 500 + 100 * y
FIXED = {"kernels": ["rbf"], "preset": "classic", "scaling": "standard", "gamma": 0.3, "C": 4}
FOLDS = KFold(5, shuffle=True, random_state=0)


def in_scikit_learn(search):
    params = search.best_params_
    if params["learner"] == "svr":
        machine = SVR(gamma=params["gamma"], C=params["C"], epsilon=params["epsilon"])
    else:
        machine = KernelRidge(kernel="rbf", gamma=params["gamma"], alpha=1 / params["C"])
    pipeline = make_pipeline(StandardScaler(), machine)
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler())


@pytest.mark.parametrize(
    ("learner", "scoring", "scorer"),
    [
        ("svr", "r2", "r2"),
        ("svr", "mae", "neg_mean_absolute_error"),
        ("ridge", "rmse", "neg_root_mean_squared_error"),
        ("ridge", "neg_median_absolute_error", "neg_median_absolute_error"),
    ],
)
def test_scores_and_predictions_are_scikit_learns(learner, scoring, scorer):
    search = KernelSearchRegressor(**FIXED, learners=[learner], scoring=scoring, n_trials=1)
    reference = in_scikit_learn(search.fit(X, y))

    expected = cross_val_score(reference, X, y, cv=FOLDS, scoring=scorer).mean()
    assert search.best_score_ == pytest.approx(expected, rel=2e-3)
    assert_allclose(search.predict(X), reference.fit(X, y).predict(X), atol=0.5)
    assert search.score(X, y) == pytest.approx(get_scorer(scorer)(search, X, y))


@pytest.mark.parametrize("scoring", ["r2", "neg_root_mean_squared_error"])
def test_leave_one_out_scores_the_pooled_predictions(scoring):
    options = {"learners": ["ridge"], "n_trials": 1, "cv": LeaveOneOut(), "scoring": scoring}
    search = KernelSearchRegressor(**FIXED, **options).fit(X[:25], y[:25])

    errors = cross_val_predict(in_scikit_learn(search), X[:25], y[:25], cv=LeaveOneOut()) - y[:25]
    squared = np.mean(errors**2)
    expected = 1 - squared / y[:25].var() if scoring == "r2" else -np.sqrt(squared)
    assert search.best_score_ == pytest.approx(expected, rel=1e-3)


def test_the_default_search_predicts_new_rows_as_well_as_it_says(workdir):
    search = KernelSearchRegressor(n_trials=14, scoring="rmse").fit(X, y)
    search.save_model("model.npz")
    new_X, new_y = waves(1000, seed=1)
    new_y = 500 + 100 * new_y

    low, high = search.predict_interval(new_X, 0.9).T
    error, shown = -search.score(new_X, new_y), search.summary_["estimate"]

    assert shown["score"] == -search.estimate_["score"] == pytest.approx(error, rel=0.4)
    assert 0 < shown["low"] < shown["score"] < shown["high"] < new_y.std() / 2
    assert 0.85 < np.mean((low <= new_y) & (new_y <= high)) < 0.98
    assert_allclose(load_model("model.npz").predict(new_X), search.best_estimator_.predict(new_X))
    assert search.feature_importances_[:2].min() > 5 * search.feature_importances_[2:].max()


@pytest.mark.parametrize(
    ("target", "parameters", "message"),
    [
        (np.where(y > 500, "high", "low"), {}, "holds words"),
        (np.ones(len(y)), {}, "only one value"),
        (y, {"scoring": "accuracy"}, "Set scoring to one of r2, rmse, mae"),
        (y, {"learners": ["svc"]}, "Choose learners from svr, ridge"),
    ],
)
def test_bad_input_is_named(target, parameters, message):
    with pytest.raises(ValueError, match=message):
        KernelSearchRegressor(**parameters).fit(X, target)
