"""Probabilities from any predictor's class scores: a softmax with one slope, and class offsets.

With two classes this is Platt's (1999) sigmoid.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Outputs, softmax
from kernelsearch._learners.contract import Predictor
from kernelsearch._parts import Part

Array = NDArray[np.float64]

# The offsets are drawn towards zero by about this many rows' worth of evidence.
OFFSET_PENALTY = 0.5
_MOST_STEPS, _LEAST_GAIN = 30, 1e-3


@dataclass(frozen=True, eq=False)
class Calibration(Part):
    """The probabilities are ``softmax(slope * scores + offsets)``, with a row for each class."""

    kind = "calibration"
    stored = ("slope", "offsets")

    slope: float
    offsets: Array

    @classmethod
    def fit(cls, truth: Classes, outputs: Outputs) -> Self:
        """Maximise the likelihood of out-of-fold ``outputs`` by Newton's method."""
        scores = outputs.by_class()
        likelihood = Likelihood(truth)
        # The softmax ignores what all of a row's scores share.
        spread = float(np.sqrt(scores.var(axis=0).mean()))
        best = cls(1 / spread if spread > 0 else 0.0, np.zeros(len(scores)))
        loss = likelihood.loss(best, scores)
        for _ in range(_MOST_STEPS):
            share = 1.0
            step = likelihood.newton_step(best, scores)
            while (new_loss := likelihood.loss(best.moved(step, share), scores)) > loss:
                if (share := share / 4) < 1e-6:
                    return best
            best, gain, loss = best.moved(step, share), loss - new_loss, new_loss
            if gain < _LEAST_GAIN:
                break
        return best

    def moved(self, step: Array, share: float = 1.0) -> Self:
        return type(self)(max(self.slope + share * step[0], 0.0), self.offsets + share * step[1:])

    def by_class(self, scores: Array) -> Array:
        """Return probabilities for ``scores``, both of shape (n_classes, n_rows)."""
        return softmax(self.slope * scores + self.offsets[:, None])

    def apply(self, outputs: Outputs) -> Outputs:
        """Return the same predictions, with scores whose softmax is calibrated."""
        assert outputs.scores is not None
        offsets = self.offsets[1] - self.offsets[0] if outputs.scores.ndim == 1 else self.offsets
        return Outputs(outputs.predictions, self.slope * outputs.scores.astype(float) + offsets)


class Likelihood:
    """The penalised cross-entropy of calibrated scores on some labelled rows."""

    def __init__(self, truth: Classes) -> None:
        n_classes, y = len(truth.classes), truth.values
        weights = np.ones(len(y)) if truth.weights is None else truth.weights
        self._weights = weights * np.count_nonzero(weights) / weights.sum()
        # Platt's targets keep scores that separate the classes from claiming certainty.
        doubt = 1 / (np.bincount(y, self._weights)[y] + 2)
        self._targets = np.tile(doubt / (n_classes - 1), (n_classes, 1))
        self._targets[y, np.arange(len(y))] = 1 - doubt

    def loss(self, calibration: Calibration, scores: Array) -> float:
        logs = np.log(np.maximum(calibration.by_class(scores), 1e-300))
        penalty = OFFSET_PENALTY / 2 * np.square(calibration.offsets).sum()
        return float(penalty - (self._targets * logs).sum(axis=0) @ self._weights)

    def newton_step(self, calibration: Calibration, scores: Array) -> Array:
        """Return the change in the slope, and then in each offset."""
        weights, probabilities = self._weights, calibration.by_class(scores)
        centred = scores - (probabilities * scores).sum(axis=0)
        errors, weighted = (probabilities - self._targets) * weights, probabilities * weights
        gradient = np.empty(len(scores) + 1)
        gradient[0] = np.vdot(errors, centred)
        gradient[1:] = errors.sum(axis=1) + OFFSET_PENALTY * calibration.offsets
        hessian = np.empty((len(gradient), len(gradient)))
        moments = weighted * centred
        hessian[0, 0] = np.vdot(moments, centred) or 1.0
        hessian[0, 1:] = hessian[1:, 0] = moments.sum(axis=1)
        hessian[1:, 1:] = np.diag(weighted.sum(axis=1) + OFFSET_PENALTY)
        hessian[1:, 1:] -= weighted @ probabilities.T
        step = -np.linalg.solve(hessian, gradient)
        if calibration.slope + step[0] < 0:  # Scores that point the wrong way are ignored.
            step[0] = -calibration.slope
            step[1:] = -np.linalg.solve(hessian[1:, 1:], gradient[1:] + hessian[1:, 0] * step[0])
        return np.asarray(step, np.float64)


@dataclass(frozen=True, eq=False)
class Calibrated(Part):
    """A predictor whose scores have been calibrated. Its predictions stay its own."""

    kind = "calibrated"
    stored = ("predictor", "calibration")

    predictor: Predictor
    calibration: Calibration

    def outputs(self, X: Any) -> Outputs:
        return self.calibration.apply(self.predictor.outputs(X))
