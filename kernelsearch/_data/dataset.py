"""A table with its target, as the search sees it."""

import hashlib
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema
from kernelsearch._data.target import Classes, Target


@dataclass(frozen=True, eq=False)
class Dataset:
    """Coded rows with their target.

    Attributes
    ----------
    X : ndarray or sparse CSR array
        The coded matrix of ``schema``. If ``is_raw``, it is whatever the user passed instead, for
        their own transformer to read, and ``schema`` only names its columns.
    groups : ndarray or None
        Codes from 0. Rows that share one stay in one fold.
    times : ndarray or None
        Each row's rank in time, from 0. Rows of the same moment share one.
    given_folds : ndarray or None
        The fold that validates each row, from 0, or -1 for a row that only trains.
    row_numbers : ndarray or None
        Each row's number in its source, from 1. None means that no row was left out.
    ignored : dict
        The reason why each column that is neither a feature nor the target was left out.
    unlabelled : int
        The number of rows that were left out for want of a target.
    """

    name: str
    schema: Schema
    X: Any
    target: Target
    _: KW_ONLY
    groups: NDArray[np.intp] | None = None
    times: NDArray[np.intp] | None = None
    given_folds: NDArray[np.intp] | None = None
    row_numbers: NDArray[np.intp] | None = None
    ignored: dict[str, str] = field(default_factory=dict)
    unlabelled: int = 0
    is_raw: bool = False

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a search depends on, whatever file the rows came from."""
        columns = [(column.name, column.categories) for column in self.schema.columns]
        classes = self.target.classes if isinstance(self.target, Classes) else None
        digest = hashlib.sha256(ascii((columns, classes)).encode())
        # NaN and zero each have several bit patterns.
        digest.update((np.nan_to_num(self.X, nan=np.inf) + 0.0).astype("<f8").tobytes())
        for codes in (self.target.values, self.groups):
            if codes is not None:
                digest.update(codes.astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def subset(self, rows: NDArray[np.intp]) -> Self:
        def renumbered(codes: NDArray[np.intp] | None) -> NDArray[np.intp] | None:
            return None if codes is None else np.unique(codes[rows], return_inverse=True)[1]

        return replace(
            self,
            X=take_rows(self.X, rows),
            target=self.target.take(rows),
            groups=renumbered(self.groups),
            times=renumbered(self.times),
            given_folds=None if self.given_folds is None else self.given_folds[rows],
            row_numbers=rows + 1 if self.row_numbers is None else self.row_numbers[rows],
        )


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Return some rows of an array, a sparse matrix, a frame or a list."""
    if isinstance(X, np.ndarray):
        return X[rows]
    from sklearn.utils import _safe_indexing  # Documented and public, despite its name.

    return _safe_indexing(X, rows)
