import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support import blobs, config, make_plan, messy_table, run


def importance(X, y, chosen, **settings):
    plan = make_plan(X, y, configs=[dict(chosen)], **settings)
    return run(plan).with_importance().verdict.importance


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_losses_equal_scikit_learns_permutation_importance(metric):
    X, y = blobs(1500, 2)
    X[:, 1] += y / 2
    pipeline = make_pipeline(StandardScaler(), SVC(gamma=0.3))
    expected = [
        permutation_importance(
            pipeline.fit(X[train], y[train]), X[test], y[test], scoring=metric, random_state=0
        ).importances_mean
        for train, test in make_plan(X, y).task.folds
    ]

    found = importance(X, y, config(), metric=metric)

    assert list(found)[:2] == ["x1", "x0"]
    assert [found[f"x{j}"] for j in range(4)] == pytest.approx(np.mean(expected, axis=0), abs=0.025)


def test_an_error_grows_by_what_the_column_explained():
    rng, slopes = np.random.default_rng(0), np.array([3, 1, 0])
    X = rng.normal(size=(1000, 3))
    y = X @ slopes + rng.normal(size=1000)

    found = importance(
        X, y, config("linear", None, learner="ridge"), task="regression", metric="rmse"
    )

    # Shuffling a term adds twice its variance to the noise's, which is 1.
    expected = np.sqrt(2 * slopes**2 + 1) - 1
    assert list(found) == ["x0", "x1", "x2"]
    assert list(found.values()) == pytest.approx(expected, rel=0.1, abs=0.02)


def test_a_column_of_categories_counts_as_one():
    table = messy_table(600)
    found = importance(table.drop(columns="species"), table["species"], config(gamma=0.1))

    assert set(found) == {"length", "colour", "mass (g)", "site"}
    assert list(found)[-1] == "site"
    assert found["colour"] > 0.1


def test_a_wide_table_has_its_likeliest_columns_measured():
    X = np.random.default_rng(0).normal(size=(200, 300))
    y = np.arange(200) % 2
    X[:, 250] += 4 * y

    found = importance(X, y, config("linear", None, 0.01))

    assert len(found) == 100
    assert next(iter(found)) == "x250"
