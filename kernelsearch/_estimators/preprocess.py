"""The first step of a search's ``best_estimator_``."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._data.schema import Schema


class Preprocess(TransformerMixin, BaseEstimator):
    """Fills gaps, scales numbers and encodes categories, as each fold of the search did."""

    def __init__(self, schema: Schema, scaling: str) -> None:
        self.schema = schema
        self.scaling = scaling

    def fit(self, X: Any, y: Any = None) -> Self:
        self.preprocessor_ = Preprocessor.fit(self.schema.encode(X), self.schema, self.scaling)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.preprocessor_.transform(self.schema.encode(X))
