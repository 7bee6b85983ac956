"""Compiled kernel values between points and panels.

A panel holds as many rows as there are lanes, feature by feature, so that one load brings the
same feature of them all. Features are summed in order, so a value does not depend on its place.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import BASES
from kernelsearch._svm.formula import Formula, apply, run
from kernelsearch._svm.jit import aligned_empty, compiled, expanded, inlined
from kernelsearch._svm.lanes import DOUBLE_LANES, SINGLE_LANES, absolute, load, sqrt, store

_DOT, _EUCLIDEAN, _MANHATTAN = map(BASES.index, ("dot", "euclidean", "manhattan"))


def as_panels(X: NDArray[Any], n_lanes: int) -> NDArray[Any]:
    """Return ``X`` in the shape (panels, features, lanes), padded with copies of its last row."""
    n_panels = -(-len(X) // n_lanes)
    rows = X.take(np.arange(n_panels * n_lanes), axis=0, mode="clip")
    panels = aligned_empty((n_panels, X.shape[1], n_lanes), X.dtype.type)
    panels[:] = rows.reshape(n_panels, n_lanes, -1).transpose(0, 2, 1)
    return panels


@inlined
def _base_of_one(base: int, point: NDArray[Any], panel: NDArray[Any]) -> Any:
    # Each base has its own loop, because LLVM would leave a test inside a shared one.
    total = load(panel, 0) * 0
    if base == _DOT:
        for f in range(len(point)):
            total = total + load(panel[f], 0) * point[f]
    elif base == _MANHATTAN:
        for f in range(len(point)):
            total = total + absolute(load(panel[f], 0) - point[f])
    else:
        for f in range(len(point)):
            difference = load(panel[f], 0) - point[f]
            total = total + difference * difference
    return sqrt(total) if base == _EUCLIDEAN else total


@inlined
def _base_of_two(base: int, x: NDArray[Any], z: NDArray[Any], panel: NDArray[Any]) -> Any:
    """Two points at a time halve the loads, which otherwise hold the arithmetic up."""
    a = b = load(panel, 0) * 0
    if base == _DOT:
        for f in range(len(x)):
            column = load(panel[f], 0)
            a, b = a + column * x[f], b + column * z[f]
    elif base == _MANHATTAN:
        for f in range(len(x)):
            column = load(panel[f], 0)
            a, b = a + absolute(column - x[f]), b + absolute(column - z[f])
    else:
        for f in range(len(x)):
            column = load(panel[f], 0)
            to_x, to_z = column - x[f], column - z[f]
            a, b = a + to_x * to_x, b + to_z * to_z
    return (sqrt(a), sqrt(b)) if base == _EUCLIDEAN else (a, b)


@expanded
def fill_row(
    formula: Formula,
    offset: float,
    point: NDArray[np.float32],
    panels: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Fill ``out`` with the kernel, less ``offset``, between ``point`` and the panels' rows."""
    for index in range(len(out) // SINGLE_LANES):
        store(out, index * SINGLE_LANES, _base_of_one(formula.base, point, panels[index]))
    apply(formula, offset, out)


@expanded
def run_block(formula: Formula, points: NDArray[np.float64], panel: NDArray[np.float64]) -> None:
    """Leave the kernel between each of ``points`` and ``panel`` in the last of the doubles."""
    for p in range(0, len(points), 2):
        a, b = _base_of_two(formula.base, points[p], points[min(p + 1, len(points) - 1)], panel)
        store(formula.doubles, p * DOUBLE_LANES, a)
        store(formula.doubles, (p + 1) * DOUBLE_LANES, b)
    run(formula.code, formula.doubles, len(points) * DOUBLE_LANES)


@compiled
def fill_gram(
    formula: Formula,
    offset: float,
    X: NDArray[np.float32],
    panels: NDArray[np.float32],
    cancelled: NDArray[np.bool_],
    gram: NDArray[np.float32],
) -> None:
    """Fill ``gram``, which is padded to whole panels, computing one half and mirroring it."""
    for band in range(len(panels)):
        if cancelled[0]:
            return
        start, end = band * SINGLE_LANES, (band + 1) * SINGLE_LANES
        for index in range(band + 1):
            for row in range(start, end, 2):
                x, z = X[min(row, len(X) - 1)], X[min(row + 1, len(X) - 1)]
                a, b = _base_of_two(formula.base, x, z, panels[index])
                store(gram[row], index * SINGLE_LANES, a)
                store(gram[row + 1], index * SINGLE_LANES, b)
        for row in range(start, end):
            apply(formula, offset, gram[row][:end])
        for column in range(start):
            for row in range(start, end):
                gram[column, np.uintp(row)] = gram[np.uintp(row), column]
