"""Imputation, scaling and one-hot encoding, fitted on training rows and held as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema
from kernelsearch._errors import unknown_name

SCALINGS = ("standard", "minmax", "symmetric", "none")
DEFAULT_SCALINGS = ("standard", "minmax")


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Turns a coded matrix into features: the numeric columns, then the indicators.

    Numeric feature ``j`` is ``(X[:, numeric[j]] - center[j]) / spread[j]``, with the training
    median ``fill[j]`` in its gaps. Indicator ``j`` is 1 where ``X[:, indicator_columns[j]]`` is
    ``indicator_codes[j]``, and is not scaled. A gap (NaN) is a category of its own; a category
    that the training rows lacked sets no indicator.

    It equals scikit-learn's ``SimpleImputer``, scalers and ``OneHotEncoder``, whose fitted
    state could only be stored as a pickle.
    """

    numeric: NDArray[np.intp]
    fill: NDArray[np.float64]
    center: NDArray[np.float64]
    spread: NDArray[np.float64]
    indicator_columns: NDArray[np.intp]
    indicator_codes: NDArray[np.float64]

    @classmethod
    def fit(cls, X: NDArray[np.float64], schema: Schema, scaling: str) -> Self:
        is_numeric = np.array([column.categories is None for column in schema.columns])
        values = X[:, is_numeric]
        gaps = np.isnan(values)
        values[:, gaps.all(axis=0)] = 0.0
        fill = np.nanmedian(values, axis=0) if gaps.any() else np.median(values, axis=0)
        center, spread = _center_and_spread(np.where(gaps, fill, values), scaling)
        seen = [(j, code) for j in np.flatnonzero(~is_numeric) for code in np.unique(X[:, j])]
        return cls(
            numeric=np.flatnonzero(is_numeric),
            fill=fill,
            center=center,
            spread=spread,
            indicator_columns=np.array([j for j, _ in seen], dtype=np.intp),
            indicator_codes=np.array([code for _, code in seen], dtype=np.float64),
        )

    def transform(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        values = X[:, self.numeric]
        scaled = (np.where(np.isnan(values), self.fill, values) - self.center) / self.spread
        codes = X[:, self.indicator_columns]
        both_gaps = np.isnan(codes) & np.isnan(self.indicator_codes)
        indicators = (codes == self.indicator_codes) | both_gaps
        return np.ascontiguousarray(np.hstack([scaled, indicators]))


def _center_and_spread(
    values: NDArray[np.float64], scaling: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    low, width = values.min(axis=0), np.ptp(values, axis=0)
    constant = width <= 10 * np.finfo(float).eps * np.abs(low)
    width[constant] = 1.0
    match scaling:
        case "standard":
            return values.mean(axis=0), np.where(constant, 1.0, values.std(axis=0))
        case "minmax":
            return low, width
        case "symmetric":
            return low + width / 2, width / 2
        case "none":
            return np.zeros_like(low), np.ones_like(low)
    raise unknown_name("scaling", scaling, SCALINGS)
