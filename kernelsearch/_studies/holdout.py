"""Labelled rows from another file, and a model's score on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.cells import examples
from kernelsearch._data.loading import new_target, read_rows
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.metrics import Metric
from kernelsearch._evaluation.task import Task
from kernelsearch._model.model import Classifier
from kernelsearch._selection.verdict import TestScore


class TestRows(NamedTuple):
    """A coded matrix, and class indices. Labels that the model lacks are numbered after its own."""

    X: NDArray[np.float64]
    y: NDArray[np.intp]

    def score(self, classifier: Classifier, metric: Metric) -> TestScore:
        predict = classifier.class_scores if metric.needs_decisions else classifier.predict
        return TestScore(metric.score(self.y, predict(self.X)), len(self.y))


def read_test_rows(path: str, task: Task) -> TestRows:
    dataset = task.dataset
    new = read_rows(path, dataset.schema, dataset.target.name)
    labels = new.labels
    if labels is None or not any(labels):
        raise KernelSearchError(f"The test file {path!r} has no labels in {dataset.target.name!r}.")
    labelled, target = new_target(labels, dataset.target)
    rows = TestRows(new.X[labelled], target.values)
    if rows.y.min() >= len(dataset.target.classes):
        raise KernelSearchError(
            f"No label in {path!r} is one of the classes, {examples(dataset.target.classes)}."
        )
    if task.metric.needs_decisions and set(rows.y.tolist()) != {0, 1}:
        raise KernelSearchError(
            f"For {task.metric.name}, the test file needs rows of both classes and of no other."
        )
    seen = {row.tobytes() for row in dataset.X}
    if (n_seen := sum(row.tobytes() in seen for row in rows.X)) > len(rows.y) / 2:
        warn(f"{n_seen:,} of the {len(rows.y):,} test rows are training rows too, which flatters.")
    return rows
