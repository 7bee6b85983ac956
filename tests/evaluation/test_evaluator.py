from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support import blobs, config, evaluator_of, make_plan


@pytest.mark.parametrize("solver", ["fast", "sklearn"])
@pytest.mark.parametrize(
    ("metric", "n_classes", "class_weight"),
    [("accuracy", 4, None), ("f1_macro", 3, "balanced"), ("mcc", 2, None), ("roc_auc", 2, None)],
)
def test_fold_scores_and_diagnostics_equal_scikit_learns(metric, n_classes, class_weight, solver):
    X, y = blobs(240, n_classes, seed=1)
    X, y = X[(y > 0) | (np.arange(240) < 120)], y[(y > 0) | (np.arange(240) < 120)]
    plan = make_plan(X, y, metric=metric, class_weight=class_weight, solver=solver)
    task, evaluator = plan.task, evaluator_of(plan)
    pipeline = make_pipeline(StandardScaler(), SVC(gamma=0.3, C=2, class_weight=class_weight))
    scoring = task.scorer.sklearn_name
    expected = cross_validate(
        pipeline,
        X,
        y,
        cv=task.folds,
        scoring=scoring,
        return_train_score=True,
        return_estimator=True,
    )

    for fold, (train, _) in enumerate(task.folds):
        result = evaluator.evaluate(config(C=2.0), fold)

        gap = expected["train_score"][fold] - expected["test_score"][fold]
        n_support = len(expected["estimator"][fold][-1].support_)
        assert result.score == pytest.approx(expected["test_score"][fold], abs=0.003)
        assert result.diagnostics["train_gap"] == pytest.approx(gap, abs=0.01)
        assert result.diagnostics["sv_fraction"] == pytest.approx(n_support / len(train), abs=0.02)


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1_macro"])
@pytest.mark.parametrize("n_classes", [2, 3, 4, 5])
def test_the_training_score_is_that_of_predicting_every_row(metric, n_classes):
    # Random labels give many tied votes.
    X, y = np.random.default_rng(0).normal(size=(600, 4)), np.arange(600) % n_classes
    evaluator = evaluator_of(make_plan(X, y, metric=metric))
    train = evaluator.task.folds[0].train
    predictions = evaluator.train(config(), 0).chain.outputs(X[train]).predictions

    result = evaluator.evaluate(config(), 0)

    scorer = getattr(metrics, metric.removesuffix("_macro") + "_score")
    options = {"average": "macro"} if metric == "f1_macro" else {}
    expected = scorer(y[train], predictions, **options)
    assert result.score + result.diagnostics["train_gap"] == pytest.approx(expected)


@pytest.mark.parametrize("scaling", ["standard", "minmax", "rank"])
def test_a_huge_validation_value_leaves_its_folds_scaler_unchanged(scaling):
    X, y = blobs()
    clean = make_plan(X.copy(), y, scaling=scaling)
    X[clean.task.folds[0].validation[0], 0] = 1e9
    before, after = evaluator_of(clean), evaluator_of(make_plan(X, y, scaling=scaling))

    def scaled(evaluator, fold):
        return evaluator.trainer(fold).features((scaling,)).train.X

    assert_array_equal(scaled(after, 0), scaled(before, 0))
    assert not np.allclose(scaled(after, 1), scaled(before, 1))


def test_an_unconverged_fit_fails_its_trial():
    evaluator = evaluator_of(make_plan(*blobs()))
    evaluator.limits = replace(evaluator.limits, max_iter=5)

    assert "did not converge in 5 steps" in evaluator.evaluate(config(), 0).error
