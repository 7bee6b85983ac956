"""Training rows in either precision, and the test of whether single precision is enough."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._kernels.distances import COMPILED_BASES, Base, Rows, on_diagonal
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.kernel_values import with_norms

# Rounding moves a row by 2**-24 of its distance from the origin. A length this many times shorter
# than that distance still keeps four digits.
_MOST_REACH = 2.0**11
# A dot product's error grows with the square of that ratio, and C magnifies it. So the median row
# has a tighter limit.
_MOST_USUAL_REACH = 2.0**4
# The lengths whose squares single precision holds, with room to spare.
_SHORTEST, _LONGEST = 1e-12, 1e15
_SAMPLE_ROWS = 32


class Points:
    """The rows of ``X``, which may be sparse as long as nobody asks for them as points."""

    def __init__(self, X: Rows) -> None:
        self._X = X

    def for_base(self, base: Base, dtype: type) -> NDArray[Any]:
        if dtype is np.float64:
            return self._doubles
        return self._singles if base == "dot" else self._centred_singles

    def is_single_enough(self, kernel: Kernel) -> bool:
        """Return whether rounding is small beside both the rows' spacing and the kernel's width."""
        base, spacing = kernel.family.base, self._spacing
        if base not in COMPILED_BASES:
            return True
        reach = self._reach if base == "dot" or issparse(self._X) else self._centred_reach
        if not (spacing > _SHORTEST and reach < _LONGEST):
            return False
        if issparse(self._X) and base != "dot":  # Only the finished distances are rounded.
            return True
        if reach > _MOST_REACH * spacing:
            return False
        if base == "dot":
            return self._usual_reach <= _MOST_USUAL_REACH * spacing
        # The kernel is too narrow if it does half of its falling within the shortest safe length.
        lengths = np.array([0, reach / _MOST_REACH, reach])
        at_zero, near, far = kernel.profile(lengths**2 if base == "sqeuclidean" else lengths)
        return bool(abs(near - at_zero) <= abs(far - at_zero) / 2)

    @cached_property
    def squared_norms(self) -> NDArray[np.float64]:
        return on_diagonal("dot", self._X)

    @cached_property
    def _doubles(self) -> NDArray[np.float64]:
        return with_norms(self._X, np.float64)

    @cached_property
    def _singles(self) -> NDArray[np.float32]:
        return with_norms(self._X, np.float32)

    @cached_property
    def _centred_singles(self) -> NDArray[np.float32]:
        """Distances do not change with the origin, and centred values lose fewer digits."""
        return with_norms(self._X, np.float32, centre=self._X[self._sample].mean(axis=0))

    @cached_property
    def _reach(self) -> float:
        """The distance from the origin to the farthest row."""
        return float(np.sqrt(self.squared_norms.max()))

    @cached_property
    def _usual_reach(self) -> float:
        return float(np.sqrt(np.median(self.squared_norms[self._sample])))

    @cached_property
    def _centred_reach(self) -> float:
        return float(np.sqrt(self._centred_singles[:, -1].max()))

    @property
    def _sample(self) -> slice:
        return slice(None, None, max(self._X.shape[0] // _SAMPLE_ROWS, 1))

    @cached_property
    def _spacing(self) -> float:
        """The median distance between some distinct rows, or 1 if all are the same."""
        for rows in (self._X[self._sample], self._X):
            squares = np.sort(on_diagonal("dot", rows[1:] - rows[:-1]))
            squares = squares[squares > 0]
            if len(squares):
                return float(np.sqrt(squares[len(squares) // 2]))
        return 1.0
