"""Dense rows in single precision, and the test of whether that can hold their distances."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.kernel_values import with_norms

# Rounding moves a row by 2**-24 of its distance from the centre. A length this many times shorter
# than that distance still keeps four digits.
_MOST_REACH = 2.0**11
# The lengths whose squares single precision holds, with room to spare.
_SHORTEST, _LONGEST = 1e-12, 1e15
_SAMPLE_ROWS = 32


class SingleRows:
    """The rows of ``X`` in single precision, each followed by its squared norm."""

    def __init__(self, X: NDArray[np.float64]) -> None:
        self._X = X

    def points(self, kernel: Kernel) -> NDArray[np.float32]:
        return self._plain if kernel.family.base == "dot" else self._centred

    def can_hold(self, kernel: Kernel) -> bool:
        """Return whether rounding is small beside both the rows' spacing and the kernel's width."""
        base, reach, spacing = kernel.family.base, self._reach, self._spacing
        if base == "dot":
            return True
        if not (spacing > _SHORTEST and reach < min(_LONGEST, _MOST_REACH * spacing)):
            return False
        lengths = np.array([0, reach / _MOST_REACH, reach])
        at_zero, near, far = kernel.profile(lengths**2 if base == "sqeuclidean" else lengths)
        return bool(abs(near - at_zero) <= abs(far - at_zero) / 2)

    @cached_property
    def _plain(self) -> NDArray[np.float32]:
        return with_norms(self._X, np.float32)

    @cached_property
    def _centred(self) -> NDArray[np.float32]:
        """Distances do not change with the origin, and centred values lose fewer digits."""
        return with_norms(self._X - self._X.mean(axis=0), np.float32)

    @cached_property
    def _reach(self) -> float:
        """The distance from the centre to the farthest row."""
        return float(np.sqrt(self._centred[:, -1].max()))

    @cached_property
    def _spacing(self) -> float:
        """The median distance between some distinct rows."""
        sample = self._X[:: max(len(self._X) // _SAMPLE_ROWS, 1)]
        differences = sample[1:] - sample[:-1]
        squares = np.sort(np.einsum("ij,ij->i", differences, differences))
        squares = squares[squares > 0]
        return float(np.sqrt(squares[len(squares) // 2])) if len(squares) else 0.0
