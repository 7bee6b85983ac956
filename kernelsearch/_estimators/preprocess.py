"""The first step of a search's ``best_estimator_``."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelsearch._data.schema import Column, Schema
from kernelsearch._data.target import Classes
from kernelsearch._transforms.contract import (
    Rows,
    Step,
    Transform,
    apply_steps,
    coded_rows,
    on_training_rows,
)
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.own import OwnStep, OwnTransform
from kernelsearch._transforms.scaling import SCALINGS
from kernelsearch._transforms.steps import Encode


class Preprocess(TransformerMixin, BaseEstimator):
    """Fills gaps, scales numbers and encodes categories, as each fold of the search did.

    The user's own ``transformer``, if any, comes first, and a learned ``geometry`` last.
    """

    def __init__(
        self, schema: Schema, scaling: str, geometry: str = "plain", transformer: Any = None
    ) -> None:
        self.schema = schema
        self.scaling = scaling
        self.geometry = geometry
        self.transformer = transformer

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        labels, codes = np.unique(np.zeros(np.shape(X)[0]) if y is None else y, return_inverse=True)
        target = Classes("y", codes, tuple(map(str, labels)))
        transforms: list[Transform] = [SCALINGS[self.scaling], GEOMETRIES[self.geometry]]
        if self.transformer is not None:
            transforms.insert(0, OwnTransform(self.transformer, labels))
        rows = coded_rows(self.schema, self._encode(X), target)
        steps: list[Step] = []
        for transform in transforms:
            fitted = transform.fit(rows)
            rows = Rows(on_training_rows(fitted, rows.X), target)
            steps += fitted
        return self._adopt(tuple(steps), rows.X.shape[1], like=self)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return apply_steps(self._steps, self._encode(X))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the numeric columns' names, and then ``COLUMN_CATEGORY`` for each indicator."""
        check_is_fitted(self)
        names, columns = self.schema.names, self.schema.columns
        for step in self._steps:
            if isinstance(step, OwnStep):
                has_names = hasattr(step.transformer, "get_feature_names_out")
                numbered = [f"x{j}" for j in range(self._n_features_out)]
                names = list(step.transformer.get_feature_names_out()) if has_names else numbered
            elif isinstance(step, Encode):
                indicators = [
                    f"{names[j]}_{_category(columns[j], code)}"
                    for j, code in zip(step.indicator_columns, step.indicator_codes, strict=True)
                ]
                names = [*(names[j] for j in step.numeric), *indicators]
        return np.array(names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_steps")

    def _adopt(self, steps: tuple[Step, ...], n_features_out: int, like: BaseEstimator) -> Self:
        """Take fitted ``steps``, and the input's width and names from the estimator ``like``."""
        self._steps, self._n_features_out = steps, n_features_out
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(like, name):
                setattr(self, name, getattr(like, name))
        return self

    def _encode(self, X: Any) -> Any:
        return self.schema.encode(X) if self.transformer is None else X


def _category(column: Column, code: float) -> str:
    assert column.categories is not None
    return "nan" if np.isnan(code) else column.categories[int(code)]
