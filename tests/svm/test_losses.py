"""Row weights, the squared margin, SVR and kernel ridge, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC, SVR

from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import typical
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.problem import KernelOverflowError, Limits, MemoryLimitError, TrainingSet
from kernelsearch._svm.solvers import SOLVERS, solve, solve_ridge, solve_svr

GAUSSIAN = Kernel(find_family("gaussian"), 0.2)
UNTRACED = KernelFamily("untraced", "euclidean", lambda r, gamma: np.exp2(-gamma * r))
TIGHT = Limits(tol=1e-6)


def some_weights(n_rows):
    return np.resize([1.0, 0.0, 2.5, 0.3, 1.0], n_rows)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_row_weights_match_svc(blobs, solver, n_classes):
    (plain, X), weights = blobs(200, n_classes), some_weights(200)
    train = TrainingSet.sort(plain.X[::-1], plain.y[::-1], weights[::-1])
    machine = solve(train, GAUSSIAN, np.full(n_classes, 3.0), solver, TIGHT).machine
    svc = SVC(gamma=0.2, C=3.0, tol=1e-6).fit(plain.X, plain.y, sample_weight=weights)
    assert_allclose(machine.class_scores(machine.decisions(X)), svc.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("costs", [[0, 1, 1, 1], [1, 0, 1, 0], [0, 0, 1, 0]])
def test_a_class_without_weight_is_never_predicted(blobs, solver, costs):
    (train, X), costs = blobs(200, 4), np.array(costs, float)
    predicted = solve(train, GAUSSIAN, costs, solver, TIGHT).machine.predict(X)
    rest = costs[train.y] > 0
    if costs.sum() == 1:
        assert_array_equal(predicted, costs.argmax())
    else:
        svc = SVC(gamma=0.2, tol=1e-6).fit(train.X[rest], train.y[rest])
        assert_array_equal(predicted, svc.predict(X))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("C", [0.1, 30.0])
@pytest.mark.parametrize("kernel", [GAUSSIAN, Kernel(find_family("linear"))])
def test_squared_margin_is_a_hard_margin_with_a_ridge(blobs, solver, n_classes, C, kernel):
    (plain, X), weights = blobs(100, n_classes), some_weights(100)
    train = TrainingSet.sort(plain.X, plain.y, weights)
    fit = solve(train, kernel, np.full(n_classes, C), solver, TIGHT, squared=True)
    Z, y = plain.X[weights > 0], plain.y[weights > 0]
    svc = SVC(kernel="precomputed", C=1e12, tol=1e-6)
    svc.fit(kernel(Z, Z) + np.diag(1 / (2 * C * weights[weights > 0])), y)
    scores = fit.voting.class_scores(fit.machine.decisions(X))
    assert fit.converged
    assert_allclose(scores, svc.decision_function(kernel(X, Z)), atol=2e-3)


def test_squared_margins_are_the_real_decisions(blobs):
    train, _ = blobs(100, 2)
    fit = solve(train, GAUSSIAN, np.full(2, 0.5), "fast", TIGHT, squared=True)
    expected = fit.machine.decisions(train.X)[:, 0] * (1 - 2 * train.y)
    assert_allclose(fit.margins[:, 0], expected, atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    family=st.sampled_from([*FAMILIES, UNTRACED]),
    shape=st.tuples(st.integers(2, 130), st.sampled_from([1, 4, 70])),
    log_gamma=st.floats(-2, 1.3),
    log_C=st.floats(-1, 3),
    epsilon=st.sampled_from([0, 0.01, 0.1, 0.5, 10]),
    is_weighted=st.booleans(),
)
def test_regression_is_optimal(waves, family, shape, log_gamma, log_C, epsilon, is_weighted):
    X, y, _ = waves(*shape)
    weights = some_weights(len(y)) if is_weighted else np.ones(len(y))
    kernel = Kernel(family, 10**log_gamma / typical(family.base, X), 3)
    C = 10**log_C / kernel.diagonal(X).mean()
    fit = solve_svr(TrainingSet.of_values(X, y, weights), kernel, C, epsilon, "fast", Limits())

    beta, gram = np.zeros(len(y)), kernel(X, X)
    beta[fit.support] = fit.coefficients[:, 0]
    errors = y - gram @ beta - fit.intercepts[0]
    slack = Limits.tol + 4 * 2.0**-24 * np.abs(gram).max() * np.linalg.norm(beta)
    assert fit.converged
    assert abs(beta.sum()) < 1e-9 * C
    assert (np.abs(beta) <= C * weights).all()
    assert (np.abs(errors)[np.abs(beta) < C * weights] < epsilon + slack).all()
    assert ((np.sign(beta) * errors)[beta != 0] > epsilon - slack).all()
    assert_allclose(fit.margins[:, 0], y - errors, atol=slack)
    assert_allclose(fit.machine.decisions(X)[:, 0], y - errors, atol=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("epsilon", [0, 0.2, 10])
def test_regression_matches_svr(waves, solver, epsilon):
    (X, y, unseen), weights = waves(), some_weights(150)
    fit = solve_svr(TrainingSet.of_values(X, y, weights), GAUSSIAN, 3.0, epsilon, solver, TIGHT)
    svr = SVR(gamma=0.2, C=3.0, epsilon=epsilon, tol=1e-6).fit(X, y, sample_weight=weights)
    assert_allclose(fit.machine.decisions(unseen)[:, 0], svr.predict(unseen), atol=1e-4)
    assert fit.machine.n_support.tolist() == [len(svr.support_), 0]


@pytest.mark.parametrize("family", [*FAMILIES, UNTRACED], ids=lambda family: family.name)
@pytest.mark.parametrize(("n_rows", "is_weighted"), [(3, False), (530, True)])
def test_ridge_matches_kernel_ridge(waves, family, n_rows, is_weighted):
    (X, y, unseen), kernel = waves(n_rows), Kernel(family, 0.3, 2)
    weights = some_weights(n_rows) if is_weighted else None
    fit = solve_ridge(TrainingSet.of_values(X, y, weights), kernel, 20.0, Limits())
    theirs = KernelRidge(alpha=1 / 20, kernel="precomputed").fit(kernel(X, X), y, weights)
    assert fit.converged
    assert_allclose(
        fit.machine.decisions(unseen)[:, 0], theirs.predict(kernel(unseen, X)), atol=1e-7
    )
    assert_allclose(fit.margins[:, 0], theirs.predict(kernel(X, X)), atol=1e-7)


def test_ridge_reports_what_it_cannot_solve(waves):
    train = TrainingSet.of_values(*waves()[:2])
    indefinite = Kernel(KernelFamily("mine", "euclidean", lambda r: -r, ()))
    assert not solve_ridge(train, indefinite, 10.0, Limits()).converged
    with pytest.raises(KernelOverflowError):
        solve_ridge(train, Kernel(KernelFamily("mine", "dot", np.sqrt, ())), 1.0, Limits())
    with pytest.raises(MemoryLimitError, match="Kernel ridge needs the whole kernel matrix"):
        solve_ridge(train, GAUSSIAN, 1.0, Limits(cache_bytes=100_000))
