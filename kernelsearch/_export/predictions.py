"""A model's answers as the columns of a table: for new rows, and out of fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Outputs
from kernelsearch._evaluation.task import Task
from kernelsearch._export.spreadsheet import csv_blocks
from kernelsearch._model.calibration import Calibration
from kernelsearch._selection.choice import Choice

# As Python's objects, a cell takes about a hundred bytes on its way to text.
_BLOCK_CELLS, _MOST_BLOCK_ROWS = 500_000, 50_000


@dataclass(frozen=True, eq=False)
class Answers:
    """``labels`` are None in regression, where a ``half_width`` adds an interval."""

    labels: NDArray[Any] | None
    has_probabilities: bool = False
    half_width: float | None = None

    @property
    def header(self) -> list[str]:
        if self.labels is not None and self.has_probabilities:
            return ["prediction", *(f"probability_{label}" for label in self.labels)]
        return ["prediction"] if self.half_width is None else ["prediction", "low", "high"]

    def columns(self, outputs: Outputs) -> list[list[Any]]:
        columns = [self.shown(outputs.predictions)]
        if self.has_probabilities:
            columns += outputs.probabilities().T.tolist()
        if self.half_width is not None:
            columns += [(outputs.predictions + s * self.half_width).tolist() for s in (-1, 1)]
        return columns

    def shown(self, values: NDArray[Any]) -> list[Any]:
        return (values if self.labels is None else self.labels[values]).tolist()


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    size = min(_BLOCK_CELLS // n_columns + 1, _MOST_BLOCK_ROWS)
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def out_of_fold_csv(task: Task, choice: Choice) -> Iterator[str]:
    """Yield a line for each time that a row was validated, in the order of the source."""
    truth, outputs, answers = task.truth, choice.outputs, Answers(None)
    if isinstance(truth, Classes):
        # Version 1.0 kept only labels.
        answers = Answers(np.array(truth.classes, object), outputs.scores is not None)
        is_calibrated = any(choice.calibrations) or task.scorer.needs == "probabilities"
        if answers.has_probabilities and not is_calibrated:
            outputs = Calibration.fit(truth, outputs).apply(outputs)
    source_numbers = task.dataset.row_numbers
    numbers = task.rows + 1 if source_numbers is None else source_numbers[task.rows]
    order, header = np.argsort(numbers, kind="stable"), ["row", "fold", "truth", *answers.header]
    blocks = (
        zip(
            numbers[rows].tolist(),
            (task.fold_of[rows] + 1).tolist(),
            answers.shown(truth.values[rows]),
            *answers.columns(outputs.take(rows)),
            strict=True,
        )
        for rows in (order[block] for block in row_blocks(len(order), len(header)))
    )
    return csv_blocks(header, blocks)
