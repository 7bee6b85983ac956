"""What ``KernelSVC`` and ``KernelSVR`` share, against ``SVC`` and ``SVR``."""

import doctest
import pickle
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_matrix, csc_array, csr_array
from sklearn.metrics.pairwise import chi2_kernel, laplacian_kernel, rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernelsearch import KernelSVC, KernelSVR
from tests.support import blobs

X, y = blobs(120)
UNSEEN = blobs(30, seed=1)[0]
WEIGHTS = np.resize([1.0, 0.0, 2.5, 0.3, 1.0], len(y))
TIGHT = {"tol": 1e-6, "C": 3.0}

both = pytest.mark.parametrize(("Ours", "Theirs"), [(KernelSVC, SVC), (KernelSVR, SVR)])
either = pytest.mark.parametrize("Ours", [KernelSVC, KernelSVR])


def outputs(estimator, rows):
    return getattr(estimator, "decision_function", estimator.predict)(rows)


@parametrize_with_checks(
    [
        KernelSVC(),
        KernelSVC(kernel="rbpf", solver="sklearn"),
        KernelSVC(kernel="precomputed"),
        KernelSVR(),
        KernelSVR(kernel="laplacian", solver="sklearn"),
        KernelSVR(kernel="precomputed"),
    ],
    expected_failed_checks=lambda estimator: {
        f"check_sample_weight_equivalence_on_{layout}_data": "SVC and SVR fail it too: it asks "
        "for seven digits, and gamma='scale' counts a repeated row but not a weight"
        for layout in ("dense", "sparse")
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", ["_estimators.svc", "_estimators.svr", "_kernels.family"])
def test_the_docstrings_examples_run(module):
    results = doctest.testmod(import_module(f"kernelsearch.{module}"))
    assert results.attempted
    assert not results.failed


@either
@pytest.mark.parametrize("layout", [np.asarray, csr_array])
def test_a_weight_is_as_good_as_a_repeated_row(Ours, layout):
    repeats = np.resize([1, 0, 3, 2], len(y))
    weighted = Ours(gamma=0.3, **TIGHT).fit(layout(X), y, repeats)
    repeated = Ours(gamma=0.3, **TIGHT).fit(layout(X.repeat(repeats, 0)), y.repeat(repeats))
    assert_allclose(outputs(weighted, UNSEEN), outputs(repeated, UNSEEN), atol=1e-4)


@both
@pytest.mark.parametrize("layout", [np.asarray, csr_array, csc_array, coo_matrix])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_rows_and_weights_give_what_scikit_learn_does(Ours, Theirs, layout, weights, gamma):
    rows, unseen = X.clip(0), UNSEEN.clip(0)
    ours = Ours(gamma=gamma, **TIGHT).fit(layout(rows), y, weights)
    expected = outputs(Theirs(gamma=gamma, **TIGHT).fit(rows, y, weights), unseen)
    assert_allclose(outputs(ours, layout(unseen)), expected, atol=1e-4)
    assert_allclose(outputs(ours, unseen), expected, atol=1e-4)
    assert weights is None or weights[ours.support_].all()


@both
@pytest.mark.parametrize("solver", ["fast", "sklearn"])
def test_precomputed_and_callable_kernels_give_what_scikit_learn_does(Ours, Theirs, solver):
    expected = outputs(Theirs(gamma="auto", **TIGHT).fit(X, y, WEIGHTS), UNSEEN)
    given = Ours(kernel="precomputed", solver=solver, **TIGHT).fit(rbf_kernel(X), y, WEIGHTS)
    called = Ours(kernel=rbf_kernel, solver=solver, **TIGHT).fit(X, y, WEIGHTS)
    assert_allclose(outputs(given, rbf_kernel(UNSEEN, X)), expected, atol=1e-4)
    assert_allclose(outputs(pickle.loads(pickle.dumps(called)), UNSEEN), expected, atol=1e-4)
    assert given.n_features_in_ == len(X)


@both
def test_cross_validation_cuts_a_precomputed_matrix_both_ways(Ours, Theirs):
    gram = laplacian_kernel(X)
    ours, theirs = (cross_val_score(each(kernel="precomputed"), gram, y) for each in (Ours, Theirs))
    assert_allclose(ours, theirs, atol=1e-3)


@both
def test_chi2_is_scikit_learns(Ours, Theirs):
    ours = Ours(kernel="chi2", gamma=1, **TIGHT).fit(abs(X), y)
    theirs = Theirs(kernel=chi2_kernel, **TIGHT).fit(abs(X), y)
    assert_allclose(outputs(ours, abs(UNSEEN)), outputs(theirs, abs(UNSEEN)), atol=1e-4)


@both
def test_a_callable_may_compare_texts(Ours, Theirs):
    def shared_letters(texts, others):
        return np.array([[len(set(a) & set(b)) for b in others] for a in texts], float)

    texts, labels, unseen = ["aab", "abc", "ad", "xyz", "xy", "dz"], [0, 0, 0, 1, 1, 1], ["ba", "y"]
    ours, theirs = (
        each(kernel=shared_letters, **TIGHT).fit(texts, labels) for each in (Ours, Theirs)
    )
    assert_allclose(outputs(ours, unseen), outputs(theirs, unseen), atol=1e-4)


@both
@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("labels", [y, y % 2], ids=["three", "two"])
def test_a_linear_machine_has_coefficients(Ours, Theirs, layout, labels):
    ours = Ours(kernel="linear", **TIGHT).fit(layout(X), labels)
    assert_allclose(ours.coef_, Theirs(kernel="linear", **TIGHT).fit(X, labels).coef_, atol=1e-3)
    assert not hasattr(Ours().fit(X, labels), "coef_")
    assert not hasattr(Ours(kernel="linear"), "coef_")


@either
def test_numpy_scalars_are_numbers(Ours):
    plain = {"C": 3, "gamma": 0.5, "degree": 2, "tol": 2**-10, "max_iter": 9999, "cache_size": 99}
    scalars = {k: np.int16(v) if isinstance(v, int) else np.float32(v) for k, v in plain.items()}
    first, second = (Ours(kernel="poly", **options).fit(X, y) for options in (plain, scalars))
    assert_array_equal(first.dual_coef_, second.dual_coef_)


@either
@pytest.mark.parametrize(
    ("parameters", "rows", "weights", "message"),
    [
        ({}, X, -WEIGHTS, "must not be negative, but one is -2.5"),
        ({}, X, 0 * WEIGHTS, "Every sample_weight is zero"),
        ({}, X, WEIGHTS[1:], "one for each of the 120 rows"),
        ({"kernel": "precomputed"}, X, None, r"must be square, but X has shape \(120, 4\)"),
        ({"kernel": lambda A, B: A @ A.T @ A}, X, None, "a value for each pair of rows"),
        ({"kernel": lambda A, B: np.nan * A @ B.T}, X, None, "not finite"),
        ({"kernel": "chi2"}, X, None, "features that are not negative"),
        ({"cache_size": 0.01}, csr_array(X), None, "whole kernel matrix.*Raise cache_size"),
    ],
)
def test_bad_input_is_explained(Ours, parameters, rows, weights, message):
    with pytest.raises(ValueError, match=message):
        Ours(**parameters).fit(rows, y, weights)
