"""Rows of a precomputed kernel matrix, which end with their own number so that folds can cut it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelsearch._data.dataset import Dataset
from kernelsearch._errors import KernelSearchError
from kernelsearch._transforms.contract import Rows, Step


def numbered(dataset: Dataset) -> Dataset:
    """Check that the data set's rows are a kernel matrix, and add their numbers."""
    X = dataset.X
    if dataset.is_raw or not isinstance(X, np.ndarray):
        raise KernelSearchError("A precomputed kernel is a dense matrix, with no preprocess step.")
    if X.shape[0] != X.shape[1]:
        raise KernelSearchError(
            "A precomputed kernel must be a square matrix, with a column for each row. "
            f"This one is {X.shape[0]:,} × {X.shape[1]:,}."
        )
    if np.isnan(X).any():
        raise KernelSearchError("A precomputed kernel cannot have gaps (NaN).")
    return replace(dataset, X=np.column_stack([X, np.arange(len(X))]))


class Precomputed:
    """Stands in for the scaling. It changes no value."""

    def fit(self, rows: Rows) -> tuple[Step, ...]:
        return (Pad(rows.X.shape[1]),)


@dataclass(frozen=True)
class Pad:
    """Gives new rows, which have no number, the ``width`` of the numbered ones."""

    width: int

    def apply(self, X: Any) -> Any:
        return X if X.shape[1] == self.width else np.column_stack([X, np.zeros(len(X))])
