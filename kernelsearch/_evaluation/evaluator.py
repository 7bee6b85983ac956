"""One configuration on one fold: the pure function that workers run."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight

from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.smoothness import Probes, bend, extra_crossings
from kernelsearch._evaluation.task import Task
from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.machine import Machine
from kernelsearch._svm.problem import Fit, Limits, MemoryLimitError, TrainingSet
from kernelsearch._svm.solvers import solve

# Of the memory budget, prepared folds may take the first share and kernel rows the second. The
# rest is for the interpreter, the libraries and each fit's working arrays.
_FOLDS_SHARE, _KERNEL_SHARE = 0.1, 0.6
# The search's cap on solver steps for one class pair.
_LEAST_STEPS, _STEPS_PER_ROW = 2_000_000, 500


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Either an ``error``, or the fold's score, outputs and diagnostics."""

    seconds: float
    error: str | None = None
    score: float = 0.0
    outputs: Any = None
    diagnostics: Any = None


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """A fold's features under one scaling. ``train.y`` indexes ``classes``, those that it has."""

    train: TrainingSet
    classes: NDArray[np.intp]
    X_validation: NDArray[np.float64]
    y_validation: NDArray[np.intp]
    probes: Probes


class Evaluator:
    """Evaluates folds of ``task`` on up to ``n_threads`` threads, within ``memory`` bytes."""

    def __init__(self, task: Task, *, memory: int, n_threads: int) -> None:
        self.task = task
        self.limits = Limits(
            max_iter=max(_LEAST_STEPS, _STEPS_PER_ROW * len(task.dataset.target.values)),
            cache_bytes=int(memory * _KERNEL_SHARE / n_threads),
        )
        self._prepared: dict[tuple[int, str], PreparedFold] = {}
        self._room = memory * _FOLDS_SHARE

    def evaluate(self, kernel: Kernel, C: float, scaling: str, fold: int) -> FoldResult:
        prepared = self.prepare(fold, scaling)
        started = time.perf_counter()
        try:
            fit = self.train(prepared.train, kernel, C)
            if not fit.converged:
                raise KernelSearchError(
                    f"The solver did not converge in {self.limits.max_iter:,} steps, or lost its "
                    "precision. Lower C, or scale the features."
                )
            outputs = self.outputs(fit.machine, prepared.X_validation, prepared.classes)
            score = self.task.metric.score(prepared.y_validation, outputs)
            diagnostics = self.diagnose(fit, prepared, score)
        except MemoryLimitError:
            raise  # As a failed trial, it would outlast the remedy.
        except KernelSearchError as error:
            return FoldResult(time.perf_counter() - started, str(error))
        return FoldResult(time.perf_counter() - started, None, score, outputs, diagnostics)

    def train(self, train: TrainingSet, kernel: Kernel, C: float) -> Fit:
        classes = np.arange(len(train.counts))
        costs = C * compute_class_weight(self.task.class_weight, classes=classes, y=train.y)
        return solve(train, kernel, costs, self.task.solver, self.limits)

    def outputs(
        self, machine: Machine, X: NDArray[np.float64], classes: NDArray[np.intp]
    ) -> NDArray[Any]:
        parts = []
        for decisions in machine.decision_blocks(X):
            self.limits.check_cancelled()
            if self.task.metric.needs_decisions:
                parts.append(machine.class_scores(decisions).astype(np.float32))
            else:
                parts.append(classes[machine.winners(decisions)].astype(np.int16))
        return np.concatenate(parts)

    def diagnose(self, fit: Fit, fold: PreparedFold, score: float) -> dict[str, float]:
        curves = fold.probes.trace(fit.machine)
        if not np.isfinite(curves).all():
            raise KernelSearchError("The decision values are not finite. Scale the features.")
        y_train = fold.classes[fold.train.y]
        train_score = self.task.metric.score(y_train, self._training_outputs(fit, fold))
        return {
            "bend": bend(curves),
            "extra_crossings": extra_crossings(curves),
            "sv_fraction": len(fit.support) / len(y_train),
            "train_gap": train_score - score,
        }

    def _training_outputs(self, fit: Fit, fold: PreparedFold) -> NDArray[Any]:
        """Return the outputs on the training rows, mostly from what the solver knows already."""
        train = fold.train
        if fit.margins is None:
            return self.outputs(fit.machine, train.X, fold.classes)
        n_rivals = len(fold.classes) - 1
        if n_rivals == 1:
            scores = np.where(train.y == 1, 1, -1) * fit.margins[:, 0]
            return scores if self.task.metric.needs_decisions else fold.classes[1 * (scores >= 0)]
        # A row whose class wins all of its own pairs has won the vote.
        wins = (fit.margins > 0) @ np.ones(n_rivals)
        outputs, doubtful = fold.classes[train.y], wins < n_rivals
        if self.task.metric.counts_only_hits:
            # A winner needs more than the mean of the votes, or else a tie of all to go its way.
            lost = 2 * wins < n_rivals + (train.y > 0)
            outputs[lost], doubtful = fold.classes[train.y[lost] - 1], doubtful & ~lost
        if doubtful.any():
            outputs[doubtful] = self.outputs(fit.machine, train.X[doubtful], fold.classes)
        return outputs

    def prepare(self, fold: int, scaling: str) -> PreparedFold:
        prepared = self._prepared.get((fold, scaling))
        if prepared is None:
            prepared = _prepare(self.task, fold, scaling)
            self._room -= prepared.train.X.nbytes + prepared.X_validation.nbytes
            if self._room > 0:
                self._prepared[fold, scaling] = prepared
        return prepared


def _prepare(task: Task, fold: int, scaling: str) -> PreparedFold:
    X, y = task.dataset.X, task.dataset.target.values
    train, validation = task.folds[fold]
    preprocessor = Preprocessor.fit(X[train], task.dataset.schema, scaling)
    classes, y_train = np.unique(y[train], return_inverse=True)
    X_train, X_validation = preprocessor.transform(X[train]), preprocessor.transform(X[validation])

    known = np.isin(y[validation], classes)
    X_ends, y_ends = X_validation[known], np.searchsorted(classes, y[validation][known])
    if len(np.unique(y_ends)) < 2:  # As in leave-one-out: the training rows have to stand in.
        X_ends, y_ends = X_train, y_train
    probes = Probes.draw(X_ends, y_ends, len(classes), np.random.default_rng([task.seed, fold]))
    return PreparedFold(
        TrainingSet.sort(X_train, y_train), classes, X_validation, y[validation], probes
    )
