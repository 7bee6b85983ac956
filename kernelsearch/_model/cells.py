"""A model of large data: a predictor of its own in each region."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._learners.contract import Predictor
from kernelsearch._parts import Part
from kernelsearch._transforms.contract import Step, apply_steps


@dataclass(frozen=True, eq=False)
class Partition(Part):
    """A row belongs to the cell whose centre is nearest to it, after ``steps``."""

    kind = "partition"
    stored = ("steps", "centres")

    steps: tuple[Step, ...]
    centres: NDArray[np.float64]

    def cell_of(self, X: Any) -> NDArray[np.intp]:
        return relative_squares(apply_steps(self.steps, X), self.centres).argmin(axis=1)


@dataclass(frozen=True, eq=False)
class Cells(Part):
    """Sends each coded row to the predictor of its cell."""

    kind = "cells"
    stored = ("partition", "predictors")

    partition: Partition
    predictors: tuple[Predictor, ...]

    def __post_init__(self) -> None:
        if len(self.predictors) != len(self.partition.centres):
            raise ValueError("it lacks a predictor for each cell")

    def outputs(self, X: Any) -> Outputs:
        cell_of = self.partition.cell_of(X)
        # Loading a model predicts no rows, and so checks the arrays of every cell.
        cells = np.unique(cell_of) if len(cell_of) else range(len(self.predictors))
        members = [np.flatnonzero(cell_of == cell) for cell in cells]
        parts = [
            self.predictors[cell].outputs(X[rows])
            for cell, rows in zip(cells, members, strict=True)
        ]
        return Outputs.join(parts).take(np.argsort(np.concatenate(members)))


def relative_squares(
    points: NDArray[np.float64], centres: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return each point's squared distance to each centre, less its own squared length."""
    squares = points @ (-2 * centres.T)
    squares += np.square(centres).sum(axis=1)
    return squares
