"""An SVM's loss, as its dual problem sees it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Loss:
    """``costs`` is the ``C`` of each row, and ``epsilon`` the error that a regression ignores.

    ``ridge`` is added to the kernel's diagonal, and then the coefficients have no upper bound.
    """

    costs: NDArray[np.float64]
    epsilon: float = 0.0
    ridge: NDArray[np.float64] | None = None

    @classmethod
    def squared_hinge(cls, costs: NDArray[np.float64]) -> Self:
        return cls(costs, ridge=np.divide(0.5, costs, out=np.zeros_like(costs), where=costs > 0))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The largest size of each row's coefficient."""
        return self.costs if self.ridge is None else np.where(self.costs > 0, np.inf, 0.0)
