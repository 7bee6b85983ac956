"""How large a table may be. Readers check a size before they take the memory for it."""

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError

MAX_ROWS = 1_000_000
MAX_FEATURES = 50_000
MAX_CELLS = 100_000_000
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


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise KernelSearchError(
            f"Its unpacked size passes the limit of {MAX_UNPACKED_BYTES / 2**20:g} MiB. "
            "Use fewer rows or columns."
        )


def check_values(X: NDArray[np.float64], names: list[str]) -> None:
    """Refuse infinite and huge values; NaN is a gap."""
    huge = np.abs(X) > MAX_VALUE
    if huge.any():
        row, column = np.unravel_index(huge.argmax(), X.shape)
        raise KernelSearchError(
            f"Column {names[column]!r} holds {X[row, column]:g} in data row {row + 1}. Values "
            f"must be finite and within ±{MAX_VALUE:g}. Correct the cell, or leave it empty."
        )
