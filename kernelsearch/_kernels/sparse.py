"""Dot products and distances between sparse rows, which are never made dense.

A distance is the two rows' own sums, corrected in the columns that they share. That subtraction
loses the digits of a short distance, so those are computed again from the rows themselves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[np.float64]
# What one column adds to a distance, given the two rows' values in it.
Term = Callable[[Any, Any], Array]

# Below this share of the rows' own sums, fewer than ten digits of a distance are left.
_SHORT = 1e-6
_VALUES_AT_A_TIME = 2**20


def as_csr(X: Any) -> csr_array:
    """Return ``X`` with sorted, distinct columns in each row, so that sums have one order."""
    X = csr_array(X, dtype=np.float64)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def squared_difference(x: Any, z: Any) -> Array:
    return np.square(x - z)


def distances(term: Term, X: csr_array, Z: csr_array) -> Array:
    """Return the sum of ``term`` over the columns, between each row of ``X`` and of ``Z``."""
    own = _own_sums(term, X)[:, None] + _own_sums(term, Z)
    shared = -2 * (X @ Z.T).toarray() if term is squared_difference else _corrections(term, X, Z)
    result = own + shared
    rows, columns = np.nonzero(~(result >= _SHORT * own))
    longest = max(np.diff(X.indptr).max(initial=1), np.diff(Z.indptr).max(initial=1))
    step = max(_VALUES_AT_A_TIME // longest, 1)
    for start in range(0, len(rows), step):
        i, j = rows[start : start + step], columns[start : start + step]
        result[i, j] = _paired(term, X[i], Z[j])
    return result


def _own_sums(term: Term, X: csr_array) -> Array:
    """Return each row's distance from the origin."""
    return _row_sums(X, term(X.data, 0.0))


def _corrections(term: Term, X: csr_array, Z: csr_array) -> Array:
    """Return what the columns that two rows share add to their own sums."""
    corrections, by_column = np.empty((X.shape[0], Z.shape[0])), Z.tocsc()
    for row in range(X.shape[0]):
        filled = slice(X.indptr[row], X.indptr[row + 1])
        shared = by_column[:, X.indices[filled]]
        x, z = X.data[filled].repeat(np.diff(shared.indptr)), shared.data
        changes = term(x, z) - term(x, 0.0) - term(z, 0.0)
        corrections[row] = np.bincount(shared.indices, changes, minlength=Z.shape[0])
    return corrections


def _paired(term: Term, X: csr_array, Z: csr_array) -> Array:
    """Return the distance between each row of ``X`` and the same row of ``Z``."""
    # As one complex number, the two values of a column line up wherever either is filled.
    both = X + 1j * Z
    return _row_sums(both, term(both.data.real, both.data.imag))


def _row_sums(X: csr_array, values: Array) -> Array:
    return csr_array((values, X.indices, X.indptr), X.shape).sum(axis=1)
