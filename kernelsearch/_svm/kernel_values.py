"""Compiled kernel values between points and panels.

A panel holds as many rows as there are lanes, feature by feature, so that one load brings the
same feature of them all. Features are summed in order, so a value does not depend on its place.
Panels, and the points that they are made of, end with one more entry: the squared norm.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.distances import COMPILED_BASES
from kernelsearch._svm.formula import CHUNK, Formula, run
from kernelsearch._svm.jit import aligned_empty, compiled, helper, inlined
from kernelsearch._svm.lanes import (
    DOUBLE_LANES,
    SINGLE_LANES,
    absolute,
    any_negative,
    interleave,
    lane_count,
    load,
    smaller,
    sqrt,
    store,
    where_negative,
    zeros,
)
from kernelsearch._svm.views import views

_DOT, _EUCLIDEAN, _MANHATTAN = map(COMPILED_BASES.index, ("dot", "euclidean", "manhattan"))
# From this many features on, a row's distances come from dot products, and half of the whole
# kernel matrix costs less than rows on demand.
WIDE = 64
# The points whose values against one panel fill a register of a formula.
POINTS_AT_A_TIME = CHUNK // DOUBLE_LANES
_BITS_OF_A_LANE = SINGLE_LANES.bit_length() - 1


class Vectors(NamedTuple):
    """The rows that panels are compared with.

    Either ``X`` holds them, with their squared ``norms``, or the panels hold base values in place
    of features, and ``columns`` says which belongs to each vector.
    """

    X: NDArray[np.float64]
    norms: NDArray[np.float64]
    columns: NDArray[np.intp]

    @classmethod
    def of_rows(cls, X: NDArray[np.float64]) -> Self:
        """They are not copied, as they may be most of a large model."""
        X = np.require(X, np.float64, ["C", "WRITEABLE"])
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(X, np.einsum("ij,ij->i", X, X), np.empty(0, np.intp))

    @classmethod
    def of_columns(cls, columns: NDArray[np.intp]) -> Self:
        return cls(np.empty((0, 0)), np.empty(0), columns)


def with_norms(X: NDArray[np.float64], dtype: type, centre: Any = 0.0) -> NDArray[Any]:
    """Return the rows of ``X - centre`` as points."""
    points: NDArray[Any] = np.empty((len(X), X.shape[1] + 1), dtype)
    features = points[:, :-1]
    with np.errstate(over="ignore", invalid="ignore"):  # The solver reports overflow.
        np.subtract(X, centre, out=features)
        points[:, -1] = np.einsum("ij,ij->i", features, features)
    return points


def as_panels(X: NDArray[Any], n_lanes: int) -> NDArray[Any]:
    """Return ``X`` in the shape (panels, features, lanes), padded with copies of its last row."""
    n_panels = -(-len(X) // n_lanes)
    panels = aligned_empty((n_panels, X.shape[1], n_lanes), X.dtype.type)
    by_row, (n_full, n_left) = panels.transpose(0, 2, 1), divmod(len(X), n_lanes)
    by_row[:n_full] = X[: n_full * n_lanes].reshape(n_full, n_lanes, X.shape[1])
    if n_left:
        by_row[-1, :n_left], by_row[-1, n_left:] = X[-n_left:], X[-1]
    return panels


@inlined
def _squared_distances(point: NDArray[Any], panel: NDArray[Any]) -> Any:
    total = zeros(panel)
    for f in range(len(panel) - 1):
        difference = load(panel, f * lane_count(panel)) - point[f]
        total = total + difference * difference
    return total


@inlined
def _squares_from_dots(dots: Any, point: NDArray[Any], norm: float, panel: NDArray[Any]) -> Any:
    """Dot products are twice as fast as differences, but lose the digits of a short distance."""
    norms = load(panel, (len(panel) - 1) * lane_count(panel)) + norm
    squares = norms - dots * 2.0
    surplus = squares - norms * (2.0**-3 if lane_count(panel) == SINGLE_LANES else 2.0**-10)
    if any_negative(surplus):
        return where_negative(surplus, _squared_distances(point, panel), squares)
    return squares


@helper
def fill_row(base: int, point: NDArray[Any], panels: NDArray[Any], out: NDArray[Any]) -> None:
    """Fill ``out`` with the stored base between ``point`` and the panels' rows."""
    n_features, n_lanes = len(point) - 1, lane_count(out)
    for index in range(len(out) // n_lanes):
        # Each base has its own loop, because LLVM would leave a test inside a shared one, and
        # then could not fuse the multiplication and the addition.
        panel, total = panels[index], zeros(out)
        if base == _MANHATTAN:
            for f in range(n_features):
                total = total + absolute(load(panel, f * n_lanes) - point[f])
        elif base == _DOT or n_features >= WIDE:
            for f in range(n_features):
                total = total + load(panel, f * n_lanes) * point[f]
            if base != _DOT:
                total = _squares_from_dots(total, point, point[n_features], panel)
        else:
            total = _squared_distances(point, panel)
        store(out, index * n_lanes, total)


@helper
def _fill_tile(
    base: int, points: NDArray[Any], norms: NDArray[Any], panel: NDArray[Any], out: NDArray[Any]
) -> None:
    """Write the stored base between each point and ``panel``, in runs of four, into ``out``.

    Four points share each load, and their sums do not wait for one another.
    """
    last, n_lanes = len(points) - 1, lane_count(out)
    for p in range(0, len(points), 4):
        w, x = points[p], points[smaller(p + 1, last)]
        y, z = points[smaller(p + 2, last)], points[smaller(p + 3, last)]
        a = b = c = d = zeros(out)
        if base == _MANHATTAN:
            for f in range(len(panel) - 1):
                column = load(panel, f * n_lanes)
                a, b = a + absolute(column - w[f]), b + absolute(column - x[f])
                c, d = c + absolute(column - y[f]), d + absolute(column - z[f])
        else:
            for f in range(len(panel) - 1):
                column = load(panel, f * n_lanes)
                a, b = a + column * w[f], b + column * x[f]
                c, d = c + column * y[f], d + column * z[f]
        store(out, p * n_lanes, a)
        store(out, (p + 1) * n_lanes, b)
        store(out, (p + 2) * n_lanes, c)
        store(out, (p + 3) * n_lanes, d)
    if base != _DOT and base != _MANHATTAN:
        for p in range(len(points)):
            dots = load(out, p * n_lanes)
            store(out, p * n_lanes, _squares_from_dots(dots, points[p], norms[p], panel))


@inlined
def take_roots(base: int, values: NDArray[Any]) -> None:
    """Turn the stored base, which holds Euclidean distances as squares, into the base."""
    if base == _EUCLIDEAN:
        for t in range(0, len(values), lane_count(values)):
            store(values, t, sqrt(load(values, t)))


@inlined
def run_block(
    formula: Formula,
    vectors: Vectors,
    start: int,
    end: int,
    panel: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return the kernel between some vectors and ``panel``, in a register of ``formula``."""
    registers, (X, norms, columns) = formula.doubles, vectors
    values = registers[0][: (end - start) * DOUBLE_LANES]
    if len(columns):
        for p in range(start, end):
            store(values, (p - start) * DOUBLE_LANES, load(panel, columns[p] * DOUBLE_LANES))
    else:
        _fill_tile(formula.base, X[start:end], norms[start:], panel, values)
    take_roots(formula.base, values)
    return run(formula.code, registers, len(values))


@compiled
def fill_values(
    formula: Formula,
    vectors: Vectors,
    panels: NDArray[np.float64],
    first_column: int,
    is_upper_half: bool,
    out: NDArray[np.float64],
) -> None:
    """Write the kernel into ``out``: a row for each vector, and a column for each panels' row."""
    formula, vectors, panels, out = views((formula, vectors, panels, out))
    for index in range(len(panels)):
        column = first_column + index * DOUBLE_LANES
        n_points = smaller(column + DOUBLE_LANES, len(out)) if is_upper_half else len(out)
        for start in range(0, n_points, POINTS_AT_A_TIME):
            end = smaller(start + POINTS_AT_A_TIME, n_points)
            values = run_block(formula, vectors, start, end, panels[index])
            for p in range(start, end):
                store(out[p], column, load(values, (p - start) * DOUBLE_LANES))


@compiled
def fill_half(
    base: int,
    X: NDArray[np.float32],
    norms: NDArray[np.float32],
    panels: NDArray[np.float32],
    cancelled: NDArray[np.bool_],
    tiles: NDArray[np.float32],
    matrix: NDArray[np.float32],
) -> None:
    """Fill ``matrix``, which is padded to whole panels, computing one half and mirroring it.

    ``tiles`` is scratch space for twice the values between two panels.
    """
    X, norms, panels, cancelled, tiles, matrix = views((X, norms, panels, cancelled, tiles, matrix))
    tile, spare = tiles[0], tiles[1]
    for top in range(0, len(X), SINGLE_LANES):
        if cancelled[0]:
            return
        for left in range(0, top + 1, SINGLE_LANES):
            panel = panels[left // SINGLE_LANES]
            _fill_tile(base, X[top : top + SINGLE_LANES], norms[top:], panel, tile)
            _place(tile, matrix[top:], left)
            if left < top:
                _place(_transposed(tile, spare), matrix[left:], top)


@helper
def _place(tile: NDArray[np.float32], rows: NDArray[np.float32], column: int) -> None:
    for row in range(SINGLE_LANES):
        store(rows[row], column, load(tile, row * SINGLE_LANES))


@helper
def _transposed(tile: NDArray[np.float32], spare: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the transpose of ``tile``, in one of the two arrays, and spoil the other.

    Interleaving the two halves rotates the bits of each value's position by one. That is repeated
    until the bits of its row and of its column have changed places.
    """
    half = SINGLE_LANES * SINGLE_LANES // 2
    for _ in range(_BITS_OF_A_LANE):
        for t in range(0, half, SINGLE_LANES):
            store(spare, 2 * t, interleave(load(tile, t), load(tile, half + t)))
        tile, spare = spare, tile
    return tile
