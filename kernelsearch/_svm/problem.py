"""What both solvers are given, and what they return."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.kernel_values import with_norms
from kernelsearch._svm.machine import BLOCK, Machine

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


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows sorted by class; ``order`` gives their positions before sorting."""

    X: NDArray[np.float64]
    y: NDArray[np.intp]
    order: NDArray[np.intp]

    @classmethod
    def sort(cls, X: NDArray[np.float64], y: NDArray[np.intp]) -> "TrainingSet":
        """``y`` holds every class from 0 to its maximum."""
        order = np.argsort(y, kind="stable")
        return cls(X[order], y[order], order)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.y)

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The first row of each class, and then the number of rows."""
        return self.y.searchsorted(np.arange(len(self.counts) + 1))

    def class_weights(self, class_weight: str | None) -> NDArray[np.float64]:
        if class_weight == "balanced":
            return self.counts.mean() / self.counts
        return np.ones(len(self.counts))

    @cached_property
    def single(self) -> NDArray[np.float32]:
        return with_norms(self.X, np.float32)

    @cached_property
    def single_centred(self) -> NDArray[np.float32]:
        """Distances do not change with the origin, and centred values lose fewer digits."""
        return with_norms(self.X - self.X.mean(axis=0), np.float32)

    def fill_gram(
        self, gram: NDArray[np.floating], kernel: Kernel, limits: "Limits", offset: float = 0.0
    ) -> None:
        """Write the kernel matrix, less ``offset``, into the top left corner of ``gram``."""
        for start in range(0, len(self.X), BLOCK):
            limits.check_cancelled()
            values = kernel(self.X[start : start + BLOCK], self.X) - offset
            check_range(values)
            gram[start : start + len(values), : len(self.X)] = values


@dataclass(frozen=True, eq=False)
class Limits:
    """When a fit stops, and what it may hold.

    Setting ``cancelled[0]`` stops the fast solver. Fits that share one ``Limits`` also share each
    thread's ``scratch`` memory, which saves the cost of touching fresh pages.
    """

    tol: float = 1e-3
    max_iter: int = DEFAULT_MAX_ITER
    cache_bytes: int = DEFAULT_CACHE_BYTES
    cancelled: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, np.bool_))
    scratch: threading.local = field(default_factory=threading.local)

    def check_cancelled(self) -> None:
        if self.cancelled[0]:
            raise Cancelled

    def require(self, gram_bytes: int, who: str, remedy: str) -> None:
        if gram_bytes > self.cache_bytes:
            raise MemoryLimitError(
                f"{who} needs the whole kernel matrix ({gram_bytes / 1e6:,.0f} MB), but a fit may "
                f"hold {self.cache_bytes / 1e6:,.0f} MB. Allow more memory or fewer threads, "
                f"or {remedy}."
            )


@dataclass(frozen=True, eq=False)
class Fit:
    """A machine, and how its training went.

    ``support`` indexes the sorted training rows. ``margins``, if the solver has them for free,
    are each training row's decisions in favour of its own class, against each other class.
    """

    machine: Machine
    support: NDArray[np.intp]
    n_iter: NDArray[np.intp]
    converged: bool
    margins: NDArray[np.float64] | None = None


def check_range(kernel_values: NDArray[np.float64]) -> float:
    """Return the largest magnitude, unless it is too large to train on."""
    largest = float(np.abs(kernel_values).max())
    # Both solvers keep kernel values, and sums of a few, in single precision.
    if not largest < 1e37:
        raise KernelOverflowError
    return largest


def machine_from(
    kernel: Kernel,
    train: TrainingSet,
    support: NDArray[np.intp],
    coefficients: NDArray[np.float64],
    intercepts: NDArray[np.float64],
) -> Machine:
    n_support = np.bincount(train.y[support], minlength=len(train.counts))
    return Machine(
        kernel, train.X.take(support, 0), n_support, np.ascontiguousarray(coefficients), intercepts
    )
