"""The fits that follow a search: the model on all rows, its calibration, and column importance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import take_rows
from kernelsearch._data.target import Classes, Outputs
from kernelsearch._engine.plan import Plan
from kernelsearch._engine.watch import Watch
from kernelsearch._errors import warn
from kernelsearch._evaluation.cells import Division, divide
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.importance import Shuffling
from kernelsearch._evaluation.trainer import Trained, Trainer
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.classifiers import SolvedClassifier
from kernelsearch._learners.config import Config
from kernelsearch._learners.contract import Predictor
from kernelsearch._learners.machines import VotingMachine
from kernelsearch._model.calibration import Calibrated, Calibration
from kernelsearch._model.cells import Cells
from kernelsearch._model.chain import Chain
from kernelsearch._model.coupling import Coupled, Evidence, fit_sigmoids
from kernelsearch._model.model import Member, Model
from kernelsearch._search.workers import Threads, Workers
from kernelsearch._selection.choice import Choice
from kernelsearch._svm.voting import pair_number
from kernelsearch._transforms.geometry import GEOMETRIES_IN_CELLS

_ROWS_PER_JOB = 5000


class Fitter:
    """Fits a plan's configurations on a fold's training rows, or for ``fold=None`` on all rows.

    Cells are fitted by ``get_workers()``, which may be a cluster, and all else by ``threads``.

    Attributes
    ----------
    trained : dict
        The fit of each configuration on all rows, unless it has cells.
    """

    def __init__(
        self, plan: Plan, threads: Threads, get_workers: Callable[[], Workers], watch: Watch
    ) -> None:
        self._plan, self._threads, self._get_workers = plan, threads, get_workers
        self._wait = partial(watch.results, grace=plan.grace)
        self.trained: dict[Config, Trained] = {}
        self._held_out_cells: dict[Config, Predictor] = {}
        self._divisions: dict[int | None, Division] = {}

    def model(self, choice: Choice) -> Model:
        plan, target = self._plan, self._plan.task.dataset.target
        configs = [trial.config for trial in choice.trials]
        self._held_out_cells.clear()
        predictors = self.predictors(configs, None, "Fitting the model")
        if isinstance(target, Classes) and choice.calibrations == (None,):
            predictors = [self._with_probabilities(choice.trials[0], predictors[0])]
        members = (
            Member(config, weight, Calibrated(predictor, calibration) if calibration else predictor)
            for config, weight, predictor, calibration in zip(
                configs, choice.weights, predictors, choice.calibrations, strict=True
            )
        )
        return Model(
            plan.task.dataset.schema,
            target.name,
            plan.labels,
            tuple(members),
            choice.link,
            metric=plan.task.scorer.name,
            positive=target.positive if isinstance(target, Classes) else 1,
            threshold=choice.threshold,
            takes_raw_rows=plan.task.dataset.is_raw,
        )

    def predictors(
        self, configs: Sequence[Config], fold: int | None, title: str
    ) -> list[Predictor]:
        """Return a predictor of coded rows for each of ``configs``."""
        if self._plan.settings.cell_size:
            if fold is None:
                return self._cells(configs, None, title)
            if not self._held_out_cells.keys() >= set(configs):
                cells = self._cells(configs, fold, title)
                self._held_out_cells = dict(zip(configs, cells, strict=True))
            return [self._held_out_cells[config] for config in configs]
        known = self.trained if fold is None else {}
        new = [config for config in dict.fromkeys(configs) if config not in known]
        jobs = [self._threads.submit(Evaluator.train, config, fold) for config in new]
        for config, trained in zip(new, self._wait(title, jobs), strict=True):
            if fold is None and not trained.fitted.converged:
                warn(f"The fit of {config} on all rows did not converge, so the model may be poor.")
            known[config] = trained
        return [known[config].chain for config in configs]

    def out_of_fold(self, trials: Sequence[Trial]) -> list[Outputs]:
        """Fit ``trials`` on the plan's folds, and return their outputs as a trial keeps them."""
        task, configs = self._plan.task, [trial.config for trial in trials]
        parts: list[list[Outputs]] = [[] for _ in trials]
        for fold, (_, validation) in enumerate(task.folds):
            blocks = np.array_split(validation, len(validation) // _ROWS_PER_JOB + 1)
            predictors = self.predictors(configs, fold, "Fitting for the estimate")
            jobs = [self._threads.submit(_outputs, p, rows) for p in predictors for rows in blocks]
            for position, outputs in enumerate(self._wait("Scoring", jobs)):
                parts[position // len(blocks)].append(outputs)
        return [Outputs.join(outputs).compact(is_exact=True) for outputs in parts]

    def importance(self, choice: Choice) -> dict[str, float]:
        """Return the score that is lost when each source column is shuffled, largest first."""
        if self._plan.toolkit.is_precomputed:
            return {}
        shuffling, configs = Shuffling(self._plan.task), [trial.config for trial in choice.trials]
        columns, by_fold = [None, *shuffling.columns.tolist()], []
        for fold in shuffling.rows:
            predict = partial(_combined, choice, self.predictors(configs, fold, "Importance"))
            jobs = [self._threads.submit(_shuffled, shuffling, predict, fold, c) for c in columns]
            by_fold.append(self._wait("Importance", jobs))
        intact, *shuffled = map(list, zip(*by_fold, strict=True))
        return shuffling.losses(intact, shuffled)

    def division(self, fold: int | None) -> Division:
        """Return the cells of a fold's training rows, or for None those of all rows."""
        if fold not in self._divisions:
            task, size = self._plan.task, self._plan.settings.cell_size
            rows = task.training_rows(fold)
            job = self._threads.submit(lambda _: divide(task, rows, size or 0))
            (self._divisions[fold],) = self._wait("Dividing the rows", [job])
        return self._divisions[fold]

    def _cells(self, configs: Sequence[Config], fold: int | None, title: str) -> list[Predictor]:
        division = self.division(fold)
        workers = self._get_workers()
        jobs = [workers.submit(_fit_cell, cell, configs) for cell in division.training_rows]
        by_config = zip(*self._wait(title, jobs), strict=True)
        return [Cells(division.partition, chains) for chains in by_config]

    def _with_probabilities(self, trial: Trial, predictor: Predictor) -> Predictor:
        """Calibrate a lone classifier on the folds, without changing what it predicts."""
        task = self._plan.task
        truth = task.truth
        assert isinstance(truth, Classes)
        if task.scorer.needs == "probabilities":  # It was scored with its calibration.
            return predictor
        voting = predictor.predictor if isinstance(predictor, Chain) else None
        if not (isinstance(voting, VotingMachine) and len(voting.classes) == len(truth.classes)):
            return Calibrated(predictor, Calibration.fit(truth, trial.out_of_fold))
        # The first folds cover the rows once. Further repeats would add little.
        folds = [k for k, span in enumerate(task.fold_spans) if span.start < len(task.dataset)]
        jobs = [self._threads.submit(_evidence, trial.config, fold) for fold in folds]
        evidence = Evidence.join(
            [part for parts in self._wait("Calibrating", jobs) for part in parts]
        )
        coupled = Coupled(voting, *fit_sigmoids(evidence, comb(len(truth.classes), 2)))
        assert isinstance(predictor, Chain)
        return replace(predictor, predictor=coupled)


def _fit_cell(
    evaluator: Evaluator, rows: NDArray[np.intp], configs: Sequence[Config]
) -> list[Chain]:
    toolkit = evaluator.toolkit.with_stand_ins(GEOMETRIES_IN_CELLS)
    trainer = Trainer(evaluator.task, toolkit, rows, evaluator.limits_of_one_job())
    return [trainer.fit(config).chain for config in configs]


def _outputs(evaluator: Evaluator, predictor: Predictor, rows: NDArray[np.intp]) -> Outputs:
    return predictor.outputs(take_rows(evaluator.task.dataset.X, rows))


def _combined(choice: Choice, predictors: Sequence[Predictor], X: Any) -> Outputs:
    return choice.combine([predictor.outputs(X) for predictor in predictors])


def _shuffled(_: Evaluator, shuffling: Shuffling, *arguments: Any) -> Outputs:
    return shuffling.outputs(*arguments)


def _evidence(evaluator: Evaluator, config: Config, fold: int) -> list[Evidence]:
    """Return each validation row's decisions, of the class pairs that its own class is in."""
    trained = evaluator.train(config, fold)
    fitted, rows = trained.fitted, evaluator.validation_rows(trained.features, fold)
    if not isinstance(fitted, SolvedClassifier):  # The fold trained on one class.
        return []
    # A rare class may be missing from this fold, and its pairs with it.
    first, second = fitted.classes[fitted.fit.voting.pairs]
    pair_numbers = pair_number(first, second, len(fitted.truth.classes))
    weights = np.ones(len(rows.target)) if rows.target.weights is None else rows.target.weights
    parts, start = [], 0
    for decisions in fitted.decision_blocks(rows):
        y = rows.target.values[start : start + len(decisions), None]
        at, pairs = np.nonzero((y == first) | (y == second))
        is_first = y[at, 0] == first[pairs]
        parts.append(
            Evidence(pair_numbers[pairs], decisions[at, pairs], is_first, weights[start + at])
        )
        start += len(decisions)
    return parts
