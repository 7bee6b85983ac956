"""How much a decision boundary bends, and how local a kernel is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.machine import Machine, pair_number

SEGMENTS_PER_FOLD = 12
POINTS_PER_SEGMENT = 13
# The limits of ``smooth_at_small_gamma``; docs/methods.md has their calibration.
WIDE_LOCALITY = 1.0
LOW_BEND = 0.3

# Multiples of the typical distance, among which a kernel's halfway point is looked for.
_DISTANCE_GRID = np.geomspace(1e-12, 1e12, 961)
_FAR = 1e100


@dataclass(frozen=True, eq=False)
class Probes:
    """Points along segments between rows of different classes, and each segment's class pair."""

    points: NDArray[np.float64]
    pairs: NDArray[np.intp]

    @classmethod
    def draw(
        cls,
        X: NDArray[np.float64],
        y: NDArray[np.intp],
        n_classes: int,
        rng: np.random.Generator,
        n_segments: int = SEGMENTS_PER_FOLD,
        n_points: int = POINTS_PER_SEGMENT,
    ) -> Self:
        """``y`` holds at least two classes. The choice of rows does not depend on ``X``."""
        starts = rng.integers(len(y), size=n_segments)
        ends = np.array([rng.choice(np.flatnonzero(y != y[start])) for start in starts])
        first, second = np.sort([y[starts], y[ends]], axis=0)
        pairs = pair_number(first, second, n_classes)
        points = np.linspace(X[starts], X[ends], n_points, axis=1)
        return cls(points.reshape(-1, X.shape[1]), pairs)

    def trace(self, machine: Machine) -> NDArray[np.float64]:
        """Return each segment's own decision function along it: (segments, points)."""
        decisions = machine.decisions(self.points)
        by_segment = decisions.reshape(len(self.pairs), -1, decisions.shape[1])
        return by_segment[np.arange(len(self.pairs)), :, self.pairs]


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


def locality(kernel: Kernel, typical: float) -> float | None:
    """Return the typical distance over that at which the kernel has fallen halfway to its limit.

    ``typical`` is in the units of the family's base. A kernel with no such distance gives None.
    """
    if kernel.family.base == "dot":
        return None
    peak, limit = kernel.profile(np.array([0.0, _FAR]))
    if not (np.isfinite(limit) and peak > limit):
        return None
    fallen = (peak - kernel.profile(typical * _DISTANCE_GRID)) / (peak - limit)
    halfway = np.exp(np.interp(0.5, np.maximum.accumulate(fallen), np.log(_DISTANCE_GRID)))
    return float(halfway ** (-0.5 if kernel.family.base == "sqeuclidean" else -1.0))


def is_smooth_at_small_gamma(locality: float | None, bend: float, beats_majority: bool) -> bool:
    # A dot-product kernel has no width to be narrow in.
    is_wide = locality is None or locality <= WIDE_LOCALITY
    return is_wide and bend <= LOW_BEND and beats_majority
