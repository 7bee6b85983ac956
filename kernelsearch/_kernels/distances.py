"""The quantities between two rows on which a kernel's formula can build.

With the base ``"precomputed"``, a row holds its values against every row of the table, and then
its own index in that table. A row that is only predicted may end with any number.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels import sparse

Array = NDArray[np.float64]
# A float64 array or a CSR array.
Rows: TypeAlias = Any
Base: TypeAlias = str | Callable[[Any, Any], Any]

# The solver computes these itself, if the rows are dense.
COMPILED_BASES = ("dot", "sqeuclidean", "euclidean", "manhattan")
BASES = (*COMPILED_BASES, "tanimoto", "chi2", "precomputed")
_SAMPLE_ROWS = 300
# A function gives a diagonal only as part of a square, of this side.
_DIAGONAL_BLOCK = 32


def is_distance(base: Base) -> bool:
    """Return whether ``base`` is known to be 0 between equal rows, and to grow as they part."""
    return base in ("sqeuclidean", "euclidean", "manhattan", "chi2")


def pairwise(base: Base, X: Rows, Z: Rows) -> Array:
    """Return ``base`` between each row of ``X`` and each row of ``Z``, as a dense matrix."""
    if callable(base):
        return _call(base, X, Z)
    if base == "precomputed":
        return _dense(X[:, _indices(Z)])
    if issparse(X) or issparse(Z):
        X, Z = sparse.as_csr(X), sparse.as_csr(Z)
    if base == "dot":
        return _dense(X @ Z.T)
    if base == "tanimoto":
        return _tanimoto(X, Z)
    if base == "chi2":
        return _chi2(X, Z)
    if issparse(X):
        term = _absolute_difference if base == "manhattan" else sparse.squared_difference
        sums = sparse.distances(term, X, Z)
        return np.sqrt(sums) if base == "euclidean" else sums

    from scipy.spatial.distance import cdist, pdist, squareform

    metric = "cityblock" if base == "manhattan" else base
    return squareform(pdist(X, metric)) if X is Z else cdist(X, Z, metric)


def on_diagonal(base: Base, X: Rows) -> Array:
    """Return ``base`` between each row and itself."""
    n_rows = X.shape[0]
    if callable(base):
        blocks = (X[start : start + _DIAGONAL_BLOCK] for start in range(0, n_rows, _DIAGONAL_BLOCK))
        return np.concatenate([_call(base, block, block).diagonal() for block in blocks])
    if base == "precomputed":
        return _dense(X[np.arange(n_rows), _indices(X)]).ravel()
    if base == "dot":
        return sparse.as_csr(X).power(2).sum(axis=1) if issparse(X) else np.einsum("ij,ij->i", X, X)
    return np.ones(n_rows) if base == "tanimoto" else np.zeros(n_rows)


def sample_rows(X: Rows) -> Rows:
    """Return a few hundred rows of ``X``, the same ones each time."""
    return X[np.random.default_rng(0).permutation(X.shape[0])[:_SAMPLE_ROWS]]


def typical(base: Base, X: Rows) -> float:
    """Return the median distance between distinct rows, or a similarity's mean on the diagonal."""
    if not callable(base) and not is_distance(base):
        return abs(float(on_diagonal(base, X).mean())) or 1.0
    sample = sample_rows(X)
    values = np.abs(pairwise(base, sample, sample))
    # A user's function is a distance if nothing but rounding errors lies on its diagonal.
    if values.diagonal().mean() > 1e-6 * values.mean():
        return float(values.diagonal().mean())
    np.fill_diagonal(values, 0)
    return float(np.median(values[values > 0])) if values.any() else 1.0


def _dense(values: Any) -> Array:
    return np.asarray(values.toarray() if issparse(values) else values, np.float64)


def _indices(X: Rows) -> NDArray[np.intp]:
    return _dense(X[:, -1:]).ravel().astype(np.intp)


def _call(function: Callable[[Any, Any], Any], X: Rows, Z: Rows) -> Array:
    values, shape = _dense(function(X, Z)), (X.shape[0], Z.shape[0])
    if values.shape != shape:
        raise KernelSearchError(
            f"The kernel function returned the shape {values.shape} for tables of {shape[0]} and "
            f"{shape[1]} rows. It must return a value for each pair of rows: the shape {shape}."
        )
    return values


def _tanimoto(X: Rows, Z: Rows) -> Array:
    dots = pairwise("dot", X, Z)
    union = on_diagonal("dot", X)[:, None] + on_diagonal("dot", Z) - dots
    return np.divide(dots, union, out=np.ones_like(dots), where=union != 0)


def _chi2(X: Rows, Z: Rows) -> Array:
    lowest = min((rows.data if issparse(rows) else rows).min(initial=0) for rows in (X, Z))
    if lowest < 0:
        raise KernelSearchError(
            f"The chi2 distance needs features that are not negative, but one is {lowest:g}. "
            "Give it counts or shares, without centring them, or choose another kernel."
        )
    if issparse(X):
        return sparse.distances(_chi2_term, X, Z)
    values = np.empty((len(X), len(Z)))
    for row, x in enumerate(X):
        values[row] = _chi2_term(x, Z).sum(axis=1)
    return values


def _chi2_term(x: Any, z: Any) -> Array:
    return np.square(x - z) / np.maximum(x + z, np.finfo(np.float64).tiny)


def _absolute_difference(x: Any, z: Any) -> Array:
    return np.abs(x - z)
