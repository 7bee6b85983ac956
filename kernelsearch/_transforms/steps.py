"""The plain steps that every built-in transform comes down to.

A new transform that is made of these needs nothing more to be stored and exported.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._parts import Part

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Encode(Part):
    """Turns a coded matrix into the numeric columns, followed by indicators.

    Numeric feature ``j`` is ``X[:, numeric[j]]``, with ``fill[j]`` in its gaps. Indicator ``j``
    is 1 where ``X[:, indicator_columns[j]]`` is ``indicator_codes[j]``. A gap (NaN) is a category
    of its own, and a category that the training rows lacked sets no indicator.
    """

    kind = "encode"
    stored = ("numeric", "fill", "indicator_columns", "indicator_codes")

    numeric: NDArray[np.intp]
    fill: Array
    indicator_columns: NDArray[np.intp]
    indicator_codes: Array

    def apply(self, X: Any) -> Array:
        X = X if isinstance(X, np.ndarray) else X.toarray()
        values = X.take(self.numeric, axis=1).astype(np.float64, copy=False)
        np.copyto(values, self.fill, where=np.isnan(values))
        codes = X[:, self.indicator_columns]
        both_gaps = np.isnan(codes) & np.isnan(self.indicator_codes)
        indicators = (codes == self.indicator_codes) | both_gaps
        return np.hstack([values, indicators]) if indicators.shape[1] else values


@dataclass(frozen=True, eq=False)
class Affine(Part):
    """``(X - center) / spread``. Sparse rows stay sparse, since their center is zero."""

    kind = "affine"
    stored = ("center", "spread")

    center: Array
    spread: Array

    def apply(self, X: Any) -> Any:
        if isinstance(X, np.ndarray):
            centred = np.subtract(X, self.center, order="C")
            return np.divide(centred, self.spread, out=centred)
        scaled = X.copy()
        scaled.data /= self.spread[X.indices]
        return scaled


@dataclass(frozen=True, eq=False)
class Interpolate(Part):
    """Sends each of the first ``len(knots)`` features through a piecewise linear function.

    Feature ``j`` goes from ``knots[j]`` to ``levels[j]``, and stays level beyond the ends. A
    feature with few knots repeats its last.
    """

    kind = "interpolate"
    stored = ("knots", "levels")

    knots: Array
    levels: Array

    def apply(self, X: Array) -> Array:
        result = np.array(X, order="C")
        for j, (knots, levels) in enumerate(zip(self.knots, self.levels, strict=True)):
            result[:, j] = np.interp(X[:, j], knots, levels)
        return result


@dataclass(frozen=True, eq=False)
class Stretch(Part):
    """Multiplies the part of a row along each of the orthonormal ``directions`` by its factor.

    ``directions`` has the shape (n_directions, n_features). With many more features than rows
    that is far smaller than a square matrix.
    """

    kind = "stretch"
    stored = ("directions", "factors")

    directions: Array
    factors: Array

    def apply(self, X: Array) -> Array:
        return X + (X @ self.directions.T * (self.factors - 1)) @ self.directions


STEPS = (Encode, Affine, Interpolate, Stretch)
