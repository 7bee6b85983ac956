import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.machine import BLOCK, Machine
from kernelsearch._svm.problem import TrainingSet

GAUSSIAN, LINEAR = Kernel(find_family("gaussian"), 0.2), Kernel(find_family("linear"))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_compiled_decisions_are_the_kernel_expansion(blobs, fit, family):
    train, X = blobs(BLOCK + 3, 4)
    kernel = Kernel(family, 0.3, 3)
    machine = fit(train, kernel, 0.1).machine
    expected = kernel(X, machine.support_vectors) @ machine.pair_weights() + machine.intercepts
    assert_allclose(machine.decisions(X), expected, atol=1e-9)


def test_compiled_exp_is_accurate_over_its_range():
    # One support vector at the origin, with weight 1, returns the kernel itself.
    kernel = Kernel(find_family("laplacian"), 1.0)
    machine = Machine(kernel, np.zeros((1, 1)), np.array([1, 0]), np.ones((1, 1)), np.zeros(1))
    distances = np.r_[0, np.geomspace(1e-12, 1e12, 2000)][:, None]
    assert_allclose(machine.decisions(distances), np.exp(-distances), rtol=1e-11, atol=1e-130)


def test_decisions_do_not_depend_on_the_other_rows_or_the_layout(blobs, fit):
    train, X = blobs()
    machine = fit(train, GAUSSIAN).machine
    together = machine.decisions(X)
    assert_array_equal(machine.decisions(X[37:38]), together[37:38])
    assert_array_equal(machine.decisions(np.asfortranarray(X)[::-3]), together[::-3])
    assert machine.decisions(X[:0]).shape == (0, 3)
    assert machine.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("n_features", [3, 80])
def test_short_distances_keep_their_digits(blobs, fit, offset, n_features):
    train, _ = blobs(n_features=n_features)
    kernel = Kernel(find_family("laplacian"), 1.0)
    machine = fit(TrainingSet.sort(train.X + offset, train.y), kernel).machine
    X = machine.support_vectors + 1e-7
    expected = kernel(X, machine.support_vectors) @ machine.pair_weights() + machine.intercepts
    assert_allclose(machine.decisions(X), expected, atol=1e-9)


def test_rows_of_another_width_are_refused(blobs, fit):
    train, X = blobs()
    with pytest.raises(ValueError, match="expected 5 features, not 4"):
        fit(train, GAUSSIAN).machine.predict(X[:, :4])


def test_tied_votes_go_to_the_first_class_as_in_svc(blobs, fit):
    train, X = blobs(300, 6, seed=3)
    machine = fit(train, GAUSSIAN, 100.0, tol=1e-6).machine
    votes = np.sort(machine.votes(machine.decisions(X)))
    assert (votes[:, -1] == votes[:, -2]).sum() > 10
    svc = SVC(gamma=0.2, C=100.0, tol=1e-6).fit(train.X, train.y)
    assert_array_equal(machine.predict(X), svc.predict(X))


def test_zero_decision_goes_to_the_second_class_as_in_svc(fit):
    X, y, middle = np.array([[-1.0], [1.0]]), np.arange(2), np.zeros((1, 1))
    machine = fit(TrainingSet.sort(X, y), LINEAR).machine
    assert machine.decisions(middle) == 0
    assert machine.predict(middle) == SVC(kernel="linear").fit(X, y).predict(middle)
