"""Geometries: what the labels say about how much each feature, or each direction, should count.

Both learned ones end with the rows centred and a median distance of 1, so that one gamma means
the same in every fold.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Numbers
from kernelsearch._errors import KernelSearchError
from kernelsearch._transforms import relevance
from kernelsearch._transforms.contract import Rows, Step
from kernelsearch._transforms.steps import Affine, Stretch

Array = NDArray[np.float64]

# Both cost the cube of the rows, and learn little more from more than these.
ROWS_FOR_WEIGHTS, ROWS_FOR_WHITENING = 1500, 4000
RIDGE_FOR_CLASSES, RIDGE_FOR_NUMBERS = 0.1, 0.01


class Plain:
    described: ClassVar[str] = "left as they were"

    def fit(self, rows: Rows) -> tuple[Step, ...]:
        return ()


@dataclass(frozen=True)
class Weighted:
    """A weight for each feature, by how steeply a fitted function changes along it."""

    described: ClassVar[str] = "multiplied by learned weights (Radhakrishnan et al., 2024)"

    most_rows: int = ROWS_FOR_WEIGHTS
    n_rounds: int = relevance.ROUNDS

    def fit(self, rows: Rows) -> tuple[Step, ...]:
        X, responses = _sample(rows, self.most_rows)
        ridge = RIDGE_FOR_NUMBERS if isinstance(rows.target, Numbers) else RIDGE_FOR_CLASSES
        weights = relevance.feature_weights(X, responses, ridge, self.n_rounds)
        return (Affine(X.mean(axis=0), relevance.median_distance(X * weights) / weights),)


@dataclass(frozen=True)
class Whitened:
    """Evens out the variation that the target does not explain, as discriminant analysis does."""

    described: ClassVar[str] = "whitened"

    def fit(self, rows: Rows) -> tuple[Step, ...]:
        X, responses = _sample(rows, ROWS_FOR_WHITENING)
        stretch = Stretch(*relevance.whitening(X, responses))
        whitened = stretch.apply(X)
        spread = np.full(X.shape[1], relevance.median_distance(whitened))
        return stretch, Affine(whitened.mean(axis=0), spread)


GEOMETRIES: dict[str, Plain | Weighted | Whitened] = {
    "plain": Plain(),
    "weighted": Weighted(),
    "whitened": Whitened(),
}
# In hundreds of cells, full weights would take longer than the machines. These take a seventh of
# the time, and a cell's problem is simple enough for them.
GEOMETRIES_IN_CELLS = {"weighted": Weighted(most_rows=750, n_rounds=3)}


def _sample(rows: Rows, most: int) -> tuple[Array, Array]:
    """Return the features and the responses of up to ``most`` of the rows that count."""
    if not isinstance(rows.X, np.ndarray):
        raise KernelSearchError("A geometry cannot be learnt from sparse rows. Use plain.")
    weights = rows.target.weights
    counted = np.arange(len(rows.X)) if weights is None else np.flatnonzero(weights)
    kept = relevance.some_of(counted, most)
    return rows.X[kept], rows.target.take(kept).responses()
