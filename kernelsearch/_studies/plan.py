"""A study made ready to run. All input is read and checked here, before anything is written."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from kernelsearch._data.loading import load_table
from kernelsearch._data.named import NAMED_SETS
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.folds import make_folds
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import DEFAULT_IN_FLIGHT, Config
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._kernels.lookup import find_families, find_family
from kernelsearch._record.folder import Header, StudyFolder, formula_values, task_of
from kernelsearch._record.settings import AnySettings, FixedConfig, SearchSettings, SweepSettings
from kernelsearch._search.space import Space
from kernelsearch._search.strategy import Grid, Strategy
from kernelsearch._search.tpe import Tpe
from kernelsearch._studies.holdout import TestRows, read_test_rows
from kernelsearch._studies.nested import Nesting, plan_nesting, stored_nesting


@dataclass(frozen=True, eq=False)
class Plan:
    """``grid`` lists the trials where no sampler chooses them."""

    settings: AnySettings
    header: Header
    task: Task
    space: Space
    grid: list[Config] | None
    test: TestRows | None
    nesting: Nesting | None

    @property
    def n_trials(self) -> int:
        if self.grid is not None:
            return len(self.grid)
        assert isinstance(self.settings, SearchSettings)
        return self.settings.trials

    @property
    def in_flight(self) -> int:
        return getattr(self.settings, "in_flight", DEFAULT_IN_FLIGHT)

    def on_folds_of(self, folder: StudyFolder) -> Self:
        """Take the stored folds: another scikit-learn may shuffle the same seed otherwise."""
        task = replace(self.task, folds=folder.read_task().folds)
        return replace(
            self, task=task, nesting=self.nesting and stored_nesting(folder, self.nesting)
        )

    def strategy(self, task: Task) -> Strategy:
        if self.grid is not None:
            return Grid(self.space, self.grid)
        assert isinstance(self.settings, SearchSettings)
        return Tpe(task, self.space, prune=self.settings.prune)


def plan_study(settings: AnySettings) -> Plan:
    space, grid = _space_and_grid(settings)
    dataset = load_table(
        settings.dataset,
        task="classification",
        **settings.model_dump(
            include={"target", "drop", "categorical", "numeric", "groups", "header"}
        ),
    )
    folds = make_folds(dataset, settings.folds, settings.repeats, settings.seed)
    task = task_of(dataset, folds, settings)
    space.check_families(task)
    test = None if settings.test is None else read_test_rows(settings.test, task)
    nesting = plan_nesting(dataset, settings) if isinstance(settings, SearchSettings) else None
    own = {
        family.name: {"reference": reference, "values": formula_values(family)}
        for reference in _references(settings)
        if ":" in reference and (family := find_family(reference))
    }
    header = Header(_with_absolute_paths(settings), dataset.name, dataset.fingerprint, own)
    return Plan(settings, header, task, space, grid, test, nesting)


def _references(settings: AnySettings) -> list[str]:
    configs = settings.configs if isinstance(settings, SearchSettings) else ()
    return [config.kernel for config in configs] or list(settings.kernels)


def _space_and_grid(settings: AnySettings) -> tuple[Space, list[Config] | None]:
    families = find_families(_references(settings))
    if isinstance(settings, SweepSettings):
        points = product(settings.gamma, families, settings.degree, settings.C, settings.scaling)
        configs = (_config(family, gamma, *others) for gamma, family, *others in points)
        return Space(families, settings.scaling), list(dict.fromkeys(configs))
    space = Space(families, settings.scaling, settings.gamma, settings.C, settings.degree)
    if unused := [
        name for name in ("gamma", "degree") if getattr(settings, name) and name not in space.axes
    ]:
        warn(f"None of these kernels has a {' or a '.join(unused)}, so it is ignored.")
    return space, [_fixed(config) for config in settings.configs] or None


def _fixed(given: FixedConfig) -> Config:
    family = find_family(given.kernel)
    if missing := [name for name in family.parameters if getattr(given, name) is None]:
        raise KernelSearchError(f"A config of {family.name!r} needs a {missing[0]}.")
    return _config(family, given.gamma, given.degree, given.C, given.scaling)


def _config(family: KernelFamily, *values: Any) -> Config:
    gamma, degree, C, scaling = values
    uses = family.parameters.__contains__
    return Config(
        family.name,
        gamma if uses("gamma") else None,
        degree if uses("degree") else None,
        C,
        scaling,
    )


def _with_absolute_paths(settings: AnySettings) -> AnySettings:
    """Exported study files should work from any folder."""
    files = {"dataset": settings.dataset, "test": settings.test}
    if settings.dataset.lower() in NAMED_SETS:
        del files["dataset"]
    paths = {key: str(Path(file).expanduser().absolute()) for key, file in files.items() if file}
    return settings.model_copy(update=paths)
