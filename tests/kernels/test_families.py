"""One contract for every built-in family."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import typical
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family

GAMMA, DEGREE = 0.3, 3
X = np.random.default_rng(0).normal(size=(40, 4))


def dot(x, z):
    return sum(a * b for a, b in zip(x, z, strict=True))


def manhattan(x, z):
    return sum(abs(a - b) for a, b in zip(x, z, strict=True))


WRITTEN_OUT = {
    "linear": dot,
    "polynomial": lambda x, z: (1 + GAMMA * dot(x, z)) ** DEGREE,
    "gaussian": lambda x, z: math.exp(-GAMMA * math.dist(x, z) ** 2),
    "laplacian": lambda x, z: math.exp(-GAMMA * math.dist(x, z)),
    "cauchy": lambda x, z: 1 / (1 + GAMMA * math.dist(x, z)),
    "cauchy_laplace": lambda x, z: math.exp(-GAMMA * math.dist(x, z)) / (1 + math.dist(x, z)),
    "rbpf": lambda x, z: ((1 + math.exp(-GAMMA * manhattan(x, z))) / 2) ** DEGREE,
}


@pytest.fixture(params=FAMILIES, ids=lambda family: family.name)
def kernel(request):
    return Kernel(request.param, GAMMA, DEGREE)


def test_values_follow_the_published_formula(kernel):
    formula = WRITTEN_OUT[kernel.family.name]
    assert_allclose(kernel(X[:7], X), [[formula(x, z) for z in X] for x in X[:7]], atol=1e-12)
    assert_allclose(kernel.diagonal(X), [formula(x, x) for x in X])


@pytest.mark.parametrize("gamma", [1e-3, 0.3, 30.0])
def test_matrix_is_symmetric_and_positive_semidefinite(kernel, gamma):
    kernel = Kernel(kernel.family, gamma, DEGREE)
    gram = kernel(X, X)
    assert_allclose(gram, gram.T)
    assert np.linalg.eigvalsh(gram)[0] > -1e-10 * gram.max()
    assert kernel.is_positive_semidefinite(X)


def test_program_computes_the_formula(kernel):
    values = np.linspace(0, 9, 50)
    assert_allclose(kernel.program(values), kernel.profile(values), rtol=1e-14)


def test_survives_the_trip_to_a_worker(kernel):
    assert_allclose(pickle.loads(pickle.dumps(kernel))(X, X), kernel(X, X))


@pytest.mark.parametrize(
    ("name", "far"),
    [("gaussian", 0), ("laplacian", 0), ("cauchy", 0), ("cauchy_laplace", 0), ("rbpf", 1 / 8)],
)
def test_distance_kernels_fall_from_one_to_their_limit(name, far):
    values = Kernel(find_family(name), GAMMA, DEGREE).profile(np.array([0, 0.1, 1, 10, 1e300]))
    assert values[0] == 1
    assert (np.diff(values) < 0).all()
    assert values[-1] == pytest.approx(far)


@pytest.mark.parametrize("name", ["polynomial", "gaussian", "laplacian", "cauchy", "rbpf"])
def test_kernel_is_constant_as_gamma_vanishes(name):
    assert_allclose(Kernel(find_family(name), 1e-12, DEGREE)(X, X), 1)


def test_indefinite_kernel_is_recognised():
    sigmoid = KernelFamily("sigmoid", "dot", lambda dot, gamma: np.tanh(gamma * dot - 1))
    assert not Kernel(sigmoid, 1.0).is_positive_semidefinite(X)


@pytest.mark.parametrize(
    ("base", "parameters", "message"),
    [
        ("euclidian", ("gamma",), "Did you mean 'euclidean'"),
        ("dot", ("gama",), "Did you mean 'gamma'"),
        ("dot", "gamma", "must be a tuple"),
    ],
)
def test_mistaken_declaration_is_explained(base, parameters, message):
    with pytest.raises(KernelSearchError, match=message):
        KernelFamily("mine", base, np.exp, parameters)


@pytest.mark.parametrize(
    ("base", "expected"), [("euclidean", 5), ("sqeuclidean", 25), ("manhattan", 7), ("dot", 6.25)]
)
def test_typical_value_ignores_duplicate_rows(base, expected):
    assert typical(base, np.array([[0.0, 0], [0, 0], [0, 0], [3, 4]])) == expected
    assert typical(base, np.zeros((3, 2))) == 1
