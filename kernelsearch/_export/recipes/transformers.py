"""The rank scaling and the geometries."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from kernelsearch._transforms.geometry import (
    RIDGE_FOR_CLASSES,
    RIDGE_FOR_NUMBERS,
    ROWS_FOR_WEIGHTS,
    ROWS_FOR_WHITENING,
)
from kernelsearch._transforms.relevance import feature_weights, median_distance, some_of, whitening
from kernelsearch._transforms.scaling import MOST_KNOTS, quantile_knots


class WeightedPipeline(Pipeline):
    """Gives the rows' weights to every step after the first, which imputes and scales."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = {f"{name}__sample_weight": sample_weight for name, _ in self.steps[1:]}
        return super().fit(X, y, **weights)


class RankScaler(TransformerMixin, BaseEstimator):
    """Replaces values by their quantiles. Unlike ``QuantileTransformer``, it has no jumps."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.knots_, self.levels_ = quantile_knots(X, MOST_KNOTS)
        return self

    def transform(self, X: Any) -> Any:
        return np.column_stack(list(map(np.interp, X.T, self.knots_, self.levels_)))


class Geometry(TransformerMixin, BaseEstimator):
    """Reshapes the features, centres them, and makes the rows' median distance 1."""

    most_rows: int

    def __init__(self, is_regression: bool = False) -> None:
        self.is_regression = is_regression

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        counted = np.arange(len(y)) if sample_weight is None else np.flatnonzero(sample_weight)
        rows = some_of(counted, self.most_rows)
        X, y = X[rows], np.asarray(y)[rows, None]
        self.learn(X, y if self.is_regression else (y == np.unique(y)).astype(float))
        reshaped = self.reshape(X)
        self.center_, self.spread_ = reshaped.mean(axis=0), median_distance(reshaped)
        return self

    def transform(self, X: Any) -> Any:
        return (self.reshape(X) - self.center_) / self.spread_

    def learn(self, X: Any, responses: Any) -> None:
        raise NotImplementedError

    def reshape(self, X: Any) -> Any:
        raise NotImplementedError


class Weighted(Geometry):
    most_rows = ROWS_FOR_WEIGHTS

    def learn(self, X: Any, responses: Any) -> None:
        ridge = RIDGE_FOR_NUMBERS if self.is_regression else RIDGE_FOR_CLASSES
        self.weights_ = feature_weights(X, responses, ridge)

    def reshape(self, X: Any) -> Any:
        return X * self.weights_


class Whitened(Geometry):
    most_rows = ROWS_FOR_WHITENING

    def learn(self, X: Any, responses: Any) -> None:
        self.directions_, self.factors_ = whitening(X, responses)

    def reshape(self, X: Any) -> Any:
        return X + (X @ self.directions_.T * (self.factors_ - 1)) @ self.directions_
