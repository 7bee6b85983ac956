"""Labelled rows from another file, and a model's score on them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kernelsearch._data.cells import examples
from kernelsearch._data.dataset import dense_blocks
from kernelsearch._data.loading import new_target, read_rows
from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.task import Task
from kernelsearch._model.model import Model
from kernelsearch._record.settings import Settings
from kernelsearch._scorers.contract import Scorer
from kernelsearch._selection.verdict import TestScore


class TestRows(NamedTuple):
    """A coded matrix with its target. Labels that the model lacks are numbered after its own."""

    X: Any
    truth: Target

    def score(self, model: Model, scorer: Scorer) -> TestScore:
        return TestScore(score_on(self.truth, model.outputs(self.X), scorer), len(self.truth))


def score_on(truth: Target, outputs: Outputs, scorer: Scorer) -> float:
    """Return NaN if the scorer needs scores for a class that the model does not know."""
    if isinstance(truth, Classes) and outputs.scores is not None:
        n_known = 2 if outputs.scores.ndim == 1 else outputs.scores.shape[1]
        if len(truth.classes) > n_known and scorer.needs in ("scores", "probabilities"):
            return np.nan
    return scorer.score(truth, outputs)


def read_test_rows(settings: Settings, task: Task) -> TestRows:
    """The file is laid out as the training file is, but a workbook's sheet may have any name."""
    dataset, path = task.dataset, str(settings.test)
    known = dataset.target
    new = read_rows(
        path,
        dataset.schema,
        known.name,
        header_row=settings.header_row,
        transpose=settings.transpose,
    )
    labels: Sequence[str | None] = new.labels or ()
    if not any(labels):
        raise KernelSearchError(f"The test file {path!r} has no labels in {known.name!r}.")
    labelled, truth = new_target(labels, known)
    if isinstance(known, Classes) and truth.values.min() >= len(known.classes):
        raise KernelSearchError(
            f"No label in {path!r} is one of the classes, {examples(known.classes)}."
        )
    if np.isnan(score_on(truth, known.trivial_outputs(len(truth)), task.scorer)):
        needed = "both classes and of no other" if isinstance(known, Classes) else "several values"
        raise KernelSearchError(f"For {task.scorer.name}, the test file needs rows of {needed}.")
    rows = TestRows(new.X[labelled], truth)
    seen = set(_hashes(dataset.X))
    if (n_seen := sum(row in seen for row in _hashes(rows.X))) > len(truth) / 2:
        warn(f"{n_seen:,} of the {len(truth):,} test rows are training rows too, which flatters.")
    return rows


def _hashes(X: Any) -> list[int]:
    return [hash(row.tobytes()) for block in dense_blocks(X) for row in block]
