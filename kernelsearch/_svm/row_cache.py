"""Kernel rows of one class pair, computed on demand and kept within a memory budget."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.formula import Formula, apply
from kernelsearch._svm.jit import helper, inlined, padded
from kernelsearch._svm.kernel_values import fill_row, take_roots
from kernelsearch._svm.lanes import SINGLE_LANES, lane_count, smaller
from kernelsearch._svm.views import copy


class RowCache(NamedTuple):
    """Rows of equal width in one buffer. When it is full, the oldest row makes room."""

    values: NDArray[Any]
    slot_of: NDArray[np.intp]
    owner_of: NDArray[np.intp]
    state: NDArray[np.intp]


_WIDTH, _SLOTS, _NEXT = range(3)


class OwnClass(NamedTuple):
    """Kernel values between a row and its own class, which each of the class's pairs needs.

    They start at ``values[start_of[row]]``, or are not kept if that is -1. The first ``used[0]``
    values are taken, and once all are, no more rows are kept.
    """

    values: NDArray[Any]
    start_of: NDArray[np.intp]
    used: NDArray[np.intp]


class KernelRows(NamedTuple):
    """All that it takes to produce the rows of a class pair.

    ``members`` indexes the pair's rows in the training set, and ``sizes`` holds the number of rows
    in the first class and in the whole pair. Kernel values have ``offset`` taken off, and
    ``ridge`` added on the diagonal. The formula's input comes from ``matrix``, the stored base
    between all training rows. If that is empty it comes from the points ``X``, of which ``panels``
    holds the pair's.
    """

    formula: Formula
    offset: float
    ridge: NDArray[np.float64]
    X: NDArray[Any]
    matrix: NDArray[Any]
    members: NDArray[np.uint32]
    panels: NDArray[Any]
    cache: RowCache
    own: OwnClass
    sizes: NDArray[np.intp]


def new_cache(values: NDArray[Any], n_rows: int) -> RowCache:
    slot_of, owner_of = np.empty(n_rows, np.intp), np.empty(n_rows, np.intp)
    return RowCache(values, slot_of, owner_of, np.empty(3, np.intp))


@helper
def clear(cache: RowCache, n_rows: int) -> None:
    width = padded(n_rows)
    cache.state[_WIDTH] = width
    cache.state[_SLOTS] = smaller(width, len(cache.values) // width)
    cache.state[_NEXT] = 0
    for t in range(width):
        cache.slot_of[t] = cache.owner_of[t] = -1


@helper
def stored(cache: RowCache, row: int) -> NDArray[Any]:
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
def load_pair(rows: KernelRows, n_first: int, n_members: int, n_loaded: int) -> None:
    """Prepare for ``rows.members``, whose first ``n_loaded`` are those of the pair before."""
    clear(rows.cache, n_members)
    rows.sizes[0], rows.sizes[1] = n_first, n_members
    n_lanes = lane_count(rows.panels)
    for t in range(n_loaded, padded(n_members)):
        # Padding repeats a real row, so that its kernel values are finite.
        rows.members[t] = rows.members[smaller(t, n_members - 1)]
        panel, point = rows.panels[t // n_lanes], rows.X[rows.members[t]]
        for f in range(len(panel)):
            panel[f][t % n_lanes] = point[f]


@helper
def load_row(rows: KernelRows, row: int, keep: int) -> None:
    """Cache the kernel between ``row`` and each row of the pair, without evicting ``keep``."""
    claim(rows.cache, row, keep)
    out, own, member = stored(rows.cache, row), rows.own, rows.members[row]
    n_first, n_members = rows.sizes[0], rows.sizes[1]
    own_part = out[:n_first] if row < n_first else out[n_first:n_members]
    start, end, kept_at = 0, len(out), own.start_of[member]
    if kept_at >= 0:  # Only the panels that hold some of the other class are left to compute.
        copy(own.values[kept_at:], own_part)
        if row < n_first:
            start = n_first - n_first % SINGLE_LANES
        else:
            end = padded(n_first)

    part, base = out[start:end], rows.formula.base
    if len(rows.matrix):
        _copy_from_matrix(rows, member, out)
    else:
        fill_row(base, rows.X[member], rows.panels[start // lane_count(out) :], part)
    take_roots(base, part)
    apply(rows.formula, rows.offset, part)
    # The part may end before the padding, where a NaN left in the memory would win every search.
    for t in range(n_members, len(out)):
        out[t] = 0

    used = own.used[0]
    if kept_at < 0 and used + len(own_part) <= len(own.values):
        copy(own_part, own.values[used : used + len(own_part)])
        own.start_of[member], own.used[0] = used, used + len(own_part)
    out[row] += rows.ridge[member]


@inlined
def _copy_from_matrix(rows: KernelRows, member: int, out: NDArray[Any]) -> None:
    whole, n_first, n_members = rows.matrix[member], rows.sizes[0], rows.sizes[1]
    copy(whole[rows.members[0] :], out[:n_first])
    if n_first < n_members:
        copy(whole[rows.members[n_first] :], out[n_first:n_members])
    for t in range(n_members, len(out)):
        out[t] = out[0]
