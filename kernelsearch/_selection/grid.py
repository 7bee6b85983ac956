"""A sweep's trials as a table of gamma against kernel."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.ranking import rank


class GammaTable(NamedTuple):
    """``rows[gamma][kernel]`` is the cell's best trial, or None if it has no complete one."""

    kernels: list[str]
    rows: dict[float | None, dict[str, Trial | None]]


def gamma_table(trials: Sequence[Trial]) -> GammaTable:
    """A family without a gamma has the same trial in every row."""
    kernels = list(dict.fromkeys(trial.family for trial in trials))
    gammas: list[float | None] = [*sorted({t.config["gamma"] for t in trials if t.config["gamma"]})]
    best = {(trial.family, trial.config["gamma"]): trial for trial in reversed(rank(trials))}
    rows = {
        gamma: {kernel: best.get((kernel, gamma), best.get((kernel, None))) for kernel in kernels}
        for gamma in gammas or [None]
    }
    return GammaTable(kernels, rows)
