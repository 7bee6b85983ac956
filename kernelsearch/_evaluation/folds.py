"""Stratified splits, and the checks that a data set can be cross-validated with them."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.metrics import Metric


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
            folds += [
                Fold(*rows)
                for rows in splits.split(dataset.X, dataset.target.values, dataset.groups)
            ]
    return folds


def _check_sizes(dataset: Dataset, n_folds: int) -> None:
    counts = {label: count for label, count in dataset.target.counts.items() if count}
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
    unit = "row"
    if dataset.groups is not None:
        unit, classes = "group", np.unique([dataset.target.values, dataset.groups], axis=1)[0]
        counts = {dataset.target.classes[c]: n for c, n in enumerate(np.bincount(classes)) if n}
    if rare := [f"{label!r} ({count})" for label, count in counts.items() if count < n_folds]:
        warn(
            f"Some classes have fewer {unit}s than the {n_folds} folds: {', '.join(rare)}. "
            f"Their recall is measured poorly, and a class of one {unit} is always missed."
        )


def check_folds(dataset: Dataset, folds: list[Fold], *, metric: Metric) -> None:
    if not folds or not all(len(fold.validation) for fold in folds):
        raise KernelSearchError("A fold has no validation rows. Use fewer folds.")
    if metric.weighs_classes_equally and not any(
        np.ptp(dataset.target.values[f.validation]) for f in folds
    ):
        raise KernelSearchError(
            f"Every fold is validated on one class, where {metric.name} means nothing. "
            "Use larger folds, or accuracy."
        )
    units = np.arange(len(dataset.target.values)) if dataset.groups is None else dataset.groups
    for fold in folds:
        if np.isin(units[fold.validation], units[fold.train]).any():
            raise KernelSearchError(
                "A fold has a row or a group on both sides. With groups, give cv a number or a "
                "splitter for groups."
            )
        parts = {"training": fold.train}
        if metric.needs_decisions:
            parts["validation"] = fold.validation
        for part, rows in parts.items():
            present = np.unique(dataset.target.values[rows])
            if len(present) < 2:
                absent = np.setdiff1d(np.arange(len(dataset.target.classes)), present)[0]
                raise KernelSearchError(
                    f"Class {dataset.target.classes[absent]!r} has too few rows or groups: the {part} "
                    "part of a fold is left with one class. Bring more rows, or use fewer folds."
                )


def folds_as_arrays(folds: list[Fold], prefix: str = "") -> dict[str, NDArray[np.int32]]:
    return {
        f"{prefix}{part}_{index}": rows.astype(np.int32)
        for index, fold in enumerate(folds)
        for part, rows in fold._asdict().items()
    }


def folds_from_arrays(arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> list[Fold]:
    return [
        Fold(*(arrays[f"{prefix}{part}_{index}"].astype(np.intp) for part in Fold._fields))
        for index in range(sum(name.startswith(f"{prefix}train_") for name in arrays))
    ]


def validation_rows(folds: list[Fold]) -> NDArray[np.intp]:
    """Return the row of each out-of-fold output: every fold's validation rows in turn."""
    return np.concatenate([fold.validation for fold in folds])
