"""A trained pipeline, from raw rows to labels and probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._data.schema import Schema
from kernelsearch._evaluation.trial import Config
from kernelsearch._model.calibration import Calibration
from kernelsearch._svm.machine import Machine


@dataclass(frozen=True, eq=False)
class Classifier:
    """Preprocessing and a machine. It takes coded matrices, and gives class indices."""

    preprocessor: Preprocessor
    machine: Machine

    def predict(self, X: NDArray[np.float64]) -> NDArray[np.intp]:
        return self.machine.predict(self.preprocessor.transform(X))

    def class_scores(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        blocks = self.machine.decision_blocks(self.preprocessor.transform(X))
        empty = np.empty((0, len(self.machine.intercepts)))
        return np.concatenate([self.machine.class_scores(block) for block in (empty, *blocks)])


@dataclass(frozen=True, eq=False)
class ModelParts:
    """All that a model file holds. ``labels`` are those of the class indices."""

    schema: Schema
    target: str
    labels: NDArray[Any]
    config: Config
    classifier: Classifier
    calibration: Calibration

    def probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        machine = self.classifier.machine
        blocks = machine.decision_blocks(self.classifier.preprocessor.transform(X))
        parts = [self.calibration.probabilities(block, machine.pairs) for block in blocks]
        return np.vstack([np.empty((0, len(self.labels))), *parts])


class Model:
    """A deployed classifier, as ``load_model`` returns it.

    Its methods take raw rows. A frame's columns are matched by name, in any order, and extra
    ones are ignored; an array's are taken in the order of ``feature_names_in_``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns that the model reads.
    """

    def __init__(self, parts: ModelParts) -> None:
        self._parts = parts
        self.classes_ = parts.labels
        self.feature_names_in_ = np.array([c.name for c in parts.schema.columns], dtype=object)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's label: the class that wins most pairs, the first of them in a tie."""
        return self.classes_[self._parts.classifier.predict(self._parts.schema.encode(X))]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return calibrated probabilities, with columns in the order of ``classes_``.

        ``predict`` does not consult them, so near a boundary the likeliest class may be another.
        """
        return self._parts.probabilities(self._parts.schema.encode(X))

    def __repr__(self) -> str:
        return f"<kernelsearch model: {self._parts.config}>"


def typed_labels(classes: tuple[str, ...]) -> NDArray[Any]:
    """Return a file's labels as integers if that keeps their spelling, as pandas would."""
    if all(len(text) < 19 and text.removeprefix("-").isdecimal() for text in classes):
        numbers = [int(text) for text in classes]
        if tuple(map(str, numbers)) == classes:
            return np.array(numbers)
    return np.array(classes, dtype=object)
