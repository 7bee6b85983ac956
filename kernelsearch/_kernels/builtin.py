"""The built-in families. The first line of each formula's docstring is shown to users."""

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import Base
from kernelsearch._kernels.family import KernelFamily

Array = NDArray[np.float64]


def _linear(dot: Array) -> Array:
    """⟨x, z⟩"""
    return dot


def _polynomial(dot: Array, gamma: float, degree: int) -> Array:
    """(1 + γ⟨x, z⟩)^d"""
    return (1.0 + gamma * dot) ** degree


def _gaussian(squared_distance: Array, gamma: float) -> Array:
    """exp(−γr²)"""
    return np.exp(-gamma * squared_distance)


def _laplacian(distance: Array, gamma: float) -> Array:
    """exp(−γr)"""
    return np.exp(-gamma * distance)


def _cauchy(distance: Array, gamma: float) -> Array:
    """1 / (1 + γr)"""
    return 1.0 / (1.0 + gamma * distance)


def _cauchy_laplace(distance: Array, gamma: float) -> Array:
    """exp(−γr) / (1 + r)"""
    return np.exp(-gamma * distance) / (1.0 + distance)


def _rbpf(distance: Array, gamma: float, degree: int) -> Array:
    """((1 + exp(−γω)) / 2)^d"""
    return (0.5 * (1.0 + np.exp(-gamma * distance))) ** degree


def _identity(similarity: Array) -> Array:
    """k(x, z)"""
    return similarity


def _chi2(distance: Array, gamma: float) -> Array:
    """exp(−γχ²)"""
    return np.exp(-gamma * distance)


def identity_family(name: str, base: Base) -> KernelFamily:
    """Return the family whose only kernel is ``base`` itself."""
    return KernelFamily(name, base, _identity, ())


FAMILIES = (
    KernelFamily("linear", "dot", _linear, ()),
    # Degree 1 would only repeat the linear kernel.
    KernelFamily("polynomial", "dot", _polynomial, ("gamma", "degree"), min_degree=2),
    KernelFamily("gaussian", "sqeuclidean", _gaussian),
    KernelFamily("laplacian", "euclidean", _laplacian),
    KernelFamily("cauchy", "euclidean", _cauchy),
    KernelFamily("cauchy_laplace", "euclidean", _cauchy_laplace),
    KernelFamily("rbpf", "manhattan", _rbpf, ("gamma", "degree")),
)
# These suit only some data, so they are searched only when they are named.
SPECIAL_FAMILIES = (
    identity_family("tanimoto", "tanimoto"),
    KernelFamily("chi2", "chi2", _chi2),
    identity_family("precomputed", "precomputed"),
)
ALIASES = {"poly": "polynomial", "rbf": "gaussian"}
# The family that every other one has to beat.
BASELINE = FAMILIES[0]
