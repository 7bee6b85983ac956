"""Sparse rows, other bases and wide data, with and without room to keep their matrices."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import typical
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.machine import BLOCK
from kernelsearch._svm.problem import (
    Limits,
    MemoryLimitError,
    Queries,
    Room,
    TrainingSet,
    matrix_bytes,
)
from kernelsearch._svm.solvers import solve, solve_ridge, solve_svr

ALL = [*FAMILIES, *map(find_family, ["tanimoto", "chi2", rbf_kernel])]
COSTS = np.full(3, 2.0)
LEARNERS = {
    "svc": lambda train, kernel, limits: solve(train, kernel, COSTS, "fast", limits),
    "svr": lambda train, kernel, limits: solve_svr(train, kernel, 2.0, 0.1, "fast", limits),
    "ridge": lambda train, kernel, limits: solve_ridge(train, kernel, 2.0, limits),
}


def counts(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    rates = 0.1 + 0.3 * (np.arange(70) % 3 == y[:, None])
    return rng.poisson(rates) * rng.uniform(0.5, 1, rates.shape), y


def kernel_of(family, X):
    return Kernel(family, 1 / typical(family.base, X), 2)


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("family", ALL, ids=lambda family: family.name)
def test_every_base_matches_svc_on_dense_and_sparse_rows(family, layout):
    (X, y), (unseen, _) = counts(90), counts(40, seed=1)
    kernel = kernel_of(family, X)
    machine = solve(TrainingSet.sort(layout(X), y), kernel, COSTS, "fast", Limits(1e-6)).machine
    svc = SVC(kernel="precomputed", C=2.0, tol=1e-6, decision_function_shape="ovo")
    expected = svc.fit(kernel(X, X), y).decision_function(kernel(unseen, X))
    assert_allclose(machine.decisions(unseen), expected, atol=1e-4)
    assert_array_equal(machine.decisions(csr_array(unseen)), machine.decisions(unseen))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("family", ALL, ids=lambda family: family.name)
def test_keeping_a_matrix_changes_nothing(family, layout, learner):
    (X, y), unseen = counts(70), layout(counts(BLOCK + 5, seed=1)[0])
    make = TrainingSet.sort if learner == "svc" else TrainingSet.of_values
    results = []
    for limits in (Limits(), Limits(room=Room(10**8))):
        train = make(layout(X), y)
        fit = LEARNERS[learner](train, kernel_of(family, X), limits)
        results.append(np.vstack(list(fit.decision_blocks(Queries(train, unseen), limits))))
    assert train.matrices.has(family.base)
    assert family.name == "linear" or "machine" not in vars(fit)
    assert_array_equal(*results)
    assert_allclose(results[0], fit.machine.decisions(unseen), atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_kept_matrices_of_very_wide_rows_give_the_same_decisions(blobs, family):
    train, unseen = blobs(101, n_features=2000)
    kernel, limits = kernel_of(family, train.X), Limits(room=Room(10**8))
    fit = solve(train, kernel, COSTS, "fast", limits)
    (decisions,) = fit.decision_blocks(Queries(train, unseen), limits)
    fresh = TrainingSet.sort(train.X, train.y)
    on_demand = solve(fresh, kernel, COSTS, "fast", Limits(cache_bytes=10_000))
    assert_array_equal(decisions, on_demand.machine.decisions(unseen))


def test_precomputed_rows_carry_their_index():
    X, y = counts(120)
    gram, rows, others = rbf_kernel(X), np.arange(119, 30, -1), np.arange(30)
    indexed, kernel = np.c_[gram, np.arange(120)], Kernel(find_family("precomputed"))
    fit = solve(TrainingSet.sort(indexed[rows], y[rows]), kernel, COSTS, "fast", Limits(1e-6))
    svc = SVC(gamma="auto", C=2.0, tol=1e-6, decision_function_shape="ovo").fit(X[rows], y[rows])
    unseen = np.c_[gram[others], np.full(30, -7)]
    assert_allclose(fit.machine.decisions(unseen), svc.decision_function(X[others]), atol=1e-4)


def test_threads_compute_a_matrix_once():
    calls = []

    def counted(X, Z):
        calls.append((len(X), len(Z)))
        return X @ Z.T

    train, limits = TrainingSet.sort(*counts(90)), Limits(room=Room(10**6))
    queries, kernel = Queries(train, counts(20)[0]), Kernel(find_family(counted))

    def trial(C):
        fit = solve(train, kernel, C * COSTS, "fast", limits)
        return list(fit.decision_blocks(queries, limits))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(trial, range(1, 9)))
    assert calls == [(90, 90), (20, 90)]


def test_room_is_shared_by_euclidean_bases_and_comes_back():
    X, y = counts(90)
    train, n_bytes = TrainingSet.sort(csr_array(X), y), matrix_bytes(90, csr_array(X), FAMILIES[2])
    limits = Limits(cache_bytes=1000, room=Room(n_bytes))
    for name in ("gaussian", "laplacian"):
        assert solve(train, Kernel(find_family(name), 0.1), COSTS, "fast", limits).converged
    with pytest.raises(MemoryLimitError, match="'rbpf' on sparse rows needs the whole"):
        solve(train, Kernel(find_family("rbpf"), 0.1, 2), COSTS, "fast", limits)
    assert matrix_bytes(90, X, FAMILIES[2]) == 0
    assert not limits.room.take(1)
    del train
    assert limits.room.take(n_bytes)
