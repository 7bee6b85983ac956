"""How far out-of-fold forecasts are from the truth: calibrated probabilities, or values."""

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._model.calibration import Calibration


def calibration_of(truth: Target, outputs: Outputs) -> Calibration | None:
    """Return None for values, which need none."""
    return Calibration.fit(truth, outputs) if isinstance(truth, Classes) else None


def residuals(
    truth: Target, outputs: Outputs, calibration: Calibration | None
) -> NDArray[np.float64]:
    """Return the errors times the root of each row's share, so that their squares sum to a mean."""
    if calibration is None:
        errors = (outputs.predictions - truth.values)[None]
    else:
        errors = calibration.by_class(outputs.by_class())
        errors[truth.values, np.arange(len(truth))] -= 1
        # The errors of two classes differ only in their sign.
        errors = errors[:1] if len(errors) == 2 else errors
    weights = 1.0 if truth.weights is None else truth.weights
    return (errors * np.sqrt(weights / truth.total_weight)).ravel()


def smooth_score(truth: Target, outputs: Outputs) -> float:
    """Return minus the mean squared residual, which for classes is Brier's score.

    Accuracy changes only when a row crosses the boundary. This hears from every row.
    """
    return -float(np.square(residuals(truth, outputs, calibration_of(truth, outputs))).sum())
