import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from tests.support import WRITTEN_OUT, blobs, config, evaluator_of, make_plan, waves


def first_fold(X, y, chosen, **settings):
    """Return our outputs on it, its training rows, and the kernel matrices of both its parts."""
    plan = make_plan(X, y, learners=chosen.get("learner", "svc"), preset="classic", **settings)
    train, validation = plan.task.folds[0]
    X = StandardScaler().fit(X[train]).transform(X)
    gram = WRITTEN_OUT[chosen["kernel"]](X, X[train], chosen["gamma"], chosen["degree"])
    return evaluator_of(plan).evaluate(chosen, 0).outputs, train, gram[train], gram[validation]


@pytest.mark.parametrize("solver", ["fast", "sklearn"])
@pytest.mark.parametrize(("kernel", "n_classes"), [("gaussian", 2), ("cauchy", 2), ("linear", 3)])
def test_svc_l2_is_a_hard_margin_with_a_constant_on_the_diagonal(kernel, n_classes, solver):
    X, y = blobs(150, n_classes)
    chosen = config(kernel, None if kernel == "linear" else 0.3, 2.0, learner="svc_l2")

    ours, train, gram, new = first_fold(X, y, chosen, solver=solver)

    # The loss is C times the squared slack, as in LinearSVC, so the constant is 1 / 2C.
    svc = SVC(kernel="precomputed", C=1e9, tol=1e-6).fit(gram + np.eye(len(gram)) / 4, y[train])
    assert (ours.predictions == svc.predict(new)).all()
    if n_classes == 2:
        assert_allclose(ours.scores, svc.decision_function(new), atol=0.01)


def test_weights_of_rows_and_classes_reach_the_solver():
    X, y = blobs(150, 2)
    weights = np.random.default_rng(0).integers(4, size=150) * 1.0

    ours, train, gram, new = first_fold(X, y, config(), weights=weights, class_weight="0=1,1=5")

    counted = weights[train] > 0
    svc = SVC(kernel="precomputed", class_weight={1: 5}, tol=1e-6)
    svc.fit(gram[counted][:, counted], y[train][counted], weights[train][counted])
    assert_allclose(ours.scores, svc.decision_function(new[:, counted]), atol=0.01)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("parameters", "reference"),
    [
        ({"learner": "svr", "epsilon": 0.2}, SVR(kernel="precomputed", C=4, epsilon=0.2, tol=1e-6)),
        ({"learner": "ridge"}, KernelRidge(kernel="precomputed", alpha=1 / 4)),
    ],
    ids=["svr", "ridge"],
)
def test_regressors_equal_scikit_learns_on_the_standardised_target(
    parameters, reference, is_weighted
):
    X, y = waves()
    y = 5e6 + 1000 * y
    weights = np.random.default_rng(0).uniform(0.1, 3, 150) if is_weighted else np.ones(150)
    options = {"task": "regression", "weights": weights if is_weighted else None}

    ours, train, gram, new = first_fold(X, y, config("laplacian", C=4.0, **parameters), **options)

    target = StandardScaler().fit(y[train, None], sample_weight=weights[train])
    reference.fit(gram, target.transform(y[train, None])[:, 0], weights[train])
    assert_allclose(
        target.transform(ours.predictions[:, None])[:, 0], reference.predict(new), atol=0.01
    )
