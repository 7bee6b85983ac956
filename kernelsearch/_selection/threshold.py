"""Where a two-class model says yes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._errors import KernelSearchError, option
from kernelsearch._scorers.contract import Scorer

Array = NDArray[np.float64]

_GOALS = ("recall", "precision")
_CUTS_TRIED = 100


@dataclass(frozen=True)
class Threshold:
    """``goal`` is recall, precision or probability, each with its ``level``, or else best."""

    goal: str
    level: float = 0.5

    @classmethod
    def parse(cls, given: Any) -> Self:
        goal, _, level = (part.strip() for part in str(given).lower().rpartition("="))
        if not goal and level == "best":
            return cls("best")
        try:
            number = float(level[:-1]) / 100 if level.endswith("%") else float(level)
        except ValueError:
            number = np.nan
        if goal in ("", *_GOALS) and (0 < number < 1 or (goal and number == 1)):
            return cls(goal or "probability", number)
        raise ValueError("give a probability such as 0.3, recall=0.9, precision=0.8 or best")

    def __str__(self) -> str:
        if self.goal == "best":
            return self.goal
        return f"{self.goal}={self.level:.15g}" if self.goal in _GOALS else f"{self.level:.15g}"

    def check(self, target: Target, scorer: Scorer) -> None:
        if not isinstance(target, Classes) or len(target.classes) != 2:
            has = f"has {len(target.classes)}" if isinstance(target, Classes) else "is a number"
            raise KernelSearchError(
                f"{option('threshold')} needs two classes, but {target.name!r} {has}."
            )
        if self.goal == "best" and scorer.needs in ("scores", "probabilities"):
            raise KernelSearchError(
                f"{scorer.name} is the same at every threshold, so none is best. Ask for a recall "
                f"or a precision, or set {option('metric')} to f1, mcc or balanced_accuracy."
            )

    def probability(
        self, truth: Classes, chances: Array, score: Callable[[list[Outputs]], Array]
    ) -> float:
        """Return the least of the positive class's ``chances`` at which it is to be predicted."""
        if self.goal == "probability":
            return self.level
        cuts, recalls, precisions = operating_points(truth, chances)
        if self.goal == "recall":
            return float(cuts[np.argmax(recalls >= self.level - 1e-12)])
        if self.goal == "precision":
            is_met = precisions >= min(self.level, precisions.max()) - 1e-12
            return float(cuts[np.flatnonzero(is_met)[-1]])
        # Evenly in rank, and evenly in recall for the sake of a rare class.
        levels = np.linspace(0, 1, _CUTS_TRIED // 2)
        tried = np.r_[levels * (len(cuts) - 1), np.searchsorted(recalls, levels)].astype(int)
        cuts = cuts[np.unique(np.minimum(tried, len(cuts) - 1))]
        labels = (np.where(chances >= cut, truth.positive, 1 - truth.positive) for cut in cuts)
        scores = np.nan_to_num(score([Outputs(predictions) for predictions in labels]), nan=-np.inf)
        best = cuts[scores == scores.max()]
        return float(best[len(best) // 2])


def operating_points(truth: Classes, chances: Array) -> tuple[Array, Array, Array]:
    """Return falling cuts between the chances, with the recall and the precision above each."""
    weights = np.ones(len(truth)) if truth.weights is None else truth.weights
    levels, level_of = np.unique(-chances[weights > 0], return_inverse=True)
    is_positive, weights = (truth.values == truth.positive)[weights > 0], weights[weights > 0]
    found = np.bincount(level_of, weights * is_positive).cumsum()
    cuts = (-levels + np.r_[-levels[1:], 0.0]) / 2
    return cuts, found / (found[-1] or 1.0), found / np.bincount(level_of, weights).cumsum()
