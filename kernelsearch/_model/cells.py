"""A model of large data: a predictor of its own in each region."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._learners.contract import Predictor
from kernelsearch._parts import Part
from kernelsearch._transforms.contract import Step, apply_steps

# So many distances stay in the processor's cache until their least is found.
_CACHED_SQUARES = 100_000


@dataclass(frozen=True, eq=False)
class Partition(Part):
    """A row belongs to the cell whose centre is nearest to it, after ``steps``."""

    kind = "partition"
    stored = ("steps", "centres")

    steps: tuple[Step, ...]
    centres: NDArray[np.float64]

    def cell_of(self, X: Any) -> NDArray[np.intp]:
        points = apply_steps(self.steps, X)
        blocks = np.array_split(points, len(points) * len(self.centres) // _CACHED_SQUARES + 1)
        return np.concatenate([relative_squares(b, self.centres).argmin(axis=1) for b in blocks])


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
        members = rows_by_cell(self.partition.cell_of(X), len(self.predictors))
        # Loading a model predicts no rows, and so checks the arrays of every cell.
        parts = [
            predictor.outputs(X[rows])
            for predictor, rows in zip(self.predictors, members, strict=True)
            if len(rows) or not X.shape[0]
        ]
        return Outputs.join(parts).take(np.argsort(np.concatenate(members)))


def rows_by_cell(cell_of: NDArray[np.intp], n_cells: int) -> list[NDArray[np.intp]]:
    order = np.argsort(cell_of, kind="stable")
    ends = np.bincount(cell_of, minlength=n_cells).cumsum()
    return [order[start:end] for start, end in pairwise([0, *ends.tolist()])]


def relative_squares(
    points: NDArray[np.float64], centres: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return each point's squared distance to each centre, less its own squared length."""
    squares = points @ (-2 * centres.T)
    squares += np.square(centres).sum(axis=1)
    return squares
