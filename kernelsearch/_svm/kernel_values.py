"""Compiled kernel values between points and panels.

A panel holds as many rows as there are lanes, feature by feature, so that one load brings the
same feature of them all. Features are summed in order, so a value does not depend on its place.
Points and panels end with one more entry, the squared norm.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import COMPILED_BASES
from kernelsearch._svm.formula import CHUNK, Formula, run
from kernelsearch._svm.jit import aligned_empty, compiled, expanded, helper, inlined
from kernelsearch._svm.lanes import (
    DOUBLE_LANES,
    SINGLE_LANES,
    absolute,
    any_negative,
    lane_count,
    load,
    sqrt,
    store,
    where_negative,
    zeros,
)

_DOT, _EUCLIDEAN, _MANHATTAN = map(COMPILED_BASES.index, ("dot", "euclidean", "manhattan"))
# From this many features on, distances in single precision come from dot products, and half of
# the whole kernel matrix costs less than rows on demand.
WIDE = 64


def with_norms(X: NDArray[np.float64], dtype: type) -> NDArray[Any]:
    X = np.ascontiguousarray(X, np.float64)
    points: NDArray[Any] = np.empty((len(X), X.shape[1] + 1), dtype)
    with np.errstate(over="ignore"):  # The solver reports overflow.
        points[:, :-1], points[:, -1] = X, np.einsum("ij,ij->i", X, X)
    return points


def as_panels(X: NDArray[Any], n_lanes: int) -> NDArray[Any]:
    """Return ``X`` in the shape (panels, features, lanes), padded with copies of its last row."""
    n_panels = -(-len(X) // n_lanes)
    rows = X.take(np.arange(n_panels * n_lanes), axis=0, mode="clip")
    panels = aligned_empty((n_panels, X.shape[1], n_lanes), X.dtype.type)
    panels[:] = rows.reshape(n_panels, n_lanes, -1).transpose(0, 2, 1)
    return panels


@inlined
def _squared_distances(point: NDArray[Any], panel: NDArray[Any]) -> Any:
    total = zeros(panel)
    for f in range(len(point) - 1):
        difference = load(panel[f], 0) - point[f]
        total = total + difference * difference
    return total


@inlined
def _base_from_dots(base: int, dots: Any, point: NDArray[Any], panel: NDArray[Any]) -> Any:
    """Dot products are twice as fast as differences, but lose the digits of a short distance."""
    if base == _DOT:
        return dots
    norms = load(panel[-1], 0) + point[-1]
    squares = norms - dots * 2.0
    surplus = squares - norms * (2.0**-3 if lane_count(panel) == SINGLE_LANES else 2.0**-10)
    if any_negative(surplus):
        squares = where_negative(surplus, _squared_distances(point, panel), squares)
    return sqrt(squares) if base == _EUCLIDEAN else squares


@inlined
def _base_of_one(base: int, point: NDArray[Any], panel: NDArray[Any]) -> Any:
    # Each base has its own loop, because LLVM would leave a test inside a shared one.
    total, n_features = zeros(panel), len(point) - 1
    if base == _MANHATTAN:
        for f in range(n_features):
            total = total + absolute(load(panel[f], 0) - point[f])
        return total
    if base == _DOT or n_features >= WIDE:
        for f in range(n_features):
            total = total + load(panel[f], 0) * point[f]
        return _base_from_dots(base, total, point, panel)
    squares = _squared_distances(point, panel)
    return sqrt(squares) if base == _EUCLIDEAN else squares


@inlined
def _base_of_two(base: int, x: NDArray[Any], z: NDArray[Any], panel: NDArray[Any]) -> Any:
    """Two points at a time halve the loads, which otherwise hold the arithmetic up."""
    a = b = zeros(panel)
    if base == _MANHATTAN:
        for f in range(len(x) - 1):
            column = load(panel[f], 0)
            a, b = a + absolute(column - x[f]), b + absolute(column - z[f])
        return a, b
    for f in range(len(x) - 1):
        column = load(panel[f], 0)
        a, b = a + column * x[f], b + column * z[f]
    return _base_from_dots(base, a, x, panel), _base_from_dots(base, b, z, panel)


@expanded
def fill_row(
    base: int, point: NDArray[np.float32], panels: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """Fill ``out`` with the base values between ``point`` and the panels' rows."""
    for index in range(len(out) // SINGLE_LANES):
        store(out, index * SINGLE_LANES, _base_of_one(base, point, panels[index]))


@expanded
def take_roots(base: int, values: NDArray[np.float32]) -> None:
    """Turn a row of a base matrix, which holds Euclidean distances as squares, into the base."""
    if base == _EUCLIDEAN:
        for t in range(0, len(values), SINGLE_LANES):
            store(values, t, sqrt(load(values, t)))


@expanded
def fill_row_in_double(
    formula: Formula,
    offset: float,
    X: NDArray[np.float64],
    row: int,
    others: NDArray[np.uint32],
    out: NDArray[np.float32],
) -> None:
    """Fill ``out`` with a distance kernel, less ``offset``, between ``row`` and ``others``."""
    for start in range(0, len(out), CHUNK):
        count = min(CHUNK, len(out) - start)
        _distances(formula.base, X, row, others[start : start + count], formula.doubles[0])
        run(formula.code, formula.doubles, count)
        for t in range(0, count, DOUBLE_LANES):
            store(out, start + t, load(formula.doubles[-1], t) - offset)


@helper
def _distances(
    base: int,
    X: NDArray[np.float64],
    row: int,
    others: NDArray[np.uint32],
    out: NDArray[np.float64],
) -> None:
    for t in range(len(others)):
        total = 0.0
        for f in range(X.shape[1]):
            difference = abs(X[row, f] - X[others[t], f])
            total += difference if base == _MANHATTAN else difference * difference
        out[t] = math.sqrt(total) if base == _EUCLIDEAN else total


@expanded
def run_block(
    formula: Formula,
    points: NDArray[np.float64],
    columns: NDArray[np.intp],
    start: int,
    end: int,
    panel: NDArray[np.float64],
) -> None:
    """Leave the kernel between some points and ``panel`` in the last of the doubles.

    Where there are ``columns`` in place of ``points``, the panel holds their base values.
    """
    if len(columns):
        for p in range(start, end):
            values = load(panel, columns[p] * DOUBLE_LANES)
            values = sqrt(values) if formula.base == _EUCLIDEAN else values
            store(formula.doubles, (p - start) * DOUBLE_LANES, values)
    else:
        for p in range(start, end, 2):
            a, b = _base_of_two(formula.base, points[p], points[min(p + 1, end - 1)], panel)
            store(formula.doubles, (p - start) * DOUBLE_LANES, a)
            store(formula.doubles, (p - start + 1) * DOUBLE_LANES, b)
    run(formula.code, formula.doubles, (end - start) * DOUBLE_LANES)


@compiled
def fill_values(
    formula: Formula,
    points: NDArray[np.float64],
    columns: NDArray[np.intp],
    panels: NDArray[np.float64],
    first_column: int,
    is_upper_half: bool,
    out: NDArray[np.float64],
) -> None:
    """Write the kernel into ``out``: a row for each point, and a column for each panels' row."""
    for index in range(len(panels)):
        column = first_column + index * DOUBLE_LANES
        n_points = min(column + DOUBLE_LANES, len(out)) if is_upper_half else len(out)
        for start in range(0, n_points, CHUNK // DOUBLE_LANES):
            end = min(start + CHUNK // DOUBLE_LANES, n_points)
            run_block(formula, points, columns, start, end, panels[index])
            for p in range(start, end):
                store(out[p], column, load(formula.doubles[-1], (p - start) * DOUBLE_LANES))


@compiled
def fill_half(
    base: int,
    X: NDArray[np.float32],
    panels: NDArray[np.float32],
    cancelled: NDArray[np.bool_],
    matrix: NDArray[np.float32],
) -> None:
    """Fill ``matrix``, which is padded to whole panels, computing one half and mirroring it."""
    for band in range(len(panels)):
        if cancelled[0]:
            return
        start, end = band * SINGLE_LANES, (band + 1) * SINGLE_LANES
        for index in range(band + 1):
            for row in range(start, end, 2):
                x, z = X[min(row, len(X) - 1)], X[min(row + 1, len(X) - 1)]
                a, b = _base_of_two(base, x, z, panels[index])
                store(matrix[row], index * SINGLE_LANES, a)
                store(matrix[row + 1], index * SINGLE_LANES, b)
        for column in range(start):
            for row in range(start, end):
                matrix[column, np.uintp(row)] = matrix[np.uintp(row), column]
