"""Training a chosen configuration on all rows, and calibrating it on the search's folds."""

import numpy as np

from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._errors import warn
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Config
from kernelsearch._kernels.family import Kernel
from kernelsearch._model.calibration import Calibration, Evidence
from kernelsearch._model.model import Classifier
from kernelsearch._svm.problem import TrainingSet


def fit_classifier(evaluator: Evaluator, kernel: Kernel, config: Config) -> Classifier:
    dataset = evaluator.task.dataset
    preprocessor = Preprocessor.fit(dataset.X, dataset.schema, config.scaling)
    train = TrainingSet.sort(preprocessor.transform(dataset.X), dataset.y)
    fit = evaluator.train(train, kernel, config.C)
    if not fit.converged:
        warn(f"The fit of {config} on all rows stopped at the solver's cap on steps.")
    return Classifier(preprocessor, fit.machine)


def calibration_folds(task: Task) -> range:
    """Return the first folds that cover the rows once; further repeats would add little."""
    ends = np.cumsum([len(fold.validation) for fold in task.folds])
    return range(min(int(np.searchsorted(ends, len(task.dataset.y))) + 1, len(ends)))


def fold_evidence(evaluator: Evaluator, kernel: Kernel, config: Config, fold: int) -> Evidence:
    prepared = evaluator.prepare(fold, config.scaling)
    machine = evaluator.train(prepared.train, kernel, config.C).machine
    # A rare class may be missing from this fold, and its pairs with it.
    first, second = prepared.classes[machine.pairs]
    pair_numbers = _pair_numbers(len(evaluator.task.dataset.classes))[first, second]
    parts, start = [], 0
    for decisions in machine.decision_blocks(prepared.X_validation):
        y = prepared.y_validation[start : start + len(decisions), None]
        rows, pairs = np.nonzero((y == first) | (y == second))
        parts.append(
            Evidence(pair_numbers[pairs], decisions[rows, pairs], y[rows, 0] == first[pairs])
        )
        start += len(decisions)
    return _joined(parts)


def calibrate(task: Task, evidence: list[Evidence]) -> Calibration:
    n_classes = len(task.dataset.classes)
    return Calibration.fit(_joined(evidence), n_classes * (n_classes - 1) // 2)


def _pair_numbers(n_classes: int) -> np.ndarray:
    is_pair = np.triu(np.ones((n_classes, n_classes), np.intp), 1)
    return is_pair.cumsum().reshape(is_pair.shape) - 1


def _joined(parts: list[Evidence]) -> Evidence:
    return Evidence(*map(np.concatenate, zip(*parts, strict=True)))
