"""How much a fitted function bends along straight segments."""

import numpy as np
from numpy.typing import NDArray

# A function counts as smooth up to this bend; docs/methods.md has its calibration.
LOW_BEND = 0.3


def bend(curves: NDArray[np.float64]) -> float:
    """Return the RMS distance of ``curves`` from their chords, over their standard deviation."""
    positions = np.arange(curves.shape[1]) / (curves.shape[1] - 1)
    chords = curves[:, :1] + (curves[:, -1:] - curves[:, :1]) * positions
    spread = curves.std()
    # A function that is constant but for rounding errors has no shape to measure.
    if spread <= 1e-7 * np.abs(curves).max():
        return 0.0
    return float(np.sqrt(np.square(curves - chords).mean()) / spread)


def extra_crossings(curves: NDArray[np.float64]) -> float:
    """Return the mean number of sign changes beyond what the ends of each curve require."""
    sides = curves > 0
    changes = np.count_nonzero(sides[:, 1:] != sides[:, :-1])
    return float(changes - np.count_nonzero(sides[:, 0] != sides[:, -1])) / len(curves)
