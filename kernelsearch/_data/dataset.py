"""A table with its target, as the search sees it."""

import hashlib
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.limits import fits_dense
from kernelsearch._data.schema import Schema
from kernelsearch._data.table import Table, as_csr, is_frame, is_sparse
from kernelsearch._data.target import Classes, Target

_BLOCK_CELLS = 2**20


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
    target_is_guessed : bool
        Whether the target is merely the last column.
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
    target_is_guessed: bool = False

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a search depends on, whatever file the rows came from."""
        columns = [(column.name, column.categories) for column in self.schema.columns]
        classes = self.target.classes if isinstance(self.target, Classes) else None
        digest = hashlib.sha256(ascii((columns, classes)).encode())
        for part in self._parts():
            digest.update(part)
        return digest.hexdigest()[:16]

    def _parts(self) -> Iterator[bytes]:
        yield from _raw_bytes(self.X) if self.is_raw else _matrix_bytes(self.X)
        yield self.target.values.astype(
            "<i8" if isinstance(self.target, Classes) else "<f8"
        ).tobytes()
        if self.groups is not None:
            yield self.groups.astype("<i8").tobytes()
        extras = {b"weights": self.target.weights, b"times": self.times, b"folds": self.given_folds}
        for name, values in extras.items():
            if values is not None:
                yield name + values.astype("<f8").tobytes()

    def row_number(self, row: int) -> int:
        """Return a row's number in its source, for a message."""
        return row + 1 if self.row_numbers is None else int(self.row_numbers[row])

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


def dense_blocks(X: Any) -> Iterator[NDArray[np.float64]]:
    """Yield a coded matrix a few rows at a time, with one bit pattern for gaps and one for zero."""
    step = max(1, _BLOCK_CELLS // X.shape[1])
    for start in range(0, X.shape[0], step):
        rows = X[start : start + step]
        block = (rows.toarray() if is_sparse(rows) else rows) + 0.0
        block[np.isnan(block)] = np.inf
        yield block


def _matrix_bytes(X: Any) -> Iterator[bytes]:
    """Yield the same bytes for the same rows, dense or sparse, if they could be either."""
    if not is_sparse(X) or fits_dense(*X.shape):
        yield from (block.astype("<f8", copy=False).tobytes() for block in dense_blocks(X))
        return
    for values, dtype in ((X.indptr, "<i8"), (X.indices, "<i8"), (X.data, "<f8")):
        for start in range(0, len(values), _BLOCK_CELLS):
            yield values[start : start + _BLOCK_CELLS].astype(dtype).tobytes()


def _raw_bytes(X: Any) -> Iterator[bytes]:
    """Only the cells count. A frame's pickle depends on how, and by what version, it was made."""
    import joblib

    yield b"raw"
    if is_sparse(X):
        yield from _matrix_bytes(as_csr(X))
        return
    for cells in Table.from_rows(X).columns.values() if is_frame(X) else [X]:
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            yield from _matrix_bytes(cells.reshape(len(cells), -1))
        else:
            yield joblib.hash(cells.tolist() if hasattr(cells, "tolist") else list(cells)).encode()


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Return some rows of an array, a sparse matrix, a frame or a list."""
    if isinstance(X, np.ndarray):
        return X[rows]
    if is_sparse(X):
        return X.tocsr()[rows]
    from sklearn.utils import _safe_indexing  # Documented and public, despite its name.

    return _safe_indexing(X, rows)
