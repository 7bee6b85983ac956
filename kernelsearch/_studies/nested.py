"""The tasks of a nested cross-validation."""

import warnings
from typing import NamedTuple

from kernelsearch._data.dataset import Dataset
from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._evaluation.folds import make_folds
from kernelsearch._evaluation.task import Task
from kernelsearch._record.folder import task_of
from kernelsearch._record.settings import SearchSettings


class Nesting(NamedTuple):
    """``inner[k]`` holds only the training rows of fold ``k`` of ``outer``."""

    outer: Task
    inner: list[Task]


def plan_nesting(dataset: Dataset, settings: SearchSettings) -> Nesting | None:
    if settings.nested is None:
        return None
    try:
        # The study's own folds have warned of rare classes already.
        with warnings.catch_warnings(action="ignore", category=KernelSearchWarning):
            folds = make_folds(dataset, settings.nested, 1, settings.seed)
            outer = task_of(dataset, folds, settings)
            parts = (dataset.subset(fold.train) for fold in folds)
            inner = [
                task_of(
                    part,
                    make_folds(part, settings.folds, settings.repeats, settings.seed),
                    settings,
                )
                for part in parts
            ]
    except KernelSearchError as error:
        raise KernelSearchError(f"--nested {settings.nested} is not possible. {error}") from error
    return Nesting(outer, inner)
