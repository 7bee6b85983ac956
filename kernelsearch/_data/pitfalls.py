"""Warnings of what would make a score or a prediction look better than it is."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import examples, factorize, text_of
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.schema import Schema
from kernelsearch._data.table import Table
from kernelsearch._errors import warn


def warn_of_imbalance(data: Dataset, ratio: int) -> None:
    counts = np.bincount(data.target.values)
    if counts.max() >= ratio * counts.min():
        warn(
            f"The classes are imbalanced: {data.target.classes[counts.argmax()]!r} has {counts.max():,} "
            f"rows and {data.target.classes[counts.argmin()]!r} has {counts.min():,}. Accuracy can hide "
            "a missed rare class; consider the metric balanced_accuracy and balanced class weights."
        )


def warn_of_duplicates(data: Dataset) -> None:
    rows = np.column_stack([np.nan_to_num(data.X, nan=np.inf) + 0.0, data.target.values])
    repeats = len(rows) - len({row.tobytes() for row in rows})
    if repeats and data.groups is None:
        warn(
            f"Duplicate rows: {repeats:,} of {len(rows):,} repeat an earlier row. Copies of one "
            "specimen in different folds flatter the score; if that is what they are, remove "
            "them or pass --groups."
        )


def warn_of_repeated_ids(data: Dataset, table: Table) -> None:
    for name, reason in data.ignored.items():
        if reason == "ID" and data.groups is None:
            codes, ids = factorize(table.columns[name])
            if len(ids) < 0.9 * (codes >= 0).sum():
                warn(
                    f"The ID column {name!r} repeats values. If rows that share one come from "
                    "the same specimen, pass it to --groups, or the score will be too high."
                )


def warn_of_unseen_categories(X: NDArray[np.float64], schema: Schema, table: Table) -> None:
    for column, codes in zip(schema.columns, X.T, strict=True):
        if column.categories is not None and (unseen := codes == -1).any():
            cells = table.columns[table.resolve(column.name)][unseen]
            warn(
                f"Column {column.name!r} has categories that training lacked: "
                f"{examples(map(text_of, cells))} ({len(cells):,} of {len(X):,} rows). "
                "They count as none of the known ones."
            )


def warn_of_giveaways(data: Dataset) -> None:
    columns = zip(data.schema.columns, data.X.T, strict=True)
    names = [
        c.name
        for c, values in columns
        if _gives_away(values, data.target.values, c.categories is None)
    ]
    if names:
        warn(
            f"One column alone gives the target {data.target.name!r} away: {examples(names)}. If it "
            "will not be known for new rows, pass it to --drop."
        )


def _gives_away(values: NDArray[np.float64], y: NDArray[np.intp], ordered: bool) -> bool:
    if len(y) < 20:  # A few rows can line up by chance.
        return False
    classes = y.max() + 1
    codes, distinct = pd.factorize(values, sort=True, use_na_sentinel=False)
    counts = np.bincount(codes * classes + y, minlength=len(distinct) * classes)
    counts = counts.reshape(-1, classes)
    errors = len(y) - counts.max(axis=1).sum()
    if errors > 0.02 * (len(y) - np.bincount(y).max()):
        return False
    # A value that occurs once "predicts" its row, so values must recur or sort the classes.
    recur = (counts.sum(axis=1) == 1).sum() <= 0.1 * len(y) and len(distinct) <= len(y) / 4
    return bool(recur or (ordered and np.count_nonzero(np.diff(counts.argmax(axis=1))) < classes))
