"""Training a chosen configuration on all rows, and calibrating it on the search's folds."""

from concurrent.futures import Executor, Future
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._errors import warn
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Config
from kernelsearch._kernels.family import Kernel
from kernelsearch._model.calibration import Calibration, Evidence
from kernelsearch._model.model import Classifier, ModelParts
from kernelsearch._svm.machine import pair_number
from kernelsearch._svm.problem import TrainingSet


class Refit:
    """The fits that make a model. They start at once, side by side on ``pool``."""

    def __init__(
        self, evaluator: Evaluator, pool: Executor, kernel: Kernel, config: Config
    ) -> None:
        self._dataset, self._config = evaluator.task.dataset, config
        self.classifier = pool.submit(fit_classifier, evaluator, kernel, config)
        self._evidence = start_calibration(evaluator, pool, kernel, config)
        self.futures: list[Future[Any]] = [self.classifier, *self._evidence]

    def parts(self, labels: NDArray[Any]) -> ModelParts:
        """Wait for the fits, and return the model."""
        dataset, classifier = self._dataset, self.classifier.result()
        calibration = calibration_of(self._evidence, len(labels))
        return ModelParts(
            dataset.schema, dataset.target.name, labels, self._config, classifier, calibration
        )


def fit_classifier(evaluator: Evaluator, kernel: Kernel, config: Config) -> Classifier:
    dataset = evaluator.task.dataset
    preprocessor = Preprocessor.fit(dataset.X, dataset.schema, config.scaling)
    train = TrainingSet.sort(preprocessor.transform(dataset.X), dataset.target.values)
    fit = evaluator.train(train, kernel, config.C)
    if not fit.converged:
        warn(f"The fit of {config} on all rows did not converge, so the model may be poor.")
    return Classifier(preprocessor, fit.machine)


def start_calibration(
    evaluator: Evaluator, pool: Executor, kernel: Kernel, config: Config
) -> list[Future[Evidence]]:
    folds = _calibration_folds(evaluator.task)
    return [pool.submit(_fold_evidence, evaluator, kernel, config, fold) for fold in folds]


def calibration_of(evidence: list[Future[Evidence]], n_classes: int) -> Calibration:
    return Calibration.fit(_joined([future.result() for future in evidence]), comb(n_classes, 2))


def _calibration_folds(task: Task) -> range:
    """Return the first folds that cover the rows once; further repeats would add little."""
    ends = np.cumsum([len(fold.validation) for fold in task.folds])
    return range(min(int(np.searchsorted(ends, len(task.dataset.target.values))) + 1, len(ends)))


def _fold_evidence(evaluator: Evaluator, kernel: Kernel, config: Config, fold: int) -> Evidence:
    prepared = evaluator.prepare(fold, config.scaling)
    machine = evaluator.train(prepared.train, kernel, config.C).machine
    # A rare class may be missing from this fold, and its pairs with it.
    first, second = prepared.classes[machine.pairs]
    pair_numbers = pair_number(first, second, len(evaluator.task.dataset.target.classes))
    parts, start = [], 0
    for decisions in machine.decision_blocks(prepared.X_validation):
        y = prepared.y_validation[start : start + len(decisions), None]
        rows, pairs = np.nonzero((y == first) | (y == second))
        parts.append(
            Evidence(pair_numbers[pairs], decisions[rows, pairs], y[rows, 0] == first[pairs])
        )
        start += len(decisions)
    return _joined(parts)


def _joined(parts: list[Evidence]) -> Evidence:
    return Evidence(*map(np.concatenate, zip(*parts, strict=True)))
