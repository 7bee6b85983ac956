"""How rows are split, and the checks that a data set can be cross-validated in that way."""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError, option, warn

_SEEDS = 2**32


class Fold(NamedTuple):
    train: NDArray[np.intp]
    validation: NDArray[np.intp]


def make_folds(dataset: Dataset, n_folds: int, repeats: int = 1, seed: int = 0) -> list[Fold]:
    """Return the folds that the data set gives, or folds in time, or else shuffled ones."""
    if dataset.given_folds is None and dataset.times is None:
        return _shuffled_folds(dataset, n_folds, repeats, seed)
    ordering = option("time") if dataset.given_folds is None else option("fold_column")
    if repeats > 1:
        raise KernelSearchError(
            f"{ordering} fixes the folds, so {option('repeats')} has nothing to shuffle."
        )
    if dataset.given_folds is None:
        return _forward_folds(dataset, n_folds)
    if dataset.times is not None:
        raise KernelSearchError(f"{option('time')} and {ordering} each set the folds. Keep one.")
    given = dataset.given_folds
    return [
        Fold(np.flatnonzero(given != fold), np.flatnonzero(given == fold))
        for fold in np.unique(given[given >= 0])
    ]


def _shuffled_folds(dataset: Dataset, n_folds: int, repeats: int, seed: int) -> list[Fold]:
    """Return scikit-learn's shuffled folds, with seed ``seed + r`` in repeat ``r``."""
    from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

    _check_sizes(dataset, n_folds)
    strata, groups = dataset.target.strata, dataset.groups
    if groups is None:
        splitter = KFold if strata is None else StratifiedKFold
    else:
        splitter = GroupKFold if strata is None else StratifiedGroupKFold
    folds = []
    with warnings.catch_warnings():
        # ``warn_of_rare_classes`` names the class.
        warnings.filterwarnings("ignore", "The least populated class")
        for repeat in range(repeats):
            splits = splitter(n_folds, shuffle=True, random_state=(seed + repeat) % _SEEDS)
            folds += [Fold(*rows) for rows in splits.split(np.empty(len(dataset)), strata, groups)]
    return folds


def _forward_folds(dataset: Dataset, n_folds: int) -> list[Fold]:
    """Return ``TimeSeriesSplit``'s folds, except that rows of one moment stay together."""
    times = dataset.times
    assert times is not None
    if dataset.groups is not None:
        raise KernelSearchError(
            f"{option('time')} and {option('groups')} cannot be combined: a group that lasts would "
            "be on both sides of a fold. Keep the one that describes how new rows will differ."
        )
    n_moments = int(times.max()) + 1
    if n_moments <= n_folds:
        raise KernelSearchError(
            f"The rows have {n_moments} distinct times, but {n_folds} folds need at least "
            f"{n_folds + 1}. Use fewer folds."
        )
    ordered, size, starts = np.sort(times), len(times) // (n_folds + 1), [n_moments]
    for n_later in range(1, n_folds + 1):
        # Each fold keeps a moment of its own, and leaves one for each part before it.
        earliest, latest = n_folds + 1 - n_later, starts[0] - 1
        starts.insert(0, int(np.clip(ordered[-n_later * size], earliest, latest)))
    return [
        Fold(np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < end)))
        for start, end in pairwise(starts)
    ]


def _check_sizes(dataset: Dataset, n_folds: int) -> None:
    if dataset.groups is not None and (n_groups := dataset.groups.max() + 1) < n_folds:
        raise KernelSearchError(
            f"There are {n_groups} groups, but {n_folds} folds need at least {n_folds}. "
            "Use fewer folds, or a finer grouping."
        )
    strata = dataset.target.strata
    most = len(dataset) if strata is None else np.bincount(strata).max()
    if most < n_folds:
        what = f"There are n_samples={most}" if strata is None else f"The largest class has {most}"
        raise KernelSearchError(
            f"{what} rows, too few for {n_folds} folds. Use fewer folds, or bring more rows."
        )


def warn_of_rare_classes(dataset: Dataset, n_folds: int) -> None:
    target = dataset.target
    if not isinstance(target, Classes):
        return
    unit, labels = "row", target.values
    if dataset.groups is not None:
        unit, labels = "group", np.unique([target.values, dataset.groups], axis=1)[0]
    counts = zip(target.classes, np.bincount(labels), strict=False)
    if rare := [f"{label!r} ({count})" for label, count in counts if 0 < count < n_folds]:
        warn(
            f"Some classes have fewer {unit}s than the {n_folds} folds: {', '.join(rare)}. "
            f"Their recall is measured poorly, and a class of one {unit} is always missed."
        )


def check_folds(dataset: Dataset, folds: list[Fold]) -> None:
    target = dataset.target
    if not folds or not all(len(fold.validation) for fold in folds):
        raise KernelSearchError("A fold has no validation rows. Use fewer folds.")
    units = np.arange(len(dataset)) if dataset.groups is None else dataset.groups
    for fold in folds:
        if not target.take(fold.train).total_weight:
            raise KernelSearchError("A fold has no training rows that count. Use other folds.")
        if np.isin(units[fold.validation], units[fold.train]).any():
            raise KernelSearchError(
                "A fold has a row or a group on both sides. With groups, give the folds as a "
                "number, or keep each group in one fold."
            )
    if not isinstance(target, Classes):
        return
    # In time, a class may well turn up only after the first folds.
    for fold in folds[-1:] if runs_forward(dataset, folds) else folds:
        present = np.unique(target.values[fold.train])
        if len(present) < 2:
            absent = np.setdiff1d(np.arange(len(target.classes)), present)[0]
            raise KernelSearchError(
                f"Class {target.classes[absent]!r} has too few rows or groups: the training "
                "part of a fold is left with one class. Bring more rows, or use fewer folds."
            )


def runs_forward(dataset: Dataset, folds: list[Fold]) -> bool:
    """Tell whether each fold is scored on rows that come after all of its training rows."""
    return dataset.times is not None or all(
        fold.train.max() < fold.validation.min() for fold in folds
    )
