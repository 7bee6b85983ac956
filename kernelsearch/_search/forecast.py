"""How long a search is likely to take, from a few fits on samples of its rows."""

import math
from collections.abc import Sequence

import numpy as np

from kernelsearch._evaluation.aggregate import Candidate
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.folds import Fold
from kernelsearch._evaluation.task import Task

# Below this many training rows, a search is over before a forecast is of use.
LEAST_ROWS = 6000
_SAMPLE_SIZES = (750, 3000)
_MEMORY = 10**9


def seconds_per_fold(task: Task, candidates: Sequence[Candidate]) -> float | None:
    """Return the mean time of ``candidates`` on one fold, or None if the samples cannot tell."""
    rng = np.random.default_rng(task.seed)
    train, validation = map(rng.permutation, task.folds[0])
    folds = [
        Fold(train[:n], validation[: n * len(validation) // len(train) + 1]) for n in _SAMPLE_SIZES
    ]
    if any(len(np.unique(task.dataset.target.values[rows])) < 2 for rows in folds[0]):
        return None
    pilot = Task(task.dataset, folds, task.metric, task.class_weight, task.solver)
    evaluator = Evaluator(pilot, memory=_MEMORY, n_threads=1)

    def seconds(candidate: Candidate, fold: int) -> float:
        config = candidate.config
        return evaluator.evaluate(candidate.kernel, config.C, config.scaling, fold).seconds

    seconds(candidates[0], 0)  # The first fit also loads the compiled code.
    small, large = (sum(seconds(candidate, fold) for candidate in candidates) for fold in (0, 1))
    # Fixed costs flatten the curve on small samples, but a large fit is at least quadratic.
    exponent = np.clip(math.log(large / small, _SAMPLE_SIZES[1] / _SAMPLE_SIZES[0]), 1.7, 2.3)
    return float(large / len(candidates) * (len(train) / _SAMPLE_SIZES[1]) ** exponent)
