"""The tasks of a nested cross-validation."""

import warnings
from dataclasses import replace
from typing import NamedTuple

from kernelsearch._data.dataset import Dataset
from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._evaluation.folds import folds_as_arrays, folds_from_arrays, make_folds
from kernelsearch._evaluation.task import Task
from kernelsearch._files import read_archive, reporting_damage, write_archive
from kernelsearch._record.folder import StudyFolder, task_of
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


def stored_nesting(folder: StudyFolder, planned: Nesting) -> Nesting:
    """Return the nesting that the study's journals belong to, storing ``planned`` at first."""
    path = folder.nested_folds_file(len(planned.inner))
    if not path.is_file():
        arrays = folds_as_arrays(planned.outer.folds)
        for index, task in enumerate(planned.inner):
            arrays |= folds_as_arrays(task.folds, f"inner_{index}_")
        path.parent.mkdir(exist_ok=True)
        write_archive(path, {"content": "nested folds"}, arrays)
    with reporting_damage(f"{str(path)!r} is damaged", "Delete the folder that holds it."):
        stored = read_archive(path)[1]
        outer = replace(planned.outer, folds=folds_from_arrays(stored))
        inner = [
            replace(
                outer,
                dataset=outer.dataset.subset(fold.train),
                folds=folds_from_arrays(stored, f"inner_{index}_"),
            )
            for index, fold in enumerate(outer.folds)
        ]
    return Nesting(outer, inner)
