"""When a fit stops, what memory it may hold, and the errors of going beyond either."""

import threading
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError
from kernelsearch._svm.jit import aligned_empty

DEFAULT_MAX_ITER = 10_000_000
DEFAULT_CACHE_BYTES = 2**29


class Cancelled(Exception):
    """The fit was told to stop."""


class MemoryLimitError(KernelSearchError):
    """The fit needs more memory than it was given, which says nothing about its parameters."""


class KernelOverflowError(KernelSearchError):
    def __init__(self) -> None:
        super().__init__(
            "The kernel's values are too large or not finite. "
            "Scale the features, or lower gamma or the degree."
        )


def check_range(kernel_values: NDArray[np.float64]) -> float:
    """Return the largest magnitude, unless it is too large to train on."""
    largest = float(np.abs(kernel_values).max())
    # Single precision has to hold kernel values and sums of a few. One limit serves all solvers.
    if not largest < 1e37:
        raise KernelOverflowError
    return largest


class Room:
    """A budget of bytes for what outlasts one fit. Threads may share it."""

    def __init__(self, n_bytes: float = 0) -> None:
        self._left = n_bytes
        # The garbage collector may call ``give_back`` in the middle of ``take``.
        self._lock = threading.RLock()

    def take(self, n_bytes: int) -> bool:
        """Reserve ``n_bytes`` if that many are left, and return whether they were."""
        with self._lock:
            fits = n_bytes <= self._left
            if fits:
                self._left -= n_bytes
            return fits

    def give_back(self, n_bytes: int) -> None:
        with self._lock:
            self._left += n_bytes


@dataclass(frozen=True, eq=False)
class Limits:
    """When a fit stops, and what it may hold.

    Setting ``cancelled[0]`` stops the fast solver. Each fit may hold ``cache_bytes``, and base
    matrices are kept for later fits while there is ``room``. Fits that share one ``Limits`` also
    share each thread's ``scratch`` memory, which saves the cost of touching fresh pages.
    ``more_memory`` tells the user how to raise ``cache_bytes``.
    """

    tol: float = 1e-3
    max_iter: int = DEFAULT_MAX_ITER
    cache_bytes: int = DEFAULT_CACHE_BYTES
    cancelled: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, np.bool_))
    scratch: threading.local = field(default_factory=threading.local)
    room: Room = field(default_factory=Room)
    more_memory: str = "Allow more memory or fewer threads"

    def check_cancelled(self) -> None:
        if self.cancelled[0]:
            raise Cancelled

    def require(self, gram_bytes: int, who: str, remedy: str) -> None:
        if gram_bytes > self.cache_bytes:
            raise MemoryLimitError(
                f"{who} needs the whole kernel matrix ({gram_bytes / 1e6:,.0f} MB), but a fit may "
                f"hold {self.cache_bytes / 1e6:,.0f} MB. {self.more_memory}, or {remedy}."
            )

    def borrow(self, dtype: type, *sizes: int) -> list[NDArray[Any]]:
        """Return arrays in this thread's scratch memory, which the next call uses again."""
        n_bytes = sum(sizes) * np.dtype(dtype).itemsize
        if not hasattr(self.scratch, "memory") or len(self.scratch.memory) < n_bytes:
            self.scratch.memory = ()  # Both at once could exceed the budget.
            self.scratch.memory = aligned_empty((n_bytes,), np.uint8)
        values = self.scratch.memory[:n_bytes].view(dtype)
        return [values[start:end] for start, end in pairwise([0, *accumulate(sizes)])]
