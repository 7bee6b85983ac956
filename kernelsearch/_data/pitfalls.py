"""Warnings of what would make a score look better than it is, or a model worse."""

import shlex
from collections.abc import Mapping

import numpy as np

from kernelsearch._data.cells import Cells, examples, factorize
from kernelsearch._data.columns import is_id_name, is_named_id
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.duplicates import count_repeats
from kernelsearch._data.leaks import giveaways, leaking_dates, row_counters
from kernelsearch._data.target import Classes, Target
from kernelsearch._data.wild import is_wild, wild_cells
from kernelsearch._errors import option, phrase, warn

_IMBALANCE = 5
_SKEWNESS = 3
# A few rows can line up, repeat or stand apart by chance.
_FEWEST_ROWS = 20


def warn_of_pitfalls(data: Dataset, columns: Mapping[str, Cells], *, is_balanced: bool) -> None:
    """Give every warning about a data set, whose source had these ``columns``."""
    if len(data) >= _FEWEST_ROWS:
        if data.groups is None:
            _warn_of_repeated_ids(data, columns)
        _warn_of_giveaways(data)
        _warn_of_repeats(data)
        _warn_of_wild_cells(data)
        if data.groups is None and data.times is None and data.given_folds is None:
            _warn_of_time(data, columns)
        if not isinstance(data.target, Classes):
            _warn_of_odd_numbers(data)
    if not is_balanced:
        _warn_of_imbalance(data.target)


def _warn_of_imbalance(target: Target) -> None:
    if not isinstance(target, Classes):
        return
    counts = np.bincount(target.values)
    totals = np.bincount(target.values, target.weights)
    if totals.max() >= _IMBALANCE * totals.min() and counts.max() >= _IMBALANCE * counts.min():
        common, rare = target.classes[counts.argmax()], target.classes[counts.argmin()]
        warn(
            f"The classes are imbalanced: {common!r} has {counts.max():,} rows and {rare!r} has "
            f"{counts.min():,}. Accuracy can hide a missed rare class; consider "
            f"{option('metric', 'balanced_accuracy')} and {option('class_weight', 'balanced')}."
        )


def _warn_of_repeats(data: Dataset) -> None:
    copies, conflicts = count_repeats(data)
    if copies and data.groups is None:
        warn(
            f"Duplicate rows: {copies:,} of {len(data):,} repeat an earlier row. Copies of one "
            "specimen in different folds flatter the score; if that is what they are, remove "
            f"them or pass {option('groups')}."
        )
    if conflicts:
        warn(
            f"Identical rows have different labels: {conflicts:,} of {len(data):,} repeat the "
            "features of an earlier row under another label. No model can get both right; "
            "check the labels."
        )


def _warn_of_repeated_ids(data: Dataset, columns: Mapping[str, Cells]) -> None:
    for name, cells in columns.items():
        reason = data.ignored.get(name)
        if reason == "ID" or (reason is None and name != data.target.name and is_id_name(name)):
            codes, ids = factorize(cells)
            filled = int((codes >= 0).sum())
            is_id = reason == "ID" or is_named_id(name, len(ids), filled)
            if is_id and len(ids) < 0.9 * filled:
                warn(
                    f"The ID column {name!r} repeats values. If rows that share one come from the "
                    f"same specimen, pass it to {option('groups')}, or the score will be too high."
                )


def _warn_of_giveaways(data: Dataset) -> None:
    remedy = phrase(command="pass it to --drop", python="leave it out of X")
    if names := giveaways(data):
        warn(
            f"One column alone gives the target {data.target.name!r} away: {examples(names)}. "
            f"If it will not be known for new rows, {remedy}."
        )
    if counters := [name for name in row_counters(data) if name not in names]:
        warn(
            f"Column {counters[0]!r} counts the rows, whose order gives the target "
            f"{data.target.name!r} away. If new rows will not share that order, {remedy}."
        )


def _warn_of_time(data: Dataset, columns: Mapping[str, Cells]) -> None:
    if (name := leaking_dates(data, columns)) is not None:
        typed = phrase(command=shlex.quote(name), python=name)
        warn(
            f"The rows are in the order of {name!r}, and neighbours are alike in both features "
            "and target. Shuffled folds then score each row with its neighbours in training, "
            f"which flatters. To score on the future, pass {option('time', typed)}."
        )


def _warn_of_wild_cells(data: Dataset) -> None:
    rows, columns = wild_cells(data)
    firsts = np.unique(columns, return_index=True)[1]
    places = [
        f"{data.schema.names[columns[i]]!r} holds {data.X[rows[i], columns[i]]:.15g} in data row "
        f"{data.row_number(rows[i]):,}"
        for i in firsts[:5]
    ]
    if places:
        in_all = f" ({len(rows):,} such cells in all)" if len(rows) > len(places) else ""
        warn(
            f"Some values lie absurdly far from the rest of their column: {'; '.join(places)}"
            f"{in_all}. If they are codes for a missing value, "
            f"{phrase(command='empty those cells', python='replace them with NaN')}. If they are "
            f"real, {option('scaling', 'rank')} keeps them from drowning the other rows."
        )


def _warn_of_odd_numbers(data: Dataset) -> None:
    name, values = data.target.name, data.target.values
    if len(wild := np.flatnonzero(is_wild(values))):
        warn(
            f"The target {name!r} holds {values[wild[0]]:.15g} in data row "
            f"{data.row_number(wild[0]):,}, absurdly far from its other values. Such rows "
            f"({len(wild):,} in all) decide the score; if they are mistakes, leave them out."
        )
        return
    skewness = np.mean(((values - values.mean()) / values.std()) ** 3)
    if abs(skewness) > _SKEWNESS:
        warn(
            f"The target {name!r} is very skewed (skewness {skewness:.1f}), so a few extreme rows "
            "decide the score. Consider predicting its logarithm, or "
            f"{phrase(command='--metric mae', python='the mean absolute error as scoring')}."
        )
