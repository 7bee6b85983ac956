"""From the outputs of a model's members to its answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Numbers, Outputs
from kernelsearch._errors import KernelSearchError
from kernelsearch._parts import Part

_MOST_RESIDUALS = 2000


@dataclass(frozen=True, eq=False)
class ClassLink(Part):
    """Averages probabilities, and predicts the class whose probability times preference is highest.

    Without ``preferences`` there is one member, and the prediction is its own. A threshold ``t``
    on the probability of one of two classes is a preference of ``1 - t`` for it, against ``t``.
    """

    kind = "class_link"
    stored = ("preferences",)

    preferences: NDArray[np.float64] | None = None

    def combine(self, outputs: Sequence[Outputs], weights: Sequence[float]) -> Outputs:
        if self.preferences is None:
            return outputs[0]
        mean = sum(w * one.probabilities() for one, w in zip(outputs, weights, strict=True))
        probabilities = np.asarray(mean)
        predictions = (probabilities * self.preferences).argmax(axis=1)
        return Outputs(predictions, Outputs.from_probabilities(probabilities).scores)


@dataclass(frozen=True, eq=False)
class ValueLink(Part):
    """Averages values. ``residuals`` are sorted absolute out-of-fold errors, for intervals."""

    kind = "value_link"
    stored = ("residuals",)

    residuals: NDArray[np.float64]

    @classmethod
    def of(cls, truth: Numbers, outputs: Outputs) -> "ValueLink":
        """Keep evenly ranked residuals, each row counting by its weight."""
        errors = np.abs(outputs.predictions - truth.values)
        n_kept = min(len(errors), _MOST_RESIDUALS)
        levels = (np.arange(n_kept) + 0.5) / n_kept
        return cls(np.quantile(errors, levels, weights=truth.weights, method="inverted_cdf"))

    def combine(self, outputs: Sequence[Outputs], weights: Sequence[float]) -> Outputs:
        return Outputs(np.asarray(weights) @ np.array([one.predictions for one in outputs]))

    def half_width(self, level: float) -> float:
        """Return the conformal quantile of the residuals: the ``ceil(level * (n + 1))``-th."""
        if not 0 < level < 1:
            raise KernelSearchError(f"An interval's level lies between 0 and 1, unlike {level:g}.")
        n_residuals = len(self.residuals)
        rank = int(np.ceil(round(level * (n_residuals + 1), 9)))
        if rank > n_residuals:
            raise KernelSearchError(
                f"The model has {n_residuals:,} residuals, too few for an interval at {level:g}. "
                f"Ask for at most {np.floor(1e4 * n_residuals / (n_residuals + 1)) / 1e4:g}."
            )
        return float(self.residuals[rank - 1])


Link = ClassLink | ValueLink
