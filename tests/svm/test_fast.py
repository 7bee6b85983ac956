"""The fast solver's own paths: its caches, users' formulas and cancellation."""

import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.problem import Cancelled, KernelOverflowError, Limits
from kernelsearch._svm.solvers import SOLVERS, solve

GAUSSIAN = Kernel(find_family("gaussian"), 0.2)


def own_kernel(formula, base="euclidean"):
    return Kernel(KernelFamily("mine", base, formula, ()))


def assert_same_solution(first, second):
    assert_array_equal(first.machine.coefficients, second.machine.coefficients)
    assert_array_equal(first.machine.intercepts, second.machine.intercepts)


@pytest.mark.parametrize("cache_bytes", [0, 20_000, 150_000, 600_000])
@pytest.mark.parametrize("C", [1.0, 1000.0])
def test_eviction_does_not_change_the_solution(blobs, fit, cache_bytes, C):
    train, _ = blobs(400)
    assert_same_solution(fit(train, GAUSSIAN, C, cache_bytes=cache_bytes), fit(train, GAUSSIAN, C))


@pytest.mark.parametrize("name", ["polynomial", "gaussian", "cauchy", "rbpf"])
def test_wide_data_gives_one_solution_with_or_without_the_whole_matrix(blobs, fit, name):
    train, X = blobs(301, n_features=400)
    kernel = Kernel(find_family(name), 0.0025, 3)
    whole, reference = (fit(train, kernel, 5.0, solver) for solver in SOLVERS)
    assert_same_solution(whole, fit(train, kernel, 5.0, cache_bytes=100_000))
    assert_allclose(whole.machine.decisions(X), reference.machine.decisions(X), atol=0.005)


def test_wide_data_in_tight_clusters_keeps_its_digits(blobs, fit):
    train, X = blobs(n_features=100)
    for rows in (train.X, X):
        rows[::2] += 1000
    kernel = Kernel(find_family("laplacian"), 0.1)
    ours, reference = (fit(train, kernel, 5.0, solver).machine for solver in SOLVERS)
    assert_allclose(ours.decisions(X), reference.decisions(X), atol=0.005)


def test_memory_keeps_to_the_limit(blobs, fit):
    train, _ = blobs(4000, 2)
    fit(blobs()[0], GAUSSIAN)  # Loading the compiled code is not part of a fit.
    tracemalloc.start()
    try:
        fit(train, GAUSSIAN, cache_bytes=4_000_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # The whole matrix would take 64 MB; the working arrays take 300 bytes a row at most.
    assert peak < 4_000_000 + 300 * 4000


def test_reused_scratch_memory_leaves_no_trace(blobs, fit):
    train, limits = blobs()[0], Limits()
    solve(blobs(500, 2)[0], GAUSSIAN, np.ones(2), "fast", limits)
    limits.scratch.memory.view(np.float32)[:] = np.nan
    assert_same_solution(solve(train, GAUSSIAN, np.ones(3), "fast", limits), fit(train, GAUSSIAN))


@pytest.mark.parametrize(
    ("formula", "is_compiled"),
    [
        (lambda r: (1 + r * r) ** -0.5, True),
        (lambda r: -np.log(1 + np.sqrt(r)), True),
        (lambda r: 1 - np.tanh(abs(-r) / 4), True),
        (lambda r: np.maximum(0, 1 - r / 6) ** 3, True),
        (lambda r: (1 - np.minimum(r, 6) / 6) ** 3, True),
        (lambda r: (1 + r + r * r / 3) * np.exp(-r), True),
        (lambda r: np.exp2(-r), False),
        (lambda r: np.where(r < 6, (1 - r / 6) ** 3, 0), False),
    ],
)
def test_users_formula_matches_the_reference(blobs, fit, formula, is_compiled):
    (train, X), kernel = blobs(), own_kernel(formula)
    assert (kernel.program is not None) == is_compiled
    ours, reference = (fit(train, kernel, 3.0, solver).machine for solver in SOLVERS)
    expected = kernel(X, reference.support_vectors) @ reference.pair_weights()
    assert_allclose(ours.decisions(X), expected + reference.intercepts, atol=0.005)


def test_uncompiled_formula_is_refused_beyond_the_memory_limit(blobs, fit):
    with pytest.raises(KernelSearchError, match=r"'mine' cannot be compiled.*Allow more memory"):
        fit(blobs()[0], own_kernel(lambda r: np.exp2(-r)), cache_bytes=100_000)


@pytest.mark.parametrize(
    "formula",
    [
        lambda r: np.sqrt(1 - r),
        lambda r: np.exp(np.sqrt(1 - r)),
        lambda r: np.maximum(np.log(1 - r), 0),
        lambda r: np.exp(1000 * r),
        lambda r: np.arccos(r),
    ],
)
def test_values_that_are_not_finite_off_the_diagonal_are_reported(blobs, fit, formula):
    with pytest.raises(KernelOverflowError):
        fit(blobs()[0], own_kernel(formula))


def test_another_thread_cancels_a_fit(blobs):
    # No fit reaches a tolerance of zero, so only the flag can end this one in time.
    train, limits = blobs(1000, 2)[0], Limits(tol=0.0, max_iter=10**8)
    solve(train, GAUSSIAN, np.ones(2), "fast", Limits())
    threading.Timer(0.1, limits.cancelled.fill, [True]).start()
    with pytest.raises(Cancelled):
        solve(train, GAUSSIAN, np.full(2, 1e6), "fast", limits)
