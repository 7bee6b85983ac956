"""The script that MLflow stores with a model, and runs to load it."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import kernelsearch


class Classifier(PythonModel):
    """Answers a frame of raw rows with a label for each."""

    def load_context(self, context: Any) -> None:
        self._model = kernelsearch.load_model(context.artifacts["model"])

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        # MLflow would take annotations here for the signature, in place of the stored one.
        return self._model.predict(model_input)


set_model(Classifier())
