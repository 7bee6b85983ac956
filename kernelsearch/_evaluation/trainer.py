"""Fitting a configuration on given rows, for folds, cells, nested searches and the refit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import take_rows
from kernelsearch._data.target import Classes, Outputs
from kernelsearch._evaluation.folds import Fold
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Route, Toolkit
from kernelsearch._learners.config import Config
from kernelsearch._learners.contract import Fitted
from kernelsearch._learners.probes import POINTS_PER_SEGMENT, SEGMENTS_PER_FOLD
from kernelsearch._memo import Memo
from kernelsearch._model.calibration import Calibrated, Calibration
from kernelsearch._model.chain import Chain
from kernelsearch._svm.limits import Limits
from kernelsearch._transforms.contract import Rows, Step, apply_steps, coded_rows, on_training_rows

CALIBRATION_FOLDS = 3
# A learner keeps sorted and rounded copies of its rows, and the fold's other rows join them.
_COPIES = 3


class Features(NamedTuple):
    """The fitted ``steps`` of one route, and the training rows that come out of them."""

    steps: tuple[Step, ...]
    train: Rows


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted configuration. It has a ``calibration`` if the scorer needs probabilities."""

    features: Features
    fitted: Fitted
    calibration: Calibration | None = None

    @property
    def chain(self) -> Chain:
        """It alone, as a predictor of coded rows."""
        predictor = self.fitted.predictor
        if self.calibration:
            predictor = Calibrated(predictor, self.calibration)
        return Chain(self.features.steps, predictor)

    def calibrated(self, outputs: Outputs) -> Outputs:
        return self.calibration.apply(outputs) if self.calibration else outputs


class Trainer:
    """Fits configurations on some ``rows`` of a task's data, and sees the labels of no others.

    Each transform is fitted once for all configurations that use it. Threads may share a trainer.
    """

    def __init__(
        self, task: Task, toolkit: Toolkit, rows: NDArray[np.intp], limits: Limits
    ) -> None:
        self._task, self._toolkit, self._rows, self._limits = task, toolkit, rows, limits
        self._target = task.training_target.take(rows)
        self._steps, self._features = Memo(), Memo()

    def fit(self, config: Config) -> Trained:
        trained = self._fit_uncalibrated(config)
        if self._task.scorer.needs != "probabilities":
            return trained
        if self._toolkit.learner(config).gives_probabilities:
            return trained
        return Trained(trained.features, trained.fitted, self._calibration(config))

    def features(self, route: Route) -> Features:
        def has_room(features: Features) -> bool:
            # In a short and wide table, the probes outweigh the rows.
            with_probes = 1 + SEGMENTS_PER_FOLD * POINTS_PER_SEGMENT / len(self._rows)
            return self._limits.room.take(int(_COPIES * with_probes * _size(features.train.X)))

        return self._features.get(route, lambda: self._transform(route), keep=has_room)

    def transformed(self, features: Features, rows: NDArray[np.intp]) -> Rows:
        """Return other rows of the data, after the steps of ``features``."""
        dataset = self._task.dataset
        X = apply_steps(features.steps, take_rows(dataset.X, rows))
        return Rows(X, dataset.target.take(rows))

    def _fit_uncalibrated(self, config: Config) -> Trained:
        features = self.features(self._toolkit.route(config))
        fitted = self._toolkit.learner(config).fit(features.train, config, self._limits)
        return Trained(features, fitted)

    def _transform(self, route: Route) -> Features:
        dataset = self._task.dataset
        steps: list[Step] = []
        rows = coded_rows(dataset.schema, take_rows(dataset.X, self._rows), self._target)
        for depth, stage in enumerate(self._toolkit.stages):
            self._limits.check_cancelled()
            transform = stage.options[route[depth]]
            fitted = self._steps.get(route[: depth + 1], lambda: transform.fit(rows))  # noqa: B023
            rows = Rows(on_training_rows(fitted, rows.X), self._target)
            steps += fitted
        return Features(tuple(steps), rows)

    def _calibration(self, config: Config) -> Calibration:
        """Calibrate on folds of the training rows, since a fit's own margins are too sure."""
        parts, rows = [], []
        for trainer, held_out in self._inner_trainers:
            trained = trainer._fit_uncalibrated(config)
            parts.append(trained.fitted.outputs(trainer.transformed(trained.features, held_out)))
            rows.append(held_out)
        truth = self._task.dataset.target.take(np.concatenate(rows))
        assert isinstance(truth, Classes)
        return Calibration.fit(truth, Outputs.join(parts))

    @cached_property
    def _inner_trainers(self) -> list[tuple["Trainer", NDArray[np.intp]]]:
        return [
            (Trainer(self._task, self._toolkit, fold.train, self._limits), fold.validation)
            for fold in self._inner_folds()
        ]

    def _inner_folds(self) -> list[Fold]:
        """Deal the rows out like cards, so that even a handful can be split."""
        dataset, rows = self._task.dataset, self._rows
        if dataset.groups is not None and np.ptp(dataset.groups[rows]):
            part = np.unique(dataset.groups[rows], return_inverse=True)[1] % CALIBRATION_FOLDS
        elif self._task.has_blocks:
            order = rows if dataset.times is None else dataset.times[rows]
            part = np.argsort(np.argsort(order, kind="stable")) * CALIBRATION_FOLDS // len(rows)
        else:
            part = np.argsort(np.argsort(self._target.values, kind="stable")) % CALIBRATION_FOLDS
        return [Fold(rows[part != fold], rows[part == fold]) for fold in np.unique(part)]


def _size(X: Any) -> int:
    return X.nbytes if isinstance(X, np.ndarray) else 2 * X.data.nbytes
