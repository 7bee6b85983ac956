"""How long a search is likely to take, from a few fits on samples of its rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernelsearch._evaluation.budget import Budget
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.folds import Fold
from kernelsearch._learners.config import Config

# Below this many training rows, a search is over before a forecast is of use.
LEAST_ROWS = 6000
_SAMPLE_SIZES = (750, 3000)
_MEMORY = 10**9


def seconds_per_fold(evaluator: Evaluator, configs: Sequence[Config]) -> float:
    """Return the mean time of ``configs`` on one of the evaluator's folds."""
    task = evaluator.task
    train, validation = map(np.random.default_rng(task.seed).permutation, task.folds[0])
    folds = [
        Fold(train[:n], validation[: n * len(validation) // len(train) + 1]) for n in _SAMPLE_SIZES
    ]
    pilot = Evaluator(replace(task, folds=folds), evaluator.toolkit, Budget(_MEMORY))

    def seconds(fold: int) -> float:
        for config in configs:  # Transforms are fitted once for a whole search.
            pilot.trainer(fold).features(pilot.toolkit.route(config))
        return sum(pilot.evaluate(config, fold).seconds for config in configs)

    pilot.evaluate(configs[0], 0)  # The first fit also loads the compiled code.
    small, large = seconds(0), seconds(1)
    # Fixed costs flatten the curve on small samples, but a large fit is at least quadratic.
    exponent = np.clip(math.log(large / small, _SAMPLE_SIZES[1] / _SAMPLE_SIZES[0]), 1.7, 2.3)
    return float(large / len(configs) * (len(train) / _SAMPLE_SIZES[1]) ** exponent)
