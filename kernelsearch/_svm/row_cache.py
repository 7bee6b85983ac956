"""Kernel rows of one class pair, computed on demand and kept within a memory budget."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.jit import helper, padded, view
from kernelsearch._svm.kernel_values import (
    BATCH,
    Formula,
    apply_formula,
    sum_features,
    sum_features_batch,
)
from kernelsearch._svm.lanes import LANES, load, store

# With this many features, reading the panels costs more than computing rows that go unused.
_WIDE = 48


class RowCache(NamedTuple):
    """Rows of equal width in one buffer. When it is full, the oldest row makes room."""

    values: NDArray[np.float32]
    slot_of: NDArray[np.intp]
    owner_of: NDArray[np.intp]
    state: NDArray[np.intp]


_WIDTH, _SLOTS, _NEXT = range(3)


class KernelRows(NamedTuple):
    """All that it takes to produce the rows of a class pair.

    ``members`` indexes the pair's rows in ``X``, and ``points`` and ``panels`` hold those rows
    in two layouts. ``sums`` is scratch space. A ``gram`` that is not empty replaces the formula.
    """

    formula: Formula
    X: NDArray[np.float32]
    gram: NDArray[np.float32]
    members: NDArray[np.intp]
    points: NDArray[np.float32]
    panels: NDArray[np.float32]
    sums: NDArray[np.float32]
    cache: RowCache


def new_cache(values: NDArray[np.float32], n_rows: int) -> RowCache:
    return RowCache(values, *np.empty((2, n_rows), np.intp), np.empty(3, np.intp))


@helper
def clear(cache: RowCache, n_rows: int) -> None:
    width = padded(n_rows)
    cache.state[_WIDTH] = width
    cache.state[_SLOTS] = min(width, len(cache.values) // width)
    cache.state[_NEXT] = 0
    for t in range(width):
        cache.slot_of[t] = cache.owner_of[t] = -1


@view
def stored(cache: RowCache, row: int) -> NDArray[np.float32]:
    start = cache.slot_of[row] * cache.state[_WIDTH]
    return cache.values[start : start + cache.state[_WIDTH]]


@helper
def claim(cache: RowCache, row: int, keep: int) -> None:
    """Make room for ``row``, without evicting the row ``keep``."""
    slot = cache.state[_NEXT]
    if cache.owner_of[slot] == keep:
        slot = (slot + 1) % cache.state[_SLOTS]
    cache.state[_NEXT] = (slot + 1) % cache.state[_SLOTS]
    if cache.owner_of[slot] >= 0:
        cache.slot_of[cache.owner_of[slot]] = -1
    cache.owner_of[slot] = row
    cache.slot_of[row] = slot


@helper
def load_pair(rows: KernelRows, n_members: int) -> None:
    """Prepare for the rows that ``rows.members`` now starts with."""
    clear(rows.cache, n_members)
    for t in range(padded(n_members)):
        # Padding repeats a real row, so that its kernel values are finite.
        rows.members[t] = rows.members[min(t, n_members - 1)]
        for f in range(rows.X.shape[1]):
            rows.points[t, f] = rows.panels[t // LANES, f, t % LANES] = rows.X[rows.members[t], f]


@helper
def load_row(rows: KernelRows, row: int, keep: int) -> None:
    """Cache the kernel, less its offset, between ``row`` and each row of the pair."""
    cache, formula = rows.cache, rows.formula
    if len(rows.gram):
        claim(cache, row, keep)
        out = stored(cache, row)
        for t in range(len(out)):
            out[t] = rows.gram[rows.members[row], rows.members[t]]
    elif rows.X.shape[1] < _WIDE or cache.state[_SLOTS] < cache.state[_WIDTH]:
        claim(cache, row, keep)
        out = stored(cache, row)
        for start in range(0, len(out), LANES):
            total = sum_features(formula.base, rows.points[row], rows.panels[start // LANES])
            store(out, start, apply_formula(formula, total) - formula.offset)
    else:
        _load_batch(rows, row - row % BATCH)


@helper
def _load_batch(rows: KernelRows, first: int) -> None:
    cache, formula = rows.cache, rows.formula
    for k in range(BATCH):
        claim(cache, first + k, first)
    for start in range(0, cache.state[_WIDTH], LANES):
        panel = rows.panels[start // LANES]
        sum_features_batch(formula.base, rows.points[first:], panel, rows.sums)
        for k in range(BATCH):
            values = apply_formula(formula, load(rows.sums, k * LANES))
            store(stored(cache, first + k), start, values - formula.offset)
