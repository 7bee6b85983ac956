"""The feature columns that a model expects, and raw rows as one matrix of numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Column:
    """One source column: numeric if ``categories`` is None."""

    name: str
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Schema:
    """The source columns, in the order of the coded matrix.

    In a coded matrix a numeric cell is its value, a category is its index in
    ``Column.categories`` (-1 if it is not there), and a gap is NaN.
    """

    columns: tuple[Column, ...]

    def encode(self, rows: Any) -> NDArray[np.float64]:
        """Return the coded matrix of a frame (columns by name) or an array (by position)."""
        raise NotImplementedError

    def decode(self, X: NDArray[np.float64]) -> pd.DataFrame:
        """Return raw rows that encode to ``X``."""
        raise NotImplementedError
