"""How large a table may be. Readers check a size before they take the memory for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernelsearch._errors import KernelSearchError

MAX_ROWS = 1_000_000
MAX_FEATURES = 50_000
MAX_CELLS = 100_000_000
MAX_SPARSE_FEATURES = 2_000_000
MAX_STORED_VALUES = 100_000_000
MAX_CLASSES = 200
MAX_UNPACKED_BYTES = 512 * 2**20
# Far above any measurement, and below the 3.4e38 that some instruments write for "no value".
MAX_VALUE = 1e30


def check_shape(rows: int, columns: int, noun: str = "columns") -> None:
    if rows > MAX_ROWS:
        raise KernelSearchError(
            f"The table has more than {MAX_ROWS:,} rows, which is the limit. Use part of them."
        )
    if columns > MAX_FEATURES:
        raise KernelSearchError(
            f"The table has {columns:,} {noun}; the limit is {MAX_FEATURES:,}. Use fewer columns."
        )
    if rows * columns > MAX_CELLS:
        raise KernelSearchError(
            f"{rows:,} rows × {columns:,} {noun} pass the limit of {MAX_CELLS:,} cells. "
            "Use fewer rows or columns."
        )


def fits_dense(rows: int, columns: int) -> bool:
    return columns <= MAX_FEATURES and rows * columns <= MAX_CELLS


def check_sparse_shape(rows: int, columns: int, stored: int) -> None:
    check_shape(rows, 1)
    if columns > MAX_SPARSE_FEATURES:
        raise KernelSearchError(
            f"The table has {columns:,} features by its largest index; the limit for sparse rows "
            f"is {MAX_SPARSE_FEATURES:,}. Use fewer columns."
        )
    if stored > MAX_STORED_VALUES:
        raise KernelSearchError(
            f"The sparse rows hold {stored:,} values; the limit is {MAX_STORED_VALUES:,}. "
            "Use fewer rows or columns."
        )


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise KernelSearchError(
            f"Its unpacked size passes the limit of {MAX_UNPACKED_BYTES / 2**20:g} MiB. "
            "Use fewer rows or columns."
        )


def check_values(X: Any, names: Sequence[str]) -> None:
    """Refuse infinite and huge values. NaN is a gap, which a sparse matrix cannot have."""
    if isinstance(X, np.ndarray):
        rows, columns = np.nonzero((X > MAX_VALUE) | (X < -MAX_VALUE))
        remedy = "Correct the cell, or leave it empty."
    else:
        stored = np.flatnonzero(~(np.abs(X.data) <= MAX_VALUE))
        rows, columns = np.searchsorted(X.indptr, stored, side="right") - 1, X.indices[stored]
        remedy = "Sparse rows can hold no NaN either. Correct the cell."
    if len(rows):
        row, column = rows[0], columns[0]
        raise KernelSearchError(
            f"Column {names[column]!r} holds {X[row, column]:g} in data row {row + 1}. Values "
            f"must be finite and within ±{MAX_VALUE:g}. {remedy}"
        )
