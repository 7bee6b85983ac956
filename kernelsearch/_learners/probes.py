"""Straight segments between rows, along which a fitted function's shape is measured."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._transforms.contract import Rows

SEGMENTS_PER_FOLD = 12
POINTS_PER_SEGMENT = 13


@dataclass(frozen=True, eq=False)
class Probes:
    """``rows`` are the points of each segment in turn.

    A segment's two ends differ in their target, whose values there are ``lower`` and ``higher``.
    """

    rows: Rows
    lower: NDArray[Any]
    higher: NDArray[Any]

    @classmethod
    def draw(
        cls,
        rows: Rows,
        rng: np.random.Generator,
        n_segments: int = SEGMENTS_PER_FOLD,
        n_points: int = POINTS_PER_SEGMENT,
    ) -> Self:
        """The target takes at least two values. The choice of rows does not depend on ``X``."""
        X, y = rows.X, rows.target.values
        starts = rng.integers(len(y), size=n_segments)
        ends = np.array([rng.choice(np.flatnonzero(y != y[start])) for start in starts])
        if isinstance(X, np.ndarray):
            points = np.linspace(X[starts], X[ends], n_points, axis=1).reshape(-1, X.shape[1])
        else:
            shares = np.tile(np.linspace(0, 1, n_points), n_segments)[:, None]
            first, last = X[starts.repeat(n_points)], X[ends.repeat(n_points)]
            points = (first.multiply(1 - shares) + last.multiply(shares)).tocsr()
        lower, higher = np.sort([y[starts], y[ends]], axis=0)
        return cls(Rows(points, rows.target.take(starts.repeat(n_points))), lower, higher)

    def curves(self, outputs: Outputs) -> NDArray[np.float64]:
        """Return the lead of each segment's lower class over its higher one, or centred values."""
        n_segments = len(self.lower)
        if outputs.scores is None:
            return (outputs.predictions - self.rows.target.values.mean()).reshape(n_segments, -1)
        scores, each = outputs.by_class(), np.arange(n_segments)
        scores = scores.reshape(len(scores), n_segments, -1)
        return scores[self.lower, each] - scores[self.higher, each]
