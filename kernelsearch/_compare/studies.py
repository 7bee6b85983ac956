"""Which comparison some studies allow, or why they allow none."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from kernelsearch._compare.comparison import Comparison, Study
from kernelsearch._compare.paired import compare_paired
from kernelsearch._compare.ranked import compare_ranked
from kernelsearch._data.dataset import Dataset, dense_blocks
from kernelsearch._data.target import Classes, Target
from kernelsearch._engine.stored import stored_verdict
from kernelsearch._errors import KernelSearchError, option
from kernelsearch._evaluation.task import Task
from kernelsearch._record.catalogue import find_study
from kernelsearch._selection.wording import counted

_SETTINGS_OF_FOLDS = ("folds", "repeats", "seed", "groups", "time", "fold_column", "cell_size")


def open_studies(names: Sequence[str]) -> list[Study]:
    """``names`` are those of studies, or the paths of their folders."""
    if len(names) < 2:
        raise KernelSearchError(
            "A comparison needs at least two studies. 'kernelsearch show' lists them, and "
            "'kernelsearch show STUDY' compares the families within one."
        )
    folders = [find_study(name) for name in names]
    for first, second in combinations(folders, 2):
        if first.path.samefile(second.path):
            raise KernelSearchError(f"The study {first.name!r} is given twice. Name each one once.")
    uses, studies = Counter(folder.name for folder in folders), []
    for typed, folder in zip(names, folders, strict=True):
        name = folder.name if uses[folder.name] == 1 else typed
        try:
            studies.append(Study(name, folder, stored_verdict(folder)))
        except KernelSearchError as error:
            raise KernelSearchError(f"The study {name!r} cannot be compared. {error}") from error
    return studies


def compare(studies: Sequence[Study]) -> Comparison:
    _require_same(
        studies,
        "task",
        lambda task: task.dataset.target.task,
        "Compare classifications and regressions apart.",
    )
    _require_same(
        studies,
        "metric",
        lambda task: task.scorer.name,
        f"Run them with the same {option('metric')}.",
    )
    pairs = list(combinations(studies, 2))
    alike = [pair for pair in pairs if _have_same_rows(*pair)]
    if not alike:
        comparison = compare_ranked(studies)
    elif len(alike) == len(pairs):
        _check_pairing(studies)
        comparison = compare_paired(studies)
    else:
        first, second = alike[0]
        other = next(study for study in studies if not _have_same_rows(first, study))
        raise KernelSearchError(
            f"{first.name!r} and {second.name!r} are studies of the same rows, but {other.name!r} "
            "is not. Compare either studies of the same rows, or one study of each data set."
        )
    return replace(comparison, notes=[*comparison.notes, *_cautions(studies)])


def _require_same(
    studies: Sequence[Study], what: str, value_of: Callable[[Task], str], remedy: str
) -> None:
    first, *others = studies
    for other in others:
        ours, theirs = value_of(first.verdict.task), value_of(other.verdict.task)
        if ours != theirs:
            raise KernelSearchError(
                f"The {what} of {first.name!r} is {ours}, but that of {other.name!r} is {theirs}. "
                f"{remedy}"
            )


def _have_same_rows(first: Study, second: Study) -> bool:
    """Go by the target, so that studies of other columns can be paired.

    Generated tables often have the same labels in the same order. Their columns give them away.
    """
    ours, theirs = first.verdict.task.dataset, second.verdict.task.dataset
    if not np.array_equal(_as_written(ours.target), _as_written(theirs.target)):
        return False
    shared = set(ours.schema.names) & set(theirs.schema.names)
    if not shared or ours.is_raw or theirs.is_raw:  # A study does not store raw columns.
        return True
    return any(np.array_equal(_order_in(ours, name), _order_in(theirs, name)) for name in shared)


def _order_in(dataset: Dataset, name: str) -> np.ndarray:
    """Return each row's rank in a column, which other units or a logarithm leave as it is."""
    column = dataset.X[:, [dataset.schema.names.index(name)]]
    return np.unique(np.concatenate([*dense_blocks(column)]), return_inverse=True)[1]


def _as_written(target: Target) -> np.ndarray:
    return np.array(target.classes)[target.values] if isinstance(target, Classes) else target.values


def _check_pairing(studies: Sequence[Study]) -> None:
    first, *others = studies
    for other in others:
        ours, theirs = first.verdict.task, other.verdict.task
        both = f"{first.name!r} and {other.name!r} are studies of the same rows"
        if not _have_same_folds(ours, theirs):
            raise KernelSearchError(
                f"{both}, but on other folds, so their scores cannot be paired. "
                f"{_remedy_for_folds(first, other)}"
            )
        if not np.allclose(_weight_shares(ours), _weight_shares(theirs), atol=0):
            raise KernelSearchError(
                f"{both}, but their scores weigh them differently. Run them with the same "
                f"{option('weights')}."
            )
    if first.verdict.task.scorer.is_two_class:
        remedy = f"Run them with the same {option('positive')}."
        _require_same(studies, "positive class", _positive_class, remedy)


def _have_same_folds(first: Task, second: Task) -> bool:
    return len(first.folds) == len(second.folds) and all(
        np.array_equal(ours.validation, theirs.validation)
        and np.array_equal(ours.train, theirs.train)
        for ours, theirs in zip(first.folds, second.folds, strict=True)
    )


def _remedy_for_folds(first: Study, second: Study) -> str:
    ours, theirs = (study.folder.read_header().settings.stored() for study in (first, second))
    if differing := [option(key) for key in _SETTINGS_OF_FOLDS if ours[key] != theirs[key]]:
        return f"Run them with the same {' and '.join(differing)}."
    return f"Let both run to their end, or give both the same {option('fold_column')}."


def _weight_shares(task: Task) -> np.ndarray:
    truth = task.truth
    return (np.ones(len(truth)) if truth.weights is None else truth.weights) / truth.total_weight


def _positive_class(task: Task) -> str:
    target = task.dataset.target
    assert isinstance(target, Classes)
    return repr(target.classes[target.positive])


def _cautions(studies: Sequence[Study]) -> list[str]:
    cautions = []
    for name, folder, verdict in studies:
        if not folder.model_file.is_file():
            cautions.append(
                f"The study {name!r} is running, was stopped or has no model. It counts with its "
                f"{counted(len(verdict.trials), 'trial')} so far."
            )
        if verdict.warnings:
            cautions.append(
                f"The study {name!r} has {counted(len(verdict.warnings), 'warning')}: "
                "see its report."
            )
    return cautions
