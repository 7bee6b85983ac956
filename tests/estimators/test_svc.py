import os
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kernelsearch import KernelSVC
from tests.support import blobs


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_it_stands_in_for_svc(kernel, class_weight, n_classes):
    X, y = blobs(151, n_classes)
    options = {"kernel": kernel, "class_weight": class_weight, "tol": 1e-6}

    ours, theirs = KernelSVC(**options).fit(X, y), SVC(coef0=1, **options).fit(X, y)

    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.support_vectors_, X[ours.support_])
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=0.01)


@pytest.mark.parametrize("solver", ["fast", "sklearn"])
def test_a_class_of_weight_zero_is_left_out(solver):
    X, y = blobs()
    svc = KernelSVC(gamma=0.3, class_weight={1: 0}, solver=solver).fit(X, y)
    assert_array_equal(svc.predict(X), SVC(gamma=0.3).fit(X[y != 1], y[y != 1]).predict(X))


def test_a_custom_kernel_works_inside_pipelines_and_wrappers():
    pipeline = make_pipeline(StandardScaler(), OneVsRestClassifier(KernelSVC(kernel="cauchy")))
    grid = GridSearchCV(pipeline, {"onevsrestclassifier__estimator__C": [1, 10]}, cv=3)
    assert grid.fit(*blobs()).best_score_ > 0.65


def test_the_iteration_cap_is_reported():
    with pytest.warns(ConvergenceWarning, match="did not converge.*max_iter=3"):
        assert KernelSVC(max_iter=3).fit(*blobs()).fit_status_ == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kernel": "gausian"}, "Did you mean 'gaussian'"),
        ({"solver": "libsvm"}, "Unknown solver"),
        ({"C": 0}, "C must be a positive"),
        ({"gamma": np.nan}, "gamma must be a positive"),
        ({"kernel": "poly", "degree": 0}, "degree"),
        ({"class_weight": {0: -1}}, "class_weight must be 0 or a positive"),
        ({"class_weight": dict.fromkeys(range(3), 0)}, "class_weight is zero for every row"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        KernelSVC(**parameters).fit(*blobs())


@pytest.fixture
def ctrl_c_raises():
    """A test run that a script starts in the background inherits an ignored SIGINT."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_ends_a_long_fit(ctrl_c_raises, wait_until):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 5)), rng.integers(2, size=3000)
    KernelSVC().fit(X[:20], y[:20])
    before = set(threading.enumerate())
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        KernelSVC(kernel="linear", C=1e12, max_iter=-1).fit(X, y)

    wait_until(lambda: set(threading.enumerate()) <= before)
