"""The script that MLflow stores with a model, and runs to load it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel


class ServedModel(PythonModel):
    """Answers raw rows with a prediction for each."""

    def load_context(self, context: Any) -> None:
        # MLflow runs this script to save a model too, which needs none of the package.
        from kernelsearch import load_model

        self._model = load_model(context.artifacts["model"])
        # The first prediction compiles for seconds, which no request should have to wait for.
        # Warnings about this made-up row would mislead.
        with warnings.catch_warnings(action="ignore"):
            self._model.predict(np.zeros((1, len(self._model.feature_names_in_))))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        try:
            return self._model.predict(_as_rows(model_input))
        except ValueError as error:
            # The server would call any other exception unexpected, and hide its text.
            raise MlflowException.invalid_parameter_value(str(error)) from error


def _as_rows(request: Any) -> Any:
    """Make a frame of named cells: a list of records, one record, or a mapping of columns."""
    if isinstance(request, dict):
        columns = {name: np.atleast_1d(np.array(cells, object)) for name, cells in request.items()}
        return pd.DataFrame(columns).map(_unwrapped)
    if isinstance(request, list) and all(isinstance(row, dict) for row in request):
        return pd.DataFrame(request).map(_unwrapped)
    return request


def _unwrapped(cell: Any) -> Any:
    """MLflow's server wraps each cell of a record in an array."""
    return cell.item() if isinstance(cell, np.ndarray) else cell


set_model(ServedModel())
