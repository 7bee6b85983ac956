"""The script that MLflow stores with a model, and runs to load it."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import kernelsearch


class Classifier(PythonModel):
    """Answers a frame of raw rows with a label for each."""

    def load_context(self, context: Any) -> None:
        self._model = kernelsearch.load_model(context.artifacts["model"])
        # The first prediction compiles for seconds, which no request should have to wait for.
        self._model.predict(pd.DataFrame(index=[0], columns=self._model.feature_names_in_))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        return self._model.predict(model_input)


set_model(Classifier())
