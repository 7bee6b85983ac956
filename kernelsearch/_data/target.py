"""The ``Target`` contract, what is predicted, and its two implementations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Outputs:
    """What a predictor says about some rows.

    Attributes
    ----------
    predictions : ndarray of shape (n_rows,)
        Class indices, or values in the target's units.
    scores : ndarray or None
        For classes, how strongly each is favoured, of shape (n_rows, n_classes). With two classes
        the shape is (n_rows,), and a positive score favours the second, as in scikit-learn.
    """

    predictions: NDArray[Any]
    scores: NDArray[np.floating] | None = None

    @classmethod
    def join(cls, parts: Sequence["Outputs"]) -> "Outputs":
        predictions = np.concatenate([part.predictions for part in parts])
        scores = [part.scores for part in parts if part.scores is not None]
        return cls(predictions, np.concatenate(scores) if scores else None)

    @classmethod
    def from_probabilities(cls, probabilities: NDArray[np.floating]) -> "Outputs":
        """Return the likeliest classes, with scores whose softmax is ``probabilities``."""
        logs = np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))
        scores = logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs
        return cls(probabilities.argmax(axis=1), scores)

    def __len__(self) -> int:
        return len(self.predictions)

    def take(self, rows: Any) -> "Outputs":
        return Outputs(self.predictions[rows], None if self.scores is None else self.scores[rows])

    def compact(self, *, is_exact: bool) -> "Outputs":
        """Return them as trials keep them. Unless ``is_exact``, many scores get half precision."""
        if self.scores is None:
            return self
        is_halved = self.scores.ndim == 2 and not is_exact
        limits = np.finfo(np.float16 if is_halved else np.float32)
        scores = np.clip(self.scores, limits.min, limits.max).astype(limits.dtype)
        return Outputs(self.predictions.astype(np.int16), scores)

    def by_class(self) -> NDArray[np.float64]:
        """Return the scores with a row for each class, of shape (n_classes, n_rows)."""
        assert self.scores is not None
        scores = np.array(self.scores.T, np.float64, order="C")
        return np.array([-scores / 2, scores / 2]) if scores.ndim == 1 else scores

    def probabilities(self) -> NDArray[np.float64]:
        """Return the softmax of the scores, of shape (n_rows, n_classes)."""
        return softmax(self.by_class()).T


def softmax(by_class: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(by_class - by_class.max(axis=0))
    return odds / odds.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The column to predict, on some rows.

    Attributes
    ----------
    name : str
    values : ndarray of shape (n_rows,)
    weights : ndarray of shape (n_rows,) or None
        How much each row counts, both in training and in every score.
    positions : ndarray of shape (n_rows,) or None
        Where these rows were before any ``take``. None means that they have not moved.
    """

    task: ClassVar[str]
    # What the trivial baseline always answers with.
    trivial_name: ClassVar[str]

    name: str
    values: NDArray[Any]
    _: KW_ONLY
    weights: NDArray[np.float64] | None = None
    positions: NDArray[np.intp] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Any) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        positions = np.arange(len(self)) if self.positions is None else self.positions
        return replace(self, values=self.values[rows], weights=weights, positions=positions[rows])

    @property
    def total_weight(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())

    @property
    def strata(self) -> NDArray[np.intp] | None:
        """Codes of which every fold should get its share, or None for plain shuffling."""
        return None

    def costs(self) -> NDArray[np.float64] | None:
        """Return how much each row counts in training, or None if all count once."""
        return self.weights

    @abstractmethod
    def responses(self) -> NDArray[np.float64]:
        """Return what a perfect model would answer, as numbers of shape (n_rows, n_responses)."""

    @abstractmethod
    def trivial_outputs(self, n_rows: int) -> Outputs:
        """Return the best answer that ignores the features, ``n_rows`` times."""

    @abstractmethod
    def blank(self, n_rows: int) -> Self:
        """Return a target of this kind that says nothing about any row."""

    @abstractmethod
    def row_losses(self, outputs: Outputs) -> NDArray[np.float64]:
        """Return how wrong each prediction is, in the plainest sense."""


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """``values`` index ``classes``, which are the labels as text.

    ``class_weight`` is None, ``"balanced"`` or a weight for each class, and matters in training
    alone. ``positive`` is the class that two-class metrics and thresholds mean.
    """

    task = "classification"
    trivial_name = "majority class"

    classes: tuple[str, ...]
    _: KW_ONLY
    class_weight: str | tuple[float, ...] | None = None
    positive: int = 1

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.values, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each class's share of the rows' weight."""
        totals = np.bincount(self.values, self.weights, minlength=len(self.classes))
        return totals / totals.sum()

    @property
    def strata(self) -> NDArray[np.intp]:
        return self.values

    def class_costs(self) -> NDArray[np.float64]:
        """Return the weight of each class in training."""
        if self.class_weight is None:
            return np.ones(len(self.classes))
        if self.class_weight != "balanced":
            return np.array(self.class_weight, np.float64)
        totals = np.bincount(self.values, self.weights, minlength=len(self.classes))
        return totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)

    def costs(self) -> NDArray[np.float64] | None:
        if self.class_weight is None:
            return self.weights
        return self.class_costs()[self.values] * (1.0 if self.weights is None else self.weights)

    def responses(self) -> NDArray[np.float64]:
        return np.eye(len(self.classes))[self.values]

    def trivial_outputs(self, n_rows: int) -> Outputs:
        return Outputs.from_probabilities(self.shares[None]).take(np.zeros(n_rows, np.intp))

    def blank(self, n_rows: int) -> Self:
        values = np.arange(n_rows) % len(self.classes)
        return replace(self, values=values, weights=None, positions=None)

    def row_losses(self, outputs: Outputs) -> NDArray[np.float64]:
        return (outputs.predictions != self.values).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Numbers(Target):
    """``values`` are finite floats."""

    task = "regression"
    trivial_name = "mean"

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @property
    def spread(self) -> float:
        """The standard deviation, or 1 if the values are all the same."""
        variance = np.average(np.square(self.values - self.mean), weights=self.weights)
        return float(np.sqrt(variance)) or 1.0

    def responses(self) -> NDArray[np.float64]:
        return self.values[:, None]

    def trivial_outputs(self, n_rows: int) -> Outputs:
        return Outputs(np.full(n_rows, self.mean))

    def blank(self, n_rows: int) -> Self:
        return replace(self, values=np.arange(n_rows) % 2.0, weights=None, positions=None)

    def row_losses(self, outputs: Outputs) -> NDArray[np.float64]:
        return np.square(outputs.predictions - self.values)
