"""Imputing, encoding and scaling. To add a scaling, write its class and list it in ``SCALINGS``.

They equal scikit-learn's imputer, encoder and scalers, whose fitted state only a pickle could hold.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError
from kernelsearch._transforms.contract import Rows, Step
from kernelsearch._transforms.steps import Affine, Encode, Interpolate

Array = NDArray[np.float64]

DEFAULT_SCALINGS = ("standard", "minmax")
MOST_KNOTS = 64


class Scaling(ABC):
    """Fills gaps with the median, encodes categories as indicators, and scales the numbers.

    Attributes
    ----------
    described : str
        What numeric features "were", in a methods paragraph.
    in_sklearn, sparse_in_sklearn : str
        The same scaler as source code: scikit-learn's, or else one of ``_export.recipes``.
        A class that does not state its own cannot be in a script.
    """

    described: ClassVar[str]
    in_sklearn: ClassVar[str]
    sparse_in_sklearn: ClassVar[str]

    def fit(self, rows: Rows) -> tuple[Step, ...]:
        if not isinstance(rows.X, np.ndarray):
            spread = self.sparse_spread(rows.X)
            return (Affine(np.zeros(len(spread)), np.where(spread > 0, spread, 1.0)),)
        numeric = np.setdiff1d(np.arange(rows.X.shape[1]), rows.categorical).astype(np.intp)
        values = rows.X[:, numeric]
        encode = Encode(numeric, _medians(values), *_indicators(rows.X, rows.categorical))
        np.copyto(values, encode.fill, where=np.isnan(values))
        return encode, self.scale(values, len(encode.indicator_columns))

    @abstractmethod
    def scale(self, values: Array, n_indicators: int) -> Step:
        """Return the step that scales ``values``, and leaves the indicators after them alone."""

    def sparse_spread(self, X: Any) -> Array:
        """Return what to divide sparse columns by. Centring them would fill in every zero."""
        raise KernelSearchError(
            f"Sparse rows cannot be {self.described}. Use the scaling none, minmax or standard."
        )


class Standard(Scaling):
    described = "standardised"
    in_sklearn = "StandardScaler()"
    sparse_in_sklearn = "StandardScaler(with_mean=False)"

    def scale(self, values: Array, n_indicators: int) -> Step:
        spread = np.where(_is_constant(values), 1.0, values.std(axis=0))
        return _affine(values.mean(axis=0), spread, n_indicators)

    def sparse_spread(self, X: Any) -> Array:
        return np.sqrt(np.maximum(X.power(2).mean(axis=0) - X.mean(axis=0) ** 2, 0))


class MinMax(Scaling):
    described = "scaled to [0, 1]"
    in_sklearn = "MinMaxScaler()"
    sparse_in_sklearn = "MaxAbsScaler()"

    def scale(self, values: Array, n_indicators: int) -> Step:
        return _affine(values.min(axis=0), _width(values), n_indicators)

    def sparse_spread(self, X: Any) -> Array:
        return abs(X).max(axis=0).toarray().ravel()


class Symmetric(MinMax):
    described = "scaled to [−1, 1]"
    in_sklearn = "MinMaxScaler((-1, 1))"
    sparse_in_sklearn = "MaxAbsScaler()"

    def scale(self, values: Array, n_indicators: int) -> Step:
        half = _width(values) / 2
        return _affine(values.min(axis=0) + half, half, n_indicators)


class Unscaled(Scaling):
    described = "left unscaled"
    in_sklearn = sparse_in_sklearn = "FunctionTransformer()"

    def scale(self, values: Array, n_indicators: int) -> Step:
        return _affine(np.zeros(values.shape[1]), np.ones(values.shape[1]), n_indicators)

    def sparse_spread(self, X: Any) -> Array:
        return np.ones(X.shape[1])


class Rank(Scaling):
    """``QuantileTransformer`` jumps at tied values; this is continuous, with ties at mid-rank."""

    described = "replaced by their quantiles"
    in_sklearn = "RankScaler()"

    def scale(self, values: Array, n_indicators: int) -> Step:
        return Interpolate(*quantile_knots(values, MOST_KNOTS))


def quantile_knots(values: Array, most: int) -> tuple[Array, Array]:
    """Return up to ``most`` evenly ranked values of each column, and the quantile of each."""
    ordered = np.sort(values.T, axis=1)
    picks = np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)
    knots = ordered[:, picks]
    levels = np.empty_like(knots)
    for j, column in enumerate(ordered):
        below, up_to = (np.searchsorted(column, knots[j], side) for side in ("left", "right"))
        levels[j] = (below + up_to) / (2 * len(values))
    return knots, levels


SCALINGS: dict[str, Scaling] = {
    "standard": Standard(),
    "minmax": MinMax(),
    "symmetric": Symmetric(),
    "none": Unscaled(),
    "rank": Rank(),
}


def _indicators(X: Array, categorical: tuple[int, ...]) -> tuple[NDArray[np.intp], Array]:
    """Return the column and the code of each category that ``X`` holds."""
    seen = [(j, code) for j in categorical for code in np.unique(X[:, j])]
    return np.array([j for j, _ in seen], np.intp), np.array([c for _, c in seen], np.float64)


def _medians(values: Array) -> Array:
    """Return each column's median, or 0 if it has only gaps. ``np.nanmedian`` is far slower."""
    ordered = np.sort(values.T, axis=1)  # Gaps come last.
    n_known, each = np.count_nonzero(~np.isnan(ordered), axis=1), np.arange(len(ordered))
    middle = (ordered[each, (n_known - 1) // 2] + ordered[each, n_known // 2]) / 2
    return np.where(n_known > 0, middle, 0.0)


def _affine(center: Array, spread: Array, n_indicators: int) -> Affine:
    return Affine(np.r_[center, np.zeros(n_indicators)], np.r_[spread, np.ones(n_indicators)])


def _is_constant(values: Array) -> NDArray[np.bool_]:
    return np.ptp(values, axis=0) <= 10 * np.finfo(float).eps * np.abs(values.min(axis=0))


def _width(values: Array) -> Array:
    return np.where(_is_constant(values), 1.0, np.ptp(values, axis=0))
