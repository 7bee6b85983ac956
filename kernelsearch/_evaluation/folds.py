"""Stratified splits, and the checks that a data set can be cross-validated with them."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._errors import KernelSearchError, warn


class Fold(NamedTuple):
    train: NDArray[np.intp]
    validation: NDArray[np.intp]


def make_folds(dataset: Dataset, n_folds: int, repeats: int, seed: int) -> list[Fold]:
    """Return scikit-learn's shuffled stratified folds, with seed ``seed + r`` in repeat ``r``."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    _check_sizes(dataset, n_folds)
    splitter = StratifiedKFold if dataset.groups is None else StratifiedGroupKFold
    folds = []
    with warnings.catch_warnings():
        # Our own warning names the class.
        warnings.filterwarnings("ignore", "The least populated class")
        for repeat in range(repeats):
            splits = splitter(n_folds, shuffle=True, random_state=seed + repeat)
            folds += [Fold(*rows) for rows in splits.split(dataset.X, dataset.y, dataset.groups)]
    return folds


def _check_sizes(dataset: Dataset, n_folds: int) -> None:
    counts = {label: count for label, count in dataset.class_counts.items() if count}
    if dataset.groups is not None and (n_groups := dataset.groups.max() + 1) < n_folds:
        raise KernelSearchError(
            f"There are {n_groups} groups, but {n_folds} folds need at least {n_folds}. "
            "Use fewer folds, or a finer grouping."
        )
    if max(counts.values()) < n_folds:
        raise KernelSearchError(
            f"The largest class has {max(counts.values())} rows, too few for {n_folds} folds. "
            "Use fewer folds, or bring more rows."
        )
    if rare := [f"{label!r} ({count})" for label, count in counts.items() if count < n_folds]:
        warn(
            f"Some classes have fewer rows than the {n_folds} folds: {', '.join(rare)}. "
            "Their recall is measured poorly, and a class of one row is always missed."
        )


def check_folds(dataset: Dataset, folds: list[Fold], *, needs_both_classes: bool) -> None:
    if not folds or not all(len(fold.validation) for fold in folds):
        raise KernelSearchError("A fold has no validation rows. Use fewer folds.")
    for fold in folds:
        parts = {"training": fold.train}
        if needs_both_classes:
            parts["validation"] = fold.validation
        for part, rows in parts.items():
            present = np.unique(dataset.y[rows])
            if len(present) < 2:
                absent = np.setdiff1d(np.arange(len(dataset.classes)), present)[0]
                raise KernelSearchError(
                    f"Class {dataset.classes[absent]!r} has too few rows or groups: the {part} "
                    "part of a fold is left with one class. Bring more rows, or use fewer folds."
                )


def validation_rows(folds: list[Fold]) -> NDArray[np.intp]:
    """Return the row of each out-of-fold output: every fold's validation rows in turn."""
    return np.concatenate([fold.validation for fold in folds])
