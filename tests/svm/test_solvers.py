"""Both solvers against scikit-learn's ``SVC``, and against the optimality conditions."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import typical
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.problem import KernelOverflowError, Limits, TrainingSet
from kernelsearch._svm.solvers import SOLVERS

GAUSSIAN = Kernel(find_family("gaussian"), 0.2)
# LIBSVM and the fast solver both keep kernel values in single precision.
DECISION_ATOL = 1e-4
SINGLE_ROUNDING = 2.0**-24


def relative(family, train, gamma, C, degree=3):
    kernel = Kernel(family, gamma / typical(family.base, train.X), degree)
    return kernel, C / (kernel.diagonal(train.X).mean() or 1)


def assert_optimal(result, train, costs):
    """Check each pair's Karush-Kuhn-Tucker conditions in double precision."""
    machine = result.machine
    assert result.converged
    gram = machine.kernel(train.X, train.X)
    weights = np.zeros((len(train.y), len(machine.intercepts)))
    weights[result.support] = machine.pair_weights()
    for pair, (first, second) in enumerate(combinations(range(len(costs)), 2)):
        beta, sign = weights[:, pair], 1.0 * (train.y == first) - (train.y == second)
        alpha, margin = sign * beta, sign * (gram @ beta + machine.intercepts[pair])
        rounding = 4 * SINGLE_ROUNDING * np.abs(gram).max() * np.linalg.norm(beta)
        slack, in_pair = Limits.tol + rounding, sign != 0
        assert not beta[~in_pair].any()
        assert abs(beta.sum()) < 1e-9 * costs.max()
        assert ((alpha >= 0) & (alpha <= costs[train.y])).all()
        assert (margin[in_pair & (alpha < costs[train.y])] > 1 - slack).all()
        assert (margin[alpha > 0] < 1 + slack).all()


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_solvers_agree_over_the_searched_ranges(blobs, fit, family, n_classes):
    train, X = blobs(160, n_classes)
    shares = []
    for gamma, C in product([0.01, 0.5, 20] if family.parameters else [1], [0.1, 10, 1000]):
        kernel, C = relative(family, train, gamma, C)
        ours, theirs = (fit(train, kernel, C, solver).machine.predict(X) for solver in SOLVERS)
        shares.append(np.mean(ours == theirs))
    assert np.mean(shares) >= 0.995
    assert min(shares) >= 0.98


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_decision_values_match_svc(blobs, fit, solver, n_classes, class_weight):
    train, X = blobs(200, n_classes)
    machine = fit(train, GAUSSIAN, 3.0, solver, class_weight, tol=1e-6).machine
    svc = SVC(gamma=0.2, C=3.0, class_weight=class_weight, tol=1e-6).fit(train.X, train.y)
    scores = machine.class_scores(machine.decisions(X))
    assert_allclose(scores, svc.decision_function(X), atol=DECISION_ATOL)
    assert_array_equal(machine.predict(X), svc.predict(X))
    assert_array_equal(machine.n_support, svc.n_support_)


@settings(derandomize=True, deadline=None, max_examples=250, database=None)
@given(
    family=st.sampled_from(FAMILIES),
    shape=st.tuples(st.integers(5, 150), st.integers(2, 4), st.sampled_from([1, 2, 7, 70])),
    log_gamma=st.floats(-2, 1.3),
    log_C=st.floats(-1, 3),
    degree=st.integers(2, 5),
    class_weight=st.sampled_from([None, "balanced"]),
    has_duplicates=st.booleans(),
)
def test_solution_is_optimal(
    blobs, fit, family, shape, log_gamma, log_C, degree, class_weight, has_duplicates
):
    train, _ = blobs(*shape)
    if has_duplicates:
        train = TrainingSet.sort(train.X.round(), train.y)
    kernel, C = relative(family, train, 10**log_gamma, 10**log_C, degree)
    result = fit(train, kernel, C, class_weight=class_weight)
    weights = compute_class_weight(class_weight, classes=np.unique(train.y), y=train.y)
    assert_optimal(result, train, C * weights)


def test_long_fit_is_optimal_in_far_fewer_steps_than_libsvm(blobs, fit):
    train, _ = blobs(300, 2)
    ours, theirs = (fit(train, Kernel(find_family("linear")), 300, solver) for solver in SOLVERS)
    assert_optimal(ours, train, np.full(2, 300.0))
    assert ours.n_iter[0] < theirs.n_iter[0] / 4


def test_nearly_constant_kernel_keeps_its_digits(blobs, fit):
    # As gamma vanishes, the Gaussian SVM becomes the linear one with 2 * gamma * C.
    train, X = blobs(200, 2)
    machine = fit(train, Kernel(GAUSSIAN.family, 1e-9), 0.5e9).machine
    linear = SVC(kernel="linear", tol=1e-6).fit(train.X, train.y)
    assert_allclose(-machine.decisions(X)[:, 0], linear.decision_function(X), atol=0.01)


def test_distances_far_from_the_origin_keep_their_digits(blobs, fit):
    train, X = blobs()
    near = fit(train, GAUSSIAN, tol=1e-6).machine
    far = fit(TrainingSet.sort(train.X + 1e8, train.y), GAUSSIAN, tol=1e-6).machine
    assert_allclose(far.decisions(X + 1e8), near.decisions(X), atol=DECISION_ATOL)


def test_margins_are_the_decisions_for_the_own_class(blobs, fit):
    train, _ = blobs(200, 4)
    result = fit(train, GAUSSIAN, 10.0)
    decisions, (first, second) = result.machine.decisions(train.X), result.machine.pairs
    own = train.y[:, None]
    in_favour = np.select([own == first, own == second], [decisions, -decisions], np.inf)
    assert_allclose(result.margins.ravel(), in_favour[np.isfinite(in_favour)], atol=DECISION_ATOL)


@pytest.mark.parametrize("solver", SOLVERS)
def test_iteration_cap_is_reported(blobs, fit, solver):
    result = fit(blobs()[0], GAUSSIAN, 100.0, solver, max_iter=10)
    assert not result.converged
    assert result.n_iter.tolist() == [10, 10, 10]


@pytest.mark.parametrize("solver", SOLVERS)
def test_badly_scaled_polynomial_is_right_or_says_that_it_is_not(fit, solver):
    # With no cap, LIBSVM does not return from these two rows.
    X = np.array([[1.0, 99999], [2, 99999]])
    kernel = Kernel(find_family("polynomial"), 1.0, 2)
    result = fit(TrainingSet.sort(X, np.arange(2)), kernel, solver=solver, max_iter=200_000)
    assert not result.converged or result.machine.predict(X).tolist() == [0, 1]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [1e5, 1e100])
def test_overflow_is_explained(blobs, fit, solver, scale):
    train, _ = blobs()
    kernel = Kernel(find_family("polynomial"), 1.0, 5)
    with pytest.raises(KernelOverflowError, match="Scale the features"):
        fit(TrainingSet.sort(train.X * scale, train.y), kernel, solver=solver)


def test_reference_solver_keeps_to_the_memory_limit(blobs, fit):
    with pytest.raises(KernelSearchError, match="use the fast solver"):
        fit(blobs()[0], GAUSSIAN, solver="sklearn", cache_bytes=1000)


def test_unknown_solver_is_explained(blobs, fit):
    with pytest.raises(KernelSearchError, match="Did you mean 'fast'"):
        fit(blobs()[0], GAUSSIAN, solver="fats")
