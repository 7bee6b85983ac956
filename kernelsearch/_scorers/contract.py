"""The ``Scorer`` contract."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs, Target

Array = NDArray[Any]
Needs = Literal["hits", "predictions", "scores", "probabilities"]


@dataclass(frozen=True)
class Scorer(ABC):
    """A metric as scikit-learn defines it. Higher is always better, so errors are negative.

    Attributes
    ----------
    name, sklearn_name : str
    task : {"classification", "regression"}
    needs : {"hits", "predictions", "scores", "probabilities"}
        What it reads of the outputs. ``"hits"`` means that one wrong class is as bad as another,
        and ``"probabilities"`` that the softmax of the scores has to be calibrated.
    sign : {1, -1}
        -1 for an error, which people see as a positive number.
    bounds : tuple of float
        The worst and the best score that there can be.
    is_percent : bool
        Whether people see it as a percentage.
    is_two_class : bool
        Whether it is defined for two classes only.
    balance : float
        How much a rare class counts: 0 for as much as its rows, 1 for as much as any other class.
    least_rows : int
        Folds with fewer rows are scored together, as their own scores would not average right.
    is_biased_on_few_rows : bool
        Whether the mean of its folds misses its value on many rows, even where they are alike.
    n_resamples : int
        How many resamples a bootstrap can afford.
    in_sklearn : str or None
        The metric of ``truth`` and ``answers`` as source code, for a script that cannot score by
        ``sklearn_name``. ``{weights}`` stands for the last argument, if the rows have weights, and
        ``{toward_positive}`` for the sign that makes the positive class's scores high.
    """

    name: str
    sklearn_name: str
    _: KW_ONLY
    task: str = "classification"
    needs: Needs = "predictions"
    sign: int = 1
    bounds: tuple[float, float] = (0.0, 1.0)
    is_percent: bool = False
    is_two_class: bool = False
    balance: float = 0.0
    least_rows: int = 3
    is_biased_on_few_rows: bool = False
    n_resamples: int = 1000
    in_sklearn: str | None = None

    @abstractmethod
    def resampled(
        self, truth: Any, outputs: Sequence[Outputs], counts: Array, fold_of: Array
    ) -> Array:
        """Score each of ``outputs`` on each resample: shape (n_outputs, n_resamples).

        Column ``r`` of ``counts`` says how often resample ``r`` holds each row. ``fold_of`` tells
        which rows were predicted by the same model.
        """

    def score(self, truth: Any, outputs: Outputs) -> float:
        """Return the score, or NaN if these rows cannot have one."""
        if not truth.total_weight:
            return np.nan
        once, one_model = np.ones((len(truth), 1)), np.zeros(len(truth), np.intp)
        return self.resampled(truth, [outputs], once, one_model).item()

    def needs_pooling(self, folds: Sequence[Target]) -> bool:
        """Tell whether the folds have to be scored together, and not each alone."""
        return bool(np.median([len(truth) for truth in folds]) < self.least_rows)

    def row_gains(self, truth: Any, outputs: Outputs) -> Array:
        """Return what each row adds to the score, roughly and up to a factor, for pruning."""
        return -truth.row_losses(outputs)

    def shown(self, score: float) -> float:
        """Return a score, or a difference of two, with the sign that people expect."""
        return self.sign * score + 0.0

    def format(self, score: float) -> str:
        shown = self.shown(score)
        if self.is_percent:
            return f"{shown:z.1%}"
        if self.sign > 0:
            return f"{shown:z.3f}"
        # An error has the target's units, and so any size.
        return f"{shown:,.0f}" if abs(shown) >= 1000 else f"{shown:z.4g}"

    def format_difference(self, difference: float) -> str:
        return self.format(difference).replace("%", " points")

    def format_loss(self, loss: float) -> str:
        """Format how much worse one score is than another, as a positive number."""
        return self.format_difference(self.sign * loss)


def weighted(truth: Target, counts: Array) -> Array:
    """Return ``counts`` times the rows' own weights."""
    if truth.weights is None:
        return counts
    return counts * (truth.weights / truth.weights.max()).astype(counts.dtype)[:, None]


def sum_by(bins: Array, n_bins: int, weights: Array, counted: Array | None = None) -> Array:
    """Add up the ``counted`` rows of ``weights`` in each bin: shape (n_bins, n_resamples)."""
    ones = np.ones(len(bins), weights.dtype) if counted is None else counted.astype(weights.dtype)
    if weights.shape[1] == 1:
        return np.bincount(bins, ones * weights[:, 0], minlength=n_bins)[:, None]
    from scipy.sparse import csc_array

    members = csc_array((ones, bins, np.arange(len(bins) + 1)), (n_bins, len(bins)))
    return (members @ weights).astype(float)


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide, with 0 for 0 / 0 as in scikit-learn."""
    return numerator / np.where(denominator > 0, denominator, 1)
