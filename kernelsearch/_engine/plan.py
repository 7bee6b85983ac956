"""A study made ready to run. All input is read and checked here, before anything is written."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import joblib
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._data.dataset import Dataset, take_rows
from kernelsearch._data.named import NAMED_SETS
from kernelsearch._engine.holdout import TestRows, read_test_rows
from kernelsearch._engine.inputs import Inputs, read_inputs, with_class_settings
from kernelsearch._engine.presets import filled_in
from kernelsearch._engine.toolkits import Families, kernel_references, listed_configs, toolkit_for
from kernelsearch._errors import KernelSearchError, collecting_warnings, option
from kernelsearch._evaluation.budget import Budget
from kernelsearch._evaluation.cells import holdout_fold
from kernelsearch._evaluation.folds import Fold, make_folds, warn_of_rare_classes
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Toolkit
from kernelsearch._evaluation.trial import DEFAULT_IN_FLIGHT
from kernelsearch._files import user_path
from kernelsearch._kernels.lookup import find_families, find_family
from kernelsearch._learners.config import Config
from kernelsearch._record.header import Header, formula_values
from kernelsearch._record.settings import AnySettings
from kernelsearch._scorers.contract import Scorer
from kernelsearch._scorers.lookup import scorer_for
from kernelsearch._search.space import Space
from kernelsearch._selection.choice import Rule
from kernelsearch._selection.threshold import Threshold
from kernelsearch._transforms.contract import Rows
from kernelsearch._transforms.own import OwnTransform, digest_of
from kernelsearch._transforms.precomputed import numbered

# Each member of an ensemble is fitted twice in every cell, and stored.
_MOST_MEMBERS_WITH_CELLS = 3


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a run needs.

    Attributes
    ----------
    space : Space
        It holds the task and the toolkit. With cells the task has one fold, on which the model is
        judged, and the trials get other folds.
    labels : ndarray or None
    grid : list of Config or None
        The trials, where no sampler chooses them.
    nesting : Nesting or None
    grace : float
        For how many seconds past its time limit a run still waits for its model.
    """

    header: Header
    space: Space
    labels: NDArray[Any] | None
    _: KW_ONLY
    grid: list[Config] | None = None
    test: TestRows | None = None
    nesting: "Nesting | None" = None
    grace: float = math.inf

    @property
    def task(self) -> Task:
        return self.space.task

    @property
    def toolkit(self) -> Toolkit:
        return self.space.toolkit

    @property
    def settings(self) -> AnySettings:
        return self.header.settings

    @property
    def n_trials(self) -> int:
        return getattr(self.settings, "trials", 0) if self.grid is None else len(self.grid)

    @property
    def in_flight(self) -> int:
        return getattr(self.settings, "in_flight", DEFAULT_IN_FLIGHT)

    @cached_property
    def sample(self) -> Rows:
        """Some rows as a learner gets them."""
        return self.space.sample({})

    @cached_property
    def budget(self) -> Budget:
        """There are only as many threads as can each hold the largest fit."""
        budget = Budget(self.settings.memory)
        affordable = budget.for_fits // max(self.bytes_per_fit, 1)
        return replace(
            budget, n_threads=max(min(self.settings.jobs or joblib.cpu_count(), affordable), 1)
        )

    @property
    def bytes_per_fit(self) -> int:
        """The memory without which the largest fit cannot be done."""
        n_rows, cell_size = len(self.task.dataset), self.settings.cell_size
        n_rows = min(n_rows, 2 * cell_size) if cell_size else n_rows
        return max(learner.least_bytes(n_rows, self.sample) for learner in self.toolkit.learners)

    def with_task(self, **changes: Any) -> Self:
        return replace(self, space=Space(replace(self.task, **changes), self.toolkit))

    def with_settings(self, **changes: Any) -> Self:
        settings = self.settings.model_copy(update=changes)
        return replace(self, header=replace(self.header, settings=settings))


@dataclass(frozen=True, eq=False)
class Nesting:
    """``inner[k]`` are folds of the training rows of ``outer[k]``, and count only those rows."""

    outer: list[Fold]
    inner: list[list[Fold]]


def plan_study(settings: AnySettings, inputs: Inputs | None = None) -> Plan:
    """Without ``inputs``, the data is what the settings name."""
    families = _families(settings, inputs.families if inputs else {})
    inputs = inputs or read_inputs(settings)
    with collecting_warnings() as warnings:
        dataset = with_class_settings(inputs.dataset, settings)
        distinct = find_families(families.values())
        if any(family.base == "precomputed" for family in distinct):
            dataset = numbered(dataset)
        own_step = (
            None if inputs.preprocess is None else OwnTransform(inputs.preprocess, inputs.labels)
        )
        settings = filled_in(settings, dataset, distinct, _is_sparse(dataset, inputs, own_step))
        task = Task(
            dataset,
            _folds(dataset, settings, inputs),
            _scorer(settings, dataset, inputs),
            settings.seed,
        )
        task.check()
        if threshold := rule_of(settings).threshold:
            threshold.check(dataset.target, task.scorer)
        grid = listed_configs(settings, families)
        space = Space(task, toolkit_for(settings, distinct, grid, own_step))
        test = None if settings.test is None else read_test_rows(settings, task)
        nesting = _nesting(task, settings, inputs)
        space.check()
    header = _header(settings, dataset, families, inputs)
    header = replace(header, warnings=(*inputs.warnings, *warnings))
    plan = Plan(header, space, inputs.labels, grid=grid, test=test, nesting=nesting)
    _check_memory(plan)
    return plan


def rule_of(settings: AnySettings) -> Rule:
    threshold = None if settings.threshold is None else Threshold.parse(settings.threshold)
    if settings.cell_size:
        return Rule(settings.select, threshold, _MOST_MEMBERS_WITH_CELLS)
    return Rule(settings.select, threshold)


def folds_for(dataset: Dataset, settings: AnySettings) -> list[Fold]:
    if settings.cell_size:
        return [holdout_fold(dataset, settings.folds, settings.seed)]
    return make_folds(dataset, settings.folds, settings.repeats, settings.seed)


def _families(settings: AnySettings, given: Families) -> Families:
    return {name: given.get(name) or find_family(name) for name in kernel_references(settings)}


def _folds(dataset: Dataset, settings: AnySettings, inputs: Inputs) -> list[Fold]:
    if settings.cell_size and (dataset.is_raw or issparse(dataset.X)):
        raise KernelSearchError(f"{option('cell_size')} needs dense rows, and no preprocess step.")
    if inputs.folds is None:
        folds = folds_for(dataset, settings)
        warn_of_rare_classes(dataset, settings.folds)
        return folds
    if dataset.times is not None:
        raise KernelSearchError("time and a splitter each set the folds. Give cv as a number.")
    return inputs.folds[-1:] if settings.cell_size else inputs.folds


def _scorer(settings: AnySettings, dataset: Dataset, inputs: Inputs) -> Scorer:
    if inputs.scoring is None:
        return scorer_for(settings.metric, dataset.target)
    from kernelsearch._scorers.own import own_scorer

    return own_scorer(settings.metric, inputs.scoring, inputs.X, dataset.target, inputs.labels)


def _is_sparse(dataset: Dataset, inputs: Inputs, own_step: OwnTransform | None) -> bool:
    """What a step of the user's own puts out can be learnt only by trying it."""
    if own_step is None:
        return issparse(dataset.X)
    rows = (inputs.folds or make_folds(dataset, 2))[-1].train
    step = own_step.fit(Rows(take_rows(dataset.X, rows), dataset.target.take(rows)))[0]
    return issparse(step.training_features)


def _nesting(task: Task, settings: AnySettings, inputs: Inputs) -> Nesting | None:
    n_outer = getattr(settings, "nested", None)
    if n_outer is None:
        return None
    try:
        if inputs.folds is not None:
            raise KernelSearchError("It needs cv as a number, to make folds inside its own.")
        outer = make_folds(task.dataset, n_outer, seed=settings.seed)
        if len(outer) != n_outer:
            raise KernelSearchError(
                f"The outer folds are the given ones, and there are {len(outer)}."
            )
        replace(task, folds=outer).check()
        inner = []
        for fold in outer:
            part = task.dataset.subset(fold.train)
            inner.append(folds_for(part, settings))
            replace(task, dataset=part, folds=inner[-1]).check()
    except KernelSearchError as error:
        raise KernelSearchError(f"{option('nested', n_outer)} is not possible. {error}") from error
    return Nesting(outer, inner)


def _check_memory(plan: Plan) -> None:
    if plan.bytes_per_fit <= plan.budget.for_fits:
        return
    remedy = "leave out ridge and the kernels whose matrix is computed outside the solver"
    if plan.settings.solver == "sklearn":
        remedy = f"pass {option('solver', 'fast')}"
    raise KernelSearchError(
        f"A fit on these rows needs a matrix of {plan.bytes_per_fit / 1e6:,.0f} MB, but fits may "
        f"hold {plan.budget.for_fits / 1e6:,.0f} MB. Raise {option('memory')}, use fewer rows, or "
        f"{remedy}."
    )


def _header(settings: AnySettings, dataset: Dataset, families: Families, inputs: Inputs) -> Header:
    own = {
        family.name: {"reference": reference, "values": formula_values(family)}
        for reference, family in families.items()
        if ":" in reference
    }
    digests = {}
    if inputs.folds is not None:
        digests["cv"] = joblib.hash([[rows.tolist() for rows in fold] for fold in inputs.folds])
    if inputs.preprocess is not None:
        digests["preprocess"] = digest_of(inputs.preprocess)
    return Header(_with_absolute_paths(settings), dataset.name, dataset.fingerprint, own, digests)


def _with_absolute_paths(settings: AnySettings) -> AnySettings:
    """Exported study files should work from any folder."""
    files = {"dataset": settings.dataset, "test": settings.test}
    if settings.dataset.lower() in NAMED_SETS or not user_path(settings.dataset).exists():
        del files["dataset"]
    paths = {key: str(user_path(file).absolute()) for key, file in files.items() if file}
    return settings.model_copy(update=paths)
