"""What ``load_model`` returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._model.links import ValueLink
from kernelsearch._model.model import Model


class DeployedModel:
    """A model whose methods take raw rows.

    A frame's columns are matched by name, in any order, and extra ones are ignored; an array's are
    taken in the order of ``feature_names_in_``.

    Attributes
    ----------
    feature_names_in_ : ndarray of shape (n_features,)
        The columns that the model reads.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.feature_names_in_ = np.array([c.name for c in model.schema.columns], dtype=object)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's label, or its value."""
        return self._model.answers(self._model.outputs(self._model.encode(X)))

    def __repr__(self) -> str:
        return f"<kernelsearch model: {self._model}>"


class DeployedClassifier(DeployedModel):
    """It also has ``classes_``, the labels."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.classes_ = model.labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return calibrated probabilities, with columns in the order of ``classes_``.

        One machine predicts by its vote, so near a boundary the likeliest class may be another.
        """
        return self._model.outputs(self._model.encode(X)).probabilities()


class DeployedRegressor(DeployedModel):
    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Return the low and high ends of conformal intervals, of shape (n_samples, 2)."""
        return interval_around(self.predict(X), self._model, level)


def interval_around(values: NDArray[np.float64], model: Model, level: float) -> NDArray[np.float64]:
    assert isinstance(model.link, ValueLink)
    return values[:, None] + model.link.half_width(level) * np.array([-1, 1])
