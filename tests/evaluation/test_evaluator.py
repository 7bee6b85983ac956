import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from tests.support import blobs, make_task, search, specimens


@pytest.mark.parametrize("solver", ["fast", "sklearn"])
@pytest.mark.parametrize(
    ("metric", "n_classes", "class_weight"),
    [("accuracy", 4, None), ("f1_macro", 3, "balanced"), ("mcc", 2, None), ("roc_auc", 2, None)],
)
def test_fold_scores_and_diagnostics_equal_scikit_learns(metric, n_classes, class_weight, solver):
    X, y = blobs(240, n_classes, seed=1)
    X, y = X[(y > 0) | (np.arange(240) < 120)], y[(y > 0) | (np.arange(240) < 120)]
    task = make_task(X, y, metric=metric, class_weight=class_weight, solver=solver)
    evaluator = Evaluator(task, memory=10**9, n_threads=1)
    pipeline = make_pipeline(StandardScaler(), SVC(gamma=0.3, C=2, class_weight=class_weight))
    scoring = task.metric.sklearn_name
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
        result = evaluator.evaluate(Kernel(find_family("rbf"), 0.3), 2.0, "standard", fold)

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
    evaluator = Evaluator(make_task(X, y, metric=metric), memory=10**9, n_threads=1)
    fold = evaluator.prepare(0, "standard")
    fit = evaluator.train(fold.train, Kernel(find_family("rbf"), 0.3), 1.0)

    scorer = getattr(metrics, metric.removesuffix("_macro") + "_score")
    options = {"average": "macro"} if metric == "f1_macro" else {}
    expected = scorer(fold.train.y, fit.machine.predict(fold.train.X), **options)
    assert evaluator.diagnose(fit, fold, 0.0)["train_gap"] == pytest.approx(expected)


@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_a_huge_validation_value_leaves_its_folds_scaler_unchanged(scaling):
    X, y = blobs()
    clean = make_task(X.copy(), y)
    X[clean.folds[0].validation[0], 0] = 1e9
    before, after = (Evaluator(t, memory=10**9, n_threads=1) for t in (clean, make_task(X, y)))

    assert_array_equal(after.prepare(0, scaling).train.X, before.prepare(0, scaling).train.X)
    assert not np.allclose(after.prepare(1, scaling).train.X, before.prepare(1, scaling).train.X)


@pytest.mark.parametrize("n_rare", [1, 3])
def test_a_class_rarer_than_the_folds_is_named_and_gives_no_nan(n_rare):
    X, y = blobs(100 + n_rare, 2)
    labels = np.array(["a", "b", "rare"])[np.where(np.arange(len(y)) < 100, y, 2)]

    with pytest.warns(KernelSearchWarning) as caught:
        task = make_task(X, labels, metric="balanced_accuracy")

    assert any(f"'rare' ({n_rare})" in str(warning.message) for warning in caught)
    assert all(np.isfinite(trial.fold_scores).all() for trial in search(task, 4))


def test_no_group_is_on_both_sides_of_a_fold():
    X, y, groups = specimens()
    folds = make_task(X, y, groups, repeats=2).folds

    assert len(folds) == 10
    assert all(set(groups[train]).isdisjoint(groups[validation]) for train, validation in folds)


def test_too_few_groups_are_refused():
    with pytest.raises(KernelSearchError, match="3 groups, but 5 folds"):
        make_task(*blobs(), groups=np.arange(150) // 50)
