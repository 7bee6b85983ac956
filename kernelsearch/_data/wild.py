"""Values that lie absurdly far from the rest of their column, as codes for "missing" do."""

import re

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.table import is_sparse

# How many times as far from the median as all the rest a value must lie. Even in a heavy tail,
# each value is within a small multiple of the one before it.
_LEAP = 200
_LEAP_OF_A_CODE = 5
_CODE = re.compile(r"-?99+(\.9+|\.25|8|7)?|-?3276[78]|65535")
_FEWEST_VALUES = 20
_VALUES_SCREENED_AT_ONCE = 4_000_000


def wild_rows(dataset: Dataset) -> NDArray[np.intp]:
    """Return the indices of the rows that hold a wild value. Raw rows are taken to hold none."""
    return np.array([], np.intp) if dataset.is_raw else np.unique(wild_cells(dataset)[0])


def wild_cells(dataset: Dataset) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row and the column of each wild value."""
    X = dataset.X
    if is_sparse(X):  # A column has too few values to judge by, so all are judged together.
        stored = np.flatnonzero(is_wild(X.data))
        return np.searchsorted(X.indptr, stored, side="right") - 1, X.indices[stored]
    is_suspect = np.array([column.categories is None for column in dataset.schema.columns])
    if X.size <= _VALUES_SCREENED_AT_ONCE:
        is_suspect &= ~_is_plainly_tame(X)
    suspects = np.flatnonzero(is_suspect)
    rows = [np.flatnonzero(is_wild(X[:, j])) for j in suspects]
    return np.concatenate([suspects[:0], *rows]), np.repeat(suspects, list(map(len, rows)))


def _is_plainly_tame(X: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Clear most columns of a wide table at once: those with no gap, no code and no leap."""
    half = len(X) // 2
    medians = np.sort(X.T, axis=1)[:, half]
    outer = np.sort(np.abs(X.T - medians[:, None]), axis=1)[:, half:]
    # A gap sorts last, and fails every comparison.
    has_no_leap = (outer[:, 1:] <= _LEAP_OF_A_CODE * outer[:, :-1]).all(axis=1)
    return has_no_leap & ~np.array([_is_code(median) for median in medians], bool)


def is_wild(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Tell which values lie beyond a leap in their distance from the median. NaN is a gap."""
    known = values[~np.isnan(values)]
    if len(known) >= _FEWEST_VALUES and _is_code(_middle(known)):
        known = np.unique(known)  # Or a code that fills most of a column would be its centre.
    if len(known) < _FEWEST_VALUES:
        return np.zeros(len(values), bool)
    median = _middle(known)
    outer = np.sort(np.abs(known - median))[len(known) // 2 :]
    inner, beyond = outer[:-1], outer[1:]
    for leap in np.flatnonzero((beyond > _LEAP_OF_A_CODE * inner) & (inner > 0)):
        wild = np.abs(values - median) > inner[leap]
        distinct = np.unique(values[wild])
        # Many values out there are a second kind of row, unless they are one among measurements.
        is_lone = len(distinct) == 1 and len(np.unique(known)) > _FEWEST_VALUES
        is_rare = is_lone or wild.sum() <= len(known) / 20
        if all(map(_is_code, distinct)) or (is_rare and beyond[leap] > _LEAP * inner[leap]):
            return wild
    return np.zeros(len(values), bool)


def _middle(values: NDArray[np.float64]) -> float:
    return np.partition(values, len(values) // 2)[len(values) // 2]


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.15g}"))
