"""Columns, and orders of the rows, that tell a model more than it will know of new rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells
from kernelsearch._data.columns import is_time_name
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.table import is_sparse
from kernelsearch._data.target import Classes, Target
from kernelsearch._data.times import possible_ranks
from kernelsearch._errors import KernelSearchError

_SAMPLE_ROWS = 1000
_SAMPLE_COLUMNS = 500
# The correlation between neighbouring rows above which they count as alike.
_ALIKE = 0.5


def giveaways(data: Dataset) -> list[str]:
    """Return the features that predict the target almost perfectly, each on its own."""
    X, columns = data.X, np.arange(data.X.shape[1])
    if is_sparse(X):  # A column that is nearly all zero tells few rows apart.
        filled = np.bincount(X.indices, minlength=X.shape[1])
        columns = np.sort(np.argsort(-filled, kind="stable")[:_SAMPLE_COLUMNS])
    rows = _sample(data.target)
    sample, sampled = _dense(X[rows][:, columns]), data.target.take(rows)
    blocks = np.array_split(sample, len(columns) // _SAMPLE_COLUMNS + 1, axis=1)
    is_suspect, names = ~np.concatenate([_is_jumbled(block, sampled) for block in blocks]), []
    for j, values in zip(columns[is_suspect], sample.T[is_suspect], strict=True):
        is_ordered = data.schema.columns[j].categories is None
        # The sample clears most columns at little cost.
        if _gives_away(values, sampled, is_ordered, slack=2) and _gives_away(
            _dense(X[:, [j]])[:, 0], data.target, is_ordered, slack=1
        ):
            names.append(data.schema.names[j])
    return names


def row_counters(data: Dataset) -> list[str]:
    """Return the features that count the rows, if neighbouring rows tend to share their target."""
    first, last = _dense(data.X[[0, len(data) - 1]])
    candidates = np.flatnonzero(last - first == len(data) - 1)
    counters = [j for j in candidates if (np.diff(_dense(data.X[:, [j]])[:, 0]) == 1).all()]
    numeric = [data.schema.names[j] for j in counters if data.schema.columns[j].categories is None]
    return numeric if numeric and _comes_in_runs(data.target) else []


def leaking_dates(data: Dataset, columns: Mapping[str, Cells]) -> str | None:
    """Return a column of dates that the rows are sorted by, if shuffled folds would leak."""
    dates = [
        name
        for name, cells in columns.items()
        if data.ignored.get(name) == "date" or cells.dtype.kind == "M" or is_time_name(name)
        if name != data.target.name
    ]
    if not (dates and _comes_in_runs(data.target) and _features_drift(data)):
        return None
    return next((name for name in dates if _is_sorted(name, columns[name])), None)


def _sample(target: Target) -> NDArray[np.intp]:
    """Return some rows at random, with every class among them."""
    order = np.random.default_rng(0).permutation(len(target))
    if target.strata is None:
        return order[:_SAMPLE_ROWS]
    rank_in_class = pd.Series(order).groupby(target.strata[order]).cumcount().to_numpy()
    return order[(np.arange(len(order)) < _SAMPLE_ROWS) | (rank_in_class < 20)]


def _is_jumbled(X: NDArray[np.float64], target: Target) -> NDArray[np.bool_]:
    """Clear many columns at once: those whose values seldom recur, and do not sort the classes."""
    if not isinstance(target, Classes):
        return np.zeros(X.shape[1], bool)
    order = np.argsort(X.T, axis=1)
    values, y = np.take_along_axis(X.T, order, axis=1), target.values[order]
    n_rises = np.count_nonzero(values[:, 1:] > values[:, :-1], axis=1)
    n_changes = np.count_nonzero(y[:, 1:] != y[:, :-1], axis=1)
    # Both bounds lie beyond what ``_gives_away`` accepts with a slack of 2.
    return (n_rises > len(X) / 2) & (n_changes > len(target.classes) + len(X) / 10)


def _gives_away(values: NDArray[np.float64], target: Target, is_ordered: bool, slack: int) -> bool:
    """Tell whether a column leaves next to no error, or ``slack`` times that."""
    y = target.values
    if not isinstance(target, Classes):
        known = ~np.isnan(values)
        if not is_ordered or known.mean() < 0.9:
            return False
        return abs(_correlation(_ranks(values[known]), _ranks(y[known]))) > 1 - 0.001 * slack
    classes = len(target.classes)
    distinct, codes = np.unique(values, return_inverse=True)
    counts = np.bincount(codes * classes + y, minlength=len(distinct) * classes)
    counts = counts.reshape(-1, classes)
    errors = len(y) - counts.max(axis=1).sum()
    if errors > 0.02 * slack * (len(y) - np.bincount(y).max()):
        return False
    # A value that occurs once "predicts" its row, so values must recur or sort the classes.
    singles = (counts.sum(axis=1) == 1).sum()
    recur = singles <= 0.1 * slack * len(y) and len(distinct) <= slack * len(y) / 4
    return bool(
        recur or (is_ordered and np.count_nonzero(np.diff(counts.argmax(axis=1))) < classes)
    )


def _comes_in_runs(target: Target) -> bool:
    y = target.values
    if isinstance(target, Classes):
        changes_by_chance = 1 - np.square(np.bincount(y) / len(y)).sum()
        likeness = 1 - np.mean(y[1:] != y[:-1]) / changes_by_chance
    else:
        ranks = _ranks(y)
        likeness = _correlation(ranks[1:], ranks[:-1])
    return bool(likeness > max(_ALIKE, 4 / np.sqrt(len(y))))


def _features_drift(data: Dataset) -> bool:
    """Tell whether some feature is alike in neighbouring rows, beyond what their class explains."""
    rows = np.arange(0, len(data) - 1, len(data) // _SAMPLE_ROWS + 1)
    if data.target.strata is None:
        strata = np.zeros(len(rows))
    else:
        rows = rows[data.target.strata[rows] == data.target.strata[rows + 1]]
        strata = data.target.strata[rows]

    def deviations(rows: NDArray[np.intp]) -> NDArray[np.float64]:
        ranks = pd.DataFrame(_dense(data.X[rows][:, :_SAMPLE_COLUMNS])).rank()
        return (ranks - ranks.groupby(strata).transform("mean")).fillna(0).to_numpy()

    pairs = zip(deviations(rows).T, deviations(rows + 1).T, strict=True)
    return any(_correlation(*pair) > max(_ALIKE, 4 / np.sqrt(len(rows))) for pair in pairs)


def _is_sorted(name: str, cells: Cells) -> bool:
    sample = cells[:: len(cells) // _SAMPLE_ROWS + 1]
    try:
        readings = possible_ranks(name, sample[~pd.isna(sample) & (sample != "")])
    except KernelSearchError:
        return False
    for ranks in readings:
        steps = np.diff(ranks)
        forward, backward = np.sum(steps > 0), np.sum(steps < 0)
        if forward + backward >= 3 and min(forward, backward) <= 0.02 * (forward + backward):
            return True
    return False


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each value's rank, with the mean rank for ties."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[codes]


def _correlation(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or np.inf))


def _dense(X: Any) -> NDArray[np.float64]:
    return X.toarray() if is_sparse(X) else X
