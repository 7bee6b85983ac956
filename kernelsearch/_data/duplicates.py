"""Rows that repeat more often than chance explains."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset, dense_blocks
from kernelsearch._data.table import is_sparse
from kernelsearch._data.target import Classes

# Fewer repeats than this share of the rows move no score by much.
_SHARE = 0.01
# Columns go together, so rows repeat more often than they would with the columns shuffled.
_TIMES_CHANCE = 5


def count_repeats(data: Dataset) -> tuple[int, int]:
    """Count the rows that copy an earlier one, and those that copy it under another label.

    Each count is 0 unless it is worth a warning: a few discrete columns repeat by chance.
    """
    rng = np.random.default_rng(0)
    # A row's hash is the sum of its cells' hashes, each times its column's odd factor.
    factors = rng.integers(2**63, size=data.X.shape[1], dtype=np.uint64) * 2 + 1
    counts = _repeats(_row_hashes(data.X, factors), data)
    least = _SHARE * len(data)
    if max(counts) <= least:
        return 0, 0
    if data.X.shape[1] == 1 and sum(counts) < len(data) / 2:
        return counts  # Shuffling one column changes nothing, but it has too many values to repeat.
    by_chance = _repeats(_shuffled_row_hashes(data, factors, rng), data)
    copies, conflicts = (
        count if count > _TIMES_CHANCE * chance + least else 0
        for count, chance in zip(counts, by_chance, strict=True)
    )
    return copies, conflicts


def _repeats(hashes: NDArray[np.uint64], data: Dataset) -> tuple[int, int]:
    with_target = len(pd.unique(hashes + _hash(data.target.values + 0.5)))
    # The same settings may well give different measurements.
    conflicts = with_target - len(pd.unique(hashes)) if isinstance(data.target, Classes) else 0
    return len(hashes) - with_target, conflicts


def _row_hashes(X: Any, factors: NDArray[np.uint64]) -> NDArray[np.uint64]:
    if is_sparse(X):
        sums = np.zeros(X.nnz + 1, np.uint64)
        np.cumsum(_hash(X.data) * factors[X.indices], out=sums[1:])
        return np.diff(sums[X.indptr])
    return np.concatenate([_hash(block) @ factors for block in dense_blocks(X)])


def _shuffled_row_hashes(
    data: Dataset, factors: NDArray[np.uint64], rng: np.random.Generator
) -> NDArray[np.uint64]:
    """Return the hashes of rows whose cells are drawn at random, each from its own column."""
    X, hashes = data.X, np.zeros(len(data), np.uint64)
    if is_sparse(X):
        np.add.at(hashes, rng.integers(len(data), size=X.nnz), _hash(X.data) * factors[X.indices])
        return hashes
    strata = np.zeros(len(data)) if data.target.strata is None else data.target.strata
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    for values, factor in zip(X.T, factors, strict=True):
        cells = _hash(np.nan_to_num(values, nan=np.inf) + 0.0) * factor
        for rows in members:
            hashes[rows] += rng.permutation(cells[rows])
    return hashes


def _hash(values: NDArray[np.float64]) -> NDArray[np.uint64]:
    return pd.util.hash_array(values.ravel()).reshape(values.shape)
