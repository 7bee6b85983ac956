"""Rows that single precision cannot hold: outliers, far-apart clusters and mixed scales."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.svm import SVC, SVR

from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import typical
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.problem import Limits, TrainingSet
from kernelsearch._svm.solvers import solve, solve_svr

N_TRAIN, C = 80, 3.0
LINEAR = Kernel(find_family("linear"))
DISTANCE_FAMILIES = [family for family in FAMILIES if family.base != "dot"]
DOT_FAMILIES = [family for family in FAMILIES if family.base == "dot"]


def one_cell(X, far):
    X[5, 0] = far


def one_row(X, far):
    X[6] = -far


def missing_value_code(X, far):
    X[::7, 1] = far


def two_clusters(X, far):
    X[::2] += far


def one_coarse_column(X, far):
    X[:, -1] = far * (np.arange(len(X)) % 3)


def far_from_the_origin(X, far):
    X += far


OUTLIERS = [one_cell, one_row, missing_value_code]
SPOILERS = [*OUTLIERS, two_clusters, one_coarse_column, far_from_the_origin]


def plain_rows(n_features, seed):
    """Return rows, of which the first ``N_TRAIN`` are to train on, and a noisy signal in them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N_TRAIN + 40, n_features))
    return X, X[:, 0] - X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(0, 0.5, len(X))


def fit_to(X, signal, kernel, is_regression, costs=C, tol=1e-5):
    X, signal, limits = X[:N_TRAIN], signal[:N_TRAIN], Limits(tol, max_iter=10**6)
    if is_regression:
        return solve_svr(TrainingSet.of_values(X, signal), kernel, costs, 0.1, "fast", limits)
    train = TrainingSet.sort(X, np.where(signal > 0, 0, 1))
    return solve(train, kernel, np.full(2, costs), "fast", limits)


def scikit_learns_decisions(X, signal, kernel, is_regression):
    gram = kernel(X, X[:N_TRAIN])
    options = {"kernel": "precomputed", "C": C, "tol": 1e-5}
    if is_regression:
        return SVR(**options).fit(gram[:N_TRAIN], signal[:N_TRAIN]).predict(gram)
    return SVC(**options).fit(gram[:N_TRAIN], signal[:N_TRAIN] > 0).decision_function(gram)


def assert_optimal(fit, cost):
    """Check the Karush-Kuhn-Tucker conditions in double precision."""
    kernel, is_regression = fit.kernel, fit.train.values is not None
    train, beta = fit.train, np.zeros(N_TRAIN)
    beta[fit.support] = fit.coefficients[:, 0]
    targets = train.values if is_regression else 1 - 2 * train.y
    errors = targets - kernel(train.X, train.X) @ beta - fit.intercepts[0]
    epsilon = 0.1 if is_regression else 0.0
    shortfalls = np.abs(errors) if is_regression else targets * errors
    assert fit.converged
    assert (shortfalls[np.abs(beta) < cost] < epsilon + 0.05).all()
    assert ((np.sign(beta) * errors)[beta != 0] > epsilon - 0.05).all()


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(
    family=st.sampled_from(DISTANCE_FAMILIES),
    spoil=st.sampled_from(SPOILERS),
    log_far=st.floats(1, 13) | st.sampled_from([20, 40]),
    n_features=st.sampled_from([3, 8, 70]),
    log_gamma=st.floats(-1.5, 1),
    layout=st.sampled_from([np.asarray, np.asarray, csr_array]),
    is_regression=st.booleans(),
    seed=st.integers(0, 9),
)
def test_distance_kernels_agree_with_scikit_learn(
    family, spoil, log_far, n_features, log_gamma, layout, is_regression, seed
):
    X, signal = plain_rows(n_features, seed)
    kernel = Kernel(family, 10**log_gamma / typical(family.base, X), 2)
    spoil(X, 10.0**log_far)

    fit = fit_to(layout(X), signal, kernel, is_regression)

    assert fit.converged
    expected = scikit_learns_decisions(X, signal, kernel, is_regression)
    assert_allclose(fit.machine.decisions(X)[:, 0], expected, atol=2e-3)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    family=st.sampled_from(FAMILIES),
    log_scales=st.lists(st.floats(-6, 6), min_size=4, max_size=4),
    log_unit=st.sampled_from([0, -25, 25]),
    layout=st.sampled_from([np.asarray, csr_array]),
    is_regression=st.booleans(),
)
def test_columns_of_any_scale_agree_with_scikit_learn(
    family, log_scales, log_unit, layout, is_regression
):
    X, signal = plain_rows(4, seed=0)
    X *= 10.0 ** (np.array(log_scales) - max(log_scales))
    if family.parameters:
        X *= 10.0 ** (max(log_scales) + log_unit)
    kernel = Kernel(family, 1 / typical(family.base, X), 2)

    fit = fit_to(layout(X), signal, kernel, is_regression)

    expected = scikit_learns_decisions(X, signal, kernel, is_regression)
    assert fit.converged
    assert_allclose(fit.machine.decisions(X)[:, 0], expected, atol=0.01)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    family=st.sampled_from(DOT_FAMILIES),
    spoil=st.sampled_from([one_cell, one_row]),
    log_far=st.floats(1, 10),
    n_features=st.sampled_from([3, 70]),
    is_regression=st.booleans(),
    seed=st.integers(0, 9),
)
def test_dot_kernels_are_optimal_beside_an_outlier(
    family, spoil, log_far, n_features, is_regression, seed
):
    """LIBSVM is no reference here: it rounds the outlier's large values to single precision."""
    X, signal = plain_rows(n_features, seed)
    kernel = Kernel(family, 1 / typical(family.base, X), 2)
    cost = C / kernel.diagonal(X).mean()
    spoil(X, 10 ** (log_far / (2 if family.parameters else 1)))

    fit = fit_to(X, signal, kernel, is_regression, cost, tol=1e-3)

    assert_optimal(fit, cost)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    family=st.sampled_from(DOT_FAMILIES),
    spoil=st.sampled_from([two_clusters, missing_value_code, one_coarse_column]),
    log_far=st.floats(1, 3),
    is_regression=st.booleans(),
    seed=st.integers(0, 9),
)
def test_dot_kernels_are_optimal_on_far_apart_clusters(family, spoil, log_far, is_regression, seed):
    """Farther apart, the problem is so ill-conditioned that a fit runs out of steps."""
    X, signal = plain_rows(3, seed)
    kernel = Kernel(family, 1 / typical(family.base, X), 2)
    cost = C / kernel.diagonal(X).mean()
    spoil(X, 10 ** (log_far / (2 if family.parameters else 1)))

    assert_optimal(fit_to(X, signal, kernel, is_regression, cost, tol=1e-3), cost)


@pytest.mark.parametrize("far", [1e2, 1e3, 1e4, 1e5])
@pytest.mark.parametrize("is_regression", [False, True])
def test_a_linear_machine_far_from_the_origin_is_the_one_near_it(far, is_regression):
    X, signal = plain_rows(4, seed=0)
    fit = fit_to(X + far, signal, LINEAR, is_regression, tol=1e-3)
    expected = scikit_learns_decisions(X, signal, LINEAR, is_regression)
    assert fit.converged
    assert_allclose(fit.machine.decisions(X + far)[:, 0], expected, atol=0.05)


def test_a_fit_beyond_double_precision_says_so():
    X, signal = plain_rows(4, seed=0)
    assert not fit_to(X + 1e9, signal, LINEAR, is_regression=False).converged


@pytest.mark.parametrize("n_features", [4, 70])
def test_double_precision_does_not_depend_on_the_memory_limit(blobs, fit, n_features):
    train, _ = blobs(150, 3, n_features)
    train.X[3, 0] = 9999999999
    kernel = Kernel(find_family("laplacian"), 0.2)
    tight, roomy = fit(train, kernel, 50.0, cache_bytes=10_000), fit(train, kernel, 50.0)
    assert_array_equal(tight.coefficients, roomy.coefficients)
