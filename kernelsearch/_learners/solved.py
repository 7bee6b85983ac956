"""A solver's fit, as the search sees it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._learners.contract import Fitted
from kernelsearch._learners.probes import Probes
from kernelsearch._svm.problem import Fit, Limits, Queries, TrainingSet
from kernelsearch._transforms.contract import Rows


class Solved(Fitted):
    """``fit`` is of the ``training_set``, whose rows have the target ``truth``, in its order."""

    def __init__(self, fit: Fit, training_set: TrainingSet, truth: Any, limits: Limits) -> None:
        self.fit, self.training_set, self.truth = fit, training_set, truth
        self.converged = fit.converged
        self._limits = limits

    def decision_blocks(self, rows: Rows) -> Iterator[NDArray[np.float64]]:
        """Yield the decisions for a few of ``rows`` at a time, reusing what earlier fits found."""
        queries = rows.memo.get("queries", lambda: Queries(self.training_set, rows.X))
        for decisions in self.fit.decision_blocks(queries, self._limits):
            self._limits.check_cancelled()
            yield decisions

    @property
    def has_shape(self) -> bool:
        """A precomputed kernel has no values between its rows."""
        return self.fit.kernel.family.base != "precomputed"

    def trace(self, probes: Probes) -> NDArray[np.float64] | None:
        return super().trace(probes) if self.has_shape else None

    def diagnostics(self) -> dict[str, float]:
        return {"sv_fraction": len(self.fit.support) / len(self.truth)}
