"""The quantities between two rows on which a kernel's formula can build."""

import numpy as np
from numpy.typing import NDArray

BASES = ("dot", "sqeuclidean", "euclidean", "manhattan")
_SAMPLE_ROWS = 300


def pairwise(base: str, X: NDArray[np.float64], Z: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return ``base`` between each row of ``X`` and each row of ``Z``."""
    from scipy.spatial.distance import cdist

    if base == "dot":
        return X @ Z.T
    return cdist(X, Z, "cityblock" if base == "manhattan" else base)


def on_diagonal(base: str, X: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return ``base`` between each row and itself."""
    return np.einsum("ij,ij->i", X, X) if base == "dot" else np.zeros(len(X))


def sample_rows(X: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a few hundred rows of ``X``, the same ones each time."""
    return X[np.random.default_rng(0).permutation(len(X))[:_SAMPLE_ROWS]]


def typical(base: str, X: NDArray[np.float64]) -> float:
    """Return the median distance between distinct rows, or for ``dot`` the mean squared norm."""
    if base == "dot":
        return float(on_diagonal(base, X).mean()) or 1.0
    sample = sample_rows(X)
    distances = pairwise(base, sample, sample)
    return float(np.median(distances[distances > 0])) if distances.any() else 1.0
