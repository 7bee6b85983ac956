"""One configuration on one fold: the pure function that workers run."""

import time
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.budget import Budget
from kernelsearch._evaluation.smoothness import bend, extra_crossings
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Toolkit
from kernelsearch._evaluation.trainer import Features, Trained, Trainer
from kernelsearch._learners.config import Config
from kernelsearch._learners.probes import Probes
from kernelsearch._memo import Memo
from kernelsearch._svm.limits import Limits, MemoryLimitError, Room
from kernelsearch._transforms.contract import Rows

# The search's cap on solver steps for one problem.
_LEAST_STEPS, _STEPS_PER_ROW = 2_000_000, 500


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Either an ``error``, or the fold's score, outputs and diagnostics."""

    seconds: float
    error: str | None = None
    score: float = np.nan
    outputs: Outputs | None = None
    diagnostics: dict[str, float] = field(default_factory=dict)


class Evaluator:
    """All that a worker holds: a task, a toolkit, and a trainer for each fold. Threads share it."""

    def __init__(self, task: Task, toolkit: Toolkit, budget: Budget) -> None:
        self.task, self.toolkit = task, toolkit
        self.limits = Limits(
            max_iter=max(_LEAST_STEPS, _STEPS_PER_ROW * len(task.dataset)),
            cache_bytes=budget.per_fit,
            room=Room(budget.kept),
        )
        self._room_per_job = budget.kept // budget.n_threads
        self._trainers = Memo()

    def limits_of_one_job(self) -> Limits:
        """Return limits whose room is not shared, for rows that no later job will use."""
        return replace(self.limits, room=Room(self._room_per_job))

    def trainer(self, fold: int | None) -> Trainer:
        """Return the trainer of a fold's training rows, or for None that of all rows."""
        rows = self.task.training_rows(fold)
        return self._trainers.get(fold, lambda: Trainer(self.task, self.toolkit, rows, self.limits))

    def train(self, config: Config, fold: int | None) -> Trained:
        return self.trainer(fold).fit(config)

    def validation_rows(self, features: Features, fold: int) -> Rows:
        rows = self.task.folds[fold].validation
        # They are kept for just as long as the training rows are.
        return features.train.memo.get(
            "validation", lambda: self.trainer(fold).transformed(features, rows)
        )

    def evaluate(self, config: Config, fold: int) -> FoldResult:
        """Fit on the fold's training rows, and score and diagnose on its validation rows."""
        started = time.perf_counter()
        try:
            trained = self.train(config, fold)
            if not trained.fitted.converged:
                raise KernelSearchError(
                    f"The solver did not converge in {self.limits.max_iter:,} steps, or lost its "
                    "precision. Lower C, or scale the features."
                )
            rows = self.validation_rows(trained.features, fold)
            outputs = trained.calibrated(trained.fitted.outputs(rows))
            _check_finite(outputs.predictions if outputs.scores is None else outputs.scores)
            outputs = outputs.compact(
                is_exact=self.task.scorer.needs in ("scores", "probabilities")
            )
            score = self.task.scorer.score(rows.target, outputs)
            diagnostics = self._diagnose(trained, fold, score) if self.toolkit.is_diagnosed else {}
        except MemoryLimitError:
            raise  # As a failed trial, it would outlast the remedy.
        except KernelSearchError as error:
            return FoldResult(time.perf_counter() - started, str(error))
        return FoldResult(time.perf_counter() - started, None, score, outputs, diagnostics)

    def _diagnose(self, trained: Trained, fold: int, score: float) -> dict[str, float]:
        fitted, features, scorer = trained.fitted, trained.features, self.task.scorer
        truth, outputs = fitted.on_training_rows(scorer.needs)
        found = fitted.diagnostics()
        found["train_gap"] = scorer.score(truth, trained.calibrated(outputs)) - score
        probes = features.train.memo.get("probes", lambda: self._probes(features, fold))
        if probes and (curves := fitted.trace(probes)) is not None:
            _check_finite(curves)
            found |= {"bend": bend(curves), "extra_crossings": extra_crossings(curves)}
        return found

    def _probes(self, features: Features, fold: int) -> Probes | None:
        """Join validation rows, or training rows if those are all alike, as in leave-one-out."""
        learnt = features.train.that_count()
        validation = self.validation_rows(features, fold)
        if (strata := validation.target.strata) is not None:
            validation = validation.take(np.flatnonzero(np.isin(strata, learnt.target.values)))
        for rows in (validation, learnt):
            if len(np.unique(rows.target.values)) > 1:
                return Probes.draw(rows, np.random.default_rng([self.task.seed, fold]))
        return None


def _check_finite(values: NDArray[np.floating]) -> None:
    if not np.isfinite(values).all():
        raise KernelSearchError("The decision values are not finite. Scale the features.")
