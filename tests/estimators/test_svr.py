import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVR

from kernelsearch import KernelSVR
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import typical
from kernelsearch._kernels.family import Kernel


def waves(n_rows=120, n_features=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows + 30, n_features))
    y = np.sin(2 * X[:, 0]) + X[:, -1] / 2 + rng.normal(0, 0.2, len(X))
    return X[:n_rows], y[:n_rows], X[n_rows:]


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    family=st.sampled_from(FAMILIES),
    shape=st.tuples(st.integers(10, 90), st.sampled_from([2, 6, 70])),
    log_gamma=st.floats(-2, 1),
    log_C=st.floats(-1, 2),
    epsilon=st.sampled_from([0, 0.01, 0.1, 0.5]),
)
def test_it_agrees_with_svr_for_every_family(family, shape, log_gamma, log_C, epsilon):
    X, y, unseen = waves(*shape)
    kernel = Kernel(family, 10**log_gamma / typical(family.base, X), 2)
    options = {"C": 10**log_C / kernel.diagonal(X).mean(), "epsilon": epsilon, "tol": 1e-5}

    ours = KernelSVR(kernel=family, gamma=kernel.gamma, degree=2, **options).fit(X, y)

    theirs = SVR(kernel=kernel, **options).fit(X, y)
    assert_allclose(ours.predict(unseen), theirs.predict(unseen), atol=2e-3)


@pytest.mark.parametrize("solver", ["fast", "sklearn"])
def test_its_attributes_are_those_of_svr(solver):
    X, y, _ = waves()
    ours, theirs = KernelSVR(tol=1e-6, solver=solver).fit(X, y), SVR(tol=1e-6).fit(X, y)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.support_vectors_, theirs.support_vectors_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e5, 0), (1e8, 0), (0, 3)])
def test_the_target_may_have_any_units(scale, shift):
    X, y, unseen = waves()
    options = {"C": scale or 1, "epsilon": 0.1 * scale}
    ours, theirs = (svr(**options).fit(X, y * scale + shift) for svr in (KernelSVR, SVR))
    assert ours.fit_status_ == 0
    assert_allclose(ours.predict(unseen) - shift, theirs.predict(unseen) - shift, atol=scale / 200)


def test_one_wild_target_costs_the_others_nothing():
    X, y, unseen = waves()
    y[7] = 9999999999
    ours, theirs = (svr(C=10, tol=1e-5).fit(X, y) for svr in (KernelSVR, SVR))
    assert_allclose(ours.predict(unseen), theirs.predict(unseen), atol=1e-3)


def test_bad_input_is_named():
    X, y, _ = waves()
    with pytest.raises(ValueError, match="epsilon must be 0 or a positive"):
        KernelSVR(epsilon=-1).fit(X, y)
    with pytest.raises(ValueError, match="could not convert string to float"):
        KernelSVR().fit(X, ["high"] * len(X))
